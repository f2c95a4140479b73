# The long journeys take too long for every push.
name: All tests

on:
  schedule:
    - cron: "23 2 * * 6"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # the upgrade journey installs the first release
          persist-credentials: false
      - run: scripts/test --all

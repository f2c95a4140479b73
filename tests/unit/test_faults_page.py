"""docs/reference/faults.md names real tests."""

import re
from collections import Counter
from functools import cache
from pathlib import Path


@cache
def read(path):
    return (Path(__file__).parents[2] / path).read_text(encoding="utf-8")


def test_each_fault_names_its_report_and_tests_that_exist():
    page = read("docs/reference/faults.md")
    rows = [line.split(" | ") for line in page.splitlines() if re.match(r"\| \d+ \|", line)]
    assert [int(row[0][2:]) for row in rows] == list(range(1, 46))
    outcomes = Counter(row[2] for row in rows)
    assert "{prevented} are prevented, {repaired} repaired, {named} named".format(**outcomes) in page
    missing = []
    for _, fault, outcome, _, tests in rows:
        assert "](https://github.com/" in fault
        named = re.findall(r"\[`(test_\w+)`\]\(\.\./\.\./(tests/\S+?\.py)\)", tests)
        assert named or outcome == "not handled"
        missing += [(path, test) for test, path in named if f"def {test}(" not in read(path)]
    assert missing == []

"""The fault sweep: real deploys to practice PCs, each with a fault. See docs/guide/interruptions.md."""

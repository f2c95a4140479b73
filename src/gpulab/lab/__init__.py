"""A lab folder during a run: its settings, its earlier results, and its ties to pyinfra."""

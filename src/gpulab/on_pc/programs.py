"""A program to run on a PC, as `Invoke-Program` in on_pc/common.ps1 takes it."""

import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

Program = dict[str, Any]


def program(
    path: str,
    arguments: Sequence[str] | str,
    seconds: float,
    label: str,
    variables: Mapping[str, str | None] | None = None,
    folder: str | None = None,
) -> Program:
    """No shell sees the arguments. Give them as one text where a program has its own rules; None unsets a variable."""
    return {
        "path": path,
        "arguments": arguments if isinstance(arguments, str) else subprocess.list2cmdline(arguments),
        "seconds": seconds,
        "label": label,
        "variables": [{"name": name, "value": value} for name, value in (variables or {}).items()],
        "folder": folder,
    }

"""Finds the folders that lie at the top of the checkout and inside the wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def shipped(relative: str) -> Path:
    """The path of a shipped file or folder, such as `templates/condarc.j2`."""
    in_wheel = _PACKAGE / "_shipped"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent.parent) / relative

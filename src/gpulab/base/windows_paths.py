"""Compares the paths of a PC, whatever system the controller has."""


def same_path(one: str, other: str) -> bool:
    return path_key(one) == path_key(other)


def path_key(path: str) -> str:
    """As Windows compares paths: without case, quotes or a closing backslash."""
    return path.strip().replace('"', "").replace("/", "\\").rstrip("\\").lower()


def is_inside(path: str, folder: str) -> bool:
    return path_key(path).startswith(path_key(folder) + "\\")

"""`--limit`."""

from collections.abc import Iterable
from fnmatch import fnmatch

from pyinfra.api import Host, Inventory

from gpulab.errors import GpulabError


def chosen_by(inventory: Inventory, patterns: Iterable[str]) -> list[Host]:
    """A pattern that matches no PC is an error."""
    chosen = []
    for pattern in patterns:
        matches = inventory.groups.get(pattern) or [host for host in inventory if fnmatch(host.name, pattern)]
        if not matches:
            hint = "give --limit once for each PC" if "," in pattern else "`gpulab hosts` lists the names and rooms"
            raise GpulabError(f"`--limit {pattern}` matches no PC", hint)
        chosen += matches
    return chosen

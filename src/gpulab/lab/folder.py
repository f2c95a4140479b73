"""Looks over the lab folder before anything connects."""

from pathlib import Path

import click
from pyinfra.api import Inventory

from gpulab.base.text import one_line
from gpulab.lab.unused_files import unused_files
from gpulab.lock.file import LockFile


def check_folder(folder: Path, inventory: Inventory, inventory_file: str | None) -> None:
    """Refuses a damaged lock, and warns of settings that can never apply."""
    LockFile(folder).read()
    places, groups = [folder], None
    if inventory_file and Path(inventory_file).is_file():
        places.append(Path(inventory_file).parent.resolve())  # pyinfra reads the group_data beside it too
        groups = [name for name, hosts in inventory.groups.items() if hosts]
    for place in dict.fromkeys(places):
        for sentence in unused_files(place / "group_data", groups, [host.name for host in inventory]):
            click.echo(f"warning: {one_line(sentence)}", err=True)

"""Which PCs `gpulab doctor`, `selftest` and `bundle` are about: this one, or a lab's."""

from collections.abc import Sequence
from pathlib import Path

from gpulab.errors import GpulabError
from gpulab.lab.lab import Lab
from gpulab.lab.opening import is_lab_folder
from gpulab.language import tr
from gpulab.pc.pc import ManagedPc, pc_of


def means_this_pc(inventory: str | None, limit: Sequence[str]) -> bool:
    return inventory is None and not limit and not is_lab_folder(Path.cwd())


def listed_pcs(lab: Lab) -> list[ManagedPc]:
    """With no PC, a command would pass without having looked at anything."""
    if not lab.hosts:
        raise GpulabError(tr("the inventory lists no PC"), tr("add some, or name another inventory"))
    return [pc_of(lab, host) for host in lab.hosts]

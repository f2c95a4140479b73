"""A lab whose only PC is this one."""

import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from pyinfra import logger
from pyinfra.api import Config, Host, Inventory, State
from pyinfra.context import ctx_state

from gpulab.errors import GpulabError
from gpulab.lab.lab import Lab
from gpulab.lab.precedence import Layered
from gpulab.own_pc.options import DEFAULTS, FIXED, with_full_paths
from gpulab.own_pc.windows import Account
from gpulab.report.model import PcReport
from gpulab.stack import Card, Catalog, load_catalog


class OwnLab(Lab):
    """Reads the settings and catalog rows of a lab folder, and writes only to a folder of its own."""

    def __init__(self, state: State, account: Account, lab_folder: Path | None) -> None:
        super().__init__(state)
        self.personal = self.in_charge = True
        self.account, self.lab_folder = account, lab_folder
        self.folder = account.home / "setup"

    def settings_for(self, host: Host | None, cards: Sequence[Card] = ()) -> Layered:
        settings, origins = super().settings_for(host, cards)
        unset = {name: value for name, value in DEFAULTS.items() if name not in origins}
        return Layered(settings.model_copy(update=unset | FIXED), {n: o for n, o in origins.items() if n not in FIXED})

    @cached_property
    def catalog(self) -> Catalog:
        return load_catalog(self.lab_folder)

    @cached_property
    def earlier_reports(self) -> dict[str, PcReport]:
        return {}

    def copy_catalog(self) -> None:
        """The lock moves when the catalog rows beside it change."""
        shutil.rmtree(self.folder / "catalog", ignore_errors=True)
        if self.lab_folder and (self.lab_folder / "catalog").is_dir():
            shutil.copytree(self.lab_folder / "catalog", self.folder / "catalog", copy_function=shutil.copyfile)


def is_lab_folder(folder: Path) -> bool:
    return (folder / "inventories" / "lab.py").is_file()


def open_own_lab(account: Account, options: Mapping[str, Any]) -> OwnLab:
    """Import `pyinfra_cli` first."""
    from pyinfra_cli.inventory import _get_group_data

    here, state = Path.cwd(), State()
    lab = OwnLab(state, account, here if is_lab_folder(here) else None)
    ctx_state.set(state)
    try:
        found = _get_group_data(str(here / "group_data")) if lab.lab_folder else {}
    except Exception as error:
        where, cause = getattr(error, "filename", "the lab's settings"), getattr(error, "exception", error)
        raise GpulabError(f"{where} cannot be read: {cause}", "correct that file", code="bad-setting") from None
    groups = {name: with_full_paths(data, here) for name, data in found.items()}
    inventory = Inventory(
        (["@thispc"], groups.pop("all", {})),
        override_data=with_full_paths(options, here),
        **{name: ([], data) for name, data in groups.items()},
    )
    state.init(inventory, Config(PARALLEL=1))
    os.environ["PYINFRA_PROGRESS"] = "off"
    logger.setLevel(logging.CRITICAL)
    lab.check_settings()
    return lab

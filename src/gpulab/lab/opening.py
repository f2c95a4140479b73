"""Opens a lab for the `gpulab` commands, as the `pyinfra` command would."""

import shlex
from collections.abc import Iterable, Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from pyinfra.api import Config, Host, Inventory, State
from pyinfra.context import ctx_state

from gpulab.errors import GpulabError
from gpulab.lab.lab import Lab
from gpulab.report.summary import DEPLOY


def check_limit(inventory: Inventory, patterns: Iterable[str]) -> list[Host]:
    """The PCs that `--limit` chooses. A pattern that matches none is an error."""
    chosen = []
    for pattern in patterns:
        matches = inventory.groups.get(pattern) or [host for host in inventory if fnmatch(host.name, pattern)]
        if not matches:
            hint = "give --limit once for each PC" if "," in pattern else "`gpulab hosts` lists the names and rooms"
            raise GpulabError(f"`--limit {pattern}` matches no PC", hint)
        chosen += matches
    return chosen


def rerun_command(options: Mapping[str, Any]) -> str:
    if "inventory" not in options:
        return DEPLOY
    # A URL with an `@` holds a login.
    data = [f"--data {shlex.quote(each)}" for each in options.get("data", ()) if not ("://" in each and "@" in each)]
    files = (options["inventory"], *options.get("operations", ["deploys/gpu_torch.py"]))
    return " ".join(["pyinfra", *(f'"{file}"' if " " in file else file for file in files), *data])


def open_lab(inventory_file: str | None, limit: Iterable[str] = ()) -> Lab:
    """Without an inventory file the lab has its group_data and no PCs. Import `pyinfra_cli` first."""
    from pyinfra_cli.inventory import _get_group_data, make_inventory

    state = State()
    state.cwd = str(Path.cwd())
    ctx_state.set(state)
    if inventory_file and not Path(inventory_file).is_file():
        raise GpulabError(f"there is no {inventory_file}", "run this in a lab folder; `gpulab init DIR` makes one")
    try:
        if inventory_file:
            inventory = make_inventory(inventory_file, cwd=state.cwd)
        else:
            data = _get_group_data("group_data")
            inventory = Inventory(([], data.pop("all", {})), **{name: ([], each) for name, each in data.items()})
    except Exception as error:
        cause = getattr(error, "exception", error)
        where = getattr(error, "filename", "the lab's settings")
        raise GpulabError(f"{where} cannot be read: {cause}", "correct that file", code="bad-setting") from None
    state.init(inventory, Config(PARALLEL=1), initial_limit=check_limit(inventory, limit) or None)
    lab = Lab.of(state)
    lab.in_charge = True
    lab.check_settings()
    lab.get_passwords()
    return lab

"""`gpulab selftest`."""

from contextlib import closing
from importlib.metadata import version

import click
import pyinfra_cli  # noqa: F401  (gevent must patch the standard library before requests is imported)

from gpulab.commands.options import INVENTORY, limit_option
from gpulab.commands.which_pcs import listed_pcs, means_this_pc
from gpulab.lab.connectors import WinRMConnector
from gpulab.lab.lab import Mode
from gpulab.lab.limit import NoneLeft
from gpulab.lab.opening import open_lab
from gpulab.language import tr
from gpulab.own_pc.opening import open_own_lab, this_pc
from gpulab.own_pc.windows import this_account
from gpulab.pc.pc import ManagedPc
from gpulab.pc.scope import Scope
from gpulab.rollout.parallel import look_at_all
from gpulab.selftest.checks import try_all
from gpulab.selftest.model import PcResults, Results
from gpulab.selftest.showing import show


@click.command(
    help=tr(
        "Try on each PC what gpulab assumes of Windows. Installs nothing, and leaves nothing behind.\n\n"
        "Outside a lab folder it tries this PC."
    )
)
@click.argument("inventory", required=False)
@limit_option
@click.option("--json", "as_json", is_flag=True, help=tr("Print the results as JSON."))
def command(inventory: str | None, limit: tuple[str, ...], as_json: bool) -> int:
    if means_this_pc(inventory, limit):
        pcs = [_this_pc()]
    else:
        try:
            lab = open_lab(inventory or INVENTORY, limit)
        except NoneLeft:
            if as_json:
                _print_json([])
            return 0
        pcs = listed_pcs(lab)

    results = list(look_at_all(pcs[0].lab, pcs, _try).values())
    show(results)
    if as_json:
        _print_json(results)
    return int(any(pc.failed for pc in results))


def _print_json(results: list[PcResults]) -> None:
    click.echo(Results(gpulab=version("gpulab"), pcs=results).model_dump_json(indent=2, ensure_ascii=True))


def _try(pc: ManagedPc) -> PcResults:
    pc.say(tr("selftest"))
    with closing(pc.session):
        return try_all(pc, over_winrm=issubclass(pc.host.connector_cls, WinRMConnector))


def _this_pc() -> ManagedPc:
    """With the rights of this terminal: selftest shows no prompt."""
    account = this_account()
    as_user = Scope(all_users=False, elevated=False, survey_arguments={"personal": True})
    return this_pc(open_own_lab(account, {}, Mode.DOCTOR), Scope() if account.elevated else as_user)

"""`gpulab doctor`."""

import click
import pyinfra_cli  # noqa: F401  (gevent must patch the standard library before requests is imported)

from gpulab.commands.options import INVENTORY, limit_option
from gpulab.commands.which_pcs import listed_pcs, means_this_pc
from gpulab.lab.limit import NoneLeft
from gpulab.lab.opening import open_lab
from gpulab.language import tr
from gpulab.own_pc.doctor import examine_this_pc
from gpulab.own_pc.windows import this_account
from gpulab.pc.observation import examine
from gpulab.pc.pc import ManagedPc
from gpulab.pc.results import guarded, report_of
from gpulab.report.closing import print_closing
from gpulab.report.model import PcReport, Report
from gpulab.report.rerun import deploy_command
from gpulab.report.writer import ReportWriter
from gpulab.rollout.afterwards import Afterwards
from gpulab.rollout.parallel import look_at_all


@click.command(
    help=tr(
        "Say why each PC's GPU does not work, root cause first. Changes nothing on the PCs.\n\n"
        "Outside a lab folder it examines this PC and its envs."
    )
)
@click.argument("inventory", required=False)
@limit_option
@click.option("--wake", is_flag=True, help=tr("Wake the PCs that are off, and heed `afterwards`."))
@click.option("--leave-on", is_flag=True, help=tr("With --wake: shut no PC down, because more will follow."))
@click.option("--json", "as_json", is_flag=True, help=tr("Print the PCs' reports as JSON."))
def command(inventory: str | None, limit: tuple[str, ...], wake: bool, leave_on: bool, as_json: bool) -> int:
    if leave_on and not wake:
        raise click.UsageError(tr("--leave-on needs --wake"))
    if not wake and means_this_pc(inventory, limit):
        return examine_this_pc(this_account(), as_json)
    inventory = inventory or INVENTORY
    try:
        lab, deploy = open_lab(inventory, limit, with_history=True), deploy_command(inventory)
    except NoneLeft:
        if as_json:
            _print_json([])
        return 0
    pcs = listed_pcs(lab)
    writer = ReportWriter(lab.folder, deploy, lab.standing.review)
    afterwards = Afterwards()

    def look(pc: ManagedPc) -> PcReport:
        pc.session.may_wake = wake
        result = report_of(pc, guarded(lambda: examine(pc).findings))
        lab.progress.finish(pc.name, result.status)
        writer.put(result)
        if not leave_on:
            afterwards.leave(pc)
        return result

    results = list(look_at_all(lab, pcs, look).values())
    saved = writer.finish()
    print_closing(results, deploy, all_that_is_left=saved and lab.are_all_that_is_left(results))
    for line in afterwards.lines():
        click.echo(line, err=True)
    if as_json:
        _print_json(results)
    return 0 if saved and all(result.status == "ready" for result in results) else 1


def _print_json(results: list[PcReport]) -> None:
    click.echo(Report(pcs=results).model_dump_json(indent=2, ensure_ascii=True))

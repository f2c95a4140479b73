"""`gpulab doctor`."""

from pathlib import Path

import click
import pyinfra_cli  # noqa: F401  (gevent must patch the standard library before requests is imported)

from gpulab import report
from gpulab.commands.options import INVENTORY, limit_option
from gpulab.diagnosis.finding import Finding
from gpulab.lab.opening import open_lab, rerun_command
from gpulab.own_pc.doctor import examine_this_pc
from gpulab.own_pc.lab import is_lab_folder
from gpulab.own_pc.windows import this_account
from gpulab.report.closing import print_closing
from gpulab.report.model import Report
from gpulab.run.examine import examine
from gpulab.run.outcome import report_of
from gpulab.run.pc import Pc
from gpulab.run.together import look_at_all


@click.command()
@click.argument("inventory", required=False)
@limit_option
@click.option("--json", "as_json", is_flag=True, help="Print the PCs' reports as JSON.")
def command(inventory: str | None, limit: tuple[str, ...], as_json: bool) -> int:
    """Say why each PC's GPU does not work, root cause first. Changes nothing on the PCs.

    Outside a lab folder it examines this PC and its envs.
    """
    if inventory is None and not limit and not is_lab_folder(Path.cwd()):
        return examine_this_pc(this_account(), as_json)
    inventory = inventory or INVENTORY
    lab = open_lab(inventory, limit)
    lab.may_solve = False
    results = [report_of(pc, findings) for pc, findings in look_at_all(lab, _look).items()]
    deploy = rerun_command({"inventory": inventory})
    print_closing(results, deploy)
    if as_json:
        click.echo(Report(pcs=results).model_dump_json(indent=2, ensure_ascii=True))
    report.save(lab.folder, results, deploy)
    return int(any(result.status != "ready" for result in results))


def _look(pc: Pc) -> list[Finding]:
    pc.step("survey")
    return examine(pc)

"""gpulab's own working files."""

from collections.abc import Sequence

from pyinfra.api import operation

from gpulab.base.frozen import Frozen
from gpulab.diagnosis.finding import Finding, Step
from gpulab.operations.step import Commands, step
from gpulab.run.jobs import Overtaken
from gpulab.run.pc import Pc


class _Cleaned(Frozen):
    busy: bool


@operation()
def done() -> Commands:
    """No scheduled task, download or temporary file of gpulab's. Logs and backups stay."""
    yield from step(Step.CLEAN_UP, _act)


def _act(pc: Pc, _: list[Finding]) -> None:
    clean_up(pc)


def clean_up(pc: Pc, *, keep_downloads: bool = False, delete_last: Sequence[str] = ()) -> None:
    survey = pc.last_survey or pc.survey
    folders, drafts = survey.folders, [path for path in survey.ours.working if path.endswith(".new")]
    delete = [*drafts, rf"{folders.work}\temp", *([] if keep_downloads else [rf"{folders.work}\downloads"])]
    previous_envs = rf"{folders.above_envs}\gpulab-previous"
    # The script goes last: while it is there, the survey knows that something is left.
    arguments = {
        "home": folders.home,
        "task": not pc.runs_jobs_inline,
        # On a person's own PC the envs are in folders where nothing may run elevated.
        "previous_envs": None if pc.lab.personal and not pc.runs_jobs_inline else previous_envs,
        "delete": [*delete, rf"{folders.home}\jobs\job.ps1"],
        "delete_last": list(delete_last),
    }
    if pc.ask(_Cleaned, "clean_up", arguments, seconds=900).busy:
        raise Overtaken("another run's job was busy on the PC")

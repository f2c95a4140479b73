"""Miniconda or Miniforge, and its channels."""

import time

from pyinfra.api import operation

from gpulab.diagnosis.acl import PROTECTED_FOLDER
from gpulab.diagnosis.conda import CONDA_JOB, is_our_failed_install, unprotected
from gpulab.diagnosis.finding import Finding, Step
from gpulab.diagnosis.survey import JobState
from gpulab.diagnosis.target import new_record
from gpulab.diagnosis.wanted_files import conda_config_folder, condarc_files, outdated
from gpulab.on_pc.programs import program
from gpulab.operations.installer import install
from gpulab.operations.step import Commands, apply, step
from gpulab.run.pc import Pc


@operation()
def installed() -> Commands:
    """conda for all users, in folders that they cannot write to. A half-finished install is set aside and redone."""
    yield from step(Step.CONDA, _install)


@operation()
def channels() -> Commands:
    """The system-wide condarc."""
    yield from step(Step.CHANNELS, _write_condarc)


def _install(pc: Pc, findings: list[Finding]) -> JobState | None:
    codes, stack, prefix = {finding.code for finding in findings}, pc.target.stack, pc.survey.folders.conda
    if "acl-unsafe" in codes:
        apply(pc, protect=dict.fromkeys(unprotected(pc.survey), PROTECTED_FOLDER))
    if codes == {"acl-unsafe"}:
        return None
    personal = pc.target.personal
    aside = {"from": prefix, "to": f"{prefix}.broken-{time.strftime('%Y%m%d-%H%M%S')}"}
    broken = "conda-broken" in codes
    worthless = broken and is_our_failed_install(pc.survey)
    # /D comes last and unquoted, even with spaces.
    switches = f"/S /InstallationType={'JustMe' if personal else 'AllUsers'} /AddToPath=0 /RegisterPython=0 /D={prefix}"
    return install(
        pc,
        CONDA_JOB,
        prefix,
        f"the {stack.conda_kind.title()} installer",
        stack.conda.file,
        switches,
        shelter={"from": rf"{prefix}\envs", "to": f"{prefix}.gpulab-envs"},
        set_aside=aside if broken and not worthless else None,
        discard=prefix if worthless else None,
        # Before the installer, so that nobody can put files there while it runs.
        protect_first=[] if personal else [{"path": prefix, "sddl": PROTECTED_FOLDER}],
        records=[new_record("conda", prefix, version=stack.conda.version).model_dump()],
        proof=program(rf"{prefix}\Scripts\conda.exe", ["--version"], pc.settings.check_timeout, "conda --version"),
    )


def _write_condarc(pc: Pc, _: list[Finding]) -> None:
    files = outdated(pc.survey, condarc_files(pc.survey, pc.target))
    apply(pc, protect={conda_config_folder(pc.survey): PROTECTED_FOLDER}, files=files)

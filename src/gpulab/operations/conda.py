"""Miniconda or Miniforge, and its channels."""

import time

from pyinfra.api import operation

from gpulab.diagnosis.acl import PROTECTED_FOLDER
from gpulab.diagnosis.conda import CHANNELS, CONDA, CONDA_JOB, is_our_failed_install, unprotected
from gpulab.diagnosis.finding import Repair
from gpulab.diagnosis.target import new_record
from gpulab.diagnosis.wanted_files import conda_config_folder, condarc_files, outdated
from gpulab.on_pc.programs import program
from gpulab.operations.alone import Commands, commands_of
from gpulab.operations.installer import install
from gpulab.operations.step import QUICK, Acted, Step
from gpulab.pc.observation import Observation
from gpulab.pc.pc import ManagedPc
from gpulab.pc.quick_changes import apply


@operation()
def installed() -> Commands:
    """conda for all users, in folders that they cannot write to. A half-finished install is set aside and redone."""
    yield from commands_of(STEP)


@operation()
def channels() -> Commands:
    """The system-wide condarc."""
    yield from commands_of(CHANNELS_STEP)


def _install(pc: ManagedPc, seen: Observation, due: list[Repair]) -> Acted:
    codes, stack, prefix = {each.code for each in due}, seen.target.stack, seen.survey.folders.conda
    if "acl-unsafe" in codes:
        apply(pc, seen.survey, protect=dict.fromkeys(unprotected(seen.survey), PROTECTED_FOLDER))
    if codes == {"acl-unsafe"}:
        return QUICK
    aside = {"from": prefix, "to": f"{prefix}.broken-{time.strftime('%Y%m%d-%H%M%S')}"}
    broken = "conda-broken" in codes
    worthless = broken and is_our_failed_install(seen.survey)
    for_whom = "AllUsers" if pc.scope.all_users else "JustMe"
    # /D comes last and unquoted, even with spaces.
    switches = f"/S /InstallationType={for_whom} /AddToPath=0 /RegisterPython=0 /D={prefix}"
    return install(
        pc,
        seen,
        CONDA_JOB,
        prefix,
        f"the {stack.conda_kind.title()} installer",
        stack.conda.file,
        switches,
        shelter={"from": rf"{prefix}\envs", "to": f"{prefix}.gpulab-envs"},
        set_aside=aside if broken and not worthless else None,
        discard=prefix if worthless else None,
        # Before the installer, so that nobody can put files there while it runs.
        protect_first=pc.scope.protections(prefix),
        records=[new_record("conda", prefix, version=stack.conda.version).model_dump()],
        proof=program(rf"{prefix}\Scripts\conda.exe", ["--version"], pc.settings.check_timeout, "conda --version"),
    )


def _write_condarc(pc: ManagedPc, seen: Observation, _: list[Repair]) -> Acted:
    files = outdated(seen.survey, condarc_files(seen.survey, seen.target))
    apply(pc, seen.survey, protect={conda_config_folder(seen.survey): PROTECTED_FOLDER}, files=files)
    return QUICK


STEP = Step(CONDA, "Miniconda or Miniforge, for all users", _install, needs_admin=False)
CHANNELS_STEP = Step(CHANNELS, "the system-wide condarc", _write_condarc, needs_admin=True)

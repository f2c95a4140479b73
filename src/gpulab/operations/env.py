"""The envs, installed from the lock with no solver and no internet."""

from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any

from packaging.utils import canonicalize_name
from pyinfra.api import operation

from gpulab.diagnosis import claims
from gpulab.diagnosis.check import CheckedEnv
from gpulab.diagnosis.envs import ENV
from gpulab.diagnosis.finding import Repair
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import env_digest, new_record
from gpulab.diagnosis.trust import open_parts
from gpulab.diagnosis.wanted_files import activation_folders
from gpulab.facts.gpu import check_program
from gpulab.lock.model import LockedEnv, Wheel
from gpulab.on_pc.programs import Program, program
from gpulab.operations.alone import Commands, commands_of
from gpulab.operations.step import Acted, Step, run
from gpulab.pc.delivery import place
from gpulab.pc.jobs import Job
from gpulab.pc.observation import Observation
from gpulab.pc.pc import ManagedPc
from gpulab.stack.model import Download

# What the PC's own settings must not add to a locked install.
_ISOLATED: dict[str, str | None] = {"PYTHONHOME": None, "PYTHONPATH": None, "PYTHONNOUSERSITE": "1", "PYTHONUTF8": "1"}
_ISOLATED_PYTHON = ["-I", "-X", "utf8"]
# conda has no switch that keeps it from reading condarc files, and students can add some under ProgramData.
_CONDA_WITH_NO_CONDARC = (
    "import sys, conda.base.constants as constants; constants.SEARCH_PATH = (); "
    "from conda.cli import main; sys.exit(main())"
)


@operation()
def present() -> Commands:
    """Each env of `envs`. A wrong one is rebuilt, and comes back if the new one fails its check."""
    yield from commands_of(STEP)


def _act(pc: ManagedPc, seen: Observation, due: list[Repair]) -> Acted:
    repair = due[0]
    name = repair.env or ""
    locked = seen.target.locked_env(name) if repair.code != "env-interrupted" else None
    if locked is None:
        return _run(pc, seen, name, {}, [])
    if repair.wheels:
        wheels = [wheel for wheel in locked.wheels if wheel.name in repair.wheels]
        wheel_list, pip = _pip(pc, seen, name, wheels, "--force-reinstall")
        in_place = {"in_place": {"records": _records(seen, name, wheels)}, "lists": [wheel_list], "programs": [pip]}
        acted = _run(pc, seen, name, in_place, [wheel.file for wheel in wheels])
        # A person's own additions would not survive a rebuild.
        if not pc.scope.all_users or (acted.job and all(each.exit_code == 0 for each in acted.job.programs)):
            return acted
    return _build(pc, seen, name, locked)


def _run(pc: ManagedPc, seen: Observation, name: str, arguments: dict[str, Any], files: list[Download]) -> Acted:
    claim = claims.of_env(seen.survey, seen.survey.folders.env(name)).model_dump()
    return run(pc, seen, Job(f"env-{name}", "env", {**settling(seen.survey, name), "claim": claim, **arguments}, files))


def settling(survey: Survey, name: str) -> dict[str, Any]:
    """What on_pc/env.ps1 needs to settle a build that was interrupted."""
    return {
        "journal": rf"{survey.folders.home}\journal\{name}.json",
        "unfinished": claims.aside_env(survey.folders.env(name), ending="-unfinished"),
    }


def _records(seen: Observation, name: str, wheels: Sequence[Wheel]) -> list[str]:
    """The lists of the files that reinstalling these replaces."""
    env, names = seen.survey.env(name), {wheel.name for wheel in wheels}
    folders = [each for each in env.wheels if canonicalize_name(each.partition("-")[0]) in names] if env else []
    return [rf"{seen.survey.folders.env(name)}\Lib\site-packages\{folder}\RECORD" for folder in folders]


def _build(pc: ManagedPc, seen: Observation, name: str, locked: LockedEnv) -> Acted:
    survey = seen.survey
    prefix = survey.folders.env(name)
    steps = [_conda(pc, seen, name, locked), *([_pip(pc, seen, name, locked.wheels)] if locked.wheels else [])]
    programs = [each for _, each in steps]
    if locked.wheels:
        programs[-1] = {**programs[-1], "delete_meanwhile": _package_cache(seen)}
    if survey.env(name):
        checked = CheckedEnv(name, prefix, personal=not pc.scope.all_users)
        programs.append(check_program(survey, checked, pc.settings.check_timeout))
    # gpulab does not look through an env that students can change.
    may_go = not (pc.scope.keeps_old_envs or (pc.scope.all_users and open_parts(survey, prefix)))
    arguments = {
        "previous": claims.aside_env(prefix, claims.PREVIOUS) if may_go else None,
        "lists": [file for file, _ in steps],
        "programs": programs,
        "record": new_record("env", prefix, version=env_digest(locked), sealed=True).model_dump(),
    }
    return _run(pc, seen, name, arguments, locked.files)


def _package_cache(seen: Observation) -> str:
    """Thousands of files, which nothing needs once conda has copied them."""
    return rf"{seen.survey.folders.scratch}\pkgs"


def _variables(seen: Observation, prefix: str) -> dict[str, str | None]:
    return _ISOLATED | {"PATH": ";".join([*activation_folders(prefix), rf"{seen.survey.folders.windows}\System32"])}


def _conda(pc: ManagedPc, seen: Observation, name: str, locked: LockedEnv) -> tuple[dict[str, str], Program]:
    folders = seen.survey.folders
    urls = [PureWindowsPath(place(seen.survey, package.file)).as_uri() for package in locked.conda]
    listing = {"path": rf"{folders.scratch}\conda.txt", "text": "\n".join(["@EXPLICIT", *urls, ""])}
    variables = _variables(seen, folders.conda) | {
        # Miniconda's terms plugin asks about Anaconda's channels even here, where no channel is used.
        "CONDA_NO_PLUGINS": "true",
        "CONDA_SOLVER": "classic",
        "CONDA_PKGS_DIRS": _package_cache(seen),
    }
    # Copies, because a hard link keeps the ACL of its source.
    arguments = [*_ISOLATED_PYTHON, "-c", _CONDA_WITH_NO_CONDARC]
    arguments += ["create", "-y", "-q", "--offline", "--copy", "--no-default-packages"]
    arguments += ["-p", folders.env(name), "--file", listing["path"]]
    python = rf"{folders.conda}\python.exe"
    return listing, program(python, arguments, pc.settings.install_timeout, "conda create", variables, folders.conda)


def _pip(
    pc: ManagedPc, seen: Observation, name: str, wheels: Sequence[Wheel], *more: str
) -> tuple[dict[str, str], Program]:
    folders = seen.survey.folders
    prefix = folders.env(name)
    urls = [PureWindowsPath(place(seen.survey, wheel.file)).as_uri() for wheel in wheels]
    listing = {"path": rf"{folders.scratch}\wheels.txt", "text": "\n".join([*urls, ""])}
    # Students can write ProgramData\pip\pip.ini; the null device as its config file makes pip read none.
    variables = _variables(seen, prefix) | {"PIP_CONFIG_FILE": "nul"}
    arguments = [*_ISOLATED_PYTHON, "-m", "pip", "install", "--no-index", "--no-deps", "--no-cache-dir"]
    arguments += ["--disable-pip-version-check", "--compile", *more, "-r", listing["path"]]
    python = rf"{prefix}\python.exe"
    return listing, program(python, arguments, pc.settings.install_timeout, "pip install", variables, prefix)


STEP = Step(
    ENV,
    "Python, torch and the course's packages, exactly as in gpulab.lock",
    _act,
    needs_admin=False,
    failure="env-build-failed",
)

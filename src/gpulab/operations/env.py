"""The envs, installed from the lock with no solver and no internet."""

import time
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any

from pyinfra.api import operation

from gpulab.diagnosis.finding import Finding, Step
from gpulab.diagnosis.survey import JobState
from gpulab.diagnosis.target import env_digest, new_record
from gpulab.diagnosis.wanted_files import activation_folders
from gpulab.facts.gpu import check_program, logon_variables
from gpulab.lock.model import LockedEnv, Wheel
from gpulab.on_pc.programs import Program, program
from gpulab.operations.step import Commands, step
from gpulab.run.delivery import place
from gpulab.run.jobs import run_job
from gpulab.run.pc import Pc

# What the PC's own settings must not add to a locked install.
_ISOLATED: dict[str, str | None] = {"PYTHONHOME": None, "PYTHONPATH": None, "PYTHONNOUSERSITE": "1", "PYTHONUTF8": "1"}


@operation()
def present() -> Commands:
    """Each env of `envs`. A wrong one is rebuilt, and comes back if the new one fails its check."""
    yield from step(Step.ENV, _act)


def _act(pc: Pc, findings: list[Finding]) -> JobState:
    finding = findings[0]
    name = finding.env or ""
    locked = pc.target.locked_env(name) if finding.code != "env-interrupted" else None
    if locked is None:
        return _run(pc, name, {}, [])
    if finding.wheels:
        wheels = [wheel for wheel in locked.wheels if wheel.name in finding.wheels]
        wheel_list, pip = _pip(pc, name, wheels, "--force-reinstall")
        job = _run(pc, name, {"in_place": True, "lists": [wheel_list], "programs": [pip]}, [w.file for w in wheels])
        # A person's own additions would not survive a rebuild.
        if pc.lab.personal or all(run.exit_code == 0 for run in job.programs):
            return job
    return _build(pc, name, locked)


def _run(pc: Pc, name: str, arguments: dict[str, Any], files: list[Any]) -> JobState:
    journal = rf"{pc.survey.folders.home}\journal\{name}.json"
    return run_job(pc, f"env-{name}", "env", {"journal": journal, **arguments}, files)


def _build(pc: Pc, name: str, locked: LockedEnv) -> JobState:
    survey = pc.survey
    prefix = survey.folders.env(name)
    steps = [_conda(pc, name, locked), *([_pip(pc, name, locked.wheels)] if locked.wheels else [])]
    programs = [each for _, each in steps]
    if locked.wheels:
        programs[-1] = {**programs[-1], "delete_meanwhile": _package_cache(pc)}
    if survey.env(name):
        programs.append(check_program(prefix, logon_variables(survey), pc.settings.check_timeout))
    # Clean-up deletes the old env only if gpulab had built it.
    keep = "gpulab-previous" if survey.record("env", prefix) and not pc.keeps_old_envs else "gpulab-replaced"
    arguments = {
        "prefix": prefix,
        "old": rf"{survey.folders.above_envs}\{keep}\{name}-{time.strftime('%Y%m%d-%H%M%S')}",
        "lists": [file for file, _ in steps],
        "programs": programs,
        "record": new_record("env", prefix, version=env_digest(locked)).model_dump(),
    }
    return _run(pc, name, arguments, locked.files)


def _package_cache(pc: Pc) -> str:
    """Thousands of files, which nothing needs once conda has copied them."""
    return rf"{pc.survey.folders.work}\temp\pkgs"


def _variables(pc: Pc, prefix: str) -> dict[str, str | None]:
    return _ISOLATED | {"PATH": ";".join([*activation_folders(prefix), rf"{pc.survey.folders.windows}\System32"])}


def _conda(pc: Pc, name: str, locked: LockedEnv) -> tuple[dict[str, str], Program]:
    folders = pc.survey.folders
    urls = [PureWindowsPath(place(pc, package.file)).as_uri() for package in locked.conda]
    listing = {"path": rf"{folders.work}\temp\conda.txt", "text": "\n".join(["@EXPLICIT", *urls, ""])}
    variables = _variables(pc, folders.conda) | {
        # Miniconda's terms plugin asks about Anaconda's channels even here, where no channel is used.
        "CONDA_NO_PLUGINS": "true",
        "CONDA_SOLVER": "classic",
        "CONDA_PKGS_DIRS": _package_cache(pc),
    }
    # Copies, because a hard link keeps the ACL of its source.
    arguments = ["create", "-y", "-q", "--offline", "--copy", "--no-default-packages"]
    arguments += ["-p", folders.env(name), "--file", listing["path"]]
    conda = rf"{folders.conda}\Scripts\conda.exe"
    return listing, program(conda, arguments, pc.settings.install_timeout, "conda create", variables, folders.conda)


def _pip(pc: Pc, name: str, wheels: Sequence[Wheel], *more: str) -> tuple[dict[str, str], Program]:
    folders = pc.survey.folders
    prefix = folders.env(name)
    urls = [PureWindowsPath(place(pc, wheel.file)).as_uri() for wheel in wheels]
    listing = {"path": rf"{folders.work}\temp\wheels.txt", "text": "\n".join([*urls, ""])}
    # Students can write ProgramData\pip\pip.ini; the null device as its config file makes pip read none.
    variables = _variables(pc, prefix) | {"PIP_CONFIG_FILE": "nul"}
    arguments = ["-m", "pip", "install", "--no-index", "--no-deps", "--no-cache-dir", "--disable-pip-version-check"]
    arguments += ["--compile", *more, "-r", listing["path"]]
    python = rf"{prefix}\python.exe"
    return listing, program(python, arguments, pc.settings.install_timeout, "pip install", variables, prefix)

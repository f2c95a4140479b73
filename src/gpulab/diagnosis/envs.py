"""The lab's envs, against the lock."""

from collections.abc import Callable, Iterator

from packaging.version import InvalidVersion, Version

from gpulab.diagnosis.conda import judge_conda
from gpulab.diagnosis.finding import (
    Finding,
    Gigabytes,
    Install,
    Repair,
    fault,
    remark,
    repair,
)
from gpulab.diagnosis.survey import InstalledEnv, Survey
from gpulab.diagnosis.target import Target, env_digest
from gpulab.diagnosis.torch_faults import torch_fault
from gpulab.diagnosis.trust import open_parts
from gpulab.diagnosis.wording import sentence
from gpulab.lock.model import LockedEnv
from gpulab.stack.model import Env

ENV = "env"
_ONLY_A_REBUILD_CURES = {"two-openmp", "mixed-channels"}  # the culprit is a conda package
_WITH_TORCH = Gigabytes(download=3, unpacked=0.5, installed=6)
_SMALL_WHEELS = Gigabytes(download=0.3, unpacked=0.3, installed=0.5)


def describe(env: Env) -> str:
    return f"Python {env.python} and torch {env.torch} for CUDA {env.torch_cuda}"


def env_repair(cause: Finding, name: str, survey: Survey, target: Target, wheels: tuple[str, ...] = ()) -> Repair:
    env = target.stack.envs[name]
    action = sentence("rebuild-env", env=name, python=env.python, torch=env.torch, cuda=env.torch_cuda)
    if wheels:
        action = sentence("reinstall-wheels", env=name, wheels=", ".join(wheels))
    install = _install(name, survey, target, wheels)
    return repair(cause, ENV, action=action, install=install, disturbs=True, env=name, wheels=wheels)


def _install(name: str, survey: Survey, target: Target, wheels: tuple[str, ...] = ()) -> Install:
    locked = target.locked_env(name)
    files = ([wheel.file for wheel in locked.wheels if wheel.name in wheels] or locked.files) if locked else []
    space = _SMALL_WHEELS if wheels and "torch" not in wheels else _WITH_TORCH
    return Install(tuple(files), space, survey.folders.above_envs, licence=None)


def judge_envs(survey: Survey, target: Target) -> Iterator[Finding]:
    """The envs that all users share."""
    return _judge_all(survey, target, _judge_shared_env)


def judge_own_envs(survey: Survey, target: Target) -> Iterator[Finding]:
    """The envs of one user, who may of course write to them."""
    return _judge_all(survey, target, _judge_env)


def _judge_all(
    survey: Survey, target: Target, judge: Callable[[Survey, Target, str, InstalledEnv], Iterator[Finding]]
) -> Iterator[Finding]:
    interrupted = [journal.removesuffix(".json") for journal in survey.ours.journals]
    for name in interrupted:
        yield repair(fault("env-interrupted", env=name), ENV, env=name)
    for name, wanted in target.stack.envs.items():
        if name in interrupted:
            continue
        if found := survey.env(name):
            yield from judge(survey, target, name, found)
        else:
            missing = fault("env-missing", env=name, python=wanted.python, torch=wanted.torch, cuda=wanted.torch_cuda)
            follows = any(judge_conda(survey, target))
            yield repair(missing, ENV, install=_install(name, survey, target), env=name, follows=follows)


def _torch_fault(name: str, found: InstalledEnv, target: Target) -> Finding | None:
    # The driver is judged on its own.
    return torch_fault(found, name, target.stack.cards, None, target.catalog)


def _judge_shared_env(survey: Survey, target: Target, name: str, found: InstalledEnv) -> Iterator[Finding]:
    if writable := open_parts(survey, found.prefix):
        # Nothing in it can be trusted, so it is rebuilt whole, whatever else is wrong.
        cause = _torch_fault(name, found, target) or fault("env-writable", env=name, path=writable[0])
        yield env_repair(cause, name, survey, target)
    else:
        yield from _judge_env(survey, target, name, found)


def _judge_env(survey: Survey, target: Target, name: str, found: InstalledEnv) -> Iterator[Finding]:
    locked, record = target.locked_env(name), survey.record("env", found.prefix)
    cause = _torch_fault(name, found, target)
    wheels: dict[str, Finding] = {}
    if not found.python:
        difference: Finding | None = fault("env-differs.no-python", env=name)
    elif locked is None:
        difference = _off_its_pins(name, found, target.stack.envs[name])
    else:
        difference, wrong_wheels = _conda_difference(name, found, locked), _wheel_differences(name, found, locked)
        built_from_this_lock = record is not None and record.version == env_digest(locked)
        # An env that was built for other settings is rebuilt, so that the old one can come back if the new one fails.
        # So is one that someone has made in the place of gpulab's.
        if record and built_from_this_lock and not difference and (found.sealed or not record.sealed):
            wheels = wrong_wheels
        difference = difference or next(iter(wrong_wheels.values()), None)
        if record and not built_from_this_lock:
            difference = difference or fault("env-differs.other-settings", env=name)
    extras = _extras(found, locked) if locked else []
    if cause and cause.code in _ONLY_A_REBUILD_CURES:
        wheels = {}
    # An env that is exactly as locked is left to the GPU check: a rebuild would give the same.
    if cause and (difference or extras or locked is None):
        yield env_repair(cause, name, survey, target, tuple(wheels))
    elif difference:
        yield env_repair(difference, name, survey, target, tuple(wheels))
    elif extras:
        yield remark("env-extra-packages", env=name, packages=", ".join(extras[:8]))


def _differs(name: str, package: str, found: str | None, wanted: str) -> Finding:
    return fault(
        "env-differs" if found else "env-differs.missing", env=name, package=package, found=found, wanted=wanted
    )


def _off_its_pins(name: str, found: InstalledEnv, wanted: Env) -> Finding | None:
    pairs = {
        "Python": (found.python_version, wanted.python),
        "torch": ((found.torch or "").partition("+")[0], wanted.torch),
        "torch's CUDA": (found.torch_cuda, wanted.torch_cuda),
        "torchvision": ((found.torchvision or "").partition("+")[0], wanted.torchvision),
    }
    return next((_differs(name, part, has, pin) for part, (has, pin) in pairs.items() if has != pin), None)


def _conda_difference(name: str, found: InstalledEnv, locked: LockedEnv) -> Finding | None:
    leading = ("python", "cudatoolkit", "pytorch")
    for package in sorted(locked.conda, key=lambda package: package.name not in leading):
        has = found.conda_packages.get(package.name)
        if has != (package.version, package.build):
            return _differs(name, package.name, " ".join(has or ()), f"{package.version} {package.build}")
    # pip replaces conda's files and leaves conda's record.
    if any(package.name == "pytorch" for package in locked.conda) and found.torch_cuda is None:
        return fault("env-differs.torch-replaced", env=name)
    return None


def _wheel_differences(name: str, found: InstalledEnv, locked: LockedEnv) -> dict[str, Finding]:
    differences = {}
    for wheel in sorted(locked.wheels, key=lambda wheel: not wheel.name.startswith("torch")):
        versions = found.wheel_versions.get(wheel.name, [])
        if versions != [wheel.version] and [_normal(version) for version in versions] != [_normal(wheel.version)]:
            differences[wheel.name] = _differs(name, wheel.name, ", ".join(versions), wheel.version)
        elif wheel.name == "torch" and found.torch_cuda is None:
            differences[wheel.name] = fault("env-differs.torch-replaced", env=name)
    return differences


def _extras(found: InstalledEnv, locked: LockedEnv) -> list[str]:
    conda_names = {package.name for package in locked.conda}
    extras = found.conda_packages.keys() - conda_names
    # A conda package's dist-info may go by any name, so only pip's own additions are told apart.
    return sorted(extras | (found.pip_installed - {wheel.name for wheel in locked.wheels} - conda_names))


def additions(env: InstalledEnv, target: Target, name: str) -> list[str]:
    """The env's packages that a build from the lock would not bring back."""
    locked = target.locked_env(name)
    wanted = {each.name for each in locked.conda} | {each.name for each in locked.wheels} if locked else set()
    return sorted((env.conda_packages.keys() | env.pip_installed) - wanted)


def _normal(version: str) -> Version | str:
    try:
        return Version(version)
    except InvalidVersion:
        return version

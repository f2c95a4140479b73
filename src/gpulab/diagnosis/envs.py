"""The lab's envs, against the lock."""

from collections.abc import Iterator

from packaging.version import InvalidVersion, Version

from gpulab.diagnosis import acl
from gpulab.diagnosis.conda import judge_conda
from gpulab.diagnosis.finding import Finding, Step, remark, repair
from gpulab.diagnosis.students import env_acls
from gpulab.diagnosis.survey import InstalledEnv, Survey
from gpulab.diagnosis.target import Target, env_digest
from gpulab.diagnosis.torch_faults import torch_fault
from gpulab.lock.model import LockedEnv
from gpulab.stack.model import Env

_ONLY_A_REBUILD_CURES = {"two-openmp", "mixed-channels"}  # the culprit is a conda package


def describe(env: Env) -> str:
    return f"Python {env.python} and torch {env.torch} for CUDA {env.torch_cuda}"


def env_repair(code: str, message: str, name: str, target: Target, wheels: tuple[str, ...] = ()) -> Finding:
    action = f"rebuild `{name}` with {describe(target.stack.envs[name])}"
    if wheels:
        action = f"reinstall {', '.join(wheels)} in `{name}`"
    return repair(code, Step.ENV, f"in `{name}`, {message}", action, disturbs=True, env=name, wheels=wheels)


def judge_envs(survey: Survey, target: Target) -> Iterator[Finding]:
    interrupted = [journal.removesuffix(".json") for journal in survey.ours.journals]
    for name in interrupted:
        message = f"the build of `{name}` was interrupted"
        yield repair("env-interrupted", Step.ENV, message, f"put `{name}` back as it was before that build", env=name)
    for name, wanted in target.stack.envs.items():
        found = survey.env(name)
        if name in interrupted:
            continue
        if found is None:
            action = f"build `{name}` with {describe(wanted)}"
            follows = any(judge_conda(survey, target))
            yield repair("env-missing", Step.ENV, f"there is no env `{name}`", action, env=name, follows=follows)
        else:
            yield from _judge_env(survey, target, name, found)


def _judge_env(survey: Survey, target: Target, name: str, found: InstalledEnv) -> Iterator[Finding]:
    locked, record = target.locked_env(name), survey.record("env", found.prefix)
    writable = [each.path for each in env_acls(survey, name) if acl.users_can_write(each.sddl)]
    # The driver is judged on its own.
    cause = torch_fault(found, target.stack.cards, None, target.catalog)
    if writable and not target.personal:
        # Nothing in it can be trusted, so it is rebuilt whole, whatever else is wrong.
        code, message = cause[:2] if cause else ("env-writable", f"standard users can change {writable[0]}")
        yield env_repair(code, message, name, target)
        return
    wheels: dict[str, str] = {}
    if not found.python:
        difference: str | None = "python.exe is missing"
    elif locked is None:
        difference = _off_its_pins(found, target.stack.envs[name])
    else:
        difference, wrong_wheels = _conda_difference(found, locked), _wheel_differences(found, locked)
        built_from_this_lock = record is not None and record.version == env_digest(locked)
        # An env that worked for other settings needs a way back, so only a drifted one is mended in place.
        if built_from_this_lock and not difference:
            wheels = wrong_wheels
        difference = difference or next(iter(wrong_wheels.values()), None)
        if record and not built_from_this_lock:
            difference = difference or "the packages are those of other settings"
    extras = _extras(found, locked) if locked else []
    if cause and cause.code in _ONLY_A_REBUILD_CURES:
        wheels = {}
    # An env that is exactly as locked is left to the GPU check: a rebuild would give the same.
    if cause and (difference or extras or locked is None):
        yield env_repair(cause.code, cause.message, name, target, tuple(wheels))
    elif difference:
        yield env_repair("env-differs", difference, name, target, tuple(wheels))
    elif extras:
        message = f"`{name}` has packages that the lock has not: {', '.join(extras[:8])}"
        yield remark("env-extra-packages", message, "add them to `packages`, or the next rebuild will drop them")


def _off_its_pins(found: InstalledEnv, wanted: Env) -> str | None:
    pairs = {
        "Python": (found.python_version, wanted.python),
        "torch": ((found.torch or "").partition("+")[0], wanted.torch),
        "torch's CUDA": (found.torch_cuda, wanted.torch_cuda),
        "torchvision": ((found.torchvision or "").partition("+")[0], wanted.torchvision),
    }
    differences = (
        f"{part} is {has or 'missing'}, and should be {pin}" for part, (has, pin) in pairs.items() if has != pin
    )
    return next(differences, None)


def _conda_difference(found: InstalledEnv, locked: LockedEnv) -> str | None:
    leading = ("python", "cudatoolkit", "pytorch")
    for package in sorted(locked.conda, key=lambda package: package.name not in leading):
        has = found.conda_packages.get(package.name)
        if has != (package.version, package.build):
            return f"{package.name} is {' '.join(has or ['missing'])}, and should be {package.version} {package.build}"
    # pip replaces conda's files and leaves conda's record.
    if any(package.name == "pytorch" for package in locked.conda) and found.torch_cuda is None:
        return "torch is missing or has been replaced"
    return None


def _wheel_differences(found: InstalledEnv, locked: LockedEnv) -> dict[str, str]:
    differences = {}
    for wheel in sorted(locked.wheels, key=lambda wheel: not wheel.name.startswith("torch")):
        versions = found.wheel_versions.get(wheel.name, [])
        if [_normal(version) for version in versions] != [_normal(wheel.version)]:
            differences[wheel.name] = (
                f"{wheel.name} is {' and '.join(versions) or 'missing'}, and should be {wheel.version}"
            )
        elif wheel.name == "torch" and found.torch_cuda is None:
            differences[wheel.name] = "torch's own files are missing or those of a CPU build"
    return differences


def _extras(found: InstalledEnv, locked: LockedEnv) -> list[str]:
    conda_names = {package.name for package in locked.conda}
    extras = found.conda_packages.keys() - conda_names
    # A conda package's dist-info may go by any name, so only pip's own additions are told apart.
    return sorted(extras | (found.pip_installed - {wheel.name for wheel in locked.wheels} - conda_names))


def _normal(version: str) -> Version | str:
    try:
        return Version(version)
    except InvalidVersion:
        return version

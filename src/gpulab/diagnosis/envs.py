"""The lab's envs, against the lock."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from gpulab.base.text import clauses
from gpulab.diagnosis import unlocked
from gpulab.diagnosis.conda import judge_conda
from gpulab.diagnosis.env_change import (
    MOST_NAMED,
    EnvChange,
    Package,
    is_there,
    listed,
    lists_of,
    parsed,
    plan_change,
    replaced_by,
    why_not_ours,
)
from gpulab.diagnosis.finding import (
    Finding,
    Gigabytes,
    Install,
    Repair,
    fault,
    remark,
    repair,
)
from gpulab.diagnosis.own_files import Record
from gpulab.diagnosis.survey import InstalledEnv, Survey
from gpulab.diagnosis.target import Target, env_digest, packages_of
from gpulab.diagnosis.torch_faults import torch_fault
from gpulab.diagnosis.trust import open_parts
from gpulab.diagnosis.wording import Sentence, sentence
from gpulab.language import tr
from gpulab.lock.model import LockedEnv
from gpulab.stack.model import Download, Env

ENV = "env"
_ONLY_A_REBUILD_CURES = {"two-openmp", "mixed-channels"}  # the culprit is a conda package
_WITH_TORCH = Gigabytes(download=3, unpacked=0.5, installed=6)
_SMALL_WHEELS = Gigabytes(download=0.3, unpacked=0.3, installed=0.5)
_UNPACKED_TIMES = 4  # a package's files, against its archive


def describe(env: Env) -> str:
    return tr(
        "Python {python} and torch {torch} for CUDA {cuda}", python=env.python, torch=env.torch, cuda=env.torch_cuda
    )


def env_job(name: str) -> str:
    return f"env-{name}"


def env_repair(cause: Finding, name: str, survey: Survey, target: Target, wheels: tuple[str, ...] = ()) -> Repair:
    """Reinstalls the damaged `wheels`, which may be conda's packages too. If the lock has none of them, it rebuilds."""
    found, locked = survey.env(name), target.locked_env(name)
    if not (wheels and found):
        return _rebuild(cause, name, survey, target, sentence("new-env-no-cure"))
    record = survey.record("env", found.prefix)
    if locked is None:
        if why := why_not_ours(record, found):
            return _rebuild(cause, name, survey, target, why)
        return _once_locked(cause, name, survey, sentence("reinstall-wheels", env=name, wheels=", ".join(wheels)))
    change = plan_change(record, found, target, locked, wheels)
    return _repair_by(_if_it_cures(change), cause, name, survey, target, locked)


def _if_it_cures(change: EnvChange | Sentence) -> EnvChange | Sentence:
    return sentence("new-env-no-cure") if isinstance(change, EnvChange) and not change.names else change


def _repair_by(
    change: EnvChange | Sentence, cause: Finding, name: str, survey: Survey, target: Target, locked: LockedEnv
) -> Repair:
    if isinstance(change, Sentence):
        return _rebuild(cause, name, survey, target, change)
    files, found = change.part_of(locked).files, survey.env(name)
    install = Install(tuple(files), _space(files, change.names), survey.folders.above_envs, licence=None)
    # A running lesson does not notice a new package. It may have loaded one that is there already.
    takes_out = change.moved or change.reinstalled or change.removed or (found and any(replaced_by(change, found)))
    made = repair(cause, ENV, action=change.action(name), install=install, disturbs=bool(takes_out), env=name)
    return replace(made, wheels=change.names, change=change)


def _space(files: Sequence[Download], names: Sequence[str]) -> Gigabytes:
    download = sum(file.size or 0 for file in files) / 1e9
    known = Gigabytes(download, download * _UNPACKED_TIMES, download * _UNPACKED_TIMES)
    if "torch" in names:  # it packs badly
        return _WITH_TORCH
    return known if all(file.size for file in files) else Gigabytes(*map(max, known, _SMALL_WHEELS))


def _once_locked(cause: Finding, name: str, survey: Survey, action: Sentence) -> Repair:
    install = Install((), _SMALL_WHEELS, survey.folders.above_envs, licence=None)
    return repair(cause, ENV, action=action, install=install, disturbs=True, env=name)


def _rebuild(cause: Finding, name: str, survey: Survey, target: Target, why: Sentence) -> Repair:
    env = target.stack.envs[name]
    action = sentence("rebuild-env", env=name, python=env.python, torch=env.torch, cuda=env.torch_cuda)
    made = repair(cause, ENV, action=action, install=_whole(name, survey, target), disturbs=True, env=name)
    return replace(made, why_new=why)


def _whole(name: str, survey: Survey, target: Target) -> Install:
    locked = target.locked_env(name)
    return Install(tuple(locked.files if locked else ()), _WITH_TORCH, survey.folders.above_envs, licence=None)


def judge_envs(survey: Survey, target: Target) -> Iterator[Finding]:
    """The envs that all users share."""
    return _judge_all(survey, target, _judge_shared_env)


def judge_own_envs(survey: Survey, target: Target) -> Iterator[Finding]:
    """The envs of one user, who may of course write to them."""
    return _judge_all(survey, target, _judge_env)


def _judge_all(
    survey: Survey, target: Target, judge: Callable[[Survey, Target, str, InstalledEnv], Iterator[Finding]]
) -> Iterator[Finding]:
    interrupted = survey.ours.interrupted_builds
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
            yield repair(missing, ENV, install=_whole(name, survey, target), env=name, follows=follows)


def _torch_fault(name: str, found: InstalledEnv, target: Target) -> Finding | None:
    # The driver is judged on its own.
    return torch_fault(found, name, target.stack.cards, None, target.catalog)


def _judge_shared_env(survey: Survey, target: Target, name: str, found: InstalledEnv) -> Iterator[Finding]:
    if writable := open_parts(survey, found.prefix):
        # Nothing in it can be trusted, so it is rebuilt whole, whatever else is wrong.
        cause = _torch_fault(name, found, target) or fault("env-writable", env=name, path=writable[0])
        yield _rebuild(cause, name, survey, target, sentence("new-env-open"))
        return
    for each in _judge_env(survey, target, name, found):
        if isinstance(each, Repair) and each.change and _has_failed(survey, target, name):
            yield _rebuild(each, name, survey, target, sentence("new-env-failed"))
        else:
            yield each


def _has_failed(survey: Survey, target: Target, name: str) -> bool:
    """Whether the last job was the second try at this very change. See operations/env_change.py."""
    job, locked = survey.job(env_job(name)), target.locked_env(name)
    return bool(job and locked and job.subject == env_digest(locked) and any(run.exit_code for run in job.programs))


def _judge_env(survey: Survey, target: Target, name: str, found: InstalledEnv) -> Iterator[Finding]:
    locked, record = target.locked_env(name), survey.record("env", found.prefix)
    cause = _torch_fault(name, found, target)
    if locked is None:
        yield from _judge_unlocked(survey, target, name, found, cause)
        return
    change = plan_change(record, found, target, locked)
    difference = _unfinished(name, found, record) or _difference(name, found, locked)
    if not difference and record and record.version != env_digest(locked):
        difference = fault("env-differs.other-settings", env=name)
        if isinstance(change, EnvChange) and change.removed:
            difference = fault("env-differs.unwanted", env=name, packages=_named(change.removed))
    extras = _extras(found, locked)
    # An env that is exactly as locked is left to the GPU check: a rebuild would give the same.
    if cause and (difference or extras):
        cure = _if_it_cures(EnvChange() if cause.code in _ONLY_A_REBUILD_CURES else change)
        yield _repair_by(cure, cause, name, survey, target, locked)
    elif difference:
        yield _repair_by(change, difference, name, survey, target, locked)
    elif extras:
        yield remark("env-extra-packages", env=name, packages=", ".join(extras[:MOST_NAMED]))


def _judge_unlocked(
    survey: Survey, target: Target, name: str, found: InstalledEnv, cause: Finding | None
) -> Iterator[Finding]:
    wanted, record = target.stack.envs[name], survey.record("env", found.prefix)
    basis, course = unlocked.off_its_basis(found, wanted), unlocked.off_its_course(found, wanted, target.course(name))
    why_new = sentence("new-env-basis") if basis or not found.python else why_not_ours(record, found)
    unmet = [unlocked.worded(each) for each in (*basis, *course)]
    if not found.python:
        difference: Finding | None = fault("env-differs.no-python", env=name)
    elif unmet:
        difference = fault("env-differs.unlocked", env=name, problems=clauses(map(str, unmet)))
    else:
        difference = _unfinished(name, found, record)
    if not (problem := cause or difference):
        return
    if cause and not why_new and (not course or cause.code in _ONLY_A_REBUILD_CURES):
        why_new = sentence("new-env-no-cure")
    if why_new:
        yield _rebuild(problem, name, survey, target, why_new)
    else:
        yield _once_locked(problem, name, survey, sentence("lock-and-install", env=name))


def _named(packages: Sequence[Package]) -> str:
    return listed(list(dict.fromkeys(each.name for each in packages)))


def _unfinished(name: str, found: InstalledEnv, record: Record | None) -> Finding | None:
    if record is None or why_not_ours(record, found):
        return None
    if record.changing:
        return fault("env-interrupted.in-place", env=name, packages=_named(parsed(record.changing)))
    damaged = [each for each in parsed(record.items) if set(lists_of(each, found)) & set(record.damaged)]
    return fault("env-damaged.shared", env=name, packages=_named(damaged)) if damaged else None


def _difference(name: str, found: InstalledEnv, locked: LockedEnv) -> Finding | None:
    if not found.python:
        return fault("env-differs.no-python", env=name)
    leading = ("python", "cudatoolkit", "pytorch", "torch", "torchvision", "torchaudio")
    for package in sorted(parsed(packages_of(locked)), key=lambda package: package.name not in leading):
        if not is_there(package, found):
            of_conda, of_pip = found.conda_packages.get(package.name, ()), found.wheel_versions.get(package.name, ())
            has, wanted = " ".join(of_conda) if package.build else ", ".join(of_pip), " ".join(package[1:]).strip()
            key = "env-differs" if has else "env-differs.missing"
            return fault(key, env=name, package=package.name, found=has, wanted=wanted)
        # pip replaces conda's files and leaves conda's record.
        if package.name in ("torch", "pytorch") and found.torch_cuda is None:
            return fault("env-differs.torch-replaced", env=name)
    return None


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

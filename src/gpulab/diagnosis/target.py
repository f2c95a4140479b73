"""What a PC should become."""

import hashlib
import itertools
from dataclasses import dataclass, field
from typing import Any

from packaging.utils import canonicalize_name

from gpulab.base.windows_paths import path_key
from gpulab.diagnosis.own_files import Record
from gpulab.diagnosis.survey import InstalledEnv
from gpulab.lock.course import Course
from gpulab.lock.lesson.model import Lesson
from gpulab.lock.model import LockedEnv, LockedStack
from gpulab.settings import Settings
from gpulab.stack import Catalog
from gpulab.stack.model import Stack

_MOST_DOUBTFUL = 10


@dataclass(frozen=True)
class Target:
    settings: Settings
    catalog: Catalog
    stack: Stack
    locked: LockedStack | None  # None until the lab has locked this stack; envs are then judged by their pins
    channels: list[str]  # as the PC's condarc lists them
    pypi_index: str | None
    courses: dict[str, Course] = field(default_factory=dict)  # by env
    check_scripts: dict[str, bytes] = field(default_factory=dict)  # by env, for those that have one
    earlier_envs: tuple[LockedEnv, ...] = ()  # all that the lock holds; a PC's env may be built from one of them
    lesson: Lesson = field(default_factory=Lesson)

    def course(self, name: str) -> Course:
        return self.courses.get(name) or Course()

    def locked_env(self, name: str) -> LockedEnv | None:
        return self.locked.envs[name] if self.locked else None


def packages_of(env: LockedEnv) -> list[str]:
    """As an env's record lists them."""
    names = [f"{package.name} {package.version} {package.build}" for package in env.conda]
    return names + [f"{wheel.name} {wheel.version}" for wheel in env.wheels]


def env_digest(env: LockedEnv) -> str:
    return _digest(packages_of(env))


def packages_by_digest(env: InstalledEnv, digest: str | None) -> list[str] | None:
    """The env's packages, if they are exactly those of the lock that has this `env_digest`."""
    names = [f"{name} {version} {build}" for name, (version, build) in env.conda_packages.items()]
    # Some conda packages say that pip installed them, and some wheels share a conda package's name, as tzdata does.
    doubtful = sorted(env.pip_installed & {canonicalize_name(name) for name in env.conda_packages})[:_MOST_DOUBTFUL]
    for count in range(len(doubtful) + 1):
        for condas in itertools.combinations(doubtful, count):
            wheels = env.pip_installed.difference(condas)
            packages = [*names, *(f"{name} {each}" for name in wheels for each in env.wheel_versions.get(name, []))]
            if _digest(packages) == digest:
                return packages
    return None


def _digest(names: list[str]) -> str:
    return hashlib.sha256("\n".join(sorted(names)).encode()).hexdigest()[:16]


def new_record(kind: str, path: str, name: str | None = None, **details: Any) -> Record:
    place = hashlib.sha256(f"{path_key(path)} {name}".encode()).hexdigest()[:12]
    return Record.model_validate({"key": f"{kind}-{place}", "kind": kind, "path": path, "name": name, **details})

"""What the parts of one solve share."""

import copy
import functools
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from packaging.requirements import Requirement
from packaging.tags import Tag, compatible_tags, cpython_tags

from gpulab.base.markers import holds
from gpulab.download.downloader import Downloader
from gpulab.download.local_files import BUILT_WHEELS, LocalFiles
from gpulab.download.store import Store, StoredFile, identity
from gpulab.download.web import Sites, Web
from gpulab.errors import GpulabError
from gpulab.lock.course import Course
from gpulab.lock.model import CondaPackage, Wheel
from gpulab.lock.solver.job import Job
from gpulab.settings import Settings
from gpulab.stack import Catalog, load_catalog
from gpulab.stack.gpu_packages import fitted
from gpulab.stack.model import Download, Env, version_key

_Package = TypeVar("_Package", CondaPackage, Wheel)


class Conflict(GpulabError):
    """The sources answered, and nothing in them fits."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message, hint, code="lock-failed")


def rank(python: str, tags: frozenset[Tag]) -> int | None:
    """How well a wheel suits that Python on Windows, lowest best. None if it cannot be installed."""
    ranks = _ranks(version_key(python)[:2])
    return min((ranks[tag] for tag in tags if tag in ranks), default=None)


@functools.cache
def _ranks(python: tuple[int, ...]) -> dict[Tag, int]:
    interpreter = f"cp{python[0]}{python[1]}"
    abi = interpreter + ("m" if python < (3, 8) else "")
    tags = [*cpython_tags(python, [abi], ["win_amd64"]), *compatible_tags(python, interpreter, ["win_amd64"])]
    return {tag: order for order, tag in reversed(list(enumerate(tags)))}


class Context:
    def __init__(self, job: Job, lab: Path, scratch: Path, warn: Callable[[str], None]) -> None:
        self.job = job
        self.env = job.env
        self.settings = Settings.model_validate(job.settings | {"extra_indexes": job.extra_indexes})
        self.web = Web(self.settings, Sites(warn))
        self.shared = Store(scratch)  # among the solves of one run
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.built_wheels = (lab if job.write else self.folder) / BUILT_WHEELS
        self.depot = Store(lab / "depot")
        self._writable = self.depot if job.write else self.shared
        self.local = LocalFiles(lab, self.settings, self._writable)
        self._lab = lab

    def for_env(self, env: Env, course: Course) -> "Context":
        other = copy.copy(self)
        other.job, other.env = self.job.model_copy(update={"env": env, "course": course}), env
        return other

    def fitted(self, course: Course, env: Env) -> Course:
        """The course, with its other GPU packages held to builds that suit this env and the cards."""
        name, stack = self.job.name, self.job.stack
        if stack is None:
            return course
        changes: dict[str, object] = {"envs": {name: env}}
        if stack.toolkit and stack.toolkit.series == self.job.env.torch_cuda != env.torch_cuda:
            changes |= {"toolkit": stack.toolkit.model_copy(update={"series": env.torch_cuda}), "cudnn": None}
        wheels, limits = fitted(self.catalog, course.wheels, stack.model_copy(update=changes), name)
        return course.model_copy(update={"wheels": wheels, "constraints": [*course.constraints, *limits]})

    @functools.cached_property
    def catalog(self) -> Catalog:
        return load_catalog(self._lab)

    def applies(self, requirement: Requirement) -> bool:
        return holds(requirement.marker, self.env.python)

    def fetch(self, file: Download) -> StoredFile:
        if stored := self.depot.find(file):
            return stored
        if self.job.write and (planned := self.shared.find(file)):  # the plan's solve has fetched it
            with self.depot.exclusive(identity(file)):
                copy = shutil.copyfile(planned.path, self.depot.partial(file, "").with_suffix(".local"))
                return self.depot.add(file, copy, planned.sha256)
        return Downloader(self._writable, self.web, self.local).fetch(file)

    def hashed(self, package: _Package) -> _Package:
        """Where an index gives no SHA-256, the file is fetched now to learn it. A dry run does without."""
        if package.file.sha256 or not self.job.write:
            return package
        stored = self.fetch(package.file)
        file = package.file.model_copy(update={"sha256": stored.sha256, "size": stored.size})
        return package.model_copy(update={"file": file})

    def local_download(self, path: Path, name: str, folder: str = "") -> Download:
        sha256, size = self.local.hash(path), path.stat().st_size
        return Download(name=name, source="local", path=folder + name, sha256=sha256, size=size)

"""What the parts of one solve share."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from packaging.markers import default_environment
from packaging.requirements import Requirement
from packaging.tags import Tag, compatible_tags, cpython_tags

from gpulab.download.downloader import Downloader
from gpulab.download.local_files import BUILT_WHEELS, LocalFiles
from gpulab.download.store import Store, StoredFile
from gpulab.download.web import Sites, Web
from gpulab.errors import GpulabError
from gpulab.lock.solver.job import Job
from gpulab.settings import Settings
from gpulab.stack.model import Download, version_key


class Conflict(GpulabError):
    """The sources answered, and nothing in them fits."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message, hint, code="lock-failed")


class Context:
    def __init__(self, job: Job, lab: Path, scratch: Path, warn: Callable[[str], None]) -> None:
        self.job = job
        self.env = job.env
        self.settings = Settings.model_validate(job.settings)
        self.web = Web(self.settings, Sites(warn))
        self.shared = Store(scratch)  # among the solves of one run
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.built_wheels = (lab if job.write else self.folder) / BUILT_WHEELS
        self.depot = Store(lab / "depot")
        self._writable = self.depot if job.write else self.shared
        self.local = LocalFiles(lab, self.settings, self._writable)

        python = version_key(job.env.python)[:2]
        interpreter = f"cp{python[0]}{python[1]}"
        abi = interpreter + ("m" if python < (3, 8) else "")
        tags = [*cpython_tags(python, [abi], ["win_amd64"]), *compatible_tags(python, interpreter, ["win_amd64"])]
        self._ranks = {tag: rank for rank, tag in reversed(list(enumerate(tags)))}
        self._markers = dict.fromkeys(default_environment(), "") | {
            "implementation_name": "cpython",
            "os_name": "nt",
            "platform_machine": "AMD64",
            "platform_python_implementation": "CPython",
            "platform_system": "Windows",
            "python_full_version": job.env.python + (".0" if job.env.python.count(".") == 1 else ""),
            "python_version": f"{python[0]}.{python[1]}",
            "sys_platform": "win32",
            "extra": "",
        }

    def rank(self, tags: frozenset[Tag]) -> int | None:
        """How well a wheel suits the env's Python on Windows, lowest best. None if it cannot be installed."""
        return min((self._ranks[tag] for tag in tags if tag in self._ranks), default=None)

    def applies(self, requirement: Requirement) -> bool:
        return requirement.marker is None or requirement.marker.evaluate(self._markers)

    def fetch(self, file: Download) -> StoredFile:
        return self.depot.find(file) or Downloader(self._writable, self.web, self.local).fetch(file)

    def hashed(self, file: Download) -> Download:
        """Where an index gives no SHA-256, the file is fetched now to learn it. A dry run does without."""
        if file.sha256 or not self.job.write:
            return file
        stored = self.fetch(file)
        return file.model_copy(update={"sha256": stored.sha256, "size": stored.size})

    def local_download(self, path: Path, name: str, folder: str = "") -> Download:
        sha256, size = self.local.hash(path), path.stat().st_size
        return Download(name=name, source="local", path=folder + name, sha256=sha256, size=size)

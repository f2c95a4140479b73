"""The depot folder. A file lies under its hash and gets there only once that is right, so being there is the proof."""

import contextlib
import errno
import json
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from pydantic import BaseModel

from gpulab.base.atomic import replace, write_atomically
from gpulab.base.digests import digest, file_hash
from gpulab.base.frozen import Frozen
from gpulab.base.sites import HUGGING_FACE, MADE_HERE, TORCHVISION_WEIGHTS
from gpulab.errors import GpulabError, refuse_newer_format
from gpulab.language import tr
from gpulab.stack.model import Download

_SHELVES = ("installers", "conda", "wheels", "models", "lesson")
_SHELF_OF = {HUGGING_FACE: "models", TORCHVISION_WEIGHTS: "models", MADE_HERE: "lesson"}
CONDA_SUFFIXES = (".conda", ".tar.bz2")
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class StoredFile(Frozen):
    path: Path
    relative: str  # under the depot's folder and under its URL; needs no quoting
    name: str
    sha256: str
    size: int


class Arrival(BaseModel):
    """What came for a file whose hash nobody has vouched for yet."""

    format_version: int = 1
    sha256: str | None = None
    doubted: bool = False
    rejected: list[str] = []


def identity(file: Download) -> str:
    return digest([file.sha256.lower(), file.name] if file.sha256 else [file.source, file.path, file.md5])


def relative_path(file: Download, sha256: str) -> str:
    folders: list[str]
    if file.source in _SHELF_OF:
        shelf, folders = _SHELF_OF[file.source], []
    elif file.name.endswith(CONDA_SUFFIXES):
        folders = file.path.split("/")[:-1]
        shelf, folders = "conda", folders[-2:] if file.source == "url" else folders
    else:
        shelf, folders = "wheels" if file.name.endswith(".whl") else "installers", []
    parts = [shelf, sha256[:16].lower(), *folders, file.name]
    return "/".join(re.sub(r"^\.|^$|[^A-Za-z0-9._+!-]", "_", part) for part in parts)


def arrival_path(file: Download) -> str:
    # Not under .state, which a copy of the lab folder may leave out.
    return f"arrivals/{identity(file)}.json"


class Store:
    def __init__(self, root: Path, spare: Path | None = None) -> None:
        """`spare` is another depot, such as a kit's. Its files count as present, and it is only read."""
        self.root = root
        self._roots = [root, spare] if spare else [root]
        self.state = root / ".state"
        self.unpacked = self.state / "unpacked"  # the course's archives, each under its hash

    def find(self, file: Download) -> StoredFile | None:
        """The stored copy, by a look at its size alone."""
        sha256 = file.sha256
        if sha256 is None:
            arrival = self.arrival(file)
            sha256 = None if arrival.doubted else arrival.sha256
        return self.at(file, sha256) if sha256 else None

    def at(self, file: Download, sha256: str) -> StoredFile | None:
        relative = relative_path(file, sha256)
        path = self.path_of(relative)
        try:
            size = path.stat().st_size
        except OSError:
            return None
        if not size or file.size not in (None, size):
            return None
        return StoredFile(path=path, relative=relative, name=file.name, sha256=sha256.lower(), size=size)

    def path_of(self, relative: str) -> Path:
        return next(
            (root / relative for root in self._roots[:-1] if (root / relative).exists()), self._roots[-1] / relative
        )

    def place_of(self, file: Download) -> Path | None:
        """Where it belongs, whether or not it is there. None while its hash is unknown."""
        sha256 = file.sha256 or self.arrival(file).sha256
        return self.path_of(relative_path(file, sha256)) if sha256 else None

    def make(self, file: Download, write: Callable[[Path], None]) -> StoredFile:
        """For a file that the controller makes. `write` fills a draft, unless the file is there."""
        with disk_errors(file.name), self.exclusive(identity(file)):
            if stored := self.find(file):
                return stored
            draft = self.partial(file, "")
            try:
                write(draft)
                return self.add(file, draft, file.sha256 or file_hash(draft))
            finally:
                draft.unlink(missing_ok=True)

    def add(self, file: Download, verified: Path, sha256: str) -> StoredFile:
        path = self.root / relative_path(file, sha256)
        path.parent.mkdir(parents=True, exist_ok=True)
        with verified.open("r+b") as content:
            os.fsync(content.fileno())
        replace(verified, path)
        if file.sha256 is None:
            self.note_arrival(file, Arrival(sha256=sha256, rejected=self.arrival(file).rejected))
        stored = self.at(file, sha256)
        assert stored
        return stored

    def unpacked_folder(self, sha256: str) -> Path:
        return self.unpacked / sha256[:16]

    def discard(self, file: Download) -> None:
        if stored := self.find(file):
            (self.root / stored.relative).unlink(missing_ok=True)

    def drop_if_damaged(self, file: Download) -> bool:
        stored = self.find(file)
        if stored is None or file_hash(stored.path) == stored.sha256:
            return False
        self.discard(file)
        return True

    def arrival(self, file: Download) -> Arrival:
        path = self.path_of(arrival_path(file))
        try:
            document = json.loads(path.read_bytes())
            refuse_newer_format(path, document["format_version"], Arrival().format_version)
            return Arrival.model_validate(document)
        except (OSError, ValueError, KeyError, TypeError):
            return Arrival()

    def note_arrival(self, file: Download, arrival: Arrival) -> None:
        write_atomically(self.root / arrival_path(file), json.dumps(arrival.model_dump()))

    def partial(self, file: Download, origin: str) -> Path:
        """Where a download grows. Only a hash can show that parts from two origins fit together."""
        folder = self.state / "partial"
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{identity(file)}.{'any' if file.sha256 or file.md5 else digest(origin)}"

    def partials(self, file: Download) -> list[Path]:
        return list((self.state / "partial").glob(f"{identity(file)}.*"))

    @contextlib.contextmanager
    def exclusive(self, name: str) -> Iterator[None]:
        """Keeps other runs out. The system frees it when its holder is killed."""
        from filelock import FileLock

        folder = self.state / "locks"
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / name):
            yield

    def prune(self, needed: list[Download], archives: Collection[str] = ()) -> tuple[int, int]:
        """Deletes the files and parts that are not needed. Returns how many, and their bytes.

        `archives` are the hashes of more archives that stay unpacked.
        """
        keep = {path for file in needed for path in self.partials(file)}
        for file in needed:
            if sha256 := file.sha256 or self.arrival(file).sha256:
                keep.add(self.root / relative_path(file, sha256))
        hashed = [folder for shelf in _SHELVES for folder in self.root.glob(f"{shelf}/{'[0-9a-f]' * 16}")]
        found = [path for folder in [*hashed, self.state / "partial"] for path in folder.rglob("*") if path.is_file()]
        in_use = {sha256[:16] for sha256 in (*archives, *(file.sha256 or "" for file in needed))}
        stale = [folder for folder in sorted(self.unpacked.glob("*"), reverse=True) if folder.name not in in_use]
        found += [path for folder in stale for path in folder.rglob("*") if path.is_file()]
        unneeded = {path: path.stat().st_size for path in found if path not in keep}
        for folder in stale:
            shutil.rmtree(folder.rename(folder.with_suffix(".part")))  # half a folder must not pass for a whole one
        for path in unneeded:
            path.unlink(missing_ok=True)
        for folder in hashed:
            if folder.is_dir() and not any(path.is_file() for path in folder.rglob("*")):
                shutil.rmtree(folder)
        return len(unneeded), sum(unneeded.values())


@contextlib.contextmanager
def disk_errors(what: str) -> Iterator[None]:
    """Turns the controller's disk trouble into an error for people."""
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            raise GpulabError(
                tr("the controller's disk has no room for {what}: {why}", what=what, why=error.strerror),
                tr("free some space (`gpulab fetch --prune` may help) and run again; what was downloaded is kept"),
                code="disk-full",
            ) from None
        raise GpulabError(
            tr("a file on the controller cannot be used for {what}: {error}", what=what, error=error),
            tr("check that you may write in the lab folder and its `depot`"),
            code="depot-unwritable",
        ) from None

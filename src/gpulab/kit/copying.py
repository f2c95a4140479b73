"""Makes a folder hold a kit's files, and writes only those that it lacks."""

import contextlib
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from rich.filesize import decimal

from gpulab.base.atomic import replace, write_atomically
from gpulab.depot.fetches import Transfer
from gpulab.download.store import NO_ROOM
from gpulab.errors import GpulabError
from gpulab.kit.manifest import INSIDE, MANIFEST, PYTHON, Listed, Manifest, read_manifest
from gpulab.language import tr

_LARGEST_ON_FAT32 = 2**32 - 1
_PIECE = 4 * 2**20


class Item(NamedTuple):
    listed: Listed
    source: Path | bytes

    @classmethod
    def of(cls, content: bytes) -> "Item":
        return cls(Listed(size=len(content), sha256=hashlib.sha256(content).hexdigest()), content)


class Copied(NamedTuple):
    files: int
    size: int  # without what an interrupted run had written of them
    removed: int


def check_folder(kit: Path) -> None:
    """Anything else may lie beside a kit, as on a stick that is in use."""
    taken = (kit / name for name in (INSIDE, "setup.cmd", "doctor.cmd"))
    # An interruption may have left the first list unwritten, and a stick may have lost it.
    is_begun = (kit / INSIDE).is_dir() and not any(path.name[0] != "." for path in (kit / INSIDE).iterdir())
    if not (is_begun or any((kit / name).is_file() for name in (MANIFEST, PYTHON))) and (
        found := next(filter(Path.exists, taken), None)
    ):
        raise GpulabError(
            tr("{path} is there already, and is not part of a kit", path=found),
            tr("move it away, or give another folder"),
            code="folder-not-ours",
        )
    read_manifest(kit)  # refuses a newer format
    # Now, and not after an hour of downloads.
    with _explained(kit):
        tempfile.TemporaryFile(dir=next(filter(Path.is_dir, (kit, *kit.absolute().parents)), kit)).close()


def too_large(items: Mapping[str, Item]) -> Iterator[str]:
    """A warning for each, whatever the drive: the kit may be copied onto other sticks."""
    for name, item in items.items():
        if item.listed.size > _LARGEST_ON_FAT32:
            yield tr(
                "{file} has {size}, which is too large for FAT32; use a stick with exFAT or NTFS",
                file=Path(name).name,
                size=decimal(item.listed.size),
            )


def copy(kit: Path, items: Mapping[str, Item], manifest: Manifest, show: Callable[[Transfer], None]) -> Copied:
    with _explained(kit):
        earlier = read_manifest(kit)
        old = earlier.files if earlier else {}
        stale = old.keys() - items.keys()
        going = set(map(str.casefold, stale))  # on a stick, a new name may be an old one in another case
        # Each file is read, so that a second run also repairs what a stick has damaged.
        lacking = [
            name for name, item in items.items() if name.casefold() in going or not _is_there(kit / name, item, show)
        ]
        if not (lacking or stale) and earlier == manifest:
            return Copied(0, 0, 0)
        _need_room(kit, {name: items[name] for name in lacking}, [*stale, *lacking])
        _save(kit, manifest.model_copy(update={"whole": False, "files": old | manifest.files}))
        for name in stale:
            _remove(kit, kit / name)
        sent = sum(_write(kit / name, items[name], show) for name in lacking)
        _save(kit, manifest)
    return Copied(len(lacking), sent, len(stale))


def _is_there(path: Path, item: Item, show: Callable[[Transfer], None]) -> bool:
    if not item.listed.is_at(path):
        return False
    show(Transfer(path.name, item.listed.size, item.listed.size, finished=True))
    return True


def _save(kit: Path, manifest: Manifest) -> None:
    write_atomically(kit / MANIFEST, manifest.model_dump_json(indent=1))


def _part(path: Path) -> Path:
    return path.with_name(f"{path.name}.part")


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _need_room(kit: Path, coming: Mapping[str, Item], going: list[str]) -> None:
    kit.mkdir(parents=True, exist_ok=True)
    freed = sum(_size(kit / name) + _size(_part(kit / name)) for name in going)
    needed, free = sum(item.listed.size for item in coming.values()) - freed, shutil.disk_usage(kit).free
    if needed > free:
        raise _no_room(
            kit, tr("{needed} more are needed, and {free} are free", needed=decimal(needed), free=decimal(free))
        )


def _remove(kit: Path, path: Path) -> None:
    path.unlink(missing_ok=True)
    _part(path).unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        for folder in path.relative_to(kit).parents[:-1]:
            (kit / folder).rmdir()


def _write(path: Path, item: Item, show: Callable[[Transfer], None]) -> int:
    """Returns the bytes that it has written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    part, size = _part(path), item.listed.size
    if isinstance(item.source, bytes):
        part.write_bytes(item.source)
        sent = size
    else:
        # What an interrupted run has left may be of another file, or may not have reached the stick.
        for start in dict.fromkeys((min(_size(part), size), 0)):
            sent = size - start
            if _append(item.source, part, start, lambda done: show(Transfer(path.name, done, size))) == item.listed:
                break
        else:
            part.unlink()
            raise GpulabError(
                tr("{file} is damaged in the depot", file=item.source),
                tr("delete it, and run the command again"),
                code="wrong-hash",
            )
    replace(part, path)
    show(Transfer(path.name, size, size, finished=True))
    return sent


def _append(source: Path, part: Path, start: int, report: Callable[[int], None]) -> Listed:
    with source.open("rb") as original, part.open("a+b") as target:
        target.truncate(start)
        target.seek(0)
        whole = hashlib.file_digest(target, "sha256")
        original.seek(start)
        while piece := original.read(_PIECE):
            target.write(piece)
            whole.update(piece)
            report(original.tell())
        target.flush()
        os.fsync(target.fileno())
        return Listed(size=original.tell(), sha256=whole.hexdigest())


def _no_room(kit: Path, why: object) -> GpulabError:
    return GpulabError(
        tr("the drive of {folder} has no room for the kit: {why}", folder=kit, why=why),
        tr("free some space, name fewer cards, or format a FAT32 stick as exFAT; what was copied is kept"),
        code="disk-full",
    )


@contextlib.contextmanager
def _explained(kit: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            raise _no_room(kit, error.strerror) from None
        raise GpulabError(
            tr("cannot write to {folder}: {why}", folder=error.filename or kit, why=error.strerror),
            tr("check that the drive is there and may be written to, and run the command again"),
        ) from None

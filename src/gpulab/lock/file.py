"""gpulab.lock: JSON with one line for each file, and each solved env once."""

import contextlib
import json
import threading
from collections.abc import Iterator
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from gpulab.base.atomic import write_atomically
from gpulab.base.digests import stamp
from gpulab.base.frozen import Frozen
from gpulab.base.invalid import why_invalid
from gpulab.download.store import Store, disk_errors
from gpulab.errors import GpulabError, refuse_newer_format
from gpulab.language import tr
from gpulab.lock.lesson.model import LockedThing
from gpulab.lock.model import KitPython, LockedEnv, LockedStack
from gpulab.lock.peer_engine import zip_of
from gpulab.stack.model import Download, Stack

FORMAT_VERSION = 1


class SolvedEnv(LockedEnv):
    inputs: str  # a digest of the chosen Python and torch and of the course's packages
    basis: str  # a digest of the chosen Python and torch alone
    channels: list[str]
    wishes: str = ""  # a digest of its name, its settings and the course's pins; the first release wrote none
    causes: dict[str, str] = {}  # as in `Found`; in the language of the run that locked it, so never hashed


class Entry(Frozen):
    id: str
    request: str
    stack: Stack
    envs: dict[str, str]  # the env's name -> its key in `Lock.envs`


def trust_key(file: Download) -> str:
    return f"{file.source}/{file.path}"


class Lock(BaseModel):
    format_version: int = FORMAT_VERSION
    written_by: str = ""  # the gpulab that last changed it; the first release wrote none
    stacks: list[Entry] = []
    envs: dict[str, SolvedEnv] = {}  # oldest first
    trusted: dict[str, str] = {}  # `trust_key` -> the SHA-256 of a file whose signature a PC has checked
    lesson: dict[str, LockedThing] = {}  # by the sources of lesson/sources.py
    peer_engine: list[Download] = []  # its parts, once a lab has used `transfer = "peers"`
    kit_python: KitPython | None = None  # once a lab has made a kit

    def expand(self, entry: Entry) -> LockedStack:
        envs = {name: self.envs[key] for name, key in entry.envs.items()}
        plain = {name: LockedEnv(conda=env.conda, wheels=env.wheels) for name, env in envs.items()}
        unpinned = [name for name, env in envs.items() if not env.wishes]
        return LockedStack(id=entry.id, request=entry.request, stack=entry.stack, envs=plain, before_pins=unpinned)

    @cached_property
    def locked(self) -> list[LockedStack]:
        return [self.expand(entry) for entry in self.stacks]

    def with_hash(self, file: Download) -> Download:
        sha256 = None if file.sha256 else self.trusted.get(trust_key(file))
        return file.model_copy(update={"sha256": sha256}) if sha256 else file

    def drop_unused_envs(self) -> None:
        used = {key for entry in self.stacks for key in entry.envs.values()}
        self.envs = {key: env for key, env in self.envs.items() if key in used}

    @property
    def files(self) -> list[Download]:
        of_stacks = (self.with_hash(file) for locked in self.locked for file in locked.files)
        of_things = (file for thing in self.lesson.values() for file in thing.files)
        of_the_engine = zip_of(self.peer_engine).depot_files if self.peer_engine else []
        of_a_kit = self.kit_python.files if self.kit_python else []
        return list(dict.fromkeys([*of_stacks, *of_things, *of_the_engine, *of_a_kit]))


class LockFile:
    def __init__(self, lab: Path) -> None:
        self.path = lab / "gpulab.lock"
        self._store = Store(lab / "depot")
        self._cached: tuple[object, Lock] = (None, Lock())
        self._editing = threading.Lock()

    def read(self) -> Lock:
        """The lock as it is now, not to be changed. It is parsed again only when the file has changed."""
        now = stamp(self.path)
        if now != self._cached[0]:
            self._cached = (now, self._load())
        return self._cached[1]

    @contextlib.contextmanager
    def edit(self) -> Iterator[Lock]:
        with self._editing, disk_errors(self.path.name), self._store.exclusive("lock"):
            lock = self._load()
            before = render(lock)
            yield lock
            lock.drop_unused_envs()
            if render(lock) != before:
                lock.written_by = f"gpulab {version('gpulab')}"
                write_atomically(self.path, render(lock))
                self._cached = (None, Lock())

    def _load(self) -> Lock:
        try:
            document = json.loads(self.path.read_bytes())
            refuse_newer_format(self.path.name, document["format_version"], FORMAT_VERSION)
            lock = Lock.model_validate(document)
            for entry in lock.stacks:
                lock.expand(entry)
        except FileNotFoundError:
            return Lock()
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise _damaged(self.path, error) from None
        return lock


def _damaged(path: Path, error: Exception) -> GpulabError:
    """Quotes no value, since a private channel's URL may hold a login."""
    line, hint = 0, tr("restore it from a backup or version control, or move it away to lock afresh")
    if isinstance(error, json.JSONDecodeError):
        line, problem = error.lineno, tr("it is cut off, or is not JSON")
        if error.doc.startswith("<<<<<<<", error.pos):
            problem = tr("it has a merge conflict")
            hint = tr(
                "keep one side whole, as with `git checkout --ours {file}`; the next deploy locks what it lacks",
                file=path.name,
            )
    elif isinstance(error, ValidationError):
        first = error.errors()[0]
        problem = tr("`{field}` is not valid: {why}", field=".".join(map(str, first["loc"])), why=why_invalid(first))
    elif isinstance(error, OSError):
        problem = tr("it cannot be read: {why}", why=error.strerror)
    else:
        problem = tr("it is not a whole lock")
    place = tr("{file}, line {line}", file=path, line=line) if line else path
    return GpulabError(tr("{place}: {problem}", place=place, problem=problem), hint, code="bad-lock")


def render(lock: Lock) -> str:
    document = lock.model_dump(mode="json")
    for env in document["envs"].values():
        for added in ("wishes", "causes"):
            if not env[added]:
                del env[added]
    for added in ("peer_engine", "kit_python"):
        if not document[added]:
            del document[added]
    things = sorted(document.pop("lesson").items())
    if things:
        document["lesson"] = {
            source: {key: each for key, each in thing.items() if each or key == "size"} for source, thing in things
        }
    # Sorted by request only: within one request the older entry stays first, so PCs keep using it.
    document["stacks"].sort(key=lambda entry: entry["request"])
    return _layout(document, "") + "\n"


def _layout(value: Any, indent: str) -> str:
    inner = indent + "  "
    if isinstance(value, dict) and isinstance(value.get("name"), str):
        fields = (f'"{key}": {_layout(item, inner)}' for key, item in value.items() if item is not None)
        return "{" + ", ".join(fields) + "}"
    if isinstance(value, dict) and value:
        lines = [f"{inner}{json.dumps(key, ensure_ascii=False)}: {_layout(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and (isinstance(value[0], dict) or len(str(value)) > 100):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False)

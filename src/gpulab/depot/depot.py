"""The depot as the deploy and the commands see it. Whatever takes time happens in a child process."""

import threading
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Self

from gpulab.base.child_process import Child, Event
from gpulab.base.digests import digest
from gpulab.base.once import Once
from gpulab.base.sites import HUGGING_FACE
from gpulab.depot.fetches import Fetches, Transfer
from gpulab.depot.for_peers import ForPeers
from gpulab.depot.lesson import Lessons
from gpulab.download import mirrors
from gpulab.download.store import Store, StoredFile, disk_errors, identity
from gpulab.errors import GpulabError
from gpulab.language import tr
from gpulab.lock import kit_python
from gpulab.lock.choice import Choice, choose, fixed
from gpulab.lock.file import Lock, LockFile, trust_key
from gpulab.lock.fingerprint import request_digest
from gpulab.lock.lesson.model import LockedThing, Parcel
from gpulab.lock.model import KitPython, LockedStack
from gpulab.lock.solver.job import Job, Solved, network_settings
from gpulab.lock.update import Locker, entries_for
from gpulab.settings import Settings
from gpulab.stack import Catalog
from gpulab.stack.model import Card, Download, Env, Stack
from gpulab.stack.resolver import request_for


class Depot:
    """One run's use of a lab's lock and depot folder. Any number of greenlets or threads may share it."""

    def __init__(
        self, lab: Path, spare: Path | None = None, before_solving: Callable[[Job], None] = lambda job: None
    ) -> None:
        """`spare` is as for a `Store`. `before_solving` may refuse what would need the network."""
        self._lab = lab.resolve()
        self._store = Store(self._lab / "depot", spare)
        self._folders = [str(folder) for folder in (self._lab, spare) if folder]
        self._before_solving = before_solving
        self._lock_file = LockFile(self._lab)
        self._locker = Locker(self._lab, self._lock_file, self._solve, self._say)
        self._fetches = Fetches(self._store, self._download)
        self.lessons = Lessons(self._lab, self._lock_file, self._store, self._fetches, self._call)
        self.for_peers = ForPeers(self._lock_file, self._call)
        self._answers: Once[Any] = Once()
        self._worker: Child | None = None
        self._starting = threading.Lock()
        self._closed = False
        # What the admin should hear although the run goes on, such as a dead mirror. It only grows.
        self.warnings: list[str] = []
        self.notes: list[str] = []  # what was chosen and why; it only grows too

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def locked(self, cards: list[Card], settings: Settings) -> list[LockedStack]:
        """The lock's entries for these cards and settings, oldest first. They differ by the driver that PCs keep."""
        lock = self._lock_file.read()
        wanted = {(entry.request, entry.id): None for entry in entries_for(lock, cards, settings, self._lab)}
        by_key = {(locked.request, locked.id): locked for locked in lock.locked}
        return [by_key[key] for key in wanted]

    def entries(self) -> list[LockedStack]:
        return self._lock_file.read().locked

    def things(self) -> dict[str, LockedThing]:
        return self._lock_file.read().lesson

    def choose(
        self, catalog: Catalog, cards: list[Card], settings: Settings, driver: str | None, *, upgrade: bool = False
    ) -> Choice:
        """The stack as far as it can be told without the network. `upgrade` takes nothing over from the lock."""
        lock = Lock() if upgrade else self._lock_file.read()
        return choose(request_for(catalog, cards, settings, driver), self._lab, lock)

    def lock(
        self, choice: Choice | Stack, settings: Settings, *, write: bool = True, upgrade: bool = False
    ) -> LockedStack:
        """Solves the envs and adds the stack's entry. `upgrade` solves afresh and replaces the request's entries.

        A plain stack is locked as it is, with no search for another Python or torch.
        """
        chosen = choice if isinstance(choice, Choice) else fixed(choice, settings, self._lab)
        stack = chosen.stack
        request = request_digest(stack.cards, settings, self._lab)
        key = ("lock", request, stack.model_dump_json(), digest(network_settings(settings)), write, upgrade)
        locked: LockedStack = self._answers.get(
            (*key, settings.accept_anaconda_terms), lambda: self._locker.lock(chosen, write=write, upgrade=upgrade)
        )
        return locked

    def lock_kit_python(self, like: Env, settings: Settings) -> KitPython:
        """It moves only when gpulab comes to need other packages."""
        if (locked := self._lock_file.read().kit_python) and locked.inputs == kit_python.inputs():
            return locked
        solved = self._solve(kit_python.job_for(like, settings))
        with self._lock_file.edit() as lock:
            lock.kit_python = KitPython(conda=solved.conda, wheels=solved.wheels, inputs=kit_python.inputs())
            return lock.kit_python

    def messages(self) -> list[str]:
        return [f"note: {text}" for text in self.notes] + [f"warning: {text}" for text in self.warnings]

    def start_fetch(self, files: list[Download], settings: Settings) -> None:
        self._fetches.start([self.trusted(file) for file in files], settings)

    def wait_for(self, files: list[Download], settings: Settings) -> list[StoredFile]:
        return self._fetches.wait_for([self.trusted(file) for file in files], settings)

    def progress(self) -> tuple[int, int]:
        """Bytes done and in all, of the files that this run found missing."""
        transfers = self.transfers()
        return sum(each.done for each in transfers), sum(each.size or each.done for each in transfers)

    def transfers(self) -> list[Transfer]:
        return list(self._fetches.transfers.values())

    def has(self, file: Download) -> bool:
        """A parcel counts, since it needs no download."""
        return isinstance(file, Parcel) or self._store.find(self.trusted(file)) is not None

    def size_of(self, file: Download) -> int | None:
        if file.size is not None:
            return file.size
        if isinstance(file, Parcel):
            return file.rough_size
        stored = self._store.find(self.trusted(file))
        return stored.size if stored else None

    def reject(self, file: Download) -> None:
        """A PC found the bytes wrong. Our copy is hashed again, and the next `wait_for` replaces a bad one."""
        file = self.trusted(file)
        stored = self._store.find(file)
        if stored is None:
            self._fetches.forget(file)
            return

        def check() -> None:
            self._call("reject", file=file.model_dump())
            self._fetches.forget(file)

        self._answers.get(("reject", identity(file), stored.sha256), check)

    def verify(self, file: Download) -> bool:
        """Hashes the depot's copy again. A damaged one is dropped, and the answer is False."""
        file = self.trusted(file)
        dropped = self._call("drop_if_damaged", file=file.model_dump())
        self._fetches.forget(file)
        return not dropped

    def trust(self, file: Download, sha256: str) -> None:
        """Locks the hash of a file whose maker's signature a PC has checked."""
        if self.trusted(file).sha256 is None and not isinstance(file, Parcel):
            with self._lock_file.edit() as lock:
                lock.trusted.setdefault(trust_key(file), sha256.lower())

    def trusted(self, file: Download) -> Download:
        return file if file.sha256 else self._lock_file.read().with_hash(file)

    def drop(self, entries: list[LockedStack], things: Collection[str] = ()) -> None:
        unwanted = {(entry.request, entry.id) for entry in entries}
        with self._lock_file.edit() as lock:
            lock.stacks = [entry for entry in lock.stacks if (entry.request, entry.id) not in unwanted]
            lock.lesson = {source: thing for source, thing in lock.lesson.items() if source not in things}

    def prune(self) -> tuple[int, int]:
        """Deletes the depot's files that no entry of the lock needs. Returns how many, and their bytes."""
        with self._lock_file.edit() as lock, disk_errors(tr("pruning the depot")):
            return self._store.prune(lock.files, self.lessons.archives)

    def serve(self, address: str, port: int) -> str:
        """Serves the locked files on that address alone until `close`. Returns the base URL."""
        bound = self._answers.get(("serve", address, port), lambda: self._call("serve", address=address, port=port))
        return f"http://[{address}]:{bound}" if ":" in address else f"http://{address}:{bound}"

    def upstream_urls(self, file: Download, settings: Settings) -> list[str]:
        """Where a PC can download the file itself. Empty for one that only the controller has."""
        if file.source not in ("pypi", "index", HUGGING_FACE):
            return mirrors.urls(file.source, file.path, settings)
        arguments = {"file": file.model_dump(), "settings": network_settings(settings)}
        return list(self._answers.get(("urls", digest(arguments)), lambda: self._call("urls", **arguments)))

    def close(self) -> None:
        with self._starting:
            self._closed = True
            if self._worker:
                self._worker.close()

    def _solve(self, job: Job) -> Solved:
        self._before_solving(job)
        return Solved.model_validate(self._call("solve", job=job.model_dump(mode="json")))

    def _download(self, file: Download, settings: dict[str, Any]) -> StoredFile:
        return StoredFile.model_validate(self._call("fetch", file=file.model_dump(), settings=settings))

    def start_worker(self) -> Child:
        """Does not wait until it is ready. Whatever needs it starts it too."""
        with self._starting:
            if self._closed:
                raise GpulabError(tr("the depot is closed"), tr("run the command again"), code="depot-stopped")
            self._worker = self._worker or Child("gpulab.depot.worker", self._folders, self._on_event)
            return self._worker

    def _call(self, method: str, **arguments: object) -> Any:
        return self.start_worker().call(method, **arguments)

    def _on_event(self, event: Event) -> None:
        if "warning" in event:
            self._say("warning", event["warning"])
        else:
            self._fetches.advance(*event["progress"])

    def _say(self, kind: str, text: str) -> None:
        said = self.notes if kind == "note" else self.warnings
        if text not in said:
            said.append(text)

"""Puts together all the files of a kit, from a lab whose stacks for those cards are locked."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

from gpulab.base.lesson_settings import hashed_url
from gpulab.download.store import Arrival, Store, StoredFile, arrival_path
from gpulab.errors import GpulabError
from gpulab.kit import lesson
from gpulab.kit.copying import Item
from gpulab.kit.course import course_of, without_a_secret
from gpulab.kit.launchers import launchers
from gpulab.kit.manifest import DEPOT, LESSON, LOCK, PYTHON, Listed, Manifest
from gpulab.kit.python import packed_python
from gpulab.lab.lab import Lab
from gpulab.language import tr
from gpulab.lock.file import Lock, LockFile, render, trust_key
from gpulab.lock.fingerprint import request_digest
from gpulab.lock.lesson.sources import local_path, sources_of
from gpulab.lock.model import LockedStack
from gpulab.settings import Settings
from gpulab.stack.model import Download

Stacks = Sequence[tuple[LockedStack, Settings]]


def check_course_files(lab: Lab, settings: Settings, kit: Path) -> None:
    for origin in (each for each in settings.course_files.values() if not hashed_url(each)):
        path = local_path(origin, lab.folder).resolve()
        if kit.resolve().is_relative_to(path):
            raise GpulabError(
                tr("the kit would lie inside {origin}, which it must hold", origin=origin), tr("give another folder")
            )
        if any(path.is_relative_to((lab.folder / name).resolve()) for name in ("inventories", "reports")):
            raise GpulabError(
                tr("`course_files` names {origin}, and a kit must hold no PC list and no report", origin=origin),
                tr("put the course's files into a folder of their own"),
                code="bad-setting",
            )


def items_of(lab: Lab, stacks: Stacks) -> dict[str, Item]:
    """By their names in the kit. It downloads what the depot lacks."""
    depot, store, (first, of_the_first) = lab.depot, Store(lab.folder / "depot"), stacks[0]
    lessons = [(depot.lessons.of(settings, "lock"), settings) for _, settings in stacks]
    small = course_of(lab) | {LOCK: without_a_secret(render(_lock(lab, stacks)).encode(), "gpulab.lock")}
    small[LESSON] = lesson.pack(lessons).model_dump_json(exclude_defaults=True).encode()

    wanted = {file: settings for locked, settings in stacks for file in locked.files}
    wanted |= {file: settings for its, settings in lessons for each in its.contents for file in each.whole.files}
    stored = _fetched(lab, wanted)
    parts = depot.lock_kit_python(next(iter(first.stack.envs.values())), of_the_first).files
    python = _item(packed_python(depot.wait_for(parts, of_the_first), store))

    for file in (file for file in map(depot.trusted, wanted) if not file.sha256):
        small[f"{DEPOT}/{arrival_path(file)}"] = Arrival(sha256=store.arrival(file).sha256).model_dump_json().encode()
    small |= launchers(python.listed, lab.settings_for(None).settings.language)
    large = {PYTHON: python} | {f"{DEPOT}/{each.relative}": _item(each) for each in stored}
    return {name: Item.of(content) for name, content in small.items()} | large


def manifest_of(items: Mapping[str, Item], gpus: Sequence[str]) -> Manifest:
    files = {name: item.listed for name, item in sorted(items.items())}
    return Manifest(written_by=f"gpulab {version('gpulab')}", whole=True, gpus=list(gpus), files=files)


def _fetched(lab: Lab, wanted: Mapping[Download, Settings]) -> list[StoredFile]:
    alike = (list(each) for _, each in groupby(wanted, key=wanted.__getitem__))
    return [stored for files in alike for stored in lab.depot.wait_for(files, wanted[files[0]])]


def _item(stored: StoredFile) -> Item:
    return Item(Listed(size=stored.size, sha256=stored.sha256), stored.path)


def _lock(lab: Lab, stacks: Stacks) -> Lock:
    """Under today's digests of the requests, since the kit's copy of an old course file is no longer the same."""
    whole = LockFile(lab.folder).read()
    by_key = {(entry.request, entry.id): entry for entry in whole.stacks}
    entries = [
        by_key[locked.request, locked.id].model_copy(
            update={"request": request_digest(locked.stack.cards, settings, lab.folder)}
        )
        for locked, settings in stacks
    ]
    files = {trust_key(file) for locked, _ in stacks for file in locked.files}
    part = Lock(
        stacks=entries,
        envs=whole.envs,
        trusted={name: sha256 for name, sha256 in whole.trusted.items() if name in files},
        # The depot serves only what a lock lists.
        lesson={source: whole.lesson[source] for _, settings in stacks for source in sources_of(settings, lab.folder)},
    )
    part.drop_unused_envs()
    return part

"""`models` and `course_files`: sets of files, each kept as the lock has it."""

import ntpath
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

from gpulab.base.lesson_settings import hub_model, model_folder
from gpulab.base.text import name_list
from gpulab.base.windows_paths import is_inside, same_path
from gpulab.diagnosis import acl
from gpulab.diagnosis.finding import Finding, Gigabytes, Install, fault, remark, repair
from gpulab.diagnosis.lesson_survey import PlaceFolder, Seal, SealedThing, down_to, model_key, place_key
from gpulab.diagnosis.machine import unknown_sections
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import Target
from gpulab.diagnosis.wanted_files import model_finder, outdated
from gpulab.diagnosis.wording import Sentence, sentence
from gpulab.language import trn
from gpulab.lock.lesson.model import Contents, Lesson, Shipment
from gpulab.stack.model import version_key

MODELS, COURSE_FILES = "models", "course files"


@dataclass(frozen=True)
class Thing:
    kind: Literal["model", "course files"]
    name: str  # its key in the settings
    key: str
    root: str
    contents: Contents


class Difference(NamedTuple):
    coming: Shipment
    going: tuple[str, ...] = ()
    is_whole: bool = False  # all is sent, and the PC takes out what else it had
    replaces: bool = False


def model_things(survey: Survey, target: Target) -> list[Thing]:
    return [
        Thing("model", text, model_key(text, target.settings), rf"{survey.folders.models}\{model_folder(text)}", each)
        for text, each in target.lesson.models.items()
    ]


def course_things(target: Target) -> list[Thing]:
    placed = target.lesson.course_files.items()
    return [Thing("course files", place, place_key(place), root, contents) for place, (root, contents) in placed]


def sealed(survey: Survey, thing: Thing) -> tuple[Seal, SealedThing] | None:
    found = survey.lesson.thing(thing.key)
    if found and isinstance(found.about, Seal) and same_path(found.about.root, thing.root):
        return found.about, found
    return None


def is_in_place(survey: Survey, thing: Thing) -> bool:
    if not (known := sealed(survey, thing)) or thing.contents.version is None:
        return False
    seal, found = known
    return seal.version == thing.contents.version and not (seal.begun or found.total or found.link)


def difference(survey: Survey, thing: Thing, lesson: Lesson) -> Difference:
    if not (known := sealed(survey, thing)):
        return Difference(thing.contents.whole, is_whole=True)
    seal, found = known
    if seal.version is None or found.total > len(found.names):
        return Difference(thing.contents.whole, is_whole=True, replaces=seal.version is not None)
    update = _since(thing.contents, (seal.version, *seal.begun), lesson)
    if update.is_whole or not found.names:
        return update
    # Apart from the update, whose parcels all PCs share.
    damaged = set(found.names).difference(update.coming.names, update.going)
    coming = update.coming.joined(thing.contents.shipment(damaged & thing.contents.members.keys()))
    return update._replace(coming=coming, going=(*update.going, *sorted(damaged - thing.contents.members.keys())))


@lru_cache(maxsize=64)
def _since(wanted: Contents, versions: tuple[str, ...], lesson: Lesson) -> Difference:
    """Each file of the PC is from one of `versions`."""
    differing, replaces, now = set[str](), False, {name: each.sha256 for name, each in wanted.members.items()}
    for version in set(versions) - {wanted.version}:
        if (earlier := lesson.hashes_of(version)) is None:
            return Difference(wanted.whole, is_whole=True, replaces=True)
        moved = {name for name, _ in earlier.items() ^ now.items()}
        differing |= moved
        replaces |= not moved.isdisjoint(earlier)
    return Difference(wanted.shipment(differing & now.keys()), tuple(sorted(differing - now.keys())), replaces=replaces)


def folders_above(survey: Survey, thing: Thing) -> list[PlaceFolder]:
    """Those that exist, down to its root."""
    found = (each for path in down_to(thing.root) for each in survey.lesson.folders if same_path(each.path, path))
    return list(found) if thing.kind == "course files" else []


def judge_models(survey: Survey, target: Target) -> Iterator[Finding]:
    things = model_things(survey, target)
    if things and (unknown := list(unknown_sections(survey, "lesson"))):
        yield from unknown
        return
    for thing in things:
        yield from _judge(survey, thing, target.lesson, MODELS)
        yield from () if hub_model(thing.name) else _older_torchvision(thing.name, target)


def judge_model_finder(survey: Survey, target: Target) -> Iterator[Finding]:
    """In a lab, its files come with the students' access."""
    if target.settings.models and (unknown := list(unknown_sections(survey, "files"))):
        yield from unknown
        return
    for name in target.stack.envs:
        if outdated(survey, model_finder(survey, target, name)):
            yield repair(fault("model-missing.in-the-env", env=name), MODELS, env=name, follows=not survey.env(name))


def judge_course_files(survey: Survey, target: Target) -> Iterator[Finding]:
    things = course_things(target)
    if things and (unknown := list(unknown_sections(survey, "lesson"))):
        yield from unknown
        return
    for thing in things:
        yield from list(_bad_place(survey, thing)) or _judge(survey, thing, target.lesson, COURSE_FILES)


def _older_torchvision(text: str, target: Target) -> Iterator[Finding]:
    """The table of weights fits torchvision from 0.13, but for a few files that were renamed by 0.16.1."""
    renamed = text.lower().startswith(("torchvision:efficientnet_b", "torchvision:quantized_"))
    first = "0.16.1" if renamed else "0.13"
    for name, env in target.stack.envs.items():
        if version_key(env.torchvision) < version_key(first):
            yield replace(
                remark("weights-too-new", model=text, env=name, found=env.torchvision, first=first), warns=True
            )


def _bad_place(survey: Survey, thing: Thing) -> Iterator[Finding]:
    place, folders, above = thing.name, survey.folders, folders_above(survey, thing)
    for own in (folders.windows, folders.program_files, folders.conda, folders.work):
        if same_path(place, own) or is_inside(place, own):
            yield fault("bad-place.kept-by-others", place=place, folder=own)
            return
    is_in_a_profile = is_inside(thing.root, rf"{folders.windows[:2]}\Users")
    if odd := next((each for each in above if each.link or each.is_file), None):
        yield fault("bad-place.link" if odd.link else "bad-place.file", place=place, path=odd.path)
    elif is_in_a_profile:
        # It is for its one user. If gpulab made its folder, Windows would give that user another.
        if len(above) < 2:
            yield fault("bad-place.no-profile", place=place, path=down_to(thing.root)[1])
    elif above and same_path(above[-1].path, thing.root) and not acl.users_can_run(above[-1].sddl):
        yield fault("bad-place", place=place, path=thing.root)


def is_open(survey: Survey, thing: Thing) -> bool:
    """Whether students can write to its folder, or to one above it."""
    return any(acl.is_open(each.sddl) for each in folders_above(survey, thing))


def _judge(survey: Survey, thing: Thing, lesson: Lesson, step: str) -> Iterator[Finding]:
    if is_in_place(survey, thing):
        return
    known = sealed(survey, thing)
    if known and known[1].link:
        yield fault("bad-place.link", place=thing.name, path=known[1].link)
        return
    needed = difference(survey, thing, lesson)
    size = needed.coming.size / 1e9
    files = needed.coming.files if thing.contents.members else thing.contents.downloads
    yield repair(
        _what_is_wrong(thing, known),
        step,
        action=_action(thing, needed),
        install=Install(files, Gigabytes(download=size, unpacked=0, installed=size), thing.root, None),
        # A student who is logged on could swap an open folder for a link under gpulab's hands.
        disturbs=is_open(survey, thing) or needed.replaces or bool(known and known[1].edited),
        thing=thing.name,
    )


def _what_is_wrong(thing: Thing, known: tuple[Seal, SealedThing] | None) -> Finding:
    is_model, name = thing.kind == "model", thing.name
    if known is None:
        return fault("model-missing" if is_model else "course-files-missing", name=name)
    seal, found = known
    if seal.begun:
        return fault("model-differs.cut-off" if is_model else "course-files-differ.cut-off", name=name)
    if not found.total:
        return fault("model-differs.other-version" if is_model else "course-files-differ.other-version", name=name)
    files = listed(found.names, found.total)
    return fault("model-differs" if is_model else "course-files-differ", name=name, files=files)


def _action(thing: Thing, needed: Difference) -> Sentence:
    if thing.kind == "model":
        return sentence("bring-model", name=thing.name)
    if not thing.contents.members:
        return sentence("bring-archive", place=thing.name)
    if not needed.coming.names and needed.going:
        return sentence("take-files-out", place=thing.name, files=_files(len(needed.going)))
    return sentence("bring-files", place=thing.name, files=_files(len(needed.coming.names)))


def _files(number: int) -> str:
    return trn("{number} file", "{number} files", number)


def listed(names: list[str], total: int) -> str:
    shown = [ntpath.normpath(name) for name in sorted(names)[:3]]
    return name_list(shown) + (f" (+{total - len(shown):,})" if total > len(shown) else "")


def costs_of(name: str, survey: Survey, target: Target) -> Iterator[Sentence]:
    thing = next(each for each in (*model_things(survey, target), *course_things(target)) if each.name == name)
    known, needed, aside = sealed(survey, thing), difference(survey, thing, target.lesson), survey.folders.set_aside
    if edited := [each for each in known[1].edited if each in thing.contents.members] if known else []:
        yield sentence("edited-files-set-aside", files=listed(edited, len(edited)), aside=aside)
    if needed.going and thing.contents.members:
        yield sentence("files-taken-out", files=listed(list(needed.going), len(needed.going)))
    is_there = any(same_path(each.path, thing.root) for each in folders_above(survey, thing))
    if is_there and needed.coming.names and (not known or known[0].version != thing.contents.version):
        yield sentence("same-names-set-aside", folder=thing.root, aside=aside)

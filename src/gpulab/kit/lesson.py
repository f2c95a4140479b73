"""The models and course files of a kit. It holds their parcels, and not the folders that they were made from."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import BaseModel

from gpulab.base.frozen import Frozen
from gpulab.download.store import Store
from gpulab.errors import GpulabError
from gpulab.language import tr
from gpulab.lock.lesson.model import Contents, Lesson, Member, Parcel, Placed
from gpulab.settings import Settings
from gpulab.stack.model import Download


class _Thing(Frozen):
    root: str = ""
    members: list[tuple[str, int, str]]  # name, size and hash
    files: dict[str, Download]  # the members that travel alone, by their names
    is_renamed: bool = False


class PackedLesson(BaseModel):
    models: dict[str, _Thing] = {}
    course_files: dict[str, dict[str, _Thing]] = {}  # by place, and then by origin


def pack(lessons: Iterable[tuple[Lesson, Settings]]) -> PackedLesson:
    packed = PackedLesson()
    for lesson, settings in lessons:
        packed.models |= {name: _thing(contents) for name, contents in lesson.models.items()}
        for place, (root, contents) in lesson.course_files.items():
            packed.course_files.setdefault(place, {})[settings.course_files[place]] = _thing(contents, root)
    return packed


def _thing(contents: Contents, root: str = "") -> _Thing:
    rows = [(each.name, each.size, each.sha256) for each in contents.members.values()]
    # A parcel would bring the path of its member on the teacher's computer.
    alone = {each.name: file.as_locked() for each, file in contents.whole.alone}
    return _Thing(root=root, members=rows, files=alone, is_renamed=contents.is_renamed)


def unpack(packed: PackedLesson, settings: Settings, depot: Path) -> Lesson:
    store = Store(depot)

    def find(things: Mapping[str, _Thing], key: str, name: str) -> _Thing:
        if key not in things:
            message = tr("this kit does not have {name} for this card", name=name)
            raise GpulabError(message, tr("ask its maker for a kit with your card"), code="not-in-the-kit")
        return things[key]

    models = {name: _contents(find(packed.models, name, name), store) for name in settings.models}
    places = {
        place: find(packed.course_files.get(place, {}), origin, place)
        for place, origin in settings.course_files.items()
    }
    return Lesson(models, {place: Placed(thing.root, _contents(thing, store)) for place, thing in places.items()})


def _contents(thing: _Thing, store: Store) -> Contents:
    """Each small member is told where it lies in the kit's zips, so that a PC can get one file again."""
    whole = Contents.of(Member(*row, file=thing.files.get(row[0])) for row in thing.members)
    members = dict(whole.members)
    for parcel in whole.whole.zips:
        assert isinstance(parcel, Parcel)
        path = str(store.place_of(parcel))
        members |= {each.name: each._replace(path=path, entry=at) for at, each in enumerate(parcel.members)}
    return Contents(whole.version, members, is_renamed=thing.is_renamed)

"""The part of a lab's settings that a student's PC needs, with the files that they name, and with no secret."""

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gpulab.base.sites import public_url
from gpulab.errors import GpulabError
from gpulab.kit.manifest import INSIDE, SETTINGS
from gpulab.lab.lab import Lab
from gpulab.lab.precedence import merge
from gpulab.language import tr
from gpulab.lock.checks import check_settings
from gpulab.lock.course import read_course
from gpulab.lock.course.files import texts_of
from gpulab.settings import CARD_GROUP_PREFIXES, EnvSettings, with_trait
from gpulab.stack.catalog_files import own_catalog_files

_URL = re.compile(r"""\w+://[^\s"'#]+""")  # up to its fragment, which may name the package
_LOGIN_OR_TOKEN = re.compile(
    rb"""://[^/\s"']+@|://[^\s"']*(/t/[\w-]{6,}/|[?&][\w-]*(token|key|secret|password|signature)=)|\bhf_\w{30,}""",
    re.IGNORECASE,
)
# conda's export writes an env's variables, such as keys, into the file. gpulab does not use them.
_VARIABLES = re.compile(r"^variables:.*(\n([ \t#].*|\r?$))*", re.MULTILINE)


def course_of(lab: Lab) -> dict[str, bytes]:
    """By their names in the kit."""
    course = _Course(lab.folder)
    groups = {name: course.public(data) for name, data in _groups(lab)}
    for name, data in groups.items():
        without_a_secret(json.dumps(data).encode(), f"group_data/{name}.py")
    catalog = {f"{INSIDE}/catalog/{path.name}": path for path in own_catalog_files(lab.folder)}
    files = course.files | {name: without_a_secret(path.read_bytes(), path) for name, path in catalog.items()}
    return files | {SETTINGS: json.dumps(groups, indent=1).encode()}


def without_a_secret(content: bytes, file: object) -> bytes:
    """For a file whose meaning would change if the secret were taken out."""
    if _LOGIN_OR_TOKEN.search(content):
        raise GpulabError(
            tr("{file} holds a login or a token, and every student can read a kit", file=file),
            tr("take it out, and run the command again"),
            code="bad-setting",
        )
    return content


def _groups(lab: Lab) -> Iterator[tuple[str, dict[str, Any]]]:
    """A room's file is for the room's PCs, and its name is part of the PC list."""
    wanted = {"envs", *EnvSettings.model_fields, *with_trait("moves_lock"), *with_trait("in_kit")}
    of_all = lab.inventory.get_data()
    of_cards = {name: data for name, data in lab.inventory.group_data.items() if name.startswith(CARD_GROUP_PREFIXES)}
    for name, data in {"all": of_all, **dict(sorted(of_cards.items()))}.items():
        settings = merge([("", of_all), ("", data)]).settings
        check_settings(settings, lab.folder, lesson_is_packed=True)
        found = settings.model_dump(mode="json", include=wanted & data.keys())
        if "envs" in found:
            found["envs"] = {
                env: settings.env(env).model_dump(mode="json", include=set(own)) for env, own in settings.envs.items()
            }
        yield name, found


class _Course:
    def __init__(self, lab: Path) -> None:
        self._lab = lab
        self._copies: dict[tuple[str, str], str] = {}
        self.files: dict[str, bytes] = {}

    def public(self, data: Mapping[str, Any]) -> dict[str, Any]:
        found = dict(data)
        for setting in ("packages_file", "check_script"):
            if found.get(setting):
                found[setting] = self._copy(setting, found[setting])
        for setting in {"packages", "extra_indexes"} & found.keys():
            found[setting] = list(map(_without_logins, found[setting]))
        if "mirrors" in found:  # one that needs a login is of no use without it
            found["mirrors"] = [each for each in found["mirrors"] if _without_logins(str(each)) == str(each)]
        if "envs" in found:
            found["envs"] = {name: self.public(env) for name, env in found["envs"].items()}
        return found

    def _copy(self, setting: str, name: str) -> str:
        """Returns the setting's value in the kit."""
        if (setting, name) not in self._copies:
            if setting == "check_script":
                files = {Path(name).name: without_a_secret((self._lab / name).read_bytes(), name)}
            else:
                files = _packages_files(name, self._lab)
            folder = f"course/{len(self._copies) + 1}"
            self.files |= {f"{INSIDE}/{folder}/{place}": content for place, content in files.items()}
            self._copies[setting, name] = f"{folder}/{next(iter(files))}"
        return self._copies[setting, name]


def _packages_files(name: str, lab: Path) -> dict[str, bytes]:
    """The file, and then those that it includes, in their places beside each other."""
    texts = texts_of(name, lab)
    public = {
        path: without_a_secret(_VARIABLES.sub("", _without_logins(text)).encode(), path) for path, text in texts.items()
    }
    with contextlib.suppress(GpulabError, ValueError), tempfile.TemporaryDirectory() as trial:
        is_inside = all(path.is_relative_to(lab) for path in texts)
        top = lab if is_inside else Path(os.path.commonpath([path.parent for path in texts]))
        files = {path.relative_to(top).as_posix(): content for path, content in public.items()}
        for place, content in files.items():
            Path(trial, place).parent.mkdir(parents=True, exist_ok=True)
            Path(trial, place).write_bytes(content)
        first = next(iter(files))
        needs_no_other = all(path.is_relative_to(trial) for path in texts_of(first, Path(trial)))
        if needs_no_other and _meaning(first, Path(trial)) == _meaning(name, lab):
            return files
    raise GpulabError(
        tr("{file} would mean something else in a kit", file=name),
        tr("keep the files that it includes in the lab folder, name them by relative paths, and take out any login"),
        code="bad-course-file",
    )


def _meaning(name: str, folder: Path) -> object:
    return read_course(EnvSettings(packages_file=name), folder).model_dump(exclude={"notes", "origins", "indexes"})


def _without_logins(text: str) -> str:
    return _URL.sub(lambda url: public_url(url[0]), text)

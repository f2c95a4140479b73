"""Gathers a bundle's files."""

import getpass
import json
import os
import platform
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

from gpulab.bundle import logins, user_names
from gpulab.bundle.of_a_pc import Taken
from gpulab.bundle.scrubber import ACCOUNT_FIELDS, Scrubber
from gpulab.lab.precedence import Layered
from gpulab.language import tr
from gpulab.pc.pc import ManagedPc
from gpulab.settings import PASSWORD_VARIABLE
from gpulab.stack.catalog_files import own_catalog_files

FORMAT_VERSION = 1
INDEX = "bundle.json"
_KEY = re.compile(r"(?=[A-Za-z_-]*[0-9])[A-Za-z0-9_-]{12,}")


@dataclass
class Contents:
    """Nothing here is scrubbed until it is written."""

    files: dict[str, Any] = field(default_factory=dict)  # a text, or JSON data
    pcs: dict[str, str] = field(default_factory=dict)  # folder -> the PC's name
    problems: list[str] = field(default_factory=list)
    secrets: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)

    def learn_from_the_environment(self) -> None:
        """Before the lab is opened, which takes the passwords out of it."""
        for name, value in os.environ.items():
            if name.startswith(PASSWORD_VARIABLE):
                self.secrets.append(value)
            elif name.lower().endswith("_proxy"):
                self._learn_logins(value)
        with suppress(OSError, KeyError):
            self.names.append(getpass.getuser())

    def add_settings(self, path: str, layered: Layered) -> None:
        values = layered.settings.model_dump(mode="json")
        origins = [f"{name}: {origin}" for name, origin in layered.origins.items()]
        self.files[path] = {"settings": values, "set_in": origins}
        for _, text in _texts(values):
            self._learn_logins(text)
        # Any of these could be a licence key, or a key to a service.
        for program in values["programs"].values():
            self.secrets += _KEY.findall(json.dumps(program["arguments"]))
            program["arguments"] = logins.HIDDEN
        self.secrets += [key for value in values["variables"].values() for key in _KEY.findall(value)]
        values["variables"] = dict.fromkeys(values["variables"], logins.HIDDEN)

    def add_lab_files(self, folder: Path, only_pcs: list[str] | None) -> None:
        """As they are, also where they are damaged."""
        for path in (folder / "gpulab.lock", folder / "reports/latest.json", *own_catalog_files(folder)):
            try:
                self.files[path.relative_to(folder).as_posix()] = path.read_text("utf-8-sig", "replace")
            except FileNotFoundError:
                continue
            except OSError as error:
                self.problems.append(tr("{name} cannot be read: {reason}", name=path.name, reason=error.strerror))
        with suppress(KeyError, TypeError, ValueError, RecursionError):
            self.files["reports/latest.json"] = report = json.loads(self.files["reports/latest.json"])
            if only_pcs is not None:
                chosen = set(map(str.casefold, only_pcs))
                for part in ("pcs", "unchecked"):  # the first release wrote no `unchecked`
                    report[part] = [pc for pc in report[part] if str(pc["name"]).casefold() in chosen]

    def add_pc(self, pc: ManagedPc, taken: Taken) -> None:
        # By number, since a PC may be named after its user.
        folder = f"pcs/{len(self.pcs) + 1}"
        self.pcs[folder] = pc.name
        self.add_settings(f"{folder}/settings.json", pc.lab.settings_for(pc.host, pc.cards))
        if taken.survey is not None:
            self.files[f"{folder}/survey.json"] = taken.survey
        for parts, text in taken.logs.items():
            self.files["/".join([folder, "logs", *(re.sub(r"[^\w.-]|^\.", "_", part) for part in parts)])] = text
        if taken.problem:
            self.problems.append(f"{pc.name}: {taken.problem}")
        self.names += taken.profiles
        self.secrets += taken.secrets

    def _learn_logins(self, urls: str) -> None:
        self.secrets += logins.secrets_in(urls)
        self.names += logins.users_in(urls)

    def scrubbed(self) -> dict[str, str]:
        files = {INDEX: self._index(), **self.files}
        names = [*self.names, *(name for found in _texts(files) for name in _names_in(*found))]
        scrubber = Scrubber(self.secrets, names, self._words_of_the_stack())
        return {
            scrubber.text(path) if "/logs/" in path else path: scrubber.document(content)
            if isinstance(content, str)
            else json.dumps(scrubber.data(content), ensure_ascii=False, indent=1)
            for path, content in files.items()
        }

    def _words_of_the_stack(self) -> frozenset[str]:
        """Those of the locked packages and the envs. A URL in the lock may name a person."""
        names = re.findall(r'"name": "([^"]*)"', self.files.get("gpulab.lock", ""))
        settings = (content["settings"] for path, content in self.files.items() if path.endswith("settings.json"))
        return user_names.words_of(" ".join([*names, *(env for each in settings for env in each["envs"])]))

    def _index(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "made_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "gpulab": version("gpulab"),
            "python": sys.version,
            "system": platform.platform(),
            "packages": _packages(),
            "pcs": self.pcs,
            "problems": self.problems,
        }


@cache
def _packages() -> list[str]:
    found = (each.metadata for each in distributions())  # `name` and `version` would each parse it anew
    return sorted({f"{each['Name']}=={each['Version']}" for each in found}, key=str.lower)


def _texts(value: Any, field: str = "") -> Iterator[tuple[str, str]]:
    """Each text in JSON data, with the name of its field."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _texts(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, field)
    elif isinstance(value, str):
        yield field, value


def _names_in(field: str, text: str) -> Iterator[str]:
    if field in ACCOUNT_FIELDS:
        yield text
    elif field == "message":
        yield from user_names.names_in_a_finding(text)
    yield from user_names.names_in_a_damaged_report(text)
    yield from user_names.names_in(text)

"""Reads what a wheel says about itself."""

import email
import re
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import IO, NamedTuple

from packaging.requirements import Requirement
from packaging.tags import Tag, parse_tag
from packaging.utils import canonicalize_name
from packaging.version import Version

from gpulab.language import tr
from gpulab.lock.solver.context import Context, rank

NOT_A_WHEEL = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError)


class Metadata(NamedTuple):
    name: str
    version: str
    tags: frozenset[Tag]
    text: str  # of METADATA
    cuda: str | None = None  # for torch, what it was built with

    @property
    def requires(self) -> list[Requirement]:
        return [Requirement(line) for line in email.message_from_string(self.text).get_all("Requires-Dist", [])]

    @property
    def file_name(self) -> str:
        """Browsers and people rename files, but pip goes by the name."""
        parts = (
            ".".join(sorted({getattr(tag, key) for tag in self.tags})) for key in ("interpreter", "abi", "platform")
        )
        return f"{self.name.replace('-', '_')}-{Version(self.version)}-{'-'.join(parts)}.whl"


def read_metadata(wheel: Path | IO[bytes]) -> Metadata:
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        folder = _dist_info(names)
        text = archive.read(f"{folder}/METADATA").decode("utf-8", "replace")
        tags = email.message_from_bytes(archive.read(f"{folder}/WHEEL")).get_all("Tag", [])
        built_with = archive.read("torch/version.py").decode() if "torch/version.py" in names else ""
    fields = email.message_from_string(text)
    cuda = re.search(r"""^cuda\b[^=\n]*= *["'](\d+\.\d+)""", built_with, re.MULTILINE)
    return Metadata(
        name=canonicalize_name(fields["Name"] or "", validate=True),
        version=str(Version(fields["Version"] or "")),
        tags=frozenset(tag for line in tags for tag in parse_tag(line.strip())),
        text=text,
        cuda=cuda[1] if cuda else None,
    )


def metadata_text(wheel: Path | IO[bytes]) -> str:
    with zipfile.ZipFile(wheel) as archive:
        return archive.read(f"{_dist_info(archive.namelist())}/METADATA").decode("utf-8", "replace")


def read_version(text: str) -> str:
    return str(Version(email.message_from_string(text)["Version"] or ""))


def _dist_info(names: list[str]) -> str:
    return next((name[:-9] for name in names if re.fullmatch(r"[^/]+\.dist-info/METADATA", name)), "")


def all_local_wheels(context: Context) -> dict[Path, Metadata]:
    found = {}
    for path in context.local.paths:
        if path.suffix.lower() == ".whl":
            try:
                found[path] = read_metadata(path)
            except NOT_A_WHEEL:
                context.web.sites.warn(tr("local_files: {file} is not a whole wheel and is left out", file=path.name))
    return found


def installable(wheels: dict[Path, Metadata], python: str) -> dict[Path, Metadata]:
    """Those that this Python can install, the ones that suit it best first."""
    ranks = {path: order for path, each in wheels.items() if (order := rank(python, each.tags)) is not None}
    return {path: wheels[path] for path in sorted(ranks, key=ranks.__getitem__)}


def stub(name: str, version: str, requires: Iterable[str] = ()) -> Metadata:
    """All that the resolver needs to know of a package that it does not get from an index."""
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Dist: {requirement}" for requirement in requires]
    return Metadata(name, version, parse_tag("py3-none-any"), "".join(f"{line}\n" for line in lines))

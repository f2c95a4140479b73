"""Solves an env's wheels around what is already chosen: torch, and whatever conda brings."""

import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version

from gpulab.download import mirrors
from gpulab.download.index_pages import links
from gpulab.download.web import Missing, SiteError, list_causes
from gpulab.errors import GpulabError
from gpulab.lock.model import Wheel
from gpulab.lock.solver import uv
from gpulab.lock.solver.context import Conflict, Context
from gpulab.lock.solver.source_archives import NeedsCompiler, build_wheel
from gpulab.lock.solver.torch_wheels import TORCH_FAMILY
from gpulab.lock.solver.wheel_files import Metadata, write_stub
from gpulab.stack.model import Download

T = TypeVar("T")
Package = dict[str, Any]  # as in pylock.toml

_ALWAYS = ["numpy", "ipykernel", "nvidia-ml-py"]
_FAILED_BUILD = re.compile(r"Failed to (?:download and )?build `([\w.-]+)==")
_NO_SOLUTION = "No solution found"


class WheelSolver:
    def __init__(self, context: Context, torch: list[tuple[Wheel, Metadata]], local: dict[Path, Metadata]) -> None:
        self._context = context
        self._course = context.job.course
        self._torch = torch
        self._local = {path: metadata for path, metadata in local.items() if metadata.name not in TORCH_FAMILY}
        self._wheels_only: dict[str, str] = {}  # project -> why its source archive is of no use
        self._built: dict[str, Wheel] = {}

    def solve(self, python: str, provided: dict[str, Version]) -> list[Wheel]:
        if any(Requirement(line).name == "torchaudio" for line in self._course.wheels):
            self._need_torchaudio()
        wheels = self._on_some_index(lambda index: self._wheels(python, provided, index))
        return sorted(wheels + [wheel for wheel, _ in self._torch], key=lambda wheel: wheel.name)

    def versions(self, python: str, provided: dict[str, Version]) -> dict[str, Version]:
        packages = self._on_some_index(lambda index: self._compile(python, provided, index))
        return {package["name"]: Version(package["version"]) for package in packages}

    def _need_torchaudio(self) -> None:
        if self._context.env.torchaudio is None:
            raise Conflict("the course's packages need torchaudio", "set `torchaudio = True` to get its CUDA build")

    def _on_some_index(self, attempt: Callable[[str | None], T]) -> T:
        """The lab's own wheels alone if they are enough, else with each index in turn."""
        web = self._context.web
        causes: dict[str, SiteError] = {}
        conflict = None
        if self._local:
            try:
                return attempt(None)
            except uv.UvError as error:
                causes["local_files"] = Missing(f"is not enough: {self._explanation(error)}")
        for index in web.sites.best_first(mirrors.urls("pypi", "", web.settings)):
            try:
                # uv reads an index that blocks us as one with no packages, so ask it ourselves first.
                if not any(link.name.endswith(".whl") for link in links(web, f"{index}ipykernel/")):
                    raise SiteError("sends a web page that is no package index")
                return attempt(index)
            except SiteError as error:
                causes[index] = error
            except uv.UvError as error:
                if _NO_SOLUTION in str(error):
                    conflict = error  # the next mirror may be more up to date
                else:
                    causes[index] = SiteError(f"fails: {self._explanation(error)}")
        if conflict:
            unbuilt = "".join(f"\n{name} needs a wheel, as {why}" for name, why in self._wheels_only.items())
            raise Conflict(
                f"no wheels for Python {self._context.env.python} on Windows fit together with torch "
                f"{self._context.env.torch}: {self._explanation(conflict)}{unbuilt}",
                "check the names and loosen the versions in `packages`, or choose another `python` or `torch`",
            )
        why = list_causes(causes) or " no mirror carries it, and `official_sites` is off"
        raise GpulabError(f"cannot read PyPI:{why}", "set other `mirrors` or a `proxy`", code="lock-failed")

    def _explanation(self, error: uv.UvError) -> str:
        text = re.sub(
            r"[×╰─▶├│]|error:|(Caused by|cause):|No solution found when resolving dependencies:?", "", str(error)
        )
        return " ".join(text.partition("hint:")[0].split())

    def _wheels(self, python: str, provided: dict[str, Version], index: str | None) -> list[Wheel]:
        while True:
            packages = self._compile(python, provided, index)
            if any(package["name"] == "torchaudio" for package in packages):
                self._need_torchaudio()
            wheels = [self._wheel(package, index) for package in packages]
            if all(wheels):
                return [wheel for wheel in wheels if wheel]

    def _wheel(self, package: Package, index: str | None) -> Wheel | None:
        """None if the package turns out to need a wheel that this version lacks."""
        context, name, version = self._context, package["name"], package["version"]
        for path, metadata in self._local.items():
            if metadata.name == name and Version(metadata.version) == Version(version):
                return Wheel(name=name, version=version, file=context.local_download(path, metadata.file_name))
        files = [_download(name, listed) for listed in package.get("wheels", [])]
        ranks = {file: rank for file in files if (rank := context.rank(parse_wheel_filename(file.name)[3])) is not None}
        if ranks:
            return Wheel(name=name, version=version, file=min(ranks, key=ranks.__getitem__))
        if name in self._wheels_only or "sdist" not in package or index is None:
            raise uv.UvError(f"{_NO_SOLUTION}: {name} {version} has no wheel for this Python on Windows")
        archive = _download(name, package["sdist"])
        earlier = context.job.prefer.wheels if context.job.prefer else []
        for wheel in earlier:
            if (wheel.name, wheel.version, wheel.file.source) == (name, version, "built"):
                return wheel
        try:
            if archive.name not in self._built:
                self._built[archive.name] = build_wheel(context, name, archive, index)
            return self._built[archive.name]
        except NeedsCompiler as reason:
            self._wheels_only[name] = str(reason)
            return None

    def _compile(self, python: str, provided: dict[str, Version], index: str | None) -> list[Package]:
        folder = self._context.folder
        chosen = {wheel.name: (metadata.version, metadata.text) for wheel, metadata in self._torch}
        stubs = {name: write_stub(folder / "chosen", name, *known) for name, known in chosen.items()}
        stubs |= {name: write_stub(folder / "chosen", name, str(version)) for name, version in provided.items()}
        (folder / "local").mkdir(exist_ok=True)
        for metadata in self._local.values():
            write_stub(folder / "local", metadata.name, metadata.version, metadata.text)
        pins = [f"{name} @ {path.as_uri()}" for name, path in stubs.items()]
        _write_lines(folder / "requirements.in", [*chosen, *_ALWAYS, *self._course.wheels])
        _write_lines(folder / "constraints.in", [*pins, *self._context.env.constraints, *self._course.constraints])

        arguments = ["pip", "compile", "requirements.in", "--constraints", "constraints.in", "-o", "pylock.toml"]
        arguments += [
            "--python-platform",
            "x86_64-pc-windows-msvc",
            "--python-version",
            python,
            "--find-links",
            "local",
        ]
        while True:
            self._write_preferences(folder / "pylock.toml")
            # Ruling out all source archives would silently take an old release of whatever needs one.
            wheels_only = list(self._wheels_only) if self._course.wheels else [":all:"]
            try:
                uv.run(self._context, arguments + [f"--only-binary={name}" for name in wheels_only], index)
                break
            except uv.UvError as error:
                failed = _FAILED_BUILD.search(str(error))
                if not failed or canonicalize_name(failed[1]) in self._wheels_only:
                    raise
                self._wheels_only[canonicalize_name(failed[1])] = "its source archive does not build here"
        packages = tomllib.loads((folder / "pylock.toml").read_text(encoding="utf-8")).get("packages", [])
        return [package for package in packages if package["name"] not in stubs]

    def _write_preferences(self, path: Path) -> None:
        """uv keeps the versions in its output file where they fit."""
        prefer = self._context.job.prefer
        versions = {wheel.name: wheel.version for wheel in prefer.wheels} if prefer else {}
        versions |= {m.name: m.version for m in sorted(self._local.values(), key=lambda m: Version(m.version))}
        lines = ['lock-version = "1.0"', 'created-by = "gpulab"', *([] if versions else ["packages = []"])]
        lines += [f'[[packages]]\nname = "{name}"\nversion = "{version}"' for name, version in versions.items()]
        _write_lines(path, lines)


def _download(project: str, listed: dict[str, Any]) -> Download:
    name = listed.get("name") or unquote(urlsplit(listed.get("url") or listed["path"]).path.rpartition("/")[2])
    sha256 = listed.get("hashes", {}).get("sha256")
    return Download(name=name, source="pypi", path=f"{project}/{name}", sha256=sha256, size=listed.get("size"))


def _write_lines(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

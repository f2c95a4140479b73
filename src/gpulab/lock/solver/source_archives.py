"""Builds a wheel on the controller for a pure-Python package that PyPI has only as a source archive."""

import base64
import hashlib
import re
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from packaging.version import Version

from gpulab.base.digests import file_hash
from gpulab.language import later, tr
from gpulab.lock.model import Wheel
from gpulab.lock.solver import uv
from gpulab.lock.solver.context import Context
from gpulab.lock.solver.releases import Release
from gpulab.lock.solver.wheel_files import NOT_A_WHEEL, Metadata, read_metadata
from gpulab.stack.model import Download

_COMPILED = later("it has compiled parts")
_NATIVE_SOURCES = {".c", ".cc", ".cpp", ".cxx", ".cu", ".pyx", ".f", ".f90", ".rs"}
_BUILD_SCRIPTS = ("setup.py", "setup.cfg", "pyproject.toml")
_COMPILES = re.compile(rb"ext[_-]modules|Extension\(|add_extension|cffi_modules|scikit.build|skbuild|maturin|mesonpy")
_BINARIES = (".so", ".pyd", ".dll", ".dylib")
# Where what a package needs cannot be had, a solver would go back through all its releases.
_MOST_BUILDS = 4


class _NeedsWheel(Exception):
    pass


class Failure(NamedTuple):
    version: Version
    why: str


class Builder:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._built: dict[tuple[str, Version], tuple[Path, Metadata]] = {}
        self.failures: dict[str, Failure] = {}  # one failure stands for a project's older archives too

    def as_known(self, release: Release) -> Release:
        """With what building has shown of it."""
        if not release.is_archive:
            return release
        if built := self._built.get((release.name, release.version)):
            return release._replace(metadata=built[1].text)
        failure = self.failures.get(release.name)
        return release._replace(lacks=failure.why) if failure and release.version <= failure.version else release

    def build(self, release: Release, mirror: str | None) -> None:
        try:
            if sum(name == release.name for name, _ in self._built) == _MOST_BUILDS:
                raise _NeedsWheel(
                    tr("gpulab builds only {most} of its releases, and none of them fits", most=_MOST_BUILDS)
                )
            path = self._locked_earlier(release) or self._build(release, mirror)
            metadata = read_metadata(path)
            if (metadata.name, Version(metadata.version)) != (release.name, release.version):
                raise _NeedsWheel(
                    tr("its source archive builds {package} {version}", package=metadata.name, version=metadata.version)
                )
            self._built[release.name, release.version] = path, metadata
        except _NeedsWheel as reason:
            self.failures[release.name] = Failure(release.version, str(reason))

    def keep(self, release: Release) -> Wheel:
        """Another build would give other bytes, so the wheel is kept beside the lock, not only in the depot."""
        built, metadata = self._built[release.name, release.version]
        sha256 = file_hash(built)
        path = f"{sha256[:16]}/{built.name}"
        kept = self._context.built_wheels / path
        if kept != built:
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(built, kept)
        file = Download(name=built.name, source="built", path=path, sha256=sha256, size=built.stat().st_size)
        return Wheel(name=release.name, version=metadata.version, file=file)

    def _locked_earlier(self, release: Release) -> Path | None:
        context = self._context
        for wheel in context.job.prefer.wheels if context.job.prefer else []:
            if (wheel.name, Version(wheel.version), wheel.file.source) == (release.name, release.version, "built"):
                stored = context.depot.find(wheel.file)
                path = stored.path if stored else context.local.find(wheel.file)
                return path if path and file_hash(path) == wheel.file.sha256 else None
        return None

    def _build(self, release: Release, mirror: str | None) -> Path:
        archive = release.download
        folder = Path(tempfile.mkdtemp(dir=self._context.folder))
        source = shutil.copyfile(self._context.fetch(archive).path, folder / archive.name)
        languages = compiled_languages(source)
        # A part in plain C is often an optional speed-up, which a build without a compiler leaves out.
        if languages - {".c"}:
            raise _NeedsWheel(tr(_COMPILED))
        try:
            uv.build(self._context, source, folder, mirror)
        except uv.UvError as error:
            why = (
                tr(_COMPILED)
                if languages
                else tr("its source archive does not build: {why}", why=_last_words(str(error)))
            )
            raise _NeedsWheel(why) from None
        built = next(folder.glob("*.whl"))
        if built.name.endswith("py3-none-any.whl"):
            return built
        if languages or built.name.endswith("-none-any.whl"):
            return _for_any_python(built)
        raise _NeedsWheel(tr(_COMPILED))


def compiled_languages(archive: Path) -> set[str]:
    """The suffixes of its native sources, if its build script compiles anything. None of its code is run."""
    try:
        if archive.suffix == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                names = zipped.namelist()
                scripts = [zipped.read(name) for name in names if _is_build_script(name)]
        else:
            with tarfile.open(archive) as tar:
                names = tar.getnames()
                scripts = [file.read() for name in names if _is_build_script(name) and (file := tar.extractfile(name))]
    except (tarfile.TarError, *NOT_A_WHEEL):
        raise _NeedsWheel(tr("its source archive is damaged")) from None
    suffixes = {PurePosixPath(name).suffix.lower() for name in names}
    return suffixes & _NATIVE_SOURCES if any(map(_COMPILES.search, scripts)) else set()


def _is_build_script(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return len(parts) == 2 and parts[1] in _BUILD_SCRIPTS


def _last_words(complaint: str) -> str:
    lines = complaint.partition("hint:")[0].strip().splitlines()
    errors = [line for line in lines if re.match(r"\s*(\w+Error:|error in )", line)]
    return (errors or lines or [""])[-1].strip()


def _for_any_python(built: Path) -> Path:
    """A build tags its wheel for the controller even if nothing got compiled."""
    with zipfile.ZipFile(built) as wheel:
        members = {member: wheel.read(member) for member in wheel.infolist()}
    if any(member.filename.endswith(_BINARIES) for member in members):
        raise _NeedsWheel(tr(_COMPILED))
    info, record = (
        next(member for member in members if re.fullmatch(rf"[^/]+\.dist-info/{name}", member.filename))
        for name in ("WHEEL", "RECORD")
    )
    text = members[info] = b"Wheel-Version: 1.0\nGenerator: gpulab\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    checksum = base64.urlsafe_b64encode(hashlib.sha256(text).digest()).rstrip(b"=").decode()
    rows = [row for row in members[record].decode().splitlines() if not row.startswith(f"{info.filename},")]
    members[record] = "\n".join([*rows, f"{info.filename},sha256={checksum},{len(text)}", ""]).encode()
    path = built.with_name(f"{built.name.rsplit('-', 3)[0]}-py3-none-any.whl")
    with zipfile.ZipFile(path, "w") as wheel:
        for member, content in members.items():
            wheel.writestr(member, content)
    return path

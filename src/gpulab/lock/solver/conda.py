"""Solves an env's conda packages."""

import asyncio
import itertools
import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import rattler
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version
from rattler.exceptions import InvalidMatchSpecError, SolverError

from gpulab.download.mirrors import Channel, channels_named
from gpulab.download.store import CONDA_SUFFIXES
from gpulab.errors import GpulabError
from gpulab.language import tr
from gpulab.lock.course import name_of
from gpulab.lock.course.conda_names import WELL_KNOWN, pypi_name
from gpulab.lock.model import CondaPackage
from gpulab.lock.solver.context import Conflict, Context
from gpulab.lock.solver.repodata import SUBDIRS, channel_indexes, label, open_index
from gpulab.stack.model import Download, Env

_LOCAL = Channel("local", "local")
_TORCH_PACKAGES = {"pytorch", "libtorch", "torchvision", "torchaudio", "cpuonly"}
# The distributions that a conda package stands for, besides the one that a course would name.
_ALSO_PROVIDES = {"py-opencv": ["opencv-python-headless"], "pytorch": ["torch"]}


class CondaSolution(NamedTuple):
    packages: list[CondaPackage]
    python: str
    provides: dict[str, Version]  # by PyPI name


class NoCondaSolution(Conflict):
    def __init__(self, message: str, hint: str, names: set[str]) -> None:
        super().__init__(message, hint)
        self._names = names

    def lines_of(self, specs: list[str]) -> list[str]:
        """Those that have a part in it."""
        return [spec for spec in specs if name_of(spec) in self._names]


class CondaSolver:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._env = context.env
        self._channels = [channel for name in context.job.channels for channel in channels_named(name)]
        self._specs = _parse([f"python={self._env.python}", "pip", *_torch_specs(self._env), *context.job.course.conda])
        # CPython with the GIL, which is what the wheels are chosen for.
        rules = ["cpuonly<0", r'python_abi[build="^.*_cp[0-9]+m?$"]']
        self._rules = _parse(rules) + self._as_specs([Requirement(line) for line in self._env.constraints])
        self._local_paths: dict[str, Path] = {}
        self._unread: list[str] = []

    def solve(self, wishes: list[Requirement], hopes: list[Requirement]) -> CondaSolution:
        """Both limit the versions where the channels allow it. If that fails, `hopes` is dropped first."""
        wished, hoped = self._as_specs(wishes), self._as_specs(hopes)
        # MKL brings a second OpenMP runtime beside the one in torch's wheel.
        no_mkl = _parse(['libblas[build="*openblas"]'] if self._env.torch_source == "pip" else [])
        prefer = self._context.job.prefer
        kept = _parse([f"{old.name} =={old.version} {old.build}" for old in prefer.conda] if prefer else [])
        choices = itertools.product(*([wanted, []] if wanted else [[]] for wanted in (wished, hoped, kept, no_mkl)))
        preferences = [list(itertools.chain(*choice)) for choice in choices]
        failure = None
        for with_local, with_channels in ((True, False), (True, True), (False, True)):
            if with_local and not self._local:
                continue
            indexes = (self._local if with_local else []) + (self._remote if with_channels else [])
            extra = [] if with_local else [record for index in self._local for record in index.load_all_records()]
            for constraints in preferences:
                try:
                    return self._solution(self._solve(indexes, extra, self._rules + constraints))
                except SolverError as error:
                    failure = error
        channels = ", ".join(self._context.job.channels) or tr("no channel")
        raise NoCondaSolution(
            "\n".join(
                [
                    tr("no conda packages for Windows fit together in {channels}:", channels=channels),
                    str(failure),
                    *self._unread,
                ]
            ),
            tr("loosen `conda_packages`, add a channel to `channels`, or take the package from PyPI with `packages`"),
            set(re.findall(r"[\w.-]+", str(failure))),
        )

    def is_python_package(self, name: str) -> bool:
        """Whether it is a well-known one, or the channels have it as one in any version."""
        records = (record for index in self._remote for record in index.load_records(rattler.PackageName(name)))
        return bool(WELL_KNOWN.fullmatch(pypi_name(name))) or any(map(_needs_python, records))

    def _solve(
        self, indexes: list[rattler.SparseRepoData], extra: list[rattler.RepoDataRecord], constraints: list[Any]
    ) -> list[rattler.RepoDataRecord]:
        system = (("__win", "10", "0"), ("__archspec", "1", "x86_64"), ("__cuda", self._env.torch_cuda, "0"))
        virtual = [
            rattler.GenericVirtualPackage(
                rattler.PackageName(name), rattler.Version(version), rattler.BuildString(build)
            )
            for name, version, build in system
        ]
        return asyncio.run(
            rattler.solve_with_sparse_repodata(
                self._specs,
                indexes,
                additional_packages=extra,
                virtual_packages=virtual,
                constraints=constraints,
                channel_priority=rattler.ChannelPriority.Strict,
            )
        )

    @cached_property
    def _remote(self) -> list[rattler.SparseRepoData]:
        indexes = []
        for channel in self._channels:
            try:
                indexes += channel_indexes(self._context, channel)
            except GpulabError as error:
                # torch's own channels are not needed if `local_files` has torch's packages.
                if channel.path in self._context.job.channels_of_the_file:
                    self._context.web.sites.warn(
                        tr("the packages file's channel `{channel}` cannot be read", channel=channel.path)
                    )
                elif not channel.optional and not (self._local and channel.path in self._env.conda_channels):
                    raise
                self._unread.append(error.message)
        return indexes

    @cached_property
    def _local(self) -> list[rattler.SparseRepoData]:
        """The lab's own packages as the first channel, less those that the env's specs rule out."""
        records: dict[str, dict[str, Any]] = {subdir: {} for subdir in SUBDIRS}
        for path in self._context.local.paths:
            if path.name.endswith(CONDA_SUFFIXES) and (record := self._read_local(path)):
                name = f"{record['name']}-{record['version']}-{record['build']}"
                name += ".conda" if path.suffix == ".conda" else ".tar.bz2"
                records[record["subdir"]][name] = record
                self._local_paths[name] = path
        indexes = []
        for subdir, found in records.items():
            if found:
                index = self._context.folder / f"local-{subdir}.json"
                sections = {"packages": ".tar.bz2", "packages.conda": ".conda"}
                document = {key: {n: r for n, r in found.items() if n.endswith(end)} for key, end in sections.items()}
                index.write_text(json.dumps(document), encoding="utf-8")
                indexes.append(open_index(_LOCAL, subdir, index))
        return indexes

    def _read_local(self, path: Path) -> dict[str, Any] | None:
        draft = self._context.folder / "index.json"
        try:
            index = json.loads(rattler.IndexJson.from_package_archive(path).to_json())
            draft.write_text(json.dumps({"subdir": "win-64"} | index), encoding="utf-8")
            record = rattler.PackageRecord.from_index_json(draft)
        except Exception:  # rattler's archive errors have no common class
            self._context.web.sites.warn(
                tr("local_files: {file} is not a whole conda package and is left out", file=path.name)
            )
            return None
        name = record.name.normalized
        about_it = [spec for spec in self._specs + self._rules if spec.name.normalized == name]
        if record.subdir not in SUBDIRS or not all(spec.matches(record) for spec in about_it):
            return None
        fields: dict[str, Any] = json.loads(record.to_json())
        return fields

    def _as_specs(self, requirements: list[Requirement]) -> list[rattler.MatchSpec]:
        specs = []
        for requirement in requirements:
            name = canonicalize_name(requirement.name)
            if requirement.specifier and not name.startswith("torch") and self._context.applies(requirement):
                for spelling in {name, name.replace("-", "_")}:
                    try:
                        specs.append(rattler.MatchSpec(f"{spelling} {requirement.specifier}"))
                    except InvalidMatchSpecError:
                        continue  # uv still holds the wheels to it
        return specs

    def _solution(self, records: list[rattler.RepoDataRecord]) -> CondaSolution:
        by_name = {record.name.normalized: record for record in records}
        if self._env.torch_source == "pip" and (intruders := sorted(by_name.keys() & _TORCH_PACKAGES)):
            raise NoCondaSolution(
                tr(
                    "the conda packages would bring {names} from conda, beside torch's CUDA wheel",
                    names=", ".join(intruders),
                ),
                tr("move the packages that need torch from `conda_packages` or the environment.yml to `packages`"),
                _dependents(records, set(intruders)),
            )
        if self._env.torchaudio is None and "torchaudio" in by_name:
            raise Conflict(
                tr("the conda packages need torchaudio"), tr("set `torchaudio = True` to get its CUDA build")
            )
        provides = {
            provided: _pep440(str(record.version))
            for name, record in by_name.items()
            if _needs_python(record)
            for provided in (pypi_name(name), *_ALSO_PROVIDES.get(name, []))
        }
        ordered = rattler.PackageRecord.sort_topologically(list(records))
        packages = [self._package(by_name[record.name.normalized]) for record in ordered]
        return CondaSolution(packages, str(by_name["python"].version), provides)

    def _package(self, record: rattler.RepoDataRecord) -> CondaPackage:
        channel = next(channel for channel in [_LOCAL, *self._channels] if label(channel) == record.channel)
        name, subdir = record.file_name, record.subdir
        if channel == _LOCAL:
            file = self._context.local_download(self._local_paths[name], name, f"local/{subdir}/")
        else:
            file = Download(
                name=name,
                source=channel.source,
                path=f"{channel.path}/{subdir}/{name}",
                sha256=record.sha256.hex() if record.sha256 else None,
                md5=record.md5.hex() if record.md5 and not record.sha256 else None,
                size=record.size,
            )
        return CondaPackage(
            name=record.name.normalized,
            version=str(record.version),
            build=str(record.build),
            channel=channel.path,
            subdir=subdir,
            file=file,
        )


def _needs_python(record: rattler.RepoDataRecord) -> bool:
    return any(name_of(needed) == "python" for needed in record.depends)


def _dependents(records: list[rattler.RepoDataRecord], names: set[str]) -> set[str]:
    """These packages, and all that need them."""
    more = {record.name.normalized for record in records if not names.isdisjoint(map(name_of, record.depends))}
    return names if more <= names else _dependents(records, names | more)


def _torch_specs(env: Env) -> list[str]:
    """A CPU build meets a bare version too, so the build string is pinned: py3.7_cuda101_cudnn7_0, py312_cu124."""
    if env.torch_source != "conda":
        return []
    major, minor = env.torch_cuda.split(".")[:2]
    specs = [
        f'pytorch[version="=={env.torch}", build="^.*cuda{major}[.]?{minor}_.*$"]',
        f'torchvision[version="=={env.torchvision}", build="^.*_cu{major}{minor}(_.*)?$"]',
        "numpy",
        *env.conda_specs,
    ]
    if env.torchaudio:
        # Before 0.10 it had one build for all.
        specs.append(f'torchaudio[version="=={env.torchaudio}", build="^py[0-9]+(_cu{major}{minor})?$"]')
    return specs


def _pep440(conda_version: str) -> Version:
    try:
        return Version(conda_version)
    except InvalidVersion:
        return Version(".".join(re.findall(r"\d+", conda_version)) or "0")


def _parse(specs: list[str]) -> list[rattler.MatchSpec]:
    parsed = []
    for spec in specs:
        try:
            parsed.append(rattler.MatchSpec(spec.rpartition("::")[2]))
        except InvalidMatchSpecError as error:
            raise GpulabError(
                tr("not a conda package: {spec} ({error})", spec=spec, error=error), tr("write it like `scipy=1.13`")
            ) from None
    return parsed

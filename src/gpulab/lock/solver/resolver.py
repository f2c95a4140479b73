"""Finds versions that fit together on Windows. gpulab decides which releases exist, and uv chooses among them."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from gpulab.download.web import Missing, SiteError, list_causes
from gpulab.errors import GpulabError
from gpulab.language import later, tr
from gpulab.lock.model import Wheel
from gpulab.lock.solver import uv
from gpulab.lock.solver.context import Conflict, Context
from gpulab.lock.solver.explanation import Explanation
from gpulab.lock.solver.loopback_index import LoopbackIndex
from gpulab.lock.solver.releases import Release
from gpulab.lock.solver.source_archives import Builder
from gpulab.lock.solver.sources import Sources
from gpulab.lock.solver.wheel_files import Metadata, installable, read_version, stub
from gpulab.stack.missing_limits import is_met, limits_for
from gpulab.stack.model import TORCH_FAMILY
from gpulab.stack.versions import key

ALWAYS = ["numpy", "ipykernel", "nvidia-ml-py"]  # in every env


class Package(NamedTuple):
    name: str
    version: Version
    release: Release


class NoSolution(Conflict):
    def __init__(self, python: str, explanation: Explanation, needs_wheel: dict[str, str]) -> None:
        self.explanation = explanation.text
        self.names = explanation.names  # the words of the explanation, which include every package that has a part
        self.misses_a_release = explanation.misses_a_release
        self.needs_wheel = needs_wheel  # package -> why
        if needs_wheel or explanation.misses_a_release:
            hint = tr(
                "check the names and loosen the versions in `packages` or `packages_file`, name an index that has "
                "the wheel in `extra_indexes`, put the wheel in `local_files`, or choose another `python` or "
                "`torch`"
            )
        else:
            hint = tr(
                "check the names and loosen the versions in `packages` or `packages_file`, or choose another "
                "`python` or `torch`"
            )
        message = tr(
            "no wheels for Python {python} on Windows fit together: {why}", python=python, why=explanation.text
        )
        super().__init__("\n".join([message, *wheels_needed(needs_wheel)]), hint)


def wheels_needed(reasons: Mapping[str, str]) -> list[str]:
    return [tr("{name} needs a wheel, as {why}", name=name, why=why) for name, why in reasons.items()]


class NeedsTorchaudio(Conflict):
    def __init__(self) -> None:
        super().__init__(
            tr("the course's packages need torchaudio"), tr("set `torchaudio = True` to get its CUDA build")
        )


@dataclass
class _Question:
    requirements: list[str]
    constraints: list[str]
    python: str
    offered: Mapping[str, Sequence[Metadata]]
    mirror: str | None
    limits: list[Requirement] = field(default_factory=list)  # those of the catalog that uv is held to
    # The packages whose first source has nothing that fits, so that every source is asked for them.
    widened: set[str] = field(default_factory=set)
    extra_needs: list[Requirement] = field(default_factory=list)  # of the extra indexes' wheels that uv has tried

    def __post_init__(self) -> None:
        self.named = {canonicalize_name(Requirement(line).name) for line in self.requirements}
        self.minor = ".".join(self.python.split(".")[:2])

    def with_limits(self, limits: list[Requirement]) -> "_Question":
        return replace(self, limits=[*self.limits, *limits], widened=set(self.widened), extra_needs=[])


class Resolver:
    """What it reads and builds is kept from call to call. `local` may hold wheels for any Python."""

    def __init__(self, context: Context, local: dict[Path, Metadata]) -> None:
        self._context = context
        self._local: dict[str, dict[Path, Metadata]] = {}
        for path, metadata in local.items():
            if metadata.name not in TORCH_FAMILY:
                self._local.setdefault(metadata.name, {})[path] = metadata
        self._sources = Sources(context, next((name for name in ALWAYS if name not in self._local), None))
        self._builder = Builder(context)

    def resolve(
        self, requirements: list[str], constraints: list[str], python: str, offered: Mapping[str, Sequence[Metadata]]
    ) -> list[Package]:
        """Earlier requirements get their newest versions first. `python` without a patch number means the last one.

        `offered` has the only versions of its names. torch and its companions come from nowhere else.
        """
        if not self._local:  # else the lab may be offline, and need no index
            self._sources.open_extra_indexes()
        try:
            packages = self._on_some_mirror(requirements, constraints, python, offered)
        except Conflict:
            self._sources.refuse_empty_indexes()
            raise
        self._sources.refuse_empty_indexes()
        return packages

    def wheel(self, package: Package) -> Wheel:
        """The file to lock for a package that was not offered."""
        name, version, release = package
        if release.path:
            file = self._context.local_download(release.path, self._local[name][release.path].file_name)
            return Wheel(name=name, version=str(version), file=file)
        if release.is_archive:
            return self._builder.keep(release)
        # Some indexes add a local version to the file's name alone.
        shown = read_version(self._sources.metadata(release)) if version.local else str(version)
        return Wheel(name=name, version=shown, file=release.download)

    def remarks(self, package: Package) -> list[str]:
        """Where the package is not the one that its name would get from PyPI."""
        name, version, release = package
        if release.extra_index and name in self._sources.has_pypi_wheels:
            return [
                tr(
                    "{name} {version} comes from {index}, although PyPI has that package too",
                    name=name,
                    version=version,
                    index=release.extra_index.name,
                )
            ]
        failed = self._builder.failures.get(name)
        if failed and failed.version > version and not release.extra_index:
            return [
                tr(
                    "{name} {version} is taken in place of {newer}, as {why}",
                    name=name,
                    version=version,
                    newer=failed.version,
                    why=failed.why,
                )
            ]
        return []

    def _on_some_mirror(
        self, requirements: list[str], constraints: list[str], python: str, offered: Mapping[str, Sequence[Metadata]]
    ) -> list[Package]:
        causes: dict[str, SiteError] = {}
        conflict = None
        urls = self._context.web.places("pypi", "")
        for mirror in urls:
            try:
                return self._within_limits(_Question(requirements, constraints, python, offered, mirror))
            except SiteError as error:
                causes[mirror] = error
            except NoSolution as error:
                conflict = error  # the next mirror may be more up to date
        if conflict:
            raise conflict
        if self._local or (self._context.job.extra_indexes and not urls):
            try:
                return self._within_limits(_Question(requirements, constraints, python, offered, None))
            except (NoSolution, SiteError) as error:
                lacking = error.explanation if isinstance(error, NoSolution) else error.about("uv")
                causes["local_files" if self._local else "extra_indexes"] = Missing(
                    later("{site} is not enough: {lacking}"), lacking=lacking
                )
        why = list_causes(causes) or tr(" no mirror carries it, and `official_sites` is off")
        raise GpulabError(
            tr("cannot read PyPI:{why}", why=why), tr("set other `mirrors` or a `proxy`"), code="lock-failed"
        )

    def _within_limits(self, question: _Question) -> list[Package]:
        """Solves again with each limit of the catalog that the chosen releases break, unless the course rules it out.

        As part of a release's metadata, a limit would let uv escape to an even older release that no row covers.
        """
        packages = self._settle(question)
        dropped: list[Requirement] = []
        while broken := [each for each in self._broken(question, packages) if each not in dropped + question.limits]:
            for limits in [broken, broken[:1]] if len(broken) > 1 else [broken]:
                narrower = question.with_limits(limits)
                try:
                    question, packages = narrower, self._settle(narrower)
                    break
                except Conflict as conflict:
                    if len(limits) == 1 and self._fits_an_older_python(narrower, conflict):
                        raise
            else:
                dropped.append(broken[0])
        return packages

    def _broken(self, question: _Question, packages: list[Package]) -> list[Requirement]:
        # What conda brings is in the env whether or not a wheel asks for it.
        fixed = {name: Version(only[0].version) for name, only in question.offered.items() if len(only) == 1}
        versions = fixed | {package.name: package.version for package in packages}
        limits = limits_for(self._context.catalog, versions)
        return [limit for limit in limits if limit.name not in fixed and not is_met(limit, versions)]

    def _fits_an_older_python(self, question: _Question, conflict: Conflict) -> bool:
        """Whether the last limit only lacks wheels here, so that the search does better to go on."""
        limit = question.limits[-1]
        if not (isinstance(conflict, NoSolution) and limit.name in conflict.names):
            return False
        older = {env.python for env in self._context.job.leeway.allowed if key(env.python)[:2] < key(question.minor)}
        for python in [question.python, *sorted(older, key=key, reverse=True)]:
            there = replace(question.with_limits([]), python=python)
            usable = [version for version, each in self._releases(there, limit.name).items() if each.is_wheel]
            if any(limit.specifier.filter(usable)):
                with contextlib.suppress(Conflict):
                    return python != question.python and bool(self._settle(there))
                break
        return False

    def _settle(self, question: _Question) -> list[Package]:
        """A source archive first counts as needing nothing, so that it is built only if all else fits."""
        while True:
            index = LoopbackIndex(partial(self._releases, question), partial(self._metadata, question))
            try:
                versions = self._run_uv(question, index)
            except uv.NoSolution as error:
                explanation = Explanation(str(error))
                if narrow := self._too_narrow(question, explanation):
                    question.widened |= narrow
                    continue
                if "torchaudio" in explanation.names and "torchaudio" not in question.offered:
                    raise NeedsTorchaudio from None
                raise NoSolution(question.python, explanation, explanation.needs_wheel(index.listed)) from None
            if unmet := self._unmet(question, index):
                question.widened |= unmet  # uv may have passed over the wheel that needs them
                continue
            if "torchaudio" in versions and "torchaudio" not in question.offered:
                raise NeedsTorchaudio
            packages = [Package(name, version, index.listed[name][version]) for name, version in versions.items()]
            unbuilt = [each.release for each in packages if each.release.is_archive and not each.release.metadata]
            if not unbuilt:
                return packages
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(lambda release: self._builder.build(release, question.mirror), unbuilt))

    def _run_uv(self, question: _Question, index: LoopbackIndex) -> dict[str, Version]:
        prefer = self._context.job.prefer
        preferred = {wheel.name: Version(wheel.version) for wheel in prefer.wheels} if prefer else {}
        preferred |= {name: Version(version) for name, version in self._context.job.course.preferred.items()}
        preferred |= {name: max(own) for name in self._local if (own := self._own(name, question.minor))}
        kept = {name: version for name, version in preferred.items() if name not in question.offered}
        requirements = [*question.requirements, *map(str, question.limits)]
        try:
            with index.running():
                return uv.resolve(self._context, requirements, question.constraints, question.python, kept, index.url)
        except uv.UvError as error:
            if index.errors:
                raise index.errors[0] from None
            if isinstance(error, uv.NoSolution):
                raise
            raise SiteError(later("{site} fails: {why}"), why=Explanation(str(error)).text) from None

    def _too_narrow(self, question: _Question, explanation: Explanation) -> set[str]:
        """The packages in a conflict for which a source has not been asked. The lab's own wheels go last."""
        names = explanation.names - question.widened - question.offered.keys()
        own = {name: found for name in names if (found := self._own(name, question.minor))}
        unfit = {name for name, versions in own.items() if explanation.rules_out(name, versions)}
        others = names - own.keys() if self._context.job.extra_indexes else set()
        return unfit or others or set(own)

    def _unmet(self, question: _Question, index: LoopbackIndex) -> set[str]:
        """What a wheel of an extra index needs in a version that PyPI lacks."""
        unmet = set()
        for need in list(question.extra_needs):
            name = str(canonicalize_name(need.name))
            usable = [version for version, release in index.listed.get(name, {}).items() if not release.lacks]
            if name in index.listed and not any(need.specifier.filter(usable)):
                unmet.add(name)
        return unmet - question.widened - question.offered.keys() - self._local.keys()

    def _releases(self, question: _Question, name: str) -> dict[Version, Release]:
        if name in question.offered:
            return _known(question.offered[name])
        own = self._own(name, question.minor)
        widened = name in question.widened
        if (own and not widened) or name in ("torch", "torchvision"):
            return own
        pypi = self._sources.on_pypi(question.mirror, name, question.minor) if question.mirror else {}
        if name == "torchaudio":
            return _known(stub(name, str(version)) for version in pypi)  # only to learn whether it is needed
        pypi = {version: self._builder.as_known(release) for version, release in pypi.items()}
        wheels = {version: release for version, release in pypi.items() if release.is_wheel}
        # Some extra indexes carry copies of ordinary packages, so they are asked only for what the course names.
        if wheels and not widened and (name not in question.named or name in ALWAYS):
            return pypi
        extra = self._sources.on_extra_indexes(name, question.minor)
        fitting = {version: release for version, release in extra.items() if release.is_wheel}
        if fitting and not wheels and not widened:
            return extra
        return extra | pypi | fitting | wheels | own

    def _own(self, name: str, python: str) -> dict[Version, Release]:
        best_last = reversed(installable(self._local.get(name, {}), python).items())
        found = (Release(name, Version(each.version), path=path, metadata=each.text) for path, each in best_last)
        return {release.version: release for release in found}

    def _metadata(self, question: _Question, release: Release) -> str:
        if release.metadata or release.is_archive:
            return release.metadata or stub(release.name, str(release.version)).text
        text = self._sources.metadata(release)
        if release.extra_index:
            with contextlib.suppress(InvalidRequirement):  # uv forgives more
                question.extra_needs += Metadata(release.name, str(release.version), frozenset(), text).requires
        return text


def _known(wheels: Iterable[Metadata]) -> dict[Version, Release]:
    return {Version(each.version): Release(each.name, Version(each.version), metadata=each.text) for each in wheels}

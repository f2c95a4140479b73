"""Which versions of other GPU packages go with a build of torch, an env and its cards."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from gpulab.base.markers import holds
from gpulab.language import tr
from gpulab.stack.builds import Build
from gpulab.stack.catalog import Catalog
from gpulab.stack.model import Card, Stack
from gpulab.stack.schema import GpuPackageRow
from gpulab.stack.versions import key, series, version_range, within

# The families whose version gpulab chooses. Of the others it only says whether they will use the GPU.
FITTED = ("onnxruntime", "cupy")


class Libraries(NamedTuple):
    """One copy of CUDA's libraries, and the cuDNN beside it."""

    cuda: str
    cudnn: str | None


class _Tie(NamedTuple):
    """The torch and CUDA that a compiled extension says it was built for."""

    torch: str | None  # "1.13"
    tag: str | None  # "cu117"


def suits(catalog: Catalog, requirement: Requirement, build: Build) -> bool:
    """False only where no version that the requirement allows can use the GPU beside this build."""
    tie, rows = _tie_of(requirement), _fitted_rows(catalog, requirement)
    if not (rows or any(tie)) or not any(holds(requirement.marker, python) for python in build.pythons):
        return True
    libraries = Libraries(build.cuda, build.row.cudnn)
    return _is_tied_to(catalog, tie, build) and (not rows or any(can_load(row, libraries) for row in rows))


def suits_index(url: str, build: Build) -> bool:
    """False for an index whose address names another torch or CUDA, as PyG's `torch-1.13.1+cu117.html` does."""
    tie = _tie(unquote(urlsplit(url).path))
    return tie.torch is None or (tie.torch == series(build.torch) and tie.tag in (None, build.tag))


def needs(catalog: Catalog, requirement: Requirement) -> str:
    """Why `suits` can be false for this requirement, such as "it needs CUDA 11 with cuDNN 8"."""
    torch, tag = _tie_of(requirement)
    if torch and tag:
        return tr("it is built for torch {torch} with CUDA {cuda}", torch=torch, cuda=_cuda_of(tag))
    if torch or tag:
        version = f"CUDA {_cuda_of(tag)}" if tag else f"torch {torch}"
        return tr("it is built for {version}", version=version)
    wanted = dict.fromkeys(map(libraries_needed, _fitted_rows(catalog, requirement)))
    if not wanted:
        return tr("it needs no particular build of torch")
    return tr("it needs {libraries}", libraries=tr(", or ").join(wanted))


def fitted(catalog: Catalog, wheels: list[str], stack: Stack, name: str) -> tuple[list[str], list[str]]:
    """The course's requirements with CuPy's right package, and the constraints that fit them to the env `name`."""
    env = stack.envs[name]
    lines = [_with_cupys_build(catalog, line, stack, name) for line in wheels]
    asked: dict[str, SpecifierSet] = {}
    extras: set[tuple[str, str | None]] = set()
    for requirement in (each for each in map(Requirement, lines) if holds(each.marker, env.python)):
        package: str = canonicalize_name(requirement.name)
        asked[package] = asked.get(package, SpecifierSet()) & requirement.specifier
        extras |= {(package, extra) for extra in requirement.extras}

    limits: list[str] = []
    for package in dict.fromkeys(each for row in catalog.tables.gpu_packages.values() for each in row.packages):
        rows = rows_of(catalog, package)
        allowed = [row for row in rows if _allows(asked.get(package, SpecifierSet()), row)]
        if rows[0].family in FITTED and (fitting := _fitting(catalog, allowed, stack, name)):
            allowed = fitting
            limits += _limit(package, rows, fitting)
        if package in asked and allowed:
            limits += [each for each in allowed[0].constraints if all(each in row.constraints for row in allowed)]
        # One program loads one copy of each DLL, so the extra's libraries must be of torch's release.
        if any((package, row.cuda_extra) in extras and can_load(row, torchs_libraries(stack, name)) for row in allowed):
            limits.append(f"cuda-toolkit=={env.torch_cuda}.*")
    return lines, [limit for limit in dict.fromkeys(limits) if not _contradicts(Requirement(limit), asked)]


def half_precision_fails(catalog: Catalog, cards: list[Card], build: Build) -> bool:
    return any(
        (card.chip in row.chips or any(part in card.name for part in row.names))
        and within(series(build.torch), *row.torch)
        and within(build.cuda, *row.cuda)
        for row in catalog.tables.half_precision.values()
        for card in cards
    )


def rows_of(catalog: Catalog, package: str) -> list[GpuPackageRow]:
    """The oldest versions first."""
    rows = (row for row in catalog.tables.gpu_packages.values() if package in row.packages)
    return sorted(rows, key=lambda row: key(row.first or "0"))


def covers(row: GpuPackageRow, version: str) -> bool:
    try:
        release = Version(Version(version).base_version)
    except InvalidVersion:
        return False
    return Version(row.first or "0") <= release and (row.below is None or release < Version(row.below))


def has_python(row: GpuPackageRow, python: str) -> bool:
    return row.python is None or within(python, *row.python)


def can_load(row: GpuPackageRow, libraries: Libraries) -> bool:
    if row.cuda is None or not within(libraries.cuda, *row.cuda):
        return False
    if row.cudnn is None:
        return True
    found, oldest = key(libraries.cudnn or "0"), key(row.cudnn)
    return found[0] == oldest[0] and found >= oldest


def has_code_for(catalog: Catalog, row: GpuPackageRow, card: Card) -> bool:
    facts, (major, minor) = catalog.capability_row(card.capability), key(card.capability)
    if row.cuda is None:
        return False
    if facts and (key(row.cuda[1]) < key(facts.first_cuda) or not within(row.cuda[0], None, facts.last_cuda)):
        return False
    compiled = any(key(arch)[0] == major and key(arch)[1] <= minor for arch in row.archs)
    return compiled or not row.archs or (row.ptx is not None and key(row.ptx) <= (major, minor))


def torchs_libraries(stack: Stack, name: str) -> Libraries:
    return Libraries(stack.envs[name].torch_cuda, stack.envs[name].bundled_cudnn)


def toolkits_libraries(stack: Stack) -> Libraries | None:
    return Libraries(stack.toolkit.series, stack.cudnn.version if stack.cudnn else None) if stack.toolkit else None


def libraries_needed(row: GpuPackageRow) -> str:
    """Such as "CUDA 11.2 to 11.8 with cuDNN 8"."""
    first, last = row.cuda or ("", "")
    whole_major = first.endswith(".0") and key(last)[1] >= 8
    cuda = first if first == last else first.removesuffix(".0") if whole_major else version_range(first, last)
    if not row.cudnn:
        return f"CUDA {cuda}"
    return tr("CUDA {cuda} with cuDNN {cudnn}", cuda=cuda, cudnn=row.cudnn.removesuffix(".0"))


def _fitted_rows(catalog: Catalog, requirement: Requirement) -> list[GpuPackageRow]:
    """Plain `cupy` has no wheels, and stands for all of CuPy's packages."""
    package = canonicalize_name(requirement.name)
    return [
        row
        for row in catalog.tables.gpu_packages.values()
        if (package in row.packages or package == row.family == "cupy")
        and row.family in FITTED
        and row.cuda
        and _allows(requirement.specifier, row)
    ]


def _runs(catalog: Catalog, row: GpuPackageRow, stack: Stack, name: str) -> bool:
    return has_python(row, stack.envs[name].python) and all(has_code_for(catalog, row, card) for card in stack.cards)


def _fitting(catalog: Catalog, rows: Iterable[GpuPackageRow], stack: Stack, name: str) -> list[GpuPackageRow]:
    """Of those that run on the cards: for the env's CUDA, else for the toolkit, else lacking only their cuDNN."""
    own, system = torchs_libraries(stack, name), toolkits_libraries(stack)
    usable = [row for row in rows if _runs(catalog, row, stack, name)]
    return (
        [row for row in usable if can_load(row, own)]
        or [row for row in usable if system and can_load(row, system)]
        or [row for row in usable if row.cuda and within(own.cuda, *row.cuda)]
    )


def _with_cupys_build(catalog: Catalog, line: str, stack: Stack, name: str) -> str:
    requirement, system = Requirement(line), toolkits_libraries(stack)
    rows = [row for row in _fitted_rows(catalog, requirement) if row.family == "cupy"]
    if not rows or requirement.url:
        return line

    def on_toolkit(row: GpuPackageRow) -> bool:
        return system is not None and can_load(row, system)

    def rank(row: GpuPackageRow) -> tuple[object, ...]:
        env = stack.envs[name]
        # The extra came with the first CuPy that needs NumPy 2.
        finds_cuda = on_toolkit(row) or (row.cuda_extra is not None and "numpy<2" not in env.constraints)
        runs = _runs(catalog, row, stack, name)
        return runs, finds_cuda, can_load(row, torchs_libraries(stack, name)), on_toolkit(row), key(row.first or "0")

    row = max(rows, key=rank)
    extra = {row.cuda_extra} if row.cuda_extra and not on_toolkit(row) else set()
    if canonicalize_name(requirement.name) in row.packages and extra <= requirement.extras:
        return line
    requirement.name, requirement.extras = row.packages[0], requirement.extras | extra
    return str(requirement)


def _limit(package: str, rows: Sequence[GpuPackageRow], fitting: Sequence[GpuPackageRow]) -> Iterator[str]:
    """A row between two that fit is left out by its minor versions, which is all that a specifier can say."""
    first, below = fitting[0].first, fitting[-1].below
    parts = [f">={first}"] if fitting[0] is not rows[0] else []
    parts += [f"<{below}"] if fitting[-1] is not rows[-1] else []
    for row in rows[rows.index(fitting[0]) : rows.index(fitting[-1])]:
        if row not in fitting and row.first and row.below:
            major, minor = key(row.first)[:2]
            parts += [f"!={major}.{each}.*" for each in range(minor, key(row.below)[1])]
    if parts:
        yield package + ",".join(parts)


def _samples(specifier: SpecifierSet) -> Iterator[str]:
    """If two ranges of versions meet, they meet at or just above a version that one of them names."""
    for each in specifier:
        if named := re.match(r"[0-9]+(\.[0-9]+)*", each.version):
            yield from (each.version.removesuffix(".*"), f"{named[0]}.0.0.1", f"{series(named[0])}.999")
            yield f"{key(named[0])[0]}.{(*key(named[0]), 0)[1] + 1}"


def _allows(specifier: SpecifierSet, row: GpuPackageRow) -> bool:
    samples = (row.first or "0", *_samples(specifier))
    return any(covers(row, each) and specifier.contains(each, prereleases=True) for each in samples)


def _contradicts(limit: Requirement, asked: dict[str, SpecifierSet]) -> bool:
    both = limit.specifier & asked.get(canonicalize_name(limit.name), SpecifierSet())
    return not any(both.contains(each, prereleases=True) for each in ("0", *_samples(both)))


def _tie_of(requirement: Requirement) -> _Tie:
    """From the local version, which a wheel's URL has in its file name."""
    texts = [each.version for each in requirement.specifier if each.operator in ("==", "===")]
    texts += [unquote(urlsplit(requirement.url).path).rpartition("/")[2]] if requirement.url else []
    return _tie(next((text.partition("+")[2].partition("-")[0] for text in texts if "+" in text), ""))


def _tie(text: str) -> _Tie:
    """Reads pt113cu117, cu118torch2.1, torch-2.4.0+cu124 and the like."""
    torch = re.search(r"(?:torch-?|(?<![a-z])pt)([12])\.?([0-9]{1,2})(?![0-9])", text.lower())
    tag = re.search(r"(?<![a-z])cu[0-9]{2,3}(?![0-9])", text.lower())
    return _Tie(f"{torch[1]}.{torch[2]}" if torch else None, tag[0] if tag else None)


def _cuda_of(tag: str) -> str:
    digits = tag.removeprefix("cu")
    return digits if len(digits) == 2 and digits[0] == "1" else f"{digits[:-1]}.{digits[-1]}"


def _is_tied_to(catalog: Catalog, tie: _Tie, build: Build) -> bool:
    if tie.torch not in (None, series(build.torch)):
        return False
    if tie.tag in (None, build.tag):
        return True
    # A tag that no such torch has, as cu12 or cu122, stands for its major version.
    exists = any(each.tag == tie.tag and tie.torch in (None, series(each.torch)) for each in catalog.builds)
    return not exists and key(_cuda_of(tie.tag or ""))[0] == key(build.cuda)[0]

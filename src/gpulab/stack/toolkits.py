"""Chooses the system CUDA toolkit and its cuDNN."""

from functools import lru_cache

from gpulab.language import later, tr
from gpulab.stack.builds import Build
from gpulab.stack.cards import label
from gpulab.stack.catalog import Catalog
from gpulab.stack.drivers import Drivers
from gpulab.stack.model import Cudnn, Toolkit
from gpulab.stack.request import Conflict, Request
from gpulab.stack.schema import CudnnRow
from gpulab.stack.versions import key, listed, matches, series, version_range, within

# Up to 7, cuDNN is one DLL, so the parts of two copies cannot mix.
_FIRST_CUDNN_IN_PARTS = 8


def toolkit_label(version: str) -> str:
    return tr("CUDA toolkit {version}", version=version)


@lru_cache(maxsize=256)
def best_toolkit(catalog: Catalog, pin: str) -> str | None:
    rows = catalog.tables.toolkits
    fitting = (version for version in rows if matches(pin, version))
    return max(fitting, key=lambda version: (rows[version].sha256 is not None, key(version)), default=None)


def pinned_toolkit(request: Request, drivers: Drivers) -> str | None:
    """The toolkit that the settings name, once it is known to suit the cards and the driver."""
    catalog, pin = request.catalog, request.pin("cuda_toolkit")
    if pin is None or pin == "none":
        return None
    if not (version := best_toolkit(catalog, pin)):
        updates = [version for version in catalog.tables.toolkits if matches(series(pin), version)]
        known = listed(updates or map(series, catalog.tables.toolkits))
        raise Conflict(
            tr("CUDA toolkit {toolkit} is not in the catalog, which has {versions}", toolkit=pin, versions=known)
        )
    for card in request.cards:
        facts = catalog.capability_row(card.capability)
        if facts and not facts.takes(series(version)):
            raise Conflict(
                tr(
                    "CUDA toolkit {toolkit} conflicts with {card}: the card needs CUDA {versions}",
                    toolkit=pin,
                    card=label(card),
                    versions=version_range(facts.first_cuda, facts.last_cuda),
                )
            )
    floor = catalog.tables.cuda[series(version)].driver
    if drivers.newest and key(drivers.newest) < key(floor):
        raise Conflict(
            tr(
                "CUDA toolkit {toolkit} conflicts with {driver}: it needs driver {needed} or later",
                toolkit=pin,
                driver=drivers.label,
                needed=floor,
            )
        )
    return version


def kept_toolkit(request: Request, drivers: Drivers) -> str | None:
    """The locked toolkit, if the catalog still has it and the driver runs it."""
    version, tables = request.kept.toolkit, request.catalog.tables
    if version is None or version not in tables.toolkits:
        return None
    floor = tables.cuda[series(version)].driver
    return None if drivers.newest and key(drivers.newest) < key(floor) else version


def extras_of(catalog: Catalog, cuda: str) -> set[str]:
    """The words that `cuda_extras` may hold with this toolkit."""
    parts = catalog.tables.toolkit_parts.items()
    return {word for name, row in parts if within(cuda, row.first, row.last) for word in (name, row.extra) if word}


def make_toolkit(request: Request, version: str) -> Toolkit:
    catalog, cuda, extras = request.catalog, series(version), set(request.settings.cuda_extras)
    rows = {name: row for name, row in catalog.tables.toolkit_parts.items() if within(cuda, row.first, row.last)}
    if "cuda_extras" not in request.loose and (missing := extras - extras_of(catalog, cuda)):
        offered = ", ".join(sorted({row.extra for row in rows.values() if row.extra}))
        raise Conflict(
            tr(
                "`{extra}` in cuda_extras conflicts with CUDA toolkit {toolkit}, which offers {offered}",
                extra=min(missing),
                toolkit=version,
                offered=offered,
            )
        )
    parts = [name for name, row in rows.items() if row.extra is None or row.extra in extras or name in extras]
    return Toolkit(
        version=version,
        series=cuda,
        nvcc=catalog.tables.toolkits[version].nvcc,
        file=catalog.download(catalog.tables.toolkits[version]),
        subpackages=[f"{name}_{cuda}" for name in parts],
        path_folders=catalog.tables.cuda[cuda].path_folders,
        has_demo_suite="demo_suite" in parts,
    )


@lru_cache(maxsize=256)
def cudnn_for(catalog: Catalog, cuda: str) -> tuple[CudnnRow, ...]:
    rows = (row for row in catalog.tables.cudnn.values() if _serves(row, cuda))
    return tuple(sorted(rows, key=lambda row: key(row.version), reverse=True))


def _serves(row: CudnnRow, cuda: str) -> bool:
    return within(cuda, row.first_cuda, row.last_cuda) and key(cuda)[0] == key(row.first_cuda)[0]


def check_cudnn_pin(request: Request) -> None:
    pin = request.pin("cudnn")
    if pin is None or pin == "none" or request.settings.cuda_toolkit == "none":
        return
    known = request.catalog.tables.cudnn.values()
    if not (rows := [row for row in known if matches(pin, row.version)]):
        versions = listed(row.version for row in known)
        raise Conflict(tr("cuDNN {cudnn} is not in the catalog, which has {versions}", cudnn=pin, versions=versions))
    for card in request.cards:
        if not any(row.knows(card) for row in rows):
            raise Conflict(
                tr(
                    "cuDNN {cudnn} conflicts with {card}: it supports {capabilities}",
                    cudnn=pin,
                    card=label(card),
                    capabilities=version_range(rows[-1].first_capability, rows[-1].last_capability),
                )
            )


def choose_cudnn(request: Request, toolkit: Toolkit, builds: list[Build]) -> tuple[Cudnn | None, str]:
    if request.settings.cudnn == "none":
        return None, tr("no system cuDNN") + ": " + tr("as set; torch brings its own")
    rows = [row for row in cudnn_for(request.catalog, toolkit.series) if all(map(row.knows, request.cards))]
    bundled = [build.row.cudnn for build in builds]
    if pin := request.pin("cudnn"):
        if not (row := next((row for row in rows if matches(pin, row.version)), None)):
            problem = (
                later("cuDNN {cudnn} conflicts with CUDA toolkit {toolkit}, which takes {versions}")
                if rows
                else later("cuDNN {cudnn} conflicts with CUDA toolkit {toolkit}, which takes none")
            )
            raise Conflict(
                tr(problem, cudnn=pin, toolkit=toolkit.version, versions=listed(row.version for row in rows))
            )
        mixes = any(may_mix(row.version, inside) for inside in bundled)
        why = tr("as set; it is newer than torch's own and may mix with it") if mixes else tr("as set")
    elif row := next((row for row in rows if row.version == request.kept.cudnn.get(toolkit.series)), None):
        why = tr("as locked before")
    else:
        row = _safest(rows, bundled)
        if row is None or row.needs_zlib:
            # The later envs bring their own cuDNN, and must not cost the toolkit one that works.
            row = _safest(rows, bundled[:1])
        if row is None:
            why = tr("each one for this toolkit could mix with torch's own, which is enough")
            return None, tr("no system cuDNN") + f": {why}"
        inside = bundled[0] or "0.0"
        if matches(inside, row.version):
            why = tr("the version inside torch")
        elif key(row.version) < key(inside):
            why = tr("the nearest older than torch's own {version}; a newer one could mix with it", version=inside)
        elif bundled[0]:
            why = tr("the nearest for this toolkit that leaves torch's own {version} alone", version=inside)
        else:
            why = tr("the nearest for this toolkit that leaves torch's own copy alone")
    if row.needs_zlib:
        why = tr("{reason}; it may need zlibwapi.dll on PATH", reason=why)
    cudnn = Cudnn(version=row.version, file=request.catalog.download(row), needs_zlib=row.needs_zlib)
    return cudnn, f"cuDNN {row.version}: {why}"


def _safest(rows: list[CudnnRow], bundled: list[str | None]) -> CudnnRow | None:
    """Of those that mix with no env's own, the nearest to the first env's."""

    def risk(row: CudnnRow) -> int:
        return max(_risk(row.version, inside) for inside in bundled)

    inside = bundled[0] or "0.0"
    safe = [row for row in rows if risk(row) < 2]
    safe = [row for row in safe if not row.needs_zlib] or safe
    older = [row for row in safe if _risk(row.version, inside) == 0 and key(row.version)[0] <= key(inside)[0]]
    return min(older or safe[::-1], key=risk, default=None)


def may_mix(system: str, bundled: str | None) -> bool:
    return _risk(system, bundled) > 1


def _risk(system: str, bundled: str | None) -> int:
    """0: harmless. 1: a later patch, with the same DLLs. 2: may have DLLs that torch's copy lacks and would load."""
    if bundled is None:
        return 2
    ours, theirs = key(system), key(bundled)
    if ours[0] != theirs[0] or ours[0] < _FIRST_CUDNN_IN_PARTS or ours[: len(theirs)] <= theirs:
        return 0
    return 1 if ours[:2] == theirs[:2] else 2

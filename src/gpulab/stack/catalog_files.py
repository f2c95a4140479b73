"""Reads the shipped catalog and a lab's own rows."""

import difflib
import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from packaging.requirements import InvalidRequirement, Requirement
from pydantic import ValidationError

from gpulab.base.invalid import why_invalid
from gpulab.errors import GpulabError, refuse_newer_format
from gpulab.language import tr
from gpulab.stack.catalog import Catalog
from gpulab.stack.schema import FILE_TABLES, FORMAT_VERSION, Tables
from gpulab.stack.versions import key, series

_SHIPPED = Path(__file__).parent / "data"
_NULLS = ("", "~", "null")


def load_catalog(lab: Path | None = None) -> Catalog:
    """The shipped catalog, with the rows of `<lab>/catalog/*.yaml` over it in the order of the files' names."""
    own = own_catalog_files(lab.absolute()) if lab else []
    return _load(tuple((path, _read(path)) for path in own))


def own_catalog_files(lab: Path) -> list[Path]:
    # Editors and macOS leave hidden files beside the real ones.
    return sorted((lab / "catalog").glob("[!.]*.y*ml"))


@lru_cache(maxsize=16)
def _load(own: tuple[tuple[Path, bytes], ...]) -> Catalog:
    rows: dict[str, dict[str, Any]] = {table: {} for table in Tables.model_fields}
    origins: dict[tuple[str, str], Path] = {}
    for path, document in [*_shipped(), *((path, _parse(path, content)) for path, content in own)]:
        default_source = {"source": document.get("source", path.name)}
        for table, name, row in _rows(path, document):
            # A changed row moves to the end, so that it wins where two rows name one card.
            rows[table][name] = _over(rows[table].pop(name, {}), default_source | row)
            origins[table, name] = path

    def refuse(table: str, name: str, problem: str) -> GpulabError:
        return _bad(
            origins[table, name], tr("row `{row}` of `{table}`: {problem}", row=name, table=table, problem=problem)
        )

    try:
        tables = Tables.model_validate(rows)
    except ValidationError as error:
        first = error.errors()[0]
        table, name, *field = (str(part) for part in first["loc"])
        where = tr("its name") if field == ["[key]"] else f"`{'.'.join(field)}`"
        problem = tr("no such field") if first["type"] == "extra_forbidden" else why_invalid(first)
        raise refuse(table, name, tr("{place}: {problem}", place=where, problem=problem)) from None
    for fault in _faults(tables):
        raise refuse(*fault)
    return Catalog(tables)


def _over(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """A row with some fields replaced. Checksums describe one file, so a new SHA-256 drops the others."""
    if not old and not any(value in _NULLS for value in new.values()):
        return new
    if "sha256" in new:
        old = {field: value for field, value in old.items() if field not in ("md5", "size")}
    return {field: value for field, value in (old | new).items() if value not in _NULLS}


@lru_cache(maxsize=1)
def _shipped() -> list[tuple[Path, dict[str, Any]]]:
    # The generated table is most of the catalog, and as JSON it loads many times faster.
    cards = _SHIPPED / "cards.json"
    written = [(path, _parse(path, _read(path))) for path in sorted(_SHIPPED.glob("*.yaml"))]
    return [(cards, json.loads(_read(cards))), *written]


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise _bad(path, tr("cannot be read: {reason}", reason=error.strerror)) from None


def _parse(path: Path, content: bytes) -> dict[str, Any]:
    try:
        root = yaml.compose(content, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        document = _as_text(root) if isinstance(root, yaml.MappingNode) else {}
    except RecursionError:
        raise _bad(path, tr("has an anchor that holds itself")) from None
    except yaml.reader.ReaderError:
        raise _bad(path, tr("is not UTF-8 text"), tr("save the file as UTF-8")) from None
    except yaml.YAMLError as error:
        # not translated: PyYAML's own words
        reason = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise _bad(path, tr("is not valid YAML: {reason}", reason=reason)) from None
    version = document.get("format_version")
    if not (isinstance(version, str) and version.isdecimal()):
        raise _bad(
            path,
            tr("has no `format_version`"),
            tr("start the file with `format_version: {version}`", version=FORMAT_VERSION),
        )
    refuse_newer_format(path, int(version), FORMAT_VERSION)
    return dict(document)


def _as_text(node: yaml.Node) -> Any:
    """A node with every value as text, so that an unquoted 3.10 stays 3.10. Refuses a name that is given twice."""
    if isinstance(node, yaml.ScalarNode):
        return node.value
    if isinstance(node, yaml.SequenceNode):
        return [_as_text(item) for item in node.value]
    mapping = {}
    for name, value in node.value:
        if not isinstance(name, yaml.ScalarNode) or name.value in mapping:
            raise yaml.YAMLError(tr("line {line} repeats a name, or has none", line=name.start_mark.line + 1))
        mapping[name.value] = _as_text(value)
    return mapping


def _rows(path: Path, document: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for table, rows in document.items():
        if table in ("format_version", "source", "anchors") or rows in _NULLS:
            continue
        if table not in Tables.model_fields:
            close = difflib.get_close_matches(table, Tables.model_fields, 1)
            hint = tr("did you mean `{name}`?", name=close[0]) if close else None
            raise _bad(path, tr("there is no table `{table}`", table=table), hint)
        if not isinstance(rows, dict):
            raise _bad(path, tr("`{table}` must hold rows by name, as `name: {{field: value}}`", table=table))
        for name, row in rows.items():
            if not isinstance(row, dict):
                problem = tr("row `{row}` of `{table}` must hold fields, as `{{field: value}}`", row=name, table=table)
                raise _bad(path, problem)
            yield table, name, row


def _faults(tables: Tables) -> Iterator[tuple[str, str, str]]:
    """What the schema cannot see: rows that name missing rows, and files that nothing vouches for."""
    for name, card in tables.cards.items():
        if card.chip not in tables.chips:
            yield "cards", name, _no_row("chips", card.chip)
    for name, chip in tables.chips.items():
        if chip.capability not in tables.capabilities:
            yield "chips", name, _no_row("capabilities", chip.capability)
    for name in tables.toolkits:
        if series(name) not in tables.cuda:
            yield "toolkits", name, _no_row("cuda", series(name))
    for name, release in tables.torch.items():
        if not (3,) < key(release.python[0]) <= key(release.python[1]) < (4,):
            yield "torch", name, tr("`python`: give the oldest and the newest version, such as [3.10, 3.14]")
        for cuda in release.builds.keys() - tables.cuda.keys():
            yield "torch", name, _no_row("cuda", cuda)
    for name, package in tables.gpu_packages.items():
        for field, ends in (("cuda", package.cuda), ("python", package.python)):
            if ends and key(ends[0]) > key(ends[1]):
                yield "gpu_packages", name, tr("`{field}`: give the oldest version first", field=field)
    for name, missing in tables.missing_limits.items():
        if missing.first and missing.below and key(missing.first) >= key(missing.below):
            yield "missing_limits", name, tr("`first` must be older than `below`")
        if missing.limit and not _is_requirement(missing.limit):
            yield "missing_limits", name, tr("`limit`: give a limit such as numpy<2")
    for name, half in tables.half_precision.items():
        for unknown in sorted(set(half.chips) - tables.chips.keys()):
            yield "half_precision", name, _no_row("chips", unknown)
    for table in ("miniconda", "miniforge", "vc_runtime"):
        if all(row.held_back for row in getattr(tables, table).values()):
            yield (
                table,
                list(getattr(tables, table))[-1],
                tr("`held_back`: every row is held back, so none can be used"),
            )
    if (torch := tables.recommended["default"].torch) not in tables.torch:
        yield "recommended", "default", _no_row("torch", torch)
    for table in FILE_TABLES:
        for name, row in getattr(tables, table).items():
            if not (row.sha256 or row.signer):
                yield table, name, tr("give its `sha256`, or for a signed program its `signer`")


def _no_row(table: str, row: str) -> str:
    return tr("`{table}` has no row `{row}`", table=table, row=row)


def _is_requirement(line: str) -> bool:
    try:
        Requirement(line)
    except InvalidRequirement:
        return False
    return True


def _bad(path: Path, problem: str, hint: str | None = None) -> GpulabError:
    hint = hint or tr("correct the file; docs/reference/catalog.md shows each kind of row")
    return GpulabError(tr("{place}: {problem}", place=path, problem=problem), hint, code="bad-catalog")

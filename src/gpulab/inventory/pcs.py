"""Reads a PC list's rows into PCs."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from gpulab.inventory import cells
from gpulab.inventory.columns import Columns, find_columns, repeats_header
from gpulab.inventory.files import read_sheets
from gpulab.inventory.settings_cells import setting_value
from gpulab.inventory.sheet import MOST_PCS, Row, Sheet, list_error, quoted, too_large

T = TypeVar("T")
_Claims = dict[tuple[str, object], tuple[str, str]]  # a name, address or MAC -> its PC and that PC's place
_TOTAL = re.compile(r"(grand |sub)?totals?(\W.*)?|(合计|总计|小计|共计|总数|共 ?[0-9]).*", re.IGNORECASE)


@dataclass(frozen=True)
class Pc:
    name: str
    address: str
    room: str | None = None
    macs: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # from the columns that are named like one


@dataclass
class PcList:
    pcs: list[Pc] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_pcs(path: Path | str, *, encoding: str | None = None) -> list[Pc]:
    """The PCs in a CSV or .xlsx file, in its order. Raises GpulabError with the row and column of a mistake."""
    return read_list(Path(path), encoding).pcs


def read_list(path: Path, encoding: str | None = None) -> PcList:
    result = PcList()
    sheets = [(sheet, find_columns(sheet)) for sheet in read_sheets(path, encoding) if sheet.rows]
    if sheets and not any(columns for _, columns in sheets):
        raise list_error(
            f"{path} has no header row with a `name` or `address` column",
            "put a row such as `name,address,room,mac` or `计算机名,IP地址,机房,MAC地址` above the PCs",
        )
    seen: _Claims = {}
    for sheet, columns in sheets:
        if not columns:
            result.warnings.append(
                f"{sheet.name} is ignored: it has no `name` or `address` column; hide it if so meant"
            )
            continue
        result.ignored_columns += [title for title in columns.ignored if title not in result.ignored_columns]
        result.warnings += columns.warnings
        for row in sheet.rows:
            if row.number > columns.header.number and not _is_decoration(sheet, row, columns):
                reader = _RowReader(sheet, columns, row)
                for pc in reader.pcs():
                    reader.refuse_duplicate(pc, seen)
                    result.pcs.append(pc)
            if len(result.pcs) > MOST_PCS:
                raise too_large(str(path), f"{MOST_PCS:,} PCs")
    result.warnings += _about_lone_words(result.pcs, seen)
    return result


def _about_lone_words(pcs: list[Pc], seen: _Claims) -> list[str]:
    """Among rows with addresses, a lone word is more often a heading or a signature than a PC."""
    lone = [pc for pc in pcs if pc == Pc(pc.name, pc.name) and not re.search("[0-9]", pc.name)]
    if all(pc.address == pc.name for pc in pcs):
        return []
    return [
        f"{seen['name', pc.name.casefold()][1]}: {quoted(pc.name)} is taken for a PC's host name; "
        "if it is not one, start it with `#`"
        for pc in lone[:5]
    ]


def _is_decoration(sheet: Sheet, row: Row, columns: Columns) -> bool:
    """A remark, a total, or the header again."""
    at, first = next((at, cell) for at, cell in enumerate(row.cells) if cell.text)
    # `#7` in a seat column is a label; only where a row starts, and not as a number, is it a remark.
    if cells.is_comment(first) and (at in columns.roles.values() or not re.fullmatch(r"# ?\w?[0-9]+", first.text)):
        return True
    has_address = "address" in columns.roles and "." in row.at(columns.roles["address"]).text
    is_total = _TOTAL.fullmatch(first.text) and not re.match(r"total[-.]\w", first.text, re.IGNORECASE)
    return bool(is_total and not has_address) or repeats_header(sheet, row, columns)


@dataclass
class _RowReader:
    sheet: Sheet
    columns: Columns
    row: Row

    def pcs(self) -> Iterator[Pc]:
        self._refuse_overflow()
        name_at, address_at = (
            self._first_filled("name", "host", "address"),
            self._first_filled("address", "host", "name"),
        )
        macs = list(dict.fromkeys(mac for at in self.columns.macs for mac in self._read(at, cells.macs)))
        settings = {
            name: self._located(at, partial(setting_value, name, self.row.at(at)))
            for name, at in self.columns.settings.items()
            if self._read(at, str)
        }
        if name_at is None or address_at is None:
            if macs or settings:
                raise list_error(f"{self.sheet.place(self.row)}: the PC has no name and no address", "give it one")
            return
        names, addresses = self._read(name_at, cells.expand), self._read(address_at, cells.expand)
        if len(names) != len(addresses):
            raise list_error(
                f"{self.sheet.place(self.row, address_at)}: {len(names)} names do not match {len(addresses)} addresses",
                "give ranges of one length, such as `pc[01-40]` and `192.168.1.[101-140]`, or no address",
            )
        room = self._read(self.columns.roles["room"], cells.narrow) if "room" in self.columns.roles else None
        for name, written in zip(names, addresses, strict=True):
            address, port = self._located(address_at, partial(cells.address, written))
            own = settings | ({"winrm_port": port} if port else {})
            if settings.get("winrm_port", own.get("winrm_port")) != own.get("winrm_port"):
                raise list_error(
                    f"{self.sheet.place(self.row, address_at)}: the address has another port than `winrm_port`",
                    "give the port once",
                )
            if name_at == address_at and name != "all":
                name = written if port else address
            else:
                self._located(name_at, partial(cells.pc_name, name))
            yield Pc(name, address, room or None, macs, own)

    def refuse_duplicate(self, pc: Pc, seen: _Claims) -> None:
        port = pc.settings.get("winrm_port") or (5986 if pc.settings.get("winrm_https") else 5985)
        claims = [
            ("name", pc.name.casefold(), pc.name, self._first_filled("name", "host", "address")),
            ("address", (pc.address.casefold(), port), pc.address, self._first_filled("address", "host", "name")),
            *(("MAC", mac, mac, self.columns.macs[0]) for mac in pc.macs),
        ]
        for what, key, shown, at in claims:
            if earlier := seen.get((what, key)):
                where = earlier[1].removeprefix(f"{self.sheet.name}, ")
                raise list_error(
                    f"{self.sheet.place(self.row, at)}: the {what} {quoted(shown)} "
                    f"is already that of {earlier[0]} in {where}",
                    f"delete one of the rows, or give each PC its own {what}"
                    + (" or `winrm_port`" if what == "address" else ""),
                )
            seen[what, key] = (pc.name, self.sheet.place(self.row))

    def _refuse_overflow(self) -> None:
        """In a text file, a comma too many moves the cells after it into the wrong columns."""
        width = len(self.columns.header.cells)
        if self.sheet.is_text and any(cell.text and not cells.is_comment(cell) for cell in self.row.cells[width:]):
            raise list_error(
                f"{self.sheet.place(self.row, width)}: the row has more cells than the header",
                'put `"` around a cell that holds the separator, or name the extra column in the header',
            )

    def _first_filled(self, *roles: str) -> int | None:
        present = (self.columns.roles[role] for role in roles if role in self.columns.roles)
        return next((at for at in present if self._read(at, str)), None)

    def _read(self, at: int, parse: Callable[[str], T]) -> T:
        return self._located(at, lambda: parse(cells.text_of(self.row.at(at))))

    def _located(self, at: int, read: Callable[[], T]) -> T:
        try:
            return read()
        except cells.BadCell as bad:
            place = f"{self.sheet.place(self.row, at)} ({self.columns.header.at(at).text})"
            raise list_error(f"{place}: {bad.problem}", bad.hint) from None

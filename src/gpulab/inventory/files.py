"""Opens a PC list, whatever program saved it."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from gpulab.base.decoding import decode
from gpulab.inventory.columns import HEADER_WITHIN, header_score
from gpulab.inventory.sheet import DELIMITERS, MOST_BYTES, MOST_ROWS, Cell, Row, Sheet, list_error, too_large

_SAVE_AGAIN = "save it as .xlsx or as CSV UTF-8, without a password"


def read_sheets(path: Path, encoding: str | None = None) -> list[Sheet]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise list_error(
            f"cannot read {path}: {error.strerror}", "give the path of a CSV or .xlsx file that lists the PCs"
        ) from None
    if len(content) > MOST_BYTES:
        raise too_large(str(path), f"{MOST_BYTES // 10**6} MB")
    if content.startswith(b"PK\x03\x04"):
        # Imported here because openpyxl is slow to load, and every pyinfra run reads the list.
        from gpulab.inventory.workbook import read_workbook

        return read_workbook(str(path), content)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise list_error(f"{path} is an old .xls workbook, or has a password", _SAVE_AGAIN)
    try:
        text = content.decode(encoding) if encoding else decode(content)
    except LookupError:
        raise list_error(f"`{encoding}` is not an encoding", "give a name such as utf-8, gbk, big5 or cp1252") from None
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        hint = f"{_SAVE_AGAIN}, or name its encoding with `--encoding`, and with `encoding=` in the inventory file"
        raise list_error(f"{path} is not text in {encoding or 'UTF-8, UTF-16, GBK or Windows-1252'}", hint)
    return [_read_text(str(path), text)]


def _read_text(name: str, text: str) -> Sheet:
    # Files joined end to end have byte-order marks in the middle, and `copy` adds a Ctrl-Z.
    text = text.replace("\ufeff", "").rstrip("\x1a")

    def score(delimiter: str) -> int:
        top = islice(_rows(text[:50_000], delimiter), HEADER_WITHIN)
        return max(map(header_score, top), default=0)

    # An added last line shows whether a quote was left open: it is then swallowed with the rest.
    end = "\0"
    try:
        rows = list(islice(_rows(f"{text}\n{end}", max(DELIMITERS, key=score)), MOST_ROWS + 2))
    except csv.Error:
        raise list_error(f"{name} has a cell that does not end", 'look for a `"` that is never closed') from None
    if len(rows) > MOST_ROWS + 1:
        raise too_large(name, f"{MOST_ROWS:,} rows")
    sheet = Sheet(name, rows[:-1], is_text=True)
    if rows[-1].cells != [Cell(end)]:
        place = sheet.place(rows[-1], len(rows[-1].cells) - 1)
        raise list_error(f'{place}: a `"` is never closed', "close it or remove it")
    return sheet


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    for number, cells in enumerate(reader, 1):
        if any(cell.strip() for cell in cells):
            yield Row(number, [Cell(cell.strip(), has_lines="\n" in cell) for cell in cells])

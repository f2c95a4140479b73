"""The shape that CSV files and workbooks are both read into."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from gpulab.base.sites import without_secrets
from gpulab.base.text import one_line
from gpulab.errors import GpulabError

MOST_BYTES = 2_000_000
MOST_PCS = 5_000
MOST_ROWS = 20_000
MOST_COLUMNS = 200
DELIMITERS = ",;\t|，；"


class Cell(NamedTuple):
    text: str
    kind: Literal["text", "number", "date", "formula"] = "text"  # `formula` is one with no stored result
    has_lines: bool = False  # in a text file


EMPTY = Cell("")


class Row(NamedTuple):
    number: int
    cells: list[Cell]

    def at(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else EMPTY


@dataclass
class Sheet:
    """The rows that are not empty."""

    name: str
    rows: list[Row]
    is_text: bool
    is_hidden: bool = False  # then its rows are not read

    def place(self, row: Row, column: int | None = None) -> str:
        return f"{self.name}, row {row.number}" + ("" if column is None else f", column {_letters(column)}")


def list_error(message: str, hint: str) -> GpulabError:
    return GpulabError(one_line(message), hint, code="bad-pc-list")


def too_large(name: str, limit: str) -> GpulabError:
    return list_error(f"{name} is too large: a PC list holds at most {limit}", "keep one list for each building")


def quoted(text: str) -> str:
    text = without_secrets(text)  # a proxy's URL may stand in the wrong column
    return f"`{text if len(text) <= 60 else text[:57] + '...'}`"


def number_list(noun: str, numbers: list[int], most: int = 10) -> str:
    """Such as `row 3`, or `rows 1, 2, 9`."""
    more = f" and {len(numbers) - most:,} more" if len(numbers) > most else ""
    return f"{noun}{'s' if len(numbers) > 1 else ''} {', '.join(map(str, numbers[:most]))}{more}"


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)

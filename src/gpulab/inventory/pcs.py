"""Reads a PC list."""

from pathlib import Path

from gpulab.inventory.files import read_sheets
from gpulab.inventory.model import Pc, PcList
from gpulab.inventory.tables import read_tables


def read_pcs(path: Path | str, *, encoding: str | None = None) -> list[Pc]:
    """The PCs in a CSV or .xlsx file, in its order. Raises GpulabError with the row and column of a mistake."""
    return read_list(Path(path), encoding).pcs


def read_list(path: Path, encoding: str | None = None) -> PcList:
    return read_tables(str(path), read_sheets(path, encoding))

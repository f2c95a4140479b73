"""Families of GeForce cards, such as "RTX 30", and a card's twins in notebooks."""

import re
import unicodedata

from gpulab.stack import names
from gpulab.stack.cards import CardTable
from gpulab.stack.model import Card

_FAMILY = re.compile(r"(?:nvidia)?(?:geforce)?(rtx|gtx)([1-9][0-9]?)(?:xx|-?series|系列?)?")


def family(table: CardTable, text: str) -> list[Card]:
    """Its desktop and notebook cards. Empty if the text names no family."""
    if not (typed := _FAMILY.fullmatch("".join(unicodedata.normalize("NFKC", text).lower().split()))):
        return []
    model = re.compile(rf"GeForce {typed[1]} ?{typed[2]}[0-9]{{2}}(?![0-9])", re.IGNORECASE)
    return [table.card(pci_id) for pci_id, row in table.tables.cards.items() if model.search(row.name)]


def in_notebooks(table: CardTable, card: Card) -> list[Card]:
    """Those that are sold under its name, with "Laptop", "Mobile" or "Max-Q". They need another driver file."""
    own = set(names.models(card.name)[2])
    rows = table.tables.cards.items()
    return [
        table.card(pci_id) for pci_id, row in rows if row.kind == "notebook" and own & set(names.models(row.name)[2])
    ]

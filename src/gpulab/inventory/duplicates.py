"""Refuses a PC with the name, the address or a MAC of an earlier one."""

from collections.abc import Callable

from gpulab.inventory.model import Pc
from gpulab.inventory.sheet import list_error, quoted


class Claims:
    def __init__(self) -> None:
        self._owners: dict[tuple[str, object], tuple[str, str]] = {}

    def add(self, pc: Pc, place: str, place_of: Callable[[str], str] | None = None) -> None:
        """`place_of` gives the exact place of the PC's "name", "address" or "MAC"."""
        port = pc.settings.get("winrm_port") or (5986 if pc.settings.get("winrm_https") else 5985)
        claims = [
            ("name", pc.name.casefold(), pc.name),
            ("address", (pc.address.casefold(), port), pc.address),
            *(("MAC", mac, mac) for mac in pc.macs),
        ]
        for what, key, shown in claims:
            if earlier := self._owners.get((what, key)):
                owner, where = earlier
                raise list_error(
                    f"{place_of(what) if place_of else place}: the {what} {quoted(shown)} is already that of {owner} "
                    f"in {where.removeprefix(place.rpartition(', ')[0] + ', ')}",
                    f"delete one of the two, or give each PC its own {what}"
                    + (" or port" if what == "address" else ""),
                )
            self._owners[what, key] = (pc.name, place)

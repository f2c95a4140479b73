"""Reads SDDL: who owns a folder, and what a standard user may do there. Accounts go by SID, never by name."""

import re
from typing import NamedTuple

# Owned by Administrators, cut off from inheritance; SYSTEM and Administrators do anything, Users read and run.
PROTECTED_FOLDER = "O:BAG:SYD:PAI(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;0x1200a9;;;BU)"
PROTECTED_FILE = PROTECTED_FOLDER.replace("OICI", "")
# For `transfer = "peers"`: LOCAL SERVICE takes the place of Users, and may change the files that it receives.
ENGINE_FOLDER = PROTECTED_FOLDER.replace(";BU)", ";LS)")
ENGINE_DATA = ENGINE_FOLDER.replace("0x1200a9", "0x1301bf")

_TRUSTED_INSTALLER = "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464"
# SYSTEM, Administrators, the built-in Administrator, Domain Admins, and the stand-ins for an object's owner.
_ADMINISTRATORS = re.compile(
    rf"SY|BA|LA|DA|CO|OW|S-1-5-18|S-1-5-32-544|S-1-3-[04]|S-1-5-21-[-\d]+-5(00|12)|{_TRUSTED_INSTALLER}"
)
_EVERY_USER = {"BU", "AU", "WD", "IU", "S-1-5-32-545", "S-1-5-11", "S-1-1-0", "S-1-5-4"}
_RIGHTS = {
    **{"FA": 0x1F01FF, "FR": 0x120089, "FW": 0x120116, "FX": 0x1200A0},
    **{"GA": 0x1F01FF, "GR": 0x120089, "GW": 0x120116, "GX": 0x1200A0},
    **{"SD": 0x10000, "RC": 0x20000, "WD": 0x40000, "WO": 0x80000},
    **{"CC": 0x1, "DC": 0x2, "LC": 0x4, "SW": 0x8, "RP": 0x10, "WP": 0x20, "DT": 0x40, "LO": 0x80, "CR": 0x100},
}
_GENERIC = {0x10000000: "GA", 0x20000000: "GX", 0x40000000: "GW", 0x80000000: "GR"}
_READ_AND_RUN = 0x1 | 0x20
_WRITE = 0x2 | 0x4 | 0x40 | 0x10000 | 0x40000 | 0x80000


class _Entry(NamedTuple):
    allows: bool
    inherit_only: bool
    mask: int
    account: str


def _pairs(text: str) -> list[str]:
    return re.findall("..", text)


def _mask(rights: str) -> int:
    mask = int(rights, 16) if re.fullmatch(r"0x[0-9a-fA-F]+", rights) else 0
    for name in _pairs(rights) if not mask else [name for bit, name in _GENERIC.items() if mask & bit]:
        mask |= _RIGHTS.get(name, 0)
    return mask


def _entries(sddl: str) -> list[_Entry]:
    found = re.findall(r"\((X?[AD]);([A-Z]*);(\w*);[^;]*;[^;]*;([^;)]+)", sddl)
    return [_Entry(kind[-1] == "A", "IO" in _pairs(flags), _mask(rights), who) for kind, flags, rights, who in found]


def foreign_owner(sddl: str) -> str | None:
    """The owner, unless that is Windows or its administrators. An owner can always grant itself rights."""
    match = re.match(r"O:(S-[-\d]+|[A-Z]{2})", sddl)
    owner = match[1] if match else "unknown"
    return None if _ADMINISTRATORS.fullmatch(owner) else owner


def users_can_write(sddl: str) -> bool:
    if "D:" not in sddl or "NO_ACCESS_CONTROL" in sddl:
        return True
    return any(e.allows and e.mask & _WRITE and not _ADMINISTRATORS.fullmatch(e.account) for e in _entries(sddl))


def is_open(sddl: str) -> bool:
    """Whether anyone besides the administrators can change it."""
    return users_can_write(sddl) or foreign_owner(sddl) is not None


def users_can_run(sddl: str) -> bool:
    granted = denied = 0
    for entry in _entries(sddl):
        if entry.account in _EVERY_USER and not entry.inherit_only:
            if entry.allows:
                granted |= entry.mask & ~denied
            else:
                denied |= entry.mask
    return granted & _READ_AND_RUN == _READ_AND_RUN

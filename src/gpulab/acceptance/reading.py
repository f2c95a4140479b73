"""What the on_pc/witness_* scripts answer."""

import re

from gpulab.base.frozen import Frozen
from gpulab.language import tr

_ADMINISTRATORS = r"BA|SY|LA|DA|CO|OW|S-1-5-32-544|S-1-5-18|S-1-5-21(-\d+){3}-(500|512)|S-1-5-80(-\d+){5}"
_WRITE_BITS = 0x500D0156
_WRITE_WORDS = {"GA", "GW", "FA", "FW", "SD", "WD", "WO", "DC", "LC", "RP", "DT", "CR"}


class Ran(Frozen):
    missing: bool = False
    untrusted: bool = False
    exit_code: int | None = None  # None: stopped at its deadline
    output: str = ""


class Runs(Frozen):
    results: list[Ran]


class Device(Frozen):
    id: str
    name: str | None = None

    @property
    def pci_id(self) -> str:
        return "10de:" + self.id.lower().partition("&dev_")[2][:4]


class Machine(Frozen):
    windows: str
    program_files: str
    program_data: str
    notebook: bool
    cards: list[Device]
    nvidia_smi: Ran
    variables: dict[str, str | None]  # as a new logon gets them

    @property
    def running_cards(self) -> list[tuple[str, str, str]]:
        """The PCI id, the driver and, where the driver tells it, the compute capability."""
        rows = re.findall(r"(?m)^0x(\w{4})10de, ([\d.]+)(?:, ([\d.]+))?", self.nvidia_smi.output.lower())
        return [(f"10de:{device}", driver, capability) for device, driver, capability in rows]

    def folders_in(self, variable: str) -> list[str]:
        """Those on a drive."""
        return re.findall(r'(?i)\b[a-z]:\\[^;"]*', self.variables[variable] or "")


class File(Frozen):
    label: str
    path: str
    text: str | None = None


class Permissions(Frozen):
    path: str
    sddl: str

    @property
    def other_writers(self) -> list[str]:
        """The accounts besides Windows' own administrators that own this or may change it."""
        accounts = re.findall(r"^O:(S-[\d-]+|[A-Z]{2})", self.sddl) or [tr("an unknown owner")]
        if "D:" not in self.sddl or "NO_ACCESS_CONTROL" in self.sddl:
            accounts.append("WD")
        for rights, account in re.findall(r"\(A;\w*;(\w*);;;([\w-]+)\)", self.sddl):
            as_number = rights.startswith("0x")
            if int(rights, 16) & _WRITE_BITS if as_number else _WRITE_WORDS & set(re.findall("..", rights)):
                accounts.append(account)
        return [account for account in accounts if not re.fullmatch(_ADMINISTRATORS, account)]


class Files(Frozen):
    files: list[File]
    acls: list[Permissions]

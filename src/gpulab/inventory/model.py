"""What a PC list of any format is read into."""

from dataclasses import dataclass, field
from typing import Any

from gpulab.base.text import one_line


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
    # Ansible's groups with their PCs' names, parents first. There a PC can be in more groups than its room.
    sections: dict[str, list[str]] = field(default_factory=dict)
    ignored_columns: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # rows, sheets and variables that were not used
    _warnings: dict[str, list[str]] = field(default_factory=dict)

    def warn(self, place: str, problem: str, subject: str = "") -> None:
        """Warnings with the same `problem` are shown as one."""
        self._warnings.setdefault(problem, []).append(one_line(f"{place}: {subject} {problem}"))

    @property
    def warnings(self) -> list[str]:
        return [
            first + (f" (and {len(rest):,} more like it)" if rest else "") for first, *rest in self._warnings.values()
        ]

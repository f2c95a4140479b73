"""The report as a CSV file that Excel opens without changing or running any of it."""

import csv
import io
import re

from gpulab.base.text import natural_order, one_line
from gpulab.language import later, tr
from gpulab.report.model import PcReport, Report
from gpulab.report.names import changed_steps, part_name, version_text
from gpulab.report.summary import UNCHECKED, aged, cause, shown_status, why_old

_HEADER = [
    later("name"),
    later("room"),
    later("status"),
    later("code"),
    later("cause"),
    later("next step"),
    later("notes"),
    later("cards"),
    later("changed"),
    later("checked at"),
    later("old"),
    later("envs"),
    later("lesson: present"),
    later("lesson: missing"),
]
# Also after a semicolon: where that is the list separator, Excel starts a new cell there.
_FORMULA_START = re.compile(r'(^|;)(?=[\s"]*[=+\-@＝＋－＠])')
_NUMBER_OR_DATE = re.compile(r"[.(]?[0-9][0-9 .,:/()%eE+-]*")
_SURVIVES_AS_NUMBER = re.compile(r"[1-9][0-9]{0,8}")


def render_csv(report: Report) -> str:
    parts = list(dict.fromkeys(pair.part for pc in report.pcs for pair in pc.versions))
    header = [tr(title) for title in _HEADER]
    for part in map(part_name, parts):
        header += [tr("{part} (found)", part=part), tr("{part} (wanted)", part=part)]
    body = [_row(aged(pc), parts) for pc in report.pcs]
    for pc in report.unchecked:
        cells = {"name": pc.name, "room": pc.room or "", "status": UNCHECKED, "envs": ", ".join(pc.envs)}
        body.append([cells.get(title, "") for title in _HEADER] + ["", ""] * len(parts))
    rows = [header, *sorted(body, key=lambda row: (natural_order(row[1]), natural_order(row[0])))]
    out = io.StringIO()
    out.write("\ufeff")  # without it Excel reads the file in the local code page
    csv.writer(out).writerows([_as_text(cell) for cell in row] for row in rows)
    return out.getvalue()


def _row(pc: PcReport, parts: list[str]) -> list[str]:
    why, ready = cause(pc), pc.status == "ready"
    versions = {pair.part: (pair.found, pair.wanted) for pair in pc.versions}
    return [
        pc.name,
        pc.room or "",
        shown_status(pc),
        *(["", "", ""] if ready else [why.code, why.message, why.hint]),
        " | ".join(finding.message for finding in pc.findings[0 if ready else 1 :]),
        ", ".join(pc.cards),
        changed_steps(pc),
        pc.checked_at,
        why_old()[pc.old] if pc.old else "",
        ", ".join(pc.envs),
        *(" | ".join(thing.name for thing in pc.lesson if thing.present == present) for present in (True, False)),
        *(_version(version) for part in parts for version in versions.get(part, (None, None))),
    ]


def _version(version: str | None) -> str:
    """`v3.10`, because Excel would show 3.10 as 3.1 and 2.5.1 as a date."""
    return re.sub("^(?=[0-9])", "v", version_text(version))


def _as_text(cell: str) -> str:
    text = _FORMULA_START.sub(r"\1'", one_line(cell))
    return f"'{text}" if _NUMBER_OR_DATE.fullmatch(text) and not _SURVIVES_AS_NUMBER.fullmatch(text) else text

"""The lines that end a deploy or a doctor run."""

import sys
from collections.abc import Iterable

from rich.console import Console
from rich.table import Table
from rich.text import Text

from gpulab.base.status import NOT_READY
from gpulab.base.text import name_list, one_line
from gpulab.base.text import pcs as counted
from gpulab.language import tr
from gpulab.report.model import PcReport, ReportedFinding
from gpulab.report.names import changed_steps
from gpulab.report.rerun import DEPLOY, for_powershell, rerun_commands
from gpulab.report.summary import STATUSES, cause, totals
from gpulab.report.terminal import console_on, encodable

_MOST_SINGLE_ROWS = 12  # with more PCs, those that are alike share a row
_MOST_WORDINGS = 5  # of one code: 200 PCs that are switched off each name their own address
_LONGEST_CELL = 200
_LONGEST_LINE = 2000


def print_closing(pcs: list[PcReport], rerun: str = DEPLOY, *, all_that_is_left: bool = False) -> None:
    """Prints each PC's result on stderr, then the errors, the totals and the command that reruns the rest.

    `all_that_is_left` says that no other PC of the lab is not ready.
    """
    console = console_on(sys.stderr)
    not_ready = [pc for pc in pcs if pc.status != "ready"]
    if pcs:
        console.print()
        _print_table(console, pcs)
    remarks = [(pc.name, finding) for pc in pcs if pc.status == "ready" for finding in pc.findings]
    _print_findings(console, "note", "cyan", remarks)
    _print_findings(console, "error", "red", [(pc.name, cause(pc)) for pc in not_ready])
    counts = ", ".join(f"{number:,} {status}" for status, number in totals(pcs).items()) or tr("nothing was checked")
    console.print()
    console.print(Text(f"{counted(len(pcs))}: {counts}", "bold"), soft_wrap=True)
    if not_ready:
        one = len(not_ready) == 1
        console.print(
            tr("To rerun just the PC that is not ready:") if one else tr("To rerun just the PCs that are not ready:")
        )
        for command in rerun_commands([NOT_READY] if all_that_is_left else (pc.name for pc in not_ready), rerun):
            console.print(encodable(f"  {command}", console), soft_wrap=True)
            if own_form := for_powershell(command):
                console.print(encodable(tr("or, in PowerShell:") + f"\n  {own_form}", console), soft_wrap=True)


def _print_table(console: Console, pcs: list[PcReport]) -> None:
    rows: dict[object, list[PcReport]] = {}
    for pc in pcs:
        alike = (pc.status, changed_steps(pc), pc.status != "ready" and cause(pc).code)
        rows.setdefault(alike if len(pcs) > _MOST_SINGLE_ROWS else pc.name, []).append(pc)
    table = Table(box=None, pad_edge=False, header_style="bold")
    table.add_column(tr("PC"), overflow="fold", max_width=28)
    table.add_column(tr("Status"), no_wrap=True)
    for title in [tr("Changed")] if all(pc.status == "ready" for pc in pcs) else [tr("Changed"), tr("Cause")]:
        table.add_column(title, overflow="fold")
    for group in rows.values():
        first = group[0]
        names = name_list((pc.name for pc in group), most=4) + (f" ({counted(len(group))})" if len(group) > 3 else "")
        cells = [changed_steps(first) or tr("nothing")]
        if first.status != "ready":
            whose = f"{first.name}: " if any(cause(pc) != cause(first) for pc in group) else ""
            cells.append(whose + cause(first).message)
        table.add_row(
            encodable(names, console),
            Text(first.status, STATUSES[first.status].colour),
            *(encodable(_shortened(cell, _LONGEST_CELL), console) for cell in cells),
        )
    for line in console.render_lines(table, pad=False):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        console.print(text)


def _print_findings(console: Console, label: str, colour: str, found: Iterable[tuple[str, ReportedFinding]]) -> None:
    def line(word: str, style: str, text: str) -> None:
        shown = encodable(_shortened(text, _LONGEST_LINE), console)
        console.print(Text.assemble((f"{word}:", f"bold {style}"), " ", shown), soft_wrap=True)

    by_code: dict[str, dict[tuple[str, str], list[str]]] = {}
    for name, finding in found:
        by_code.setdefault(finding.code, {}).setdefault((finding.message, finding.hint), []).append(name)
    if by_code:
        console.print()
    by_hint: dict[str, list[str]] = {}
    for code, wordings in by_code.items():
        entries = list(wordings.items())
        for (message, hint), names in entries[:_MOST_WORDINGS]:
            by_hint.setdefault(hint, []).append(f"{name_list(names)}: {message}")
        if rest := entries[_MOST_WORDINGS:]:
            hints = {hint for (_, hint), _ in rest}
            hint = hints.pop() if len(hints) == 1 else tr("open each PC there for its next step")
            others = name_list(name for _, names in rest for name in names)
            also = tr("also `{code}`; reports/latest.html has each PC's message", code=code)
            by_hint.setdefault(hint, []).append(f"{others}: {also}")
    for hint, messages in by_hint.items():
        for message in messages:
            line(label, colour, message)
        if hint:
            line("hint", "cyan", hint)


def _shortened(text: str, longest: int) -> str:
    text = one_line(text)
    return text if len(text) <= longest else text[: longest - 3] + "..."

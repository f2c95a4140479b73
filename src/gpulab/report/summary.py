"""What every view of a report agrees on: a PC's cause, the totals, and the command that reruns some PCs."""

import glob
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gpulab.base.sites import without_secrets
from gpulab.base.status import Status
from gpulab.report.model import PcReport, ReportedFinding

DEPLOY_FILE = "deploys/gpu_torch.py"
DEPLOY = f"pyinfra inventories/lab.py {DEPLOY_FILE}"
_LONGEST_COMMAND = 8000  # cmd.exe takes 8,191 characters


class _Meaning(NamedTuple):
    colour: str
    message: str
    hint: str


# The message and the hint stand in for a PC that has no finding.
STATUSES: dict[Status, _Meaning] = {
    "ready": _Meaning("green", "", ""),
    "needs-changes": _Meaning("yellow", "the PC differs from its settings", "run the deploy"),
    "needs-reboot": _Meaning("yellow", "the PC needs a reboot", "restart it, then run the deploy"),
    "in-use": _Meaning("cyan", "someone is using the PC", "run the deploy when it is free"),
    "frozen": _Meaning("cyan", "the PC restores its disk at each boot", "thaw it, run the deploy, then freeze it"),
    "unsupported": _Meaning("magenta", "no stack fits the PC", "see `gpulab stack` for what its card can run"),
    "skipped": _Meaning("yellow", "the PC was skipped", "run the deploy again"),
    "interrupted": _Meaning("yellow", "the run was interrupted", "run the deploy again; it carries on"),
    "failed": _Meaning("red", "a step failed", "run `gpulab doctor` for the cause"),
    "unreachable": _Meaning("red", "the PC does not answer", "check that it is switched on and enrolled"),
}


def cause(pc: PcReport) -> ReportedFinding:
    """Why a PC is not ready."""
    meaning = STATUSES[pc.status]
    return (
        pc.findings[0] if pc.findings else ReportedFinding(code=pc.status, message=meaning.message, hint=meaning.hint)
    )


def by_cause(pcs: Iterable[PcReport]) -> dict[str, list[PcReport]]:
    """The PCs that are not ready by their cause's code, the largest group first."""
    groups: dict[str, list[PcReport]] = {}
    for pc in pcs:
        if pc.status != "ready":
            groups.setdefault(cause(pc).code, []).append(pc)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def totals(pcs: Iterable[PcReport]) -> dict[Status, int]:
    return in_status_order(Counter(pc.status for pc in pcs))


def in_status_order(counts: Mapping[Status, int]) -> dict[Status, int]:
    return {status: counts[status] for status in STATUSES if counts.get(status)}


def deploy_command(inventory: str, files: Iterable[str] = (DEPLOY_FILE,), data: Iterable[str] = ()) -> str:
    """Without the `--data` that holds a login."""
    shown = [f"--data {shlex.quote(each)}" for each in data if without_secrets(each) == each]
    return " ".join(["pyinfra", *(f'"{file}"' if " " in file else file for file in (inventory, *files)), *shown])


def rerun_commands(names: Iterable[str], rerun: str = DEPLOY) -> list[str]:
    """The command for just these PCs; several where one would be too long for cmd.exe."""
    commands: list[str] = []
    for name in names:
        limit = f" --limit {_limit_pattern(name)}"
        if commands and len(commands[-1]) + len(limit) <= _LONGEST_COMMAND:
            commands[-1] += limit
        else:
            commands.append(rerun + limit)
    return commands


def _limit_pattern(name: str) -> str:
    if re.fullmatch(r"\w[\w.-]*", name):
        return name
    # Double quotes are the only kind that cmd, PowerShell and sh share. A character that one of them would still
    # act on becomes pyinfra's wildcard; only a hand-written inventory can have such a name.
    return '"' + re.sub(r"[^\w .:/@#+()\[\]*?'-]", "?", glob.escape(name)) + '"'

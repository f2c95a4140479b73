"""Turns what happened on a PC into its entry in the report."""

import traceback
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from pyinfra import logger

from gpulab.base.status import Status
from gpulab.diagnosis.finding import Finding, Stop, remark
from gpulab.diagnosis.judge import status_of
from gpulab.diagnosis.versions import version_pairs
from gpulab.errors import GpulabError
from gpulab.report.model import PcReport, ReportedFinding
from gpulab.run.contact import RESTARTING
from gpulab.run.pc import Pc
from gpulab.transport.base import TransportError

_STATUSES: dict[str, Status] = {
    "no-stack": "unsupported",
    "unknown-card": "unsupported",
    "no-password": "unreachable",
    "not-admin": "failed",
    "bad-reply": "failed",
    "too-much-output": "failed",
    "timeout": "failed",
}
_INTERRUPTED = Finding(
    "interrupted",
    "the run was interrupted",
    "run again; it attaches to any installer that is still running",
    "interrupted",
)
# A removal that went well. The PC has not been proven since, so its status is not `ready`.
REMOVED, NOTHING_TO_REMOVE = "removed", "nothing-to-remove"


def was_cleared(result: PcReport) -> bool:
    return bool(result.findings) and result.findings[0].code in (REMOVED, NOTHING_TO_REMOVE)


def went_well(result: PcReport) -> bool:
    return result.status == "ready" or was_cleared(result)


def worth_saving(results: Sequence[PcReport]) -> list[PcReport]:
    """A mistyped env's name must not cost every PC its `ready`."""
    return [result for result in results if not result.findings or result.findings[0].code != NOTHING_TO_REMOVE]


def as_finding(error: GpulabError) -> Finding:
    if isinstance(error, Stop):
        return error.finding
    status = _STATUSES.get(error.code, "unreachable" if isinstance(error, TransportError) else "failed")
    return Finding(error.code, error.message, error.hint, status, refuses=True)


def guarded(pc: Pc, work: Callable[[Pc], Sequence[Finding]]) -> list[Finding]:
    """The work's findings. Whatever goes wrong is this PC's alone."""
    try:
        return list(work(pc))
    except GpulabError as error:
        return [as_finding(error)]
    except Exception as error:
        logger.debug("%s", traceback.format_exc())
        message = f"gpulab itself failed: {type(error).__name__}: {error}"
        return [Finding("internal-error", message, "run again with --debug, and report it", "failed", refuses=True)]


def interrupted(pc: Pc) -> PcReport:
    restarting = remark(RESTARTING, "the PC was restarting", "run again; the run waits for the PC to come back")
    return report_of(pc, [_INTERRUPTED, *([restarting] if pc.is_restarting else [])])


def report_of(pc: Pc, findings: Sequence[Finding]) -> PcReport:
    survey, target = pc.last_survey, pc.chosen_target
    cards = [card.name for card in pc.found_cards]
    earlier = pc.lab.earlier_reports.get(pc.name)
    return PcReport(
        name=pc.name,
        checked_at=datetime.now(UTC).isoformat(timespec="seconds"),
        status=status_of(findings),
        remote_commands=pc.remote_commands,
        steps=pc.steps,
        findings=[ReportedFinding(code=f.code, message=f.message, hint=f.hint) for f in findings if not f.follows],
        room=pc.settings.room,
        cards=cards or (earlier.cards if earlier else []),
        stack_id=pc.stack_id,
        set_up=survey.ours.present if survey else bool(earlier and earlier.set_up),
        versions=version_pairs(survey, target) if survey and target else [],
        log_tail=pc.log_tail if status_of(findings) == "failed" else None,
    )

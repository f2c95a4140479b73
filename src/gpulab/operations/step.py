"""What every operation does: check, act, check again."""

from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any, NamedTuple

from pyinfra import logger
from pyinfra.api import FunctionCommand, Host, State
from pyinfra.context import ctx_host

from gpulab.base.frozen import Frozen
from gpulab.diagnosis.activity import runnable
from gpulab.diagnosis.finding import Finding, Step, Stop
from gpulab.diagnosis.survey import JobState, Record, Stored
from gpulab.diagnosis.target import new_record
from gpulab.errors import GpulabError
from gpulab.run import delivery
from gpulab.run.jobs import JobLost, Overtaken, log_folder, outcome, wait_for_other_job
from gpulab.run.pc import Pc

# Makes the repairs. Returns its job, if it ran one.
Act = Callable[[Pc, list[Finding]], JobState | None]
Commands = Generator[FunctionCommand, None, None]
_MOST_ROUNDS = 4


def step(which: Step, act: Act) -> Commands:
    """The body of an operation."""
    host = ctx_host.get()
    try:
        needed = bool(due_in(Pc.of(host), which))
    except GpulabError:
        needed = True  # only a command can fail one host alone
    if needed:
        yield FunctionCommand(_command, (which, act), {})
    else:
        host.noop(f"{which}: nothing to do now")


def _command(state: State, host: Host, which: Step, act: Act) -> bool:
    # pyinfra passes `state` and `host` by these names, and only then heeds the result.
    try:
        converge(Pc.of(host), which, act)
    except GpulabError as error:
        if "gpulab" in host.connector_data:
            Pc.of(host).stopped_by = error
        logger.error(f"{host.print_prefix}{error.render()}")
        return False
    return True


def due_in(pc: Pc, which: Step) -> list[Finding]:
    """The step's repairs that may be made now."""
    findings = [*pc.findings, *(pc.check_findings or [])]
    # Short of space, cleaning up is the one thing left to do.
    if which is not Step.CLEAN_UP and (refusal := next((each for each in findings if each.refuses), None)):
        raise Stop(refusal)
    return [finding for finding in runnable(findings, pc.survey, pc.settings) if finding.step is which]


def converge(pc: Pc, which: Step, act: Act) -> None:
    """Acts until the step has no finding left. A finding that outlasts its repair fails the PC."""
    tried: set[tuple[str, str | None]] = set()
    job, error, lost_one = None, None, False
    for _ in range(_MOST_ROUNDS + len(pc.settings.envs)):
        wait_for_other_job(pc)
        due = due_in(pc, which)
        if not due:
            pc.log_tail = None
            return
        if stubborn := next((finding for finding in due if (finding.code, finding.env) in tried), None):
            raise _failure(pc, stubborn, job)
        if which is Step.ENV:
            due = due[:1]  # one job for each env
        pc.step(due[0].action.replace("`", ""))
        pc.changes += 1
        error = None
        try:
            job = act(pc, due)
            tried |= {(finding.code, finding.env) for finding in due}
        except Overtaken as overtaken:
            error = overtaken
        except JobLost:
            if lost_one:  # the installer itself may be what crashes the PC
                raise
            job, lost_one = None, True
        finally:
            pc.forget_unless_just_surveyed()
        # A job that hung or failed leaves half an install, which would read as a new finding and be run again.
        if job and job.programs and job.programs[-1].exit_code != 0 and not error:
            tried |= {(finding.code, finding.env) for finding in due_in(pc, which) if finding.env == due[0].env}
    raise error or _failure(pc, due[0], job)


def _failure(pc: Pc, finding: Finding, job: JobState | None) -> GpulabError:
    if job is None:
        hint = "look for a policy or program that sets it back, and run again"
        return GpulabError(f"gpulab tried to {finding.action}, yet {finding.message}", hint, code="step-undone")
    hung = any(run.exit_code is None for run in job.programs)
    hint = f"read its log, in {log_folder(pc, job.name)} on the PC and in reports/latest.html, then run again"
    if hung:
        hint += "; raise `install_timeout` if the PC is only slow"
    code = "installer-hung" if hung else "env-build-failed" if finding.step is Step.ENV else "installer-failed"
    return GpulabError(f"{outcome(job)}, and {finding.message}", hint, code=code)


class ValueChange(NamedTuple):
    key: str
    name: str
    surveyed: Stored | None
    stored: Stored | None


class _Applied(Frozen):
    overtaken: bool


def apply(
    pc: Pc,
    *,
    protect: Mapping[str, str] | None = None,
    files: Mapping[str, str] | None = None,
    values: Sequence[ValueChange] = (),
    records: Sequence[Record] = (),
    **more: Any,
) -> None:
    """Makes quick changes in one command, noting for each what was there before gpulab's first."""
    survey, records = pc.survey, list(records)
    for path in files or {}:
        if not survey.record("file", path):
            before = survey.text(path)
            previous = None if before is None else Stored(value=before, kind="text")
            records.append(new_record("file", path, previous=previous))
    for key, name, surveyed, _ in values:
        if not survey.record("value", key, name) and not any((each.path, each.name) == (key, name) for each in records):
            records.append(new_record("value", key, name, previous=surveyed))
    arguments = {
        "home": survey.folders.home,
        "protect": [
            *delivery.protections(pc)[:1],
            *({"path": path, "sddl": sddl} for path, sddl in (protect or {}).items()),
        ],
        "records": [record.model_dump() for record in records],
        "files": [{"path": path, "text": text} for path, text in (files or {}).items()],
        "values": [
            {
                "key": key,
                "name": name,
                "surveyed": surveyed and surveyed.value,
                "stored": stored and stored.model_dump(),
            }
            for key, name, surveyed, stored in values
        ],
    }
    if pc.ask(_Applied, "apply", arguments | more, seconds=600).overtaken:
        raise Overtaken("another run or program keeps changing the same things")

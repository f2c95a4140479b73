"""Long work on a PC, which outlives the connection: start it, or attach to it, and follow it to its end."""

import time
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from gpulab.base.frozen import Frozen
from gpulab.diagnosis.activity import runnable
from gpulab.diagnosis.check import exit_code_text
from gpulab.diagnosis.survey import JobState
from gpulab.errors import GpulabError
from gpulab.on_pc import scripts
from gpulab.run import delivery
from gpulab.run.needs import files_for
from gpulab.run.pc import Pc
from gpulab.stack.model import Download

_POLL_SECONDS = 20
_QUIET_SECONDS = 120
_DOWNLOAD_SECONDS = 6 * 3600
_MOST_PROGRAMS = 3


class Overtaken(GpulabError):
    """The PC is no longer as surveyed, so the step must look again."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "run again once no other controller works on this PC", code="overtaken")


class JobLost(GpulabError):
    def __init__(self, name: str) -> None:
        message = f"the job `{name}` ended before it was done, as at a power cut or a crash of Windows"
        super().__init__(message, "run again; if it happens again, look at the PC's event log", code="job-lost")


class _Status(Frozen):
    running: bool
    state: JobState | None = None
    downloaded: int = 0
    log: str | None = None
    log_tail: str = ""
    quiet_seconds: int = 0


def log_folder(pc: Pc, name: str) -> str:
    return rf"{pc.survey.folders.work}\logs\{name}"


def run_job(
    pc: Pc, name: str, script: str | None, arguments: Mapping[str, Any], files: Sequence[Download], subject: str = ""
) -> JobState:
    """Brings the files to the PC and runs on_pc/SCRIPT.ps1 there, as a scheduled task."""
    delivery.upload(pc, files)
    orders = [delivery.describe(pc, file) for file in files]
    # A job with no files, such as a removal, may have no stack either.
    planned = (
        files_for(runnable(pc.findings, pc.survey, pc.settings), pc.target) if files and not pc.lab.personal else []
    )
    job = {"home": pc.survey.folders.home, "name": name, "token": uuid.uuid4().hex, "logs": log_folder(pc, name)}
    inside = {
        "work": pc.survey.folders.work,
        "subject": subject,
        "files": orders,
        "later_files": [delivery.describe(pc, file) for file in planned if file not in files],
    }
    start = {
        "script": scripts.job_script(script, {**arguments, **job, **inside}),
        "protect": delivery.protections(pc),
        "limit_seconds": _limit(pc),
        "known_jobs": [*pc.own_jobs, *(each.token for each in pc.survey.ours.jobs if isinstance(each, JobState))],
    }
    pc.own_jobs.append(job["token"])
    if pc.runs_jobs_inline:
        pc.run(JobState, str(start.pop("script")), _limit(pc))
    state = _follow(pc, job, start, orders).state
    if state is None:
        raise Overtaken("another run's job was busy on the PC")
    if not state.finished:
        raise JobLost(name)
    delivery.settle(pc, files, state.files)
    if state.error:
        error = scripts.script_error(state.error, state.error_number)
        scanners = [scanner for scanner in pc.survey.scanners if scanner]
        if error.code == "file-locked" and scanners:
            error.hint += f" (the scanner here is {', '.join(scanners)})"
        raise error
    return state


def wait_for_other_job(pc: Pc) -> None:
    """Attaches to a job that an earlier run, or another controller, has started."""
    while pc.survey.ours.job_running:
        unfinished = (job for job in pc.survey.ours.jobs if isinstance(job, JobState) and not job.finished)
        name = next((job.name for job in unfinished), "job")
        pc.step(f"waiting for its running {name}")
        _follow(pc, {"home": pc.survey.folders.home, "name": name, "logs": log_folder(pc, name)}, {}, [])
        pc.forget()


def outcome(state: JobState) -> str:
    """How the job's last program ended, for a message."""
    failed = next((run for run in state.programs if run.exit_code != 0), state.programs[0] if state.programs else None)
    if failed is None:
        return "the step ran"
    if failed.exit_code is None:
        return f"{failed.label} hung and was stopped after {failed.seconds:.0f} s"
    return f"{failed.label} ended with {exit_code_text(failed.exit_code)}"


def _limit(pc: Pc) -> float:
    return _DOWNLOAD_SECONDS + _MOST_PROGRAMS * pc.settings.install_timeout


def _follow(pc: Pc, job: Mapping[str, Any], start: Mapping[str, Any], orders: Sequence[Mapping[str, Any]]) -> _Status:
    watch = {**job, "wait_seconds": _POLL_SECONDS, "downloads": [order["path"] for order in orders]}
    total, give_up_at = sum(order["size"] or 0 for order in orders), time.monotonic() + _limit(pc)
    status = pc.ask(_Status, "job_control", {**watch, **start}, seconds=120)
    while status.running:
        if time.monotonic() > give_up_at:
            raise GpulabError(f"the job `{job['name']}` does not end", "restart the PC and run again", code="job-stuck")
        downloading = status.state is not None and not status.state.acted
        pc.lab.progress.download(pc.name, *((status.downloaded, total) if downloading else (0, 0)))
        is_quiet = not downloading and status.quiet_seconds >= min(_QUIET_SECONDS, pc.settings.install_timeout / 4)
        pc.lab.progress.quiet(pc.name, status.quiet_seconds if is_quiet else 0, status.log or "")
        status = pc.ask(_Status, "job_control", watch, seconds=_POLL_SECONDS)
    pc.log_tail = status.log_tail[-4000:].replace("\0", "")
    return status

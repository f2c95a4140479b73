"""The reboot that an installer has asked for."""

import time

from pyinfra.api import operation

from gpulab.base.frozen import Frozen
from gpulab.diagnosis.activity import logged_on
from gpulab.diagnosis.check import exit_code_text
from gpulab.diagnosis.driver import DRIVER_JOB
from gpulab.diagnosis.finding import Finding, Step, Stop
from gpulab.diagnosis.machine import undone
from gpulab.diagnosis.survey import JobState, Survey
from gpulab.errors import GpulabError
from gpulab.operations.step import Commands, step
from gpulab.run.jobs import Overtaken, log_folder
from gpulab.run.pc import Pc
from gpulab.run.underway import note_underway
from gpulab.transport.base import TransportError

_ALREADY_COMING = (1190, 1115)  # a shutdown is scheduled, or in progress
_REPLY_SECONDS = 2  # lets the command's reply leave the PC


class _Asked(Frozen):
    busy: bool = False
    exit_code: int | None = None


class _Boot(Frozen):
    boot_time: str


@operation()
def done() -> Commands:
    """Reboots where an installer needs it, the settings allow it and the PC is not in use."""
    yield from step(Step.REBOOT, restart)


def restart(pc: Pc, _: list[Finding]) -> None:
    before = pc.survey
    countdown = max(pc.settings.reboot_countdown if logged_on(before) else 0, _REPLY_SECONDS)
    # p:2:4 files it in the event log as a planned change to the system.
    switches = f'/r /t {countdown} /d p:2:4 /c "gpulab: restarting to finish the GPU setup. Save your work."'
    same_boot = {"boot_time": before.system.boot_time}
    pc.is_restarting = True
    note_underway(pc)
    try:
        asked = pc.ask(_Asked, "reboot", {"home": before.folders.home, "arguments": switches, **same_boot})
        if asked.busy:
            raise Overtaken("another run's job was busy on the PC")
        if asked.exit_code not in (0, *_ALREADY_COMING):
            message = f"shutdown.exe ended with {exit_code_text(asked.exit_code or 0)}"
            raise GpulabError(message, "restart the PC by hand and run again", code="reboot-failed")
        give_up_at = time.monotonic() + countdown + pc.settings.reboot_timeout
        time.sleep(countdown)
        while _boot_time(pc, same_boot) in (None, before.system.boot_time):
            if time.monotonic() > give_up_at:
                raise GpulabError("the PC did not restart", "restart it by hand and run again", code="reboot-failed")
            time.sleep(1)
    except TransportError as error:
        raise TransportError(
            f"the PC has not come back {pc.settings.reboot_timeout:.0f} s after its reboot: {error.message}",
            "look at its screen; if it is only slow, raise `reboot_timeout`; then run again",
            code="no-return",
        ) from None
    pc.is_restarting = False
    pc.forget()
    this_boot = before.system.boot_time
    if "ours" not in pc.survey.unknown and _jobs_of(before, this_boot) - _jobs_of(pc.survey, this_boot):
        raise Stop(undone("the reboot undid gpulab's work, so this PC restores its disk at each boot"))
    installed = before.job(DRIVER_JOB)
    still_wrong = next((finding for finding in pc.findings if finding.step is Step.DRIVER), None)
    if installed and installed.boot_time == this_boot and still_wrong:
        message = f"driver {installed.subject} was installed and the PC restarted, yet {still_wrong.message}"
        hint = (
            f"read its log in {log_folder(pc, DRIVER_JOB)}; if Windows Update replaced it, set `block_driver_updates`"
        )
        raise GpulabError(message, hint, code="installer-failed")


def _jobs_of(survey: Survey, boot_time: str) -> set[str]:
    return {job.token for job in survey.ours.jobs if isinstance(job, JobState) and job.boot_time == boot_time}


def _boot_time(pc: Pc, same_boot: dict[str, str]) -> str | None:
    try:
        return pc.ask(_Boot, "boot_time", same_boot, seconds=60).boot_time
    except GpulabError as error:
        # While Windows shuts down or starts, PowerShell and WMI fail in many ways.
        if isinstance(error, TransportError) and error.code not in ("bad-reply", "timeout"):
            raise
        return None

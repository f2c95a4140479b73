"""Runs an installer as a job."""

from typing import Any

from gpulab.diagnosis.driver import ANOTHER_INSTALL_IS_RUNNING
from gpulab.on_pc.programs import Program, program
from gpulab.operations import path
from gpulab.operations.step import Acted, run
from gpulab.pc.delivery import place
from gpulab.pc.jobs import Job, log_folder
from gpulab.pc.observation import Observation
from gpulab.pc.pc import ManagedPc
from gpulab.stack.model import Download

_LONGEST_WAIT_SECONDS, _SECONDS_BETWEEN_TRIES = 600, 10


def waiting_for_windows(installer: Program) -> Program:
    """Windows runs one install at a time, and its own updates often take that turn."""
    tries = int(min(installer["seconds"], _LONGEST_WAIT_SECONDS) // _SECONDS_BETWEEN_TRIES)
    return installer | {"busy": {"code": ANOTHER_INSTALL_IS_RUNNING, "tries": tries, "pause": _SECONDS_BETWEEN_TRIES}}


def install(
    pc: ManagedPc, seen: Observation, job: str, subject: str, label: str, file: Download, switches: str, **more: Any
) -> Acted:
    installer = program(place(seen.survey, file), switches, pc.settings.install_timeout, label)
    return run(pc, seen, Job(job, "install", {"installer": waiting_for_windows(installer), **more}, [file], subject))


def install_from_nvidia(
    pc: ManagedPc, seen: Observation, job: str, subject: str, label: str, file: Download, parts: str, **more: Any
) -> Acted:
    """Installs the named parts alone. NVIDIA's installers may damage PATH, so the job keeps it."""
    path.restore(pc, seen.survey)
    # Not -clean: that removes the working driver first, and a failure then leaves none.
    switches = f'-s -n -log:"{log_folder(seen.survey, job)}" -loglevel:6 {parts}'
    return install(pc, seen, job, subject, label, file, switches, **more, keep_path=True)

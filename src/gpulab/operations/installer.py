"""Runs an installer as a job."""

from typing import Any

from gpulab.diagnosis.survey import JobState
from gpulab.on_pc.programs import program
from gpulab.operations import path
from gpulab.run.delivery import place
from gpulab.run.jobs import run_job
from gpulab.run.pc import Pc
from gpulab.stack.model import Download


def install(pc: Pc, job: str, subject: str, label: str, file: Download, switches: str, **more: Any) -> JobState:
    if more.get("keep_path"):
        path.restore(pc)
    installer = program(place(pc, file), switches, pc.settings.install_timeout, label)
    return run_job(pc, job, "install", {"installer": installer, **more}, [file], subject)

"""Runs an installer as a job."""

from typing import Any

from gpulab.on_pc.programs import program
from gpulab.operations import path
from gpulab.operations.step import Acted, run
from gpulab.pc.delivery import place
from gpulab.pc.jobs import Job
from gpulab.pc.observation import Observation
from gpulab.pc.pc import ManagedPc
from gpulab.stack.model import Download


def install(
    pc: ManagedPc, seen: Observation, job: str, subject: str, label: str, file: Download, switches: str, **more: Any
) -> Acted:
    if more.get("keep_path"):
        path.restore(pc, seen.survey)
    installer = program(place(seen.survey, file), switches, pc.settings.install_timeout, label)
    return run(pc, seen, Job(job, "install", {"installer": installer, **more}, [file], subject))

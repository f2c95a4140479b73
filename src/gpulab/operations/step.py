"""A step, and what every step does: check, act, check again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from gpulab.diagnosis.app_control import ended_by_a_block
from gpulab.diagnosis.driver import ANOTHER_INSTALL_IS_RUNNING
from gpulab.diagnosis.finding import Finding, Repair, Stop, first_refusal, refusal, repairs
from gpulab.diagnosis.leftovers import CLEAN_UP
from gpulab.diagnosis.own_files import JobState
from gpulab.diagnosis.program_output import Ended
from gpulab.pc.changing import later_files, once_idle
from gpulab.pc.jobs import Job, JobLost, Overtaken, ending_of, log_folder, run_job
from gpulab.pc.observation import Observation, observe
from gpulab.pc.pc import ManagedPc

_MOST_ROUNDS = 4


class Acted(NamedTuple):
    job: JobState | None = None
    quick: bool = False  # only small files, values or ACLs have changed
    seen: Observation | None = None  # if the act has ended with a look of its own


QUICK = Acted(quick=True)


@dataclass(frozen=True)
class Step:
    """Its judge, in diagnosis/, says when it is needed, and each of its repairs says what it installs."""

    name: str
    summary: str  # for the list in deploys/gpu_torch.py, so it stays English
    # It gets the repairs of one env or thing, or those of none.
    act: Callable[[ManagedPc, Observation, list[Repair]], Acted]
    needs_admin: bool  # even on a person's own PC
    failure: str = "installer-failed"  # the finding for a job that ran and did not help


def run(pc: ManagedPc, seen: Observation, job: Job) -> Acted:
    return Acted(run_job(pc, seen.survey, job, later_files(pc, seen, job.files)))


def run_in_env(pc: ManagedPc, seen: Observation, job: Job) -> Acted:
    """Where Windows has blocked a file, no other way of installing would help, and the stack is not at fault."""
    acted = run(pc, seen, job)
    for program in acted.job.programs[-1:] if acted.job else []:
        if block := ended_by_a_block(seen.survey, Ended(exit_code=program.exit_code, output=pc.log.log_tail or "")):
            raise Stop(block)
    return acted


def due_in(seen: Observation, step: Step) -> list[Repair]:
    """The step's repairs that may be made now. Raises `Stop` where the PC must be left as it is."""
    due = repairs(seen.due, step.name)
    if seen.frozen in seen.findings and repairs(seen.findings, step.name):
        raise Stop(seen.findings[0])
    # Short of space, cleaning up is the one thing left to do.
    if step.name != CLEAN_UP and (refused := first_refusal([*seen.of_the_survey, *(seen.of_the_check or [])])):
        raise Stop(refused)
    return due


def converge(pc: ManagedPc, seen: Observation, step: Step) -> Observation:
    """Acts until the step has no repair left. A finding that outlasts its repair fails the PC."""
    tried: set[tuple[str, str | None]] = set()
    acted, overtaken, lost_one = Acted(), None, False
    for _ in range(_MOST_ROUNDS + len(pc.settings.envs) + sum(bool(each.thing) for each in repairs(seen.findings))):
        seen = once_idle(pc, seen)
        due = due_in(seen, step)
        if not due:
            pc.log.log_tail = None
            return seen
        if stubborn := next((each for each in due if (each.code, each.part) in tried), None):
            raise Stop(_failure(seen, step, stubborn, acted.job))
        due = [each for each in due if each.part == due[0].part]
        pc.say(str(due[0].action).replace("`", ""))
        pc.log.changes += 1
        acted, overtaken = Acted(), None
        try:
            acted = step.act(pc, seen, due)
            tried |= {(each.code, each.part) for each in due}
        except Overtaken as error:
            overtaken = error
        except JobLost:
            if lost_one:  # the installer itself may be what crashes the PC
                raise
            lost_one = True
        seen = acted.seen or observe(pc, after_quick_change=acted.quick)
        # A job that hung or failed leaves half an install, which would read as a new finding and be run again.
        if acted.job and acted.job.programs and acted.job.programs[-1].exit_code != 0:
            tried |= {(each.code, each.part) for each in due_in(seen, step) if each.part == due[0].part}
    if not (due := due_in(seen, step)):
        return seen
    raise overtaken or Stop(_failure(seen, step, due[0], acted.job))


def _failure(seen: Observation, step: Step, stubborn: Repair, job: JobState | None) -> Finding:
    if job and job.programs and job.programs[-1].exit_code == ANOTHER_INSTALL_IS_RUNNING:
        return refusal("installer-busy", ending=ending_of(job))
    if job is None or step.failure == "step-undone":
        return refusal("step-undone", problem=stubborn.problem, action=stubborn.action)
    key = "installer-hung" if any(run.exit_code is None for run in job.programs) else step.failure
    return refusal(key, ending=ending_of(job), problem=stubborn.problem, logs=log_folder(seen.survey, job.name))

"""Takes out of a PC what gpulab put in: looks, removes, looks again."""

import contextlib
import time
from collections.abc import Iterable

from gpulab.diagnosis.activity import why_in_use
from gpulab.diagnosis.finding import Finding, Step, Stop, refusal
from gpulab.diagnosis.machine import judge_machine, restores_itself, undone_earlier, unknown_sections
from gpulab.diagnosis.removal import Removals, judge_removal
from gpulab.diagnosis.removal_survey import Traces, questions
from gpulab.diagnosis.survey import JobState, Ours
from gpulab.diagnosis.wanted_files import condarc
from gpulab.download import mirrors
from gpulab.errors import GpulabError
from gpulab.operations import path
from gpulab.operations.clean_up import clean_up
from gpulab.report.model import StepResult
from gpulab.run import jobs
from gpulab.run.pc import Pc
from gpulab.run.underway import note_underway
from gpulab.transport.base import TransportError

_JOB = "remove"
_NEEDED_SECTIONS = ("ours", "elevated", "conda", "variables", "toolkits")
_MOST_ROUNDS = 4


def look(pc: Pc) -> Removals:
    """Changes nothing, and raises `Stop` for a PC that must be left as it is."""
    # For the settings of its GPU model. A PC whose card has gone can still be cleared.
    if pc.survey.cards:
        with contextlib.suppress(GpulabError):
            _ = pc.cards
    survey, settings = pc.survey, pc.settings
    refusals = [each for each in judge_machine(survey, settings) if each.code != "no-card"]
    if refusals := refusals or list(unknown_sections(survey, *_NEEDED_SECTIONS)):
        raise Stop(refusals[0])
    if not survey.elevated:
        message = f"{settings.winrm_user} is logged on without administrator rights"
        raise Stop(refusal("not-admin", message, "use an account of the Administrators group"))
    traces = pc.ask(Traces, "remove_look", questions(survey)) if survey.records else Traces()
    our_condarc = condarc(survey, settings, mirrors.channel_urls(settings))
    found = judge_removal(survey, traces, settings.remove, our_condarc, settings.install_timeout)
    if refused := found.refusal or _in_the_way(pc, found):
        raise Stop(refused)
    return found


def _in_the_way(pc: Pc, found: Removals) -> Finding | None:
    earlier = pc.lab.earlier_reports.get(pc.name)
    if restoring := restores_itself(pc.survey, pc.settings, was_set_up=False) or undone_earlier(earlier, pc.settings):
        return restoring
    disturbs = (found.due or found.interrupted_builds) and not pc.survey.ours.job_running
    if disturbs and pc.settings.when_in_use == "skip" and (why := why_in_use(pc.survey, pc.settings)):
        hint = "run again when the PC is free, or with `--data when_in_use=proceed`"
        return refusal("in-use", f"{why}, so gpulab removed nothing", hint, "in-use")
    return None


def take_out(pc: Pc) -> list[str]:
    """Returns what stays on the PC, and why."""
    left: list[str] = []
    tried: list[tuple[Step, str]] | None = None
    job: JobState | None = None
    try:
        for _ in range(_MOST_ROUNDS):
            jobs.wait_for_other_job(pc)
            found = look(pc)
            left += found.left
            if not (found.interrupted_builds or found.due):
                _finish(pc, found)
                return list(dict.fromkeys(left))
            # An uninstaller that has failed once is not run again.
            if found.changes == tried or (job and job.programs and found.due and found.due[0].step is Step.TOOLKIT):
                break
            tried = found.changes
            try:
                job = _act(pc, found)
            except (jobs.Overtaken, jobs.JobLost):
                tried = job = None
            finally:
                pc.forget()
        ending = f"{jobs.outcome(job)}, and " if job and job.programs else ""
        hint = f"read the log in {jobs.log_folder(pc, _JOB)}; remove it by hand in the PC's Settings, and run again"
        raise GpulabError(f"{ending}gpulab could not {found.changes[0][1]}", hint, code="removal-failed")
    except GpulabError as error:
        if pc.changes and not isinstance(error, TransportError):
            with contextlib.suppress(GpulabError):
                clean_up(pc)
        raise


def _act(pc: Pc, found: Removals) -> JobState:
    started = time.monotonic()
    note_underway(pc, stays_set_up=False)
    pc.has_work = True
    pc.changes += 1
    if found.interrupted_builds:
        pc.step("undo an interrupted build")
        for name in found.interrupted_builds:
            job = jobs.run_job(pc, _JOB, "env", {"journal": rf"{pc.survey.folders.home}\journal\{name}.json"}, [])
        _note(pc, [Step.ENV], started)
    elif pc.survey.kept_path:
        path.restore(pc)
        raise jobs.Overtaken("PATH has been put back, so its entries must be looked at again")
    else:
        pc.step("remove")
        job = jobs.run_job(
            pc, _JOB, "remove", {"actions": [action for each in found.due for action in each.actions]}, []
        )
        _note(pc, [each.step for each in found.due], started)
    return job


def _finish(pc: Pc, found: Removals) -> None:
    if not (found.last or pc.changes):
        return
    survey, started = pc.survey, time.monotonic()
    pc.step("remove gpulab's own files")
    note_underway(pc, stays_set_up=False)
    pc.changes += 1
    if survey.folders.home in found.last:
        # Already now, for the report of an interrupted run: a PC that loses this folder unasked counts as frozen.
        pc.last_survey = survey.model_copy(update={"ours": Ours()})
    clean_up(pc, delete_last=found.last)
    _note(pc, [Step.CLEAN_UP], started)


def _note(pc: Pc, steps: Iterable[Step], started: float) -> None:
    """One job does all the steps, so its time stands with the first."""
    seconds = round(time.monotonic() - started, 1)
    for name in dict.fromkeys(map(str, steps)):
        if all(step.name != name for step in pc.steps):
            pc.steps.append(StepResult(name=name, changed=True, seconds=seconds))
            seconds = 0

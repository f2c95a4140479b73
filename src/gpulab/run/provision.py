"""One PC's way through a deploy: refuse or prepare, run the steps, prove the result."""

import contextlib
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

from pyinfra.api.exceptions import NestedOperationError
from pyinfra.context import ctx_state

from gpulab.diagnosis.activity import held_back, runnable
from gpulab.diagnosis.finding import Finding, Step
from gpulab.errors import GpulabError
from gpulab.lab.lab import Lab
from gpulab.operations.clean_up import clean_up
from gpulab.operations.step import due_in
from gpulab.report.model import StepResult
from gpulab.run import delivery, plan
from gpulab.run.awake import kept_awake
from gpulab.run.examine import examine, findings_before_check
from gpulab.run.gate import Gate
from gpulab.run.jobs import run_job, wait_for_other_job
from gpulab.run.needs import files_for
from gpulab.run.outcome import guarded
from gpulab.run.pc import Pc
from gpulab.run.underway import note_underway
from gpulab.transport.base import TransportError

_SURVEY = "survey"
_FRESH_SECONDS = 15  # after a longer wait, someone may have logged on


def run_step(pc: Pc, which: Step, operation: Callable[..., Any]) -> bool:
    """Runs one operation at once, as pyinfra does inside a callback. Returns whether it changed anything."""
    started, changes = time.monotonic(), pc.changes
    try:
        # pyinfra inspects the call stack for each operation, which adds up over a campus.
        if due_in(pc, which):
            operation(name=str(which))
    except NestedOperationError:
        raise pc.stopped_by or RuntimeError(f"the step `{which}` raised an error") from None
    finally:
        _note(pc, str(which), pc.changes > changes, time.monotonic() - started)
    return pc.changes > changes


def _note(pc: Pc, name: str, changed: bool, seconds: float) -> None:
    earlier = next((step for step in pc.steps if step.name == name), None)
    if earlier is None:
        pc.steps.append(StepResult(name=name, changed=changed, seconds=round(seconds, 1)))
    else:
        earlier.changed, earlier.seconds = earlier.changed or changed, round(earlier.seconds + seconds, 1)


class Provision:
    """The work of `gpu_torch`, for `takeover.deploy`."""

    name = "GPU PyTorch"

    def __init__(self, steps: Callable[[Pc], None]) -> None:
        self._steps = steps
        self._licences_named: set[str] = set()

    @cached_property
    def _gate(self) -> Gate:
        return Gate(Lab.of(ctx_state.get()))

    def look(self, pc: Pc) -> list[Finding]:
        pc.step(_SURVEY)
        findings = examine(pc)
        can_go_on = not any(finding.refuses for finding in findings)
        if pc.lab.dry and can_go_on and pc.settings.transfer == "depot" and files_for(findings, pc.target):
            delivery.check_reach(pc)
        return findings

    def plan(self, looked: dict[Pc, list[Finding]]) -> str:
        self._licences_named |= plan.licences(looked)
        return plan.describe(looked)

    def act(self, pc: Pc) -> list[Finding]:
        findings = guarded(pc, self._provision)
        self._gate.ended(pc, findings)
        return findings

    def _provision(self, pc: Pc) -> list[Finding]:
        # The plan's survey is as old as the question, and someone may have logged on since.
        if pc.last_survey and self._due(pc):
            pc.forget(but_the_check=True)
        started = time.monotonic()
        pc.step(_SURVEY)
        try:
            if pc.cards:
                wait_for_other_job(pc)
        finally:
            _note(pc, _SURVEY, False, time.monotonic() - started)
        self._converge(pc)
        findings = examine(pc)
        # Some damage shows only in the GPU check.
        if any(finding.step for finding in pc.check_findings or []):
            self._converge(pc)
            findings = examine(pc)
        waiting = [reason for each in findings if (reason := held_back(each, findings, pc.survey, pc.settings))]
        return list(dict.fromkeys([*waiting[:1], *(each for each in findings if not (waiting and each.step))]))

    def _due(self, pc: Pc) -> list[Finding]:
        return runnable([*pc.findings, *(pc.check_findings or [])], pc.survey, pc.settings)

    def _converge(self, pc: Pc) -> None:
        if any(finding.refuses for finding in findings_before_check(pc)):
            return
        if not (due := self._due(pc)):
            self._steps(pc)
            return
        pc.has_work = True
        self._name_licences(pc, due)
        files = files_for(due, pc.target)
        surveyed_at = time.monotonic()
        delivery.prepare(pc, files)
        with contextlib.ExitStack() as turn:
            with kept_awake(pc):
                turn.enter_context(self._gate.turn(pc))
            if time.monotonic() - surveyed_at > _FRESH_SECONDS:
                pc.forget(but_the_check=True)
            note_underway(pc)
            try:
                if unvouched := [file for file in files if not pc.lab.depot.trusted(file).sha256]:
                    pc.step("check the maker's signature")
                    run_job(pc, "signatures", None, {}, unvouched)
                self._steps(pc)
            except GpulabError as error:
                # The downloads stay for the rerun, unless they are what fills the disk.
                if not isinstance(error, TransportError):
                    with contextlib.suppress(GpulabError):
                        clean_up(pc, keep_downloads=error.code != "low-disk")
                raise

    def _name_licences(self, pc: Pc, due: list[Finding]) -> None:
        if new := plan.licences({pc: due}) - self._licences_named:
            self._licences_named |= new
            pc.lab.progress.say(plan.licence_notice(new))

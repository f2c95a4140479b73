"""The work of gpu_torch() on one PC: refuse or prepare, run the steps, prove the result."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gpulab import pyinfra_hooks
from gpulab.diagnosis.finding import Finding, Repair, Stop, fault, first_refusal, repairs
from gpulab.diagnosis.judge import status_of
from gpulab.lab.lab import Mode
from gpulab.operations.step import Step, converge, due_in
from gpulab.pc import delivery, sharing
from gpulab.pc.changing import changing, once_idle
from gpulab.pc.gathering import rooms_of
from gpulab.pc.observation import SURVEY, Observation, examine, observe, with_check
from gpulab.pc.pc import ManagedPc
from gpulab.pc.results import as_finding
from gpulab.pc.turns import turns_of
from gpulab.rollout import plan
from gpulab.rollout.own_operations import OwnFunction
from gpulab.rollout.plan import PcPlan

RunSteps = Callable[[ManagedPc, Observation], Observation]
# The plan's GPU check stands for this long, if nothing has touched the PC and it surveys the same.
_CHECK_STANDS_SECONDS = 60


@dataclass(eq=False)
class Provision:
    steps: Sequence[Step]
    before: OwnFunction | None = None
    after: OwnFunction | None = None
    _planned: tuple[Observation, object] | None = None  # with `ManagedPc.touches` at that time
    _has_run_before: bool = False  # `keep_trying` may call `act` again

    def look(self, pc: ManagedPc) -> PcPlan:
        seen = examine(pc)
        if first_refusal(seen.findings):
            return plan.refused(pc, seen.findings)
        before, after = (own.plan(pc) if own else PcPlan() for own in (self.before, self.after))
        if seen.frozen and (before + after).surely_changes:
            return plan.refused(pc, [seen.frozen])
        steps = plan.of_the_steps(pc, seen, self.steps)
        if pc.lab.mode is Mode.DRY and pc.settings.uses_depot and steps.files:
            delivery.check_reach(pc)
        if pc.lab.mode is Mode.DEPLOY and steps.repairs:
            pc.session.stay_awake()  # through the other PCs' plans, and the question
        self._planned = replace(seen, taken_at=time.monotonic()), pc.touches()
        return before + steps + (after.postponed() if steps.waits else after)

    def act(self, pc: ManagedPc) -> list[Finding]:
        seen = self._survey(pc)
        if self.before and not (self._has_run_before or first_refusal(seen.findings)):
            changed, self._has_run_before = self.before.run(pc, seen.frozen), True
            seen = observe(pc) if changed else seen
        return provide(pc, seen, self._run_steps, self.after)

    def _survey(self, pc: ManagedPc) -> Observation:
        """The plan's survey is as old as the question, and someone may have logged on since."""
        planned, touches = self._planned or (None, None)
        untouched = touches == pc.touches()
        pc.say(SURVEY)
        with pc.log.timing(SURVEY):
            seen = once_idle(pc, observe(pc))
        if planned and untouched and planned.age < _CHECK_STANDS_SECONDS and seen.survey.agrees_with(planned.survey):
            return replace(seen, of_the_check=planned.of_the_check)
        return seen

    def _run_steps(self, pc: ManagedPc, seen: Observation) -> Observation:
        for place, step in enumerate(self.steps):
            with pc.log.timing(step.name):
                if due_in(seen, step):
                    seen = _as_operation(pc, seen, step, place)
        return seen


def _as_operation(pc: ManagedPc, seen: Observation, step: Step, place: int) -> Observation:
    ended: list[Observation | Exception] = []

    def went_well() -> bool:
        try:
            ended.append(converge(pc, seen, step))
        except Exception as error:
            ended.append(error)
        return isinstance(ended[0], Observation)

    pyinfra_hooks.run_step(pc.host, step.name, place, went_well)
    if isinstance(ended[0], Exception):
        raise ended[0]
    return ended[0]


def provide(pc: ManagedPc, seen: Observation, run_steps: RunSteps, after: OwnFunction | None = None) -> list[Finding]:
    """Returns what is still wrong."""
    own_failure: list[Finding] = []
    try:
        # Some damage shows only in the GPU check. Its repair may rebuild an env, so `after` runs again too.
        for _ in range(2):
            seen, own_failure = _repair(pc, seen, run_steps), []
            if after and not (repairs(seen.findings) or first_refusal(seen.findings)):
                seen, own_failure = _run_after(pc, seen, after)
            seen = with_check(pc, seen)
            if not repairs(seen.of_the_check or []):
                break
        findings = still_wrong(seen)
    except Exception as error:
        findings = [as_finding(error)]
    turns_of(pc.lab).ended(pc, findings)
    sharing.end(pc, can_be_reached=status_of(findings) != "unreachable")
    return own_failure or findings


def _repair(pc: ManagedPc, seen: Observation, run_steps: RunSteps) -> Observation:
    if first_refusal(seen.findings):
        return seen
    if not seen.due:
        rooms_of(pc.lab).do_without(pc)
        return run_steps(pc, seen)  # for the report's list of steps
    with changing(pc, seen, seen.due) as seen:
        seen = run_steps(pc, seen)
        # The PC may have been in use only when that step came. After a power cut, the need for a restart may show late.
        return run_steps(pc, seen) if any(each.disturbs for each in seen.due) else seen


def _run_after(pc: ManagedPc, seen: Observation, after: OwnFunction) -> tuple[Observation, list[Finding]]:
    try:
        if not after.run(pc, seen.frozen):
            return seen, []
    except Stop as stop:
        if stop.finding.status != "failed":
            raise
        return observe(pc), [stop.finding]
    seen = observe(pc)
    return seen, undone_by_operations(seen)


def undone_by_operations(seen: Observation) -> list[Finding]:
    """For a PC that needed no repair before the lab's own operations. The next run would end the same way."""
    undone = repairs(seen.of_the_survey)
    return [fault("step-undone.by-an-operation", problem=undone[0].problem), *seen.findings] if undone else []


def still_wrong(seen: Observation) -> list[Finding]:
    """Where repairs must wait, the first reason stands for them all."""
    waiting = next(filter(None, map(seen.held_back, repairs(seen.findings))), None)
    if waiting is None or first_refusal(seen.findings):
        return seen.findings
    return [waiting, *(each for each in seen.findings if not isinstance(each, Repair))]

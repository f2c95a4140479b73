"""Decides when a PC may begin to change: a new stack goes to one PC first, and only so many change at once."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial

from gpulab.diagnosis.finding import Finding, Stop, first_cause, refusal
from gpulab.lab.lab import Lab
from gpulab.language import tr
from gpulab.pc import sharing
from gpulab.pc.pc import ManagedPc

# These would happen again on every PC with the stack.
_FAULTS_OF_THE_STACK = {"env-build-failed", "no-kernel-image", "cudnn-mixed", "check-failed", "bad-signature"}
# The cause of these may be the stack or the one PC, so a second PC tries too.
_UNCLEAR_FAULTS = {
    "installer-failed",
    "installer-hung",
    "check-crashed",
    "import-failed",
    "gpu-package-failed",
    "check-script-failed",
    "toolkit-test-failed",
    "no-return",
    "job-lost",
}


@dataclass
class _Trial:
    passed: bool = False
    on: str | None = None
    failures: list[tuple[str, Finding]] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return len(self.failures) > 1 or any(finding.code in _FAULTS_OF_THE_STACK for _, finding in self.failures)


class Turns:
    """`part` names a step that is run alone, and so proves only itself."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._lock = threading.Lock()
        # PCs that wait for the same things share a queue, so that a free place wakes one of each queue and not all.
        self._queues: dict[tuple[object, ...], threading.Condition] = defaultdict(
            partial(threading.Condition, self._lock)
        )
        self._changing = 0
        self._trials: dict[tuple[str, str], _Trial] = defaultdict(_Trial)

    @contextmanager
    def turn(self, pc: ManagedPc, part: str = "") -> Iterator[None]:
        """Waits for the PC's turn. Call `ended` afterwards."""
        trial = self._trial(pc, part)
        while not self._take_or_wait(pc, trial):
            sharing.look(pc)
        try:
            yield
        finally:
            with self._lock:
                self._changing -= 1
                for queue in self._queues.values():
                    queue.notify()

    def _take_or_wait(self, pc: ManagedPc, trial: _Trial) -> bool:
        """Returns False, with no turn, when it is time to look at the PC's sharing."""
        with self._lock:
            while why := self._why_wait(pc, trial):
                if (seconds := sharing.seconds_until_a_look(pc)) == 0:
                    return False
                if not sharing.is_receiving(pc):
                    self._lab.progress.waiting(pc.name, why)
                waits_for = id(trial), trial.on == pc.name, pc.settings.max_changing, pc.settings.try_one_first
                self._queues[waits_for].wait(seconds)
            trial.on = trial.on or pc.name
            self._changing += 1
            return True

    def ended(self, pc: ManagedPc, findings: Sequence[Finding], part: str = "") -> None:
        trial, cause = self._trial(pc, part), first_cause(findings)
        with self._lock:
            was_undecided = not trial.passed
            # A PC that only waits for its reboot has installed everything.
            if cause is None or cause.status == "needs-reboot":
                trial.passed = True
            elif trial.on == pc.name and cause.code in _FAULTS_OF_THE_STACK | _UNCLEAR_FAULTS:
                trial.failures.append((pc.name, cause))
            if trial.on == pc.name:
                trial.on = None
            if was_undecided:
                for queue in self._queues.values():
                    queue.notify_all()

    def _trial(self, pc: ManagedPc, part: str) -> _Trial:
        stack_id = pc.target.locked.id if pc.target and pc.target.locked else ""
        trial = self._trials[stack_id, part]
        trial.passed |= stack_id in self._lab.history.proven_stacks
        return trial

    def _why_wait(self, pc: ManagedPc, trial: _Trial) -> str | None:
        if pc.settings.try_one_first and not trial.passed:
            if trial.failed:
                name, cause = trial.failures[0]
                raise Stop(refusal("stack-failed-elsewhere", "skipped", pc=name, problem=cause.problem))
            if trial.on not in (None, pc.name):
                return tr("waiting for {pc} to try this stack", pc=trial.on)
        return tr("waiting for a turn (`max_changing`)") if self._changing >= pc.settings.max_changing else None


@cache
def turns_of(lab: Lab) -> Turns:
    return Turns(lab)

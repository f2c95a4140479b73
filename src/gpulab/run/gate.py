"""Decides when a PC may begin to change: a new stack goes to one PC first, and only so many change at once."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from gpulab.diagnosis.finding import Finding, Stop, refusal
from gpulab.lab.lab import Lab
from gpulab.run.pc import Pc

# These would happen again on every PC with the stack.
_THE_STACKS_FAULT = {"env-build-failed", "no-kernel-image", "cudnn-mixed", "check-failed", "bad-signature"}
# These may be the stack's or the PC's, so a second PC decides.
_EITHERS_FAULT = {"installer-failed", "installer-hung", "check-crashed", "toolkit-test-failed", "no-return", "job-lost"}


@dataclass
class _Trial:
    passed: bool = False
    on: str | None = None
    failures: list[tuple[str, Finding]] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return len(self.failures) > 1 or any(finding.code in _THE_STACKS_FAULT for _, finding in self.failures)


class Gate:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._changed = threading.Condition()
        self._changing = 0
        self._trials: defaultdict[str, _Trial] = defaultdict(_Trial)
        for earlier in lab.earlier_reports.values():
            if earlier.status == "ready" and earlier.stack_id:
                self._trials[earlier.stack_id].passed = True

    @contextmanager
    def turn(self, pc: Pc) -> Iterator[None]:
        """Waits for the PC's turn. Call `ended` afterwards."""
        trial = self._trials[pc.stack_id or ""]
        with self._changed:
            while why := self._why_wait(pc, trial):
                self._lab.progress.waiting(pc.name, why)
                self._changed.wait()
            trial.on = trial.on or pc.name
            self._changing += 1
        try:
            yield
        finally:
            with self._changed:
                self._changing -= 1
                self._changed.notify_all()

    def ended(self, pc: Pc, findings: Sequence[Finding]) -> None:
        if pc.stack_id is None:
            return
        trial, cause = self._trials[pc.stack_id], next((each for each in findings if each.status), None)
        with self._changed:
            # A PC that only waits for its reboot has installed everything.
            if cause is None or cause.status == "needs-reboot":
                trial.passed = True
            elif trial.on == pc.name and cause.code in _THE_STACKS_FAULT | _EITHERS_FAULT:
                trial.failures.append((pc.name, cause))
            if trial.on == pc.name:
                trial.on = None
            self._changed.notify_all()

    def _why_wait(self, pc: Pc, trial: _Trial) -> str | None:
        if pc.settings.try_one_first and not trial.passed:
            if trial.failed:
                name, finding = trial.failures[0]
                message = f"this stack is new to the lab, and failed on {name}: {finding.message}"
                hint = f"get {name} ready first, or run with `--data try_one_first=false`"
                raise Stop(refusal("stack-failed-elsewhere", message, hint, "skipped"))
            if trial.on not in (None, pc.name):
                return f"waiting for {trial.on} to try this stack"
        return "waiting for a turn (`max_changing`)" if self._changing >= pc.settings.max_changing else None

"""A finding: one thing that is wrong with a PC, and what follows from it. kinds.yaml describes each code."""

from dataclasses import dataclass
from enum import StrEnum

from gpulab.base.status import Status
from gpulab.errors import GpulabError


class Step(StrEnum):
    PREREQUISITES = "prerequisites"
    DRIVER = "driver"
    REBOOT = "reboot"
    TOOLKIT = "CUDA toolkit"
    CUDNN = "cuDNN"
    PATH = "system PATH"
    CONDA = "conda"
    CHANNELS = "channels"
    ENV = "env"
    STUDENTS = "student access"
    CLEAN_UP = "clean-up"


@dataclass(frozen=True)
class Finding:
    code: str
    message: str
    hint: str
    status: Status | None = None  # what it makes the PC; None for a remark
    step: Step | None = None  # the step that repairs it
    action: str = ""  # what that step will do, for the plan
    refuses: bool = False  # the deploy changes nothing on this PC
    disturbs: bool = False  # the repair waits while the PC is in use
    follows: bool = False  # only a consequence of an earlier finding
    env: str | None = None
    wheels: tuple[str, ...] = ()  # with an env: reinstalling these is enough
    leads: bool = False  # a remark that is the answer to "why does the GPU not work here?"


def repair(
    code: str,
    step: Step,
    message: str,
    action: str,
    *,
    disturbs: bool = False,
    follows: bool = False,
    env: str | None = None,
    wheels: tuple[str, ...] = (),
) -> Finding:
    """Something that a deploy puts right."""
    hint = f"run the deploy, which will {action}"
    status: Status = "needs-reboot" if step is Step.REBOOT else "needs-changes"
    return Finding(code, message, hint, status, step, action, False, disturbs, follows, env, wheels)


def refusal(code: str, message: str, hint: str, status: Status = "failed") -> Finding:
    """Something that stops a deploy before any change."""
    return Finding(code, message, hint, status, refuses=True)


def fault(code: str, message: str, hint: str) -> Finding:
    """Something that keeps the PC from being ready and is not gpulab's to change."""
    return Finding(code, message, hint, "failed")


def remark(code: str, message: str, hint: str) -> Finding:
    """Something worth knowing on a PC that can be ready all the same."""
    return Finding(code, message, hint)


class Stop(GpulabError):
    """Ends the work on one PC with this status."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message, finding.hint, code=finding.code)
        self.finding = finding

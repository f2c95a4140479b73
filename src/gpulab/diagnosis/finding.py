"""A finding: one thing that is wrong with a PC, and what follows from it. Its words are in wording.yaml."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from gpulab.base.status import Status
from gpulab.diagnosis.env_change import EnvChange
from gpulab.diagnosis.wording import Sentence, sentence
from gpulab.errors import GpulabError
from gpulab.stack.model import Download


@dataclass(frozen=True, kw_only=True)
class Finding:
    code: str
    problem: Sentence
    advice: Sentence
    status: Status | None = None  # what it makes the PC; None for a remark
    refuses: bool = False  # the deploy changes nothing on this PC
    follows: bool = False  # only a consequence of an earlier finding
    leads: bool = False  # a remark that is the answer to "why does the GPU not work here?"
    warns: bool = False  # a remark that the plan shows too, before the question

    @property
    def message(self) -> str:
        return str(self.problem)

    @property
    def hint(self) -> str:
        return str(self.advice)

    def with_code(self, code: str) -> "Finding":
        """For the `restated` entries of wording.yaml, whose keys are not codes."""
        return replace(self, code=code)


class Gigabytes(NamedTuple):
    """Generous estimates for today's releases; older ones are smaller."""

    download: float
    unpacked: float  # only while the installer runs
    installed: float


class Install(NamedTuple):
    """What a repair brings to the PC. The plan, the downloads and the disk check all go by this."""

    files: tuple[Download, ...]
    space: Gigabytes
    folder: str  # where it goes
    licence: str | None  # the product whose terms are accepted by installing it


@dataclass(frozen=True, kw_only=True)
class Repair(Finding):
    """A finding that a step of the deploy puts right."""

    step: str
    action: Sentence  # what the step will do
    install: Install | None = None
    disturbs: bool = False  # it waits while the PC is in use
    env: str | None = None
    thing: str | None = None  # a model, a place or a program, as the settings name it
    wheels: tuple[str, ...] = ()  # with an env: changing these packages is enough
    change: EnvChange | None = None  # how, once they are locked
    why_new: Sentence | None = None  # or why it takes a new env

    @property
    def part(self) -> str | None:
        """A step makes the repairs of one part at a time."""
        return self.env or self.thing


def finding(key: str, status: Status | None, /, **values: object) -> Finding:
    problem, advice = (Sentence(key, tuple(values.items()), part) for part in ("message", "hint"))
    return Finding(code=key.partition(".")[0], problem=problem, advice=advice, status=status)


def remark(key: str, /, **values: object) -> Finding:
    """Something worth knowing on a PC that can be ready all the same."""
    return finding(key, None, **values)


def fault(key: str, /, **values: object) -> Finding:
    """Something that keeps the PC from being ready and is not gpulab's to change."""
    return finding(key, "failed", **values)


def refusal(key: str, status: Status = "failed", /, **values: object) -> Finding:
    """Something that stops the work on this PC."""
    return replace(finding(key, status, **values), refuses=True)


def repair(
    cause: Finding,
    step: str,
    *,
    action: Sentence | None = None,
    install: Install | None = None,
    disturbs: bool = False,
    follows: bool = False,
    env: str | None = None,
    thing: str | None = None,
    wheels: tuple[str, ...] = (),
    status: Status = "needs-changes",
) -> Repair:
    """Gives a fault to a step. Without `action`, that of the fault's own entry stands."""
    action = action or replace(cause.problem, part="action")
    return Repair(
        code=cause.code,
        problem=cause.problem,
        advice=sentence("run-the-deploy", action=action),
        status=status,
        follows=follows,
        step=step,
        action=action,
        install=install,
        disturbs=disturbs,
        env=env,
        thing=thing,
        wheels=wheels,
    )


def repairs(findings: Iterable[Finding], *steps: str) -> list[Repair]:
    """Those of the named steps, or of any."""
    return [each for each in findings if isinstance(each, Repair) and (not steps or each.step in steps)]


def first_cause(findings: Iterable[Finding]) -> Finding | None:
    """The first that keeps the PC from being ready."""
    return next((each for each in findings if each.status), None)


def first_refusal(findings: Iterable[Finding]) -> Finding | None:
    return next((each for each in findings if each.refuses), None)


class Stop(GpulabError):
    """Ends the work on one PC with this finding."""

    def __init__(self, cause: Finding) -> None:
        super().__init__(cause.message, cause.hint, code=cause.code)
        self.finding = cause

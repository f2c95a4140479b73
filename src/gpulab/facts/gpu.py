"""The GPU check: real computations on every card, by an env's own Python. Every verdict comes from here."""

from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any

from pyinfra.api import Host, State
from pyinfra.api.exceptions import FactProcessError
from pyinfra.api.facts import FactBase

from gpulab.base.frozen import Frozen
from gpulab.base.windows_paths import is_inside
from gpulab.diagnosis.check import CheckedEnv, ProgramOutput, judge_check, judge_demo
from gpulab.diagnosis.finding import Finding
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.variables import expanded
from gpulab.diagnosis.wanted_files import activation_folders
from gpulab.errors import GpulabError
from gpulab.facts.survey import Survey as SurveyFact
from gpulab.language import tr
from gpulab.on_pc import scripts
from gpulab.on_pc.programs import Program, program, python_program

TORCH_VARIABLES = ("CUDA_VISIBLE_DEVICES", "CUDA_PATH", "PYTHONHOME", "PYTHONPATH")
_SECONDS_TO_REPORT = 30


class Outputs(Frozen):
    results: list[ProgramOutput]

    def exactly(self, count: int) -> list[ProgramOutput]:
        """One for each program, whatever the PC has sent."""
        return [*self.results, *[ProgramOutput(missing=True)] * count][:count]


def check_variables(survey: Survey, *, personal: bool) -> dict[str, str | None]:
    """As a new logon gets them; a WinRM shell may still have those of the last boot.

    An administrator's check gets none that could lead it to a student's files.
    """
    stored = {name: survey.variable(name) for name in ("PATH", *TORCH_VARIABLES)}
    logon = {name: expanded(survey, value) if value else None for name, value in stored.items()}
    if personal:
        return logon
    path = [folder.path for folder in survey.path_folders if folder.trusted] + [rf"{survey.folders.windows}\System32"]
    return {
        "PATH": ";".join(path),
        "CUDA_VISIBLE_DEVICES": logon["CUDA_VISIBLE_DEVICES"],
        "CUDA_PATH": logon["CUDA_PATH"] if any(is_inside(each, logon["CUDA_PATH"] or "") for each in path) else None,
    }


def check_program(survey: Survey, env: CheckedEnv, seconds: float) -> Program:
    """Checks the activated env, and its course if `env` has one. It ends with 0 only if nothing failed.

    The GPU check, the imports and the teacher's script each add `seconds` to its time.
    """
    variables = dict(env.variables) | check_variables(survey, personal=env.personal)
    variables |= {
        "PATH": ";".join([*activation_folders(env.prefix), variables["PATH"] or ""]),
        "GPULAB_ANY_ENV": None if env.is_ours else "1",
        "KMP_DUPLICATE_LIB_OK": None,
    }
    course = env.course.order(exact=not env.personal) if env.course else {}
    for_steps = seconds * (2 if course else 1)
    order = course | {"seconds": seconds, "seconds_for_steps": for_steps}
    in_all = for_steps + (0 if course.get("script") is None else seconds) + _SECONDS_TO_REPORT
    python = rf"{env.prefix}\Scripts\python.exe" if env.is_venv else rf"{env.prefix}\python.exe"
    return python_program(
        python, "course_check", order, in_all, tr("GPU check"), variables, env.prefix, isolated=not env.personal
    )


class GpuCheck(FactBase[dict[str, Any] | None]):
    """Whether the env at `prefix` computes on every card, for a new logon. None means unknown.

    pyinfra inventories/lab.py fact gpulab.facts.gpu.GpuCheck prefix=C:/ProgramData/miniconda3/envs/pytorch

    It gives the report of gpu_check.py, with the judge's `findings`; `passed` is the judge's too.
    """

    def __init__(
        self, survey: Survey | None = None, envs: Sequence[CheckedEnv] = (), demos: Sequence[str] = ()
    ) -> None:
        """A deploy has its survey already, and checks all envs and the toolkit's test programs in one command."""
        self._survey, self._envs, self._demos = survey, envs, demos

    def check_preconditions(self, state: State, host: Host) -> str | None:
        answered, output = host.run_shell_command(SurveyFact().command())
        try:
            self._survey = scripts.result(Survey, output.stdout, output.stderr) if answered else None
        except GpulabError as error:
            return error.message
        return None if answered else tr("the PC did not answer")

    def command(self, prefix: str, seconds: float = 600) -> str:
        self._envs = [CheckedEnv(prefix, prefix)]
        return self.script(seconds)

    def process(self, output: Any) -> dict[str, Any]:
        try:
            outputs = scripts.result(Outputs, "\n".join(output))
        except GpulabError as error:
            raise FactProcessError(error.render()) from None
        findings, report = self.judge(outputs), outputs.exactly(1)[0].check_report
        if report is None or report.crash:
            raise FactProcessError(findings[0].message)
        return report.model_dump() | {
            "passed": not any(each.status for each in findings),
            "findings": [{"code": each.code, "message": each.message, "hint": each.hint} for each in findings],
        }

    def script(self, seconds: float) -> str:
        """`seconds` is `check_timeout`."""
        return scripts.script("run", {"programs": self._programs(seconds), "personal": self._personal})

    def longest(self, seconds: float) -> float:
        """The time that the script can take."""
        return float(sum(each["seconds"] for each in self._programs(seconds))) + 60

    @property
    def _personal(self) -> bool:
        return all(env.personal for env in self._envs)

    def _programs(self, seconds: float) -> list[Program]:
        assert self._survey
        variables = check_variables(self._survey, personal=self._personal)
        programs = [check_program(self._survey, env, seconds) for env in self._envs]
        return programs + [program(path, [], seconds, _label(path), variables) for path in self._demos]

    def judge(self, outputs: Outputs) -> list[Finding]:
        assert self._survey
        ran = iter(outputs.exactly(len(self._envs) + len(self._demos)))
        findings = [each for env in self._envs for each in judge_check(env, next(ran), self._survey)]
        return findings + [each for path in self._demos for each in judge_demo(_label(path), next(ran))]


def _label(path: str) -> str:
    return PureWindowsPath(path).stem

"""What the GPU check and the toolkit's own test programs said, and what it means."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from packaging.utils import canonicalize_name
from pydantic import ValidationError

from gpulab.base.frozen import Frozen
from gpulab.base.lesson_settings import variables_for_the_check
from gpulab.base.windows_paths import is_inside
from gpulab.diagnosis.app_control import blocked, ended_by_a_block
from gpulab.diagnosis.course_check import CourseCheck, PackageResult, package_findings, script_findings
from gpulab.diagnosis.envs import env_repair
from gpulab.diagnosis.finding import (
    Finding,
    fault,
    finding,
    remark,
)
from gpulab.diagnosis.lesson_files import course_things, is_open
from gpulab.diagnosis.program_output import Ended
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import Target
from gpulab.diagnosis.variables import misleading_variable
from gpulab.on_pc import texts

_MARK = "GPULAB-CHECK "
_COMMIT_LIMIT = 1455
_DLL_FAULTS = {
    126: "dll-load-failed.not-found",
    127: "dll-load-failed",
    182: "dll-load-failed",
    193: "dll-load-failed.wrong-kind",
    1114: "dll-load-failed.no-start",
}
# Windows could not load python.exe itself: a DLL is missing, or is no valid image.
_CANNOT_START = (0xC0000135, 0xC000007B)
# The process that starts the check loads only Python's own library.
_OWN_LIBRARY_FAILS = re.compile(r"Fatal Python error: init|^(ModuleNotFound|Import|Syntax)Error: ", re.MULTILINE)
_SMALL_MEMORY_KB = 20 * 2**20
_MOST_NAMED = 8


class Failure(Frozen):
    stage: str
    type: str
    message: str
    winerror: int | None = None

    @property
    def said(self) -> str:
        return texts.worded(" ".join(self.message.split())[:300])

    @property
    def number(self) -> int | None:
        """Windows' error number. torch sometimes passes it on only as text."""
        return self.winerror or next(map(int, re.findall(r"\[WinError ([0-9]{1,5})\]", self.message)), None)


class CheckedCard(Frozen):
    name: str
    capability: str
    errors: dict[str, float | None]  # by computation, relative to the CPU's result


class CheckReport(Frozen):
    """What on_pc/gpu_check.py prints, and what on_pc/in_env/course_check.py adds."""

    passed: bool
    driver: str | None = None
    torch: str | None = None
    torch_cuda: str | None = None
    torch_file: str | None = None
    torchvision: str | None = None
    architectures: list[str] = []
    cards: list[CheckedCard] = []
    cudnn_files: list[str] = []
    failures: list[Failure] = []
    nvml_failure: Failure | None = None  # torch can compute without NVML
    damaged: dict[str, str] = {}  # a file for each package; conda's are called `conda:NAME`
    absent: list[str] = []  # asked for, and in neither the env nor the lock
    crash: Ended | None = None  # of the process that was to check the GPU
    packages: list[PackageResult] = []
    script: Ended | None = None


class ProgramOutput(Ended):
    @property
    def check_report(self) -> CheckReport | None:
        lines = [line.removeprefix(_MARK) for line in self.output.splitlines() if line.startswith(_MARK)]
        try:
            return CheckReport.model_validate_json(lines[-1]) if lines else None
        except ValidationError:
            return None


def judge_demo(name: str, ran: ProgramOutput) -> Iterator[Finding]:
    if not re.search(r"^Result = PASS\s*$", ran.output, re.MULTILINE):
        yield fault("toolkit-test-failed", ending=ran.ending(name))


@dataclass(frozen=True)
class CheckedEnv:
    """An env that the GPU check has run in."""

    name: str  # as messages call it
    prefix: str
    torch_cuda: str | None = None  # what its torch should be built for; None if any build will do
    # Turns a fault of the env's own files into what to do about it, given the packages that are damaged.
    repaired: Callable[[Finding, tuple[str, ...]], Finding] = lambda cause, _: cause
    is_ours: bool = True  # else it may lack the packages that gpulab adds for the check
    is_venv: bool = False
    personal: bool = False  # it ran as its owner, with that user's variables
    course: CourseCheck | None = None
    variables: tuple[tuple[str, str], ...] = ()  # the lab's own
    site: str | None = None  # holds its torch, where that is outside the env

    def owns(self, file: str) -> bool:
        return is_inside(file, self.prefix) or bool(self.site and is_inside(file, self.site))


def lab_env(name: str, survey: Survey, target: Target, *, personal: bool = False) -> CheckedEnv:
    def repaired(cause: Finding, packages: tuple[str, ...]) -> Finding:
        return env_repair(cause, name, survey, target, packages)

    prefix, cuda = survey.folders.env(name), target.stack.envs[name].torch_cuda
    closed = [thing.name for thing in course_things(target) if not is_open(survey, thing)]
    variables = tuple(variables_for_the_check(target.settings.variables, closed).items())
    course = CourseCheck.of(name, target)
    return CheckedEnv(name, prefix, cuda, repaired, personal=personal, course=course, variables=variables)


def judge_check(env: CheckedEnv, ran: ProgramOutput, survey: Survey) -> Iterator[Finding]:
    report = ran.check_report
    if verdict := _verdict(env, ran, report, survey):
        yield verdict
    elif report:
        yield from _of_the_course(env, ran, report, survey)
        if report.nvml_failure:
            yield remark("nvml-unavailable", said=report.nvml_failure.said)
    system = survey.system
    if not system.page_file_managed and system.memory_kb + system.page_file_kb < _SMALL_MEMORY_KB:
        yield remark("small-page-file", memory=_gigabytes(system.memory_kb), page_file=_gigabytes(system.page_file_kb))


def _gigabytes(kilobytes: int) -> int:
    return round(kilobytes / 2**20)


def _of_the_course(env: CheckedEnv, ran: ProgramOutput, report: CheckReport, survey: Survey) -> list[Finding]:
    if block := next(filter(None, _blocks_in_the_course(report, survey)), None):
        return [block]
    found = list(package_findings(env.name, env.course, report.packages, shared=not env.personal))
    if report.absent:
        found.append(fault("lock-older-than-course.lacking", env=env.name, packages=_named(report.absent)))
    if not any(each.status for each in found):
        found += script_findings(env.name, env.course, report.script)
    if ran.exit_code != 0 and not any(each.status for each in found):
        passed, ending = len(report.cards), ran.ending("python.exe")
        found.append(fault("check-failed.some-cards", env=env.name, passed=passed, cards=passed, ending=ending))
    return sorted(found, key=lambda each: each.status is None)


def _blocks_in_the_course(report: CheckReport, survey: Survey) -> Iterator[Finding | None]:
    for result in report.packages:
        yield blocked(survey, result.error, result.winerror) if result.error else ended_by_a_block(survey, result)
        if result.error and result.kind != "import":  # onnxruntime gives its reason only in its log
            yield blocked(survey, result.output[-4000:])
    yield ended_by_a_block(survey, report.script) if report.script else None


def _crash(env: CheckedEnv, ran: Ended, survey: Survey, *, at_start: bool) -> Finding:
    name, ending = env.name, ran.ending("python.exe")
    if "OMP: Error #15" in ran.output:
        return env.repaired(fault("two-openmp.loaded", env=name), ())
    if env.personal and (variable := next(filter(survey.variable, ("PYTHONHOME", "PYTHONPATH")), None)):
        return fault("check-crashed.misled", env=name, ending=ending, variable=variable)
    if at_start and ((ran.exit_code or 0) & 0xFFFFFFFF in _CANNOT_START or _OWN_LIBRARY_FAILS.search(ran.output)):
        return env.repaired(fault("env-damaged.no-start", env=name, ending=ending), ())
    return fault("check-crashed", env=name, ending=ending)


def _named(packages: list[str]) -> str:
    return ", ".join(name[:100] for name in packages[:_MOST_NAMED]) + (", ..." if len(packages) > _MOST_NAMED else "")


def _damage(env: CheckedEnv, damaged: dict[str, str]) -> Finding:
    packages = _named([name.removeprefix("conda:") for name in damaged])
    cause = fault("env-damaged.packages", env=env.name, file=next(iter(damaged.values()))[:300], packages=packages)
    return env.repaired(cause, tuple(canonicalize_name(package) for package in damaged))


def _verdict(env: CheckedEnv, ran: ProgramOutput, report: CheckReport | None, survey: Survey) -> Finding | None:
    name = env.name
    if not env.personal and (misled := misleading_variable(survey, name, env.prefix)):
        return misled
    if (crash := report.crash if report else ran) and (block := ended_by_a_block(survey, crash)):
        return block
    if report is None:
        return _crash(env, ran, survey, at_start=True)
    if report.crash:
        return _damage(env, report.damaged) if report.damaged else _crash(env, report.crash, survey, at_start=False)
    if report.torch_file and not env.owns(report.torch_file):
        in_user_site = "\\Roaming\\Python\\" in report.torch_file
        return fault("torch-shadowed.user-site" if in_user_site else "torch-shadowed", env=name, path=report.torch_file)
    # No reinstall would cure these, so they go first.
    if machine_fault := _machine_fault(name, report, survey):
        return machine_fault
    only_torchaudio = [failure.stage for failure in report.failures] == ["torchaudio"]
    if report.damaged and (not only_torchaudio or any("torch" in package for package in report.damaged)):
        return _damage(env, report.damaged)
    if foreign := [file for file in report.cudnn_files if not env.owns(file)]:
        return fault("cudnn-mixed", env=name, file=foreign[0])
    if report.failures:
        return _explain(env, report, survey)
    passed, cards = len(report.cards), len(survey.cards)
    if not report.passed or passed < cards:
        ending = ran.ending("python.exe")
        return fault("check-failed.some-cards", env=name, passed=passed, cards=cards, ending=ending)
    if env.torch_cuda not in (None, report.torch_cuda):
        other = fault("env-differs.other-cuda", env=name, found=report.torch_cuda, wanted=env.torch_cuda)
        return env.repaired(other, ())
    return None


def _machine_fault(name: str, report: CheckReport, survey: Survey) -> Finding | None:
    if block := next(filter(None, (blocked(survey, each.message, each.number) for each in report.failures)), None):
        return block
    if any(failure.number == _COMMIT_LIMIT for failure in report.failures):
        if (quota := survey.value("shell_memory_mb")) and quota != "0":
            return fault("winrm-memory-quota", quota=quota)
        system = survey.system
        return fault("out-of-memory", memory=_gigabytes(system.memory_kb), page_file=_gigabytes(system.page_file_kb))
    if wrong := next((failure for failure in report.failures if failure.type == "ArithmeticError"), None):
        return fault("wrong-numbers", stage=wrong.stage, env=name, said=wrong.said)
    return None


def _explain(env: CheckedEnv, report: CheckReport, survey: Survey) -> Finding:
    """Goes by error numbers and by torch's own English; Windows' texts are localised."""
    name, failure = env.name, report.failures[0]
    said, number = failure.said, failure.number
    if failure.stage == "torchaudio":
        return env.repaired(fault("torchaudio-mismatch.no-load", env=name, torch=report.torch, said=said), ())
    if number in _DLL_FAULTS:
        library = re.search(r"[\w.-]{1,80}\.dll", failure.message, re.IGNORECASE)
        return fault(_DLL_FAULTS[number], env=name, library=library[0] if library else "torch", number=number)
    if re.search(r"out of memory|_ALLOC_FAILED|busy or unavailable", said):
        programs = ", ".join(survey.gpu_work[:5])
        return finding("gpu-busy" if programs else "gpu-busy.unnamed", "in-use", env=name, programs=programs)
    if "no kernel image" in said:  # not translated: CUDA's own words
        cards = ", ".join(f"{card.name} ({card.capability})" for card in report.cards)
        built_for = " ".join(report.architectures)
        return fault("no-kernel-image", torch=report.torch, env=name, architectures=built_for, cards=cards)
    if failure.stage == "nms" and "torchvision::nms" in said:
        return env.repaired(fault("torchvision-mismatch.no-cuda", env=name, found=report.torchvision), ())
    if failure.stage in ("nvml", "cuda") and failure.type not in ("ImportError", "ModuleNotFoundError"):
        return fault("gpu-unavailable", driver=survey.driver, env=name, said=said)
    return fault("check-failed", stage=failure.stage, env=name, error=failure.type, said=said)

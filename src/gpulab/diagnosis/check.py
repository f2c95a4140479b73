"""What the GPU check and the toolkit's own test programs said, and what it means."""

import ntpath
import re
from collections.abc import Iterator

from packaging.utils import canonicalize_name
from pydantic import ValidationError

from gpulab.base.frozen import Frozen
from gpulab.diagnosis.envs import env_repair
from gpulab.diagnosis.finding import Finding, fault, remark
from gpulab.diagnosis.survey import Survey, is_inside
from gpulab.diagnosis.target import Target

_MARK = "GPULAB-CHECK "
_COMMIT_LIMIT = 1455
_ANOTHER_COPY = "look for another copy of it, or of a DLL that it needs, in System32 and on PATH"
_DLL_HINTS = {
    126: "repair the VC++ runtime in Apps, and look in the virus scanner's quarantine; never download loose DLLs",
    127: _ANOTHER_COPY,
    182: _ANOTHER_COPY,
    193: _ANOTHER_COPY + "; it may be a 32-bit one",
    1114: "repair the VC++ runtime in Apps, and look for older copies of msvcp140.dll on PATH",
}
# Windows could not load python.exe itself: a DLL is missing, or is no valid image.
_CANNOT_START = (0xC0000135, 0xC000007B)
_SMALL_MEMORY_KB = 20 * 2**20
_PAGE_FILE_HINT = "let Windows manage the paging file (System Properties, Performance) and restart; use fewer workers"


class Failure(Frozen):
    stage: str
    type: str
    message: str
    winerror: int | None = None

    @property
    def said(self) -> str:
        return " ".join(self.message.split())[:300]

    @property
    def number(self) -> int | None:
        """Windows' error number. torch sometimes passes it on only as text."""
        return self.winerror or next(map(int, re.findall(r"\[WinError ([0-9]{1,5})\]", self.message)), None)


class CheckedCard(Frozen):
    name: str
    capability: str
    errors: dict[str, float | None]  # by computation, relative to the CPU's result


class CheckReport(Frozen):
    """What on_pc/gpu_check.py prints."""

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
    damaged: dict[str, str] = {}


class ProgramOutput(Frozen):
    missing: bool = False
    exit_code: int | None = None  # None: stopped at its deadline
    output: str = ""

    @property
    def check_report(self) -> CheckReport | None:
        lines = [line.removeprefix(_MARK) for line in self.output.splitlines() if line.startswith(_MARK)]
        try:
            return CheckReport.model_validate_json(lines[-1]) if lines else None
        except ValidationError:
            return None

    @property
    def ending(self) -> str:
        how = (
            "was stopped at its deadline" if self.exit_code is None else f"ended with {exit_code_text(self.exit_code)}"
        )
        return "is missing" if self.missing else f"{how}: {' '.join(self.output.split())[-300:] or 'no output'}"


def exit_code_text(code: int) -> str:
    return f"exit code {code}" if 0 <= code < 2**16 else f"exit code 0x{code & 0xFFFFFFFF:08X}"


def judge_demo(name: str, ran: ProgramOutput) -> Iterator[Finding]:
    if not re.search(r"^Result = PASS\s*$", ran.output, re.MULTILINE):
        hint = "restart the PC and run again; if it stays, pin a `cuda_toolkit` that the driver supports"
        yield fault("toolkit-test-failed", f"the toolkit's {name} {ran.ending}", hint)


def judge_check(name: str, ran: ProgramOutput, survey: Survey, target: Target) -> Iterator[Finding]:
    if finding := _verdict(name, ran, survey, target):
        yield finding
    system = survey.system
    if not system.page_file_managed and system.memory_kb + system.page_file_kb < _SMALL_MEMORY_KB:
        yield remark(
            "small-page-file", f"{_memory(survey)}, too little for several DataLoader workers", _PAGE_FILE_HINT
        )


def _memory(survey: Survey) -> str:
    system = survey.system
    return (
        f"the PC has {system.memory_kb / 2**20:.0f} GB of memory and a {system.page_file_kb / 2**20:.0f} GB paging file"
    )


def _verdict(name: str, ran: ProgramOutput, survey: Survey, target: Target) -> Finding | None:
    report, prefix, wanted = ran.check_report, survey.folders.env(name), target.stack.envs[name]
    if report is None:
        if "OMP: Error #15" in ran.output:
            return env_repair("two-openmp", "two OpenMP runtimes are loaded, and one is allowed", name, target)
        hint = "run the check there by hand to see more; a longer `check_timeout` helps a slow disk"
        if variable := next(filter(survey.variable, ("PYTHONHOME", "PYTHONPATH")), None):
            hint = f"delete the system variable {variable}, which points every Python at other files"
        elif (ran.exit_code or 0) & 0xFFFFFFFF in _CANNOT_START or "Fatal Python error: init" in ran.output:
            return env_repair("env-damaged", f"Python does not start, and {ran.ending}", name, target)
        return fault("check-crashed", f"the GPU check of `{name}` {ran.ending}", hint)
    if report.torch_file and not is_inside(report.torch_file, prefix):
        message = f"`{name}` imports the torch in {report.torch_file}, not its own"
        return fault("torch-shadowed", message, "take that folder out of the system variable PYTHONPATH")
    # Packages that share files always look damaged, so damage is blamed only for what it can explain.
    if machine_fault := _machine_fault(name, report, survey):
        return machine_fault
    if report.damaged:
        locked = target.locked_env(name)
        packages = tuple(canonicalize_name(package) for package in report.damaged)
        are_wheels = locked is not None and set(packages) <= {wheel.name for wheel in locked.wheels}
        message = f"{next(iter(report.damaged.values()))} is missing or damaged"
        return env_repair("env-damaged", message, name, target, packages if are_wheels else ())
    if foreign := [file for file in report.cudnn_files if not is_inside(file, prefix)]:
        hint = 'take its folder off PATH; if it is the toolkit\'s, set `cudnn` to the version inside torch, or "none"'
        return fault("cudnn-mixed", f"the torch of `{name}` loads {foreign[0]} in place of its own cuDNN", hint)
    if report.failures:
        return _explain(name, report, survey, target)
    if not report.passed or ran.exit_code != 0 or len(report.cards) < len(survey.cards):
        message = (
            f"the GPU check of `{name}` passed on {len(report.cards)} of {len(survey.cards)} cards and {ran.ending}"
        )
        return fault("check-failed", message, "restart the PC and run again")
    if report.torch_cuda != wanted.torch_cuda:
        message = f"torch is built for CUDA {report.torch_cuda}, and should be for {wanted.torch_cuda}"
        return env_repair("env-differs", message, name, target)
    return None


def _machine_fault(name: str, report: CheckReport, survey: Survey) -> Finding | None:
    if any(failure.number == _COMMIT_LIMIT for failure in report.failures):
        if (quota := survey.value("shell_memory_mb")) and quota != "0":
            message = f"torch ran out of memory because a policy limits WinRM shells to {quota} MB; it needs several GB"
            return fault(
                "winrm-memory-quota", message, "raise MaxMemoryPerShellMB; students' own logons are not affected"
            )
        return fault("out-of-memory", f"torch cannot load (WinError 1455): {_memory(survey)}", _PAGE_FILE_HINT)
    if wrong := next((failure for failure in report.failures if failure.type == "ArithmeticError"), None):
        hint = "undo any overclocking and check the cooling; if it stays, have the card replaced"
        return fault("wrong-numbers", f"{wrong.stage} in `{name}` is wrong on the GPU: {wrong.said}", hint)
    return None


def _explain(name: str, report: CheckReport, survey: Survey, target: Target) -> Finding:
    """Goes by error numbers and by torch's own English; Windows' texts are localised."""
    failure = report.failures[0]
    said, number = failure.said, failure.number
    if number in _DLL_HINTS:
        library = re.search(r"[\w.-]{1,80}\.dll", failure.message, re.IGNORECASE)
        message = f"in `{name}`, {library[0] if library else 'a library'} does not load (WinError {number})"
        return fault("dll-load-failed", message, _DLL_HINTS[number])
    if re.search(r"out of memory|_ALLOC_FAILED|busy or unavailable", said):
        users = ", ".join(map(ntpath.basename, survey.nvidia_smi.programs[:5])) or "another program"
        message = f"the GPU has no room for the check of `{name}`; it is held by {users}"
        return Finding("gpu-busy", message, "run again when that work has ended", "in-use")
    if "no kernel image" in said:
        card = ", ".join(f"{card.name} ({card.capability})" for card in report.cards)
        message = f"torch {report.torch} in `{name}` has code for {' '.join(report.architectures)}, not for {card}"
        return fault("no-kernel-image", message, "pin another `torch` or `torch_cuda`; `gpulab stack` shows what fits")
    if failure.stage == "nms" and "torchvision::nms" in said:
        return env_repair("torchvision-mismatch", f"torchvision {report.torchvision} has no CUDA code", name, target)
    if failure.stage in ("nvml", "cuda") and failure.type not in ("ImportError", "ModuleNotFoundError"):
        hint = "restart the PC; if it stays, install the driver again by setting `driver` to a version"
        return fault("gpu-unavailable", f"driver {survey.driver} does not give `{name}` the GPU: {said}", hint)
    return fault(
        "check-failed", f"{failure.stage} fails in `{name}`: {failure.type}: {said}", "mend that, and run again"
    )

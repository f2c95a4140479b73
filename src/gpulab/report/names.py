"""The report's fixed names in the reader's language. In reports/latest.json they are always English."""

from gpulab.language import later, tr
from gpulab.report.model import PcReport

CPU_BUILD = later("none (CPU build)")  # in place of the version of torch's CUDA

_STEPS = {
    later("survey"),
    later("prerequisites"),
    later("driver"),
    later("reboot"),
    later("CUDA toolkit"),
    later("system PATH"),
    later("channels"),
    later("env"),
    later("student access"),
    later("variables"),
    later("models"),
    later("course files"),
    later("programs"),
    later("clean-up"),
    later("GPU check"),
}
_PARTS = {later("driver"), later("host compiler"), later("VC++ runtime"), later("torch's CUDA")}
_KINDS = {later("model"), later("course files"), later("program"), later("variable")}


def step_name(name: str) -> str:
    """Any other name stays, such as that of a lab's own operation."""
    return tr(name) if name in _STEPS else name


def changed_steps(pc: PcReport) -> str:
    return ", ".join(step_name(step.name) for step in pc.steps if step.changed)


def part_name(part: str) -> str:
    env, colon, name = part.rpartition(": ")
    return env + colon + (tr(name) if name in _PARTS else name)


def kind_name(kind: str) -> str:
    return tr(kind) if kind in _KINDS else kind


def version_text(version: str | None) -> str:
    return tr(CPU_BUILD) if version == CPU_BUILD else version or ""

"""The GPU check: real computations on every card, by an env's own Python."""

from collections.abc import Mapping, Sequence
from typing import Any

from pyinfra.api.exceptions import FactProcessError
from pyinfra.api.facts import FactBase

from gpulab.base.frozen import Frozen
from gpulab.diagnosis.check import ProgramOutput
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.variables import expanded
from gpulab.diagnosis.wanted_files import activation_folders
from gpulab.errors import GpulabError
from gpulab.on_pc import scripts
from gpulab.on_pc.programs import Program, program

TORCH_VARIABLES = ("CUDA_VISIBLE_DEVICES", "CUDA_PATH", "PYTHONHOME", "PYTHONPATH")


class Outputs(Frozen):
    results: list[ProgramOutput]

    def exactly(self, count: int) -> list[ProgramOutput]:
        """One for each program, whatever the PC has sent."""
        return [*self.results, *[ProgramOutput(missing=True)] * count][:count]


def logon_variables(survey: Survey) -> dict[str, str | None]:
    """As a new logon gets them. A WinRM shell may still have those of the last boot."""
    stored = {name: survey.variable(name) for name in ("PATH", *TORCH_VARIABLES)}
    return {name: expanded(survey, value) if value else None for name, value in stored.items()}


def check_program(prefix: str, variables: Mapping[str, str | None], seconds: float) -> Program:
    """Runs gpu_check.py in the activated env. Its text travels in a variable, so that nothing is written."""
    path = ";".join([*activation_folders(prefix), variables.get("PATH") or ""])
    own = {"PATH": path, "GPULAB_CHECK": scripts.source("gpu_check.py"), "KMP_DUPLICATE_LIB_OK": None}
    arguments = ["-B", "-c", "import os; exec(os.environ['GPULAB_CHECK'])"]
    return program(rf"{prefix}\python.exe", arguments, seconds, "GPU check", {**variables, **own}, folder=prefix)


def run_script(programs: Sequence[Program]) -> str:
    return scripts.script("run", {"programs": programs})


class GpuCheck(FactBase[dict[str, Any] | None]):
    """The report of gpu_check.py for the env at `prefix`; see its `passed`. None means unknown.

    pyinfra inventories/lab.py fact gpulab.facts.gpu.GpuCheck prefix=C:/ProgramData/miniconda3/envs/pytorch
    """

    def command(self, prefix: str, seconds: float = 600) -> str:
        return run_script([check_program(prefix, {}, seconds)])

    def process(self, output: Any) -> dict[str, Any]:
        try:
            (ran,) = scripts.result(Outputs, "\n".join(output)).exactly(1)
        except GpulabError as error:
            raise FactProcessError(error.render()) from None
        if ran.check_report is None:
            raise FactProcessError(f"the env's Python {ran.ending}")
        return ran.check_report.model_dump()

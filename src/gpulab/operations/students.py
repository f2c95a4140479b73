"""Students' access to the envs."""

from pyinfra.api import operation

from gpulab.diagnosis.acl import PROTECTED_FILE, PROTECTED_FOLDER
from gpulab.diagnosis.finding import Finding, Step
from gpulab.diagnosis.students import unreadable, wanted_jupyter_path
from gpulab.diagnosis.survey import ENVIRONMENT_KEY
from gpulab.diagnosis.wanted_files import jupyter_folder, outdated, student_files
from gpulab.operations.path import added_entries
from gpulab.operations.step import Commands, ValueChange, apply, step
from gpulab.run.pc import Pc


@operation()
def access() -> Commands:
    """For each env: the right to run it, a Jupyter kernel, a Start menu shortcut, and no shadowing from profiles."""
    yield from step(Step.STUDENTS, _act)


def _act(pc: Pc, findings: list[Finding]) -> None:
    survey = pc.survey
    files: dict[str, str] = {}
    protect: dict[str, str] = {}
    for name in {finding.env for finding in findings if finding.env}:
        files |= outdated(survey, student_files(survey, pc.target, name))
        protect |= {
            path: PROTECTED_FILE if path.endswith(".exe") else PROTECTED_FOLDER for path in unreadable(survey, name)
        }
    wanted = wanted_jupyter_path(survey)
    values = [ValueChange(ENVIRONMENT_KEY, "JUPYTER_PATH", survey.variable("JUPYTER_PATH"), wanted)] if wanted else []
    records = [added_entries(survey, "JUPYTER_PATH", [jupyter_folder(survey)])]
    apply(pc, protect=protect, files=files, values=values, records=records)

"""The system's PATH and CUDA_PATH."""

from collections.abc import Iterable

from pyinfra.api import operation

from gpulab.base.windows_paths import path_key
from gpulab.diagnosis.finding import Repair
from gpulab.diagnosis.own_files import Record
from gpulab.diagnosis.survey import ENVIRONMENT_KEY, Survey
from gpulab.diagnosis.target import new_record
from gpulab.diagnosis.variables import PATH, path_entries, restored_path, split_list, wanted_variables
from gpulab.operations.alone import Commands, commands_of
from gpulab.operations.step import QUICK, Acted, Step
from gpulab.pc.observation import Observation
from gpulab.pc.pc import ManagedPc
from gpulab.pc.quick_changes import ValueChange, apply


@operation()
def configured() -> Commands:
    """The toolkit and condabin first on PATH. Every other entry stays byte for byte; the old value is backed up."""
    yield from commands_of(STEP)


def _act(pc: ManagedPc, seen: Observation, _: list[Repair]) -> Acted:
    survey = seen.survey
    if survey.kept_path:
        restore(pc, survey)
        return QUICK
    changes = wanted_variables(survey, seen.target).items()
    values = [ValueChange(ENVIRONMENT_KEY, name, survey.variable(name), stored) for name, stored in changes]
    apply(pc, survey, values=values, records=[added_entries(survey, "Path", path_entries(survey, seen.target))])
    return QUICK


def restore(pc: ManagedPc, survey: Survey) -> None:
    """Puts PATH back after an installer that was cut off. Call it before any job that keeps PATH."""
    if kept := survey.kept_path:
        change = ValueChange(ENVIRONMENT_KEY, "Path", survey.variable("Path"), restored_path(survey, kept))
        journal = rf"{survey.folders.home}\journal\path.kept"
        apply(pc, survey, values=[change], records=[added_entries(survey, "Path", [])], delete=[journal])


def added_entries(survey: Survey, variable: str, wanted: Iterable[str]) -> Record:
    """The record of the entries that gpulab has added to a list, now or earlier."""
    stored, record = survey.variable(variable), survey.record("list-entries", ENVIRONMENT_KEY, variable)
    present = {path_key(entry) for entry in split_list(stored.value if stored else "")}
    added = [*(record.items if record else ()), *(entry for entry in wanted if path_key(entry) not in present)]
    return new_record("list-entries", ENVIRONMENT_KEY, variable, items=list(dict.fromkeys(added)))


STEP = Step(PATH, "the toolkit and conda first", _act, needs_admin=True)

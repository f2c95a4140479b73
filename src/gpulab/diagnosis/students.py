"""Whether students can find and run the envs."""

import ntpath
from collections.abc import Iterator

from gpulab.base.windows_paths import same_path
from gpulab.diagnosis import acl
from gpulab.diagnosis.finding import (
    Finding,
    fault,
    remark,
    repair,
)
from gpulab.diagnosis.own_files import Stored
from gpulab.diagnosis.start_menu import outdated_entries, retired_entries
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import Target
from gpulab.diagnosis.trust import acls_in, open_parts
from gpulab.diagnosis.variables import split_list
from gpulab.diagnosis.wanted_files import jupyter_folder, outdated, student_files

STUDENTS = "student access"


def unreadable(survey: Survey, name: str) -> list[str]:
    """Empty for an env that users can change: that one is rebuilt, since a new ACL would hide what they have done."""
    prefix = survey.folders.env(name)
    found = [] if open_parts(survey, prefix) else acls_in(survey, prefix)
    return [each.path for each in found if not acl.users_can_run(each.sddl)]


def wanted_jupyter_path(survey: Survey) -> Stored | None:
    """JUPYTER_PATH with the folder of the envs' kernels, unless it is there already."""
    found = survey.variable("JUPYTER_PATH") or Stored(value="", kind="String")
    entries = split_list(found.value)
    if any(same_path(entry, jupyter_folder(survey)) for entry in entries):
        return None
    return Stored(value=";".join([*entries, jupyter_folder(survey)]), kind=found.kind)


def outdated_files(survey: Survey, target: Target, name: str) -> dict[str, bytes]:
    return outdated(survey, student_files(survey, target, name)) | outdated_entries(survey, name)


def judge_students(survey: Survey, target: Target) -> Iterator[Finding]:
    for name in target.stack.envs:
        absent = survey.env(name) is None
        changed = [*outdated_files(survey, target, name), *retired_entries(survey, name)]
        if paths := unreadable(survey, name):
            yield repair(fault("env-unreadable", env=name, path=paths[0]), STUDENTS, env=name)
        # Each Python version has a user site of its own.
        own_site = f"\\python{target.stack.envs[name].python.replace('.', '')}\\site-packages"
        rivals = [torch for torch in survey.others.user_site_torches if own_site in torch.lower()]
        if rivals and not absent and any(path.endswith("gpulab.pth") for path in changed):
            yield repair(fault("torch-shadowed.for-students", env=name, path=rivals[0]), STUDENTS, env=name)
        elif changed or wanted_jupyter_path(survey):
            file = ntpath.basename(next(iter(changed), "JUPYTER_PATH"))
            yield repair(fault("student-access", env=name, file=file), STUDENTS, env=name, follows=absent)
    for torch in survey.others.user_site_torches:
        yield remark("user-site-torch", path=torch)

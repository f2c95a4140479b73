"""All findings of a PC, root causes first."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from gpulab.base.status import Status
from gpulab.diagnosis.app_control import judge_app_control
from gpulab.diagnosis.conda import judge_channels, judge_conda, judge_folders
from gpulab.diagnosis.cut_path import judge_cut_paths
from gpulab.diagnosis.disk import judge_disk
from gpulab.diagnosis.driver import judge_driver
from gpulab.diagnosis.envs import judge_envs, judge_own_envs
from gpulab.diagnosis.finding import (
    Finding,
    remark,
    repairs,
)
from gpulab.diagnosis.lab_programs import judge_programs
from gpulab.diagnosis.lab_variables import judge_variables
from gpulab.diagnosis.leftovers import judge_leftovers
from gpulab.diagnosis.lesson_files import judge_course_files, judge_model_finder, judge_models
from gpulab.diagnosis.lock_remarks import judge_lock
from gpulab.diagnosis.machine import judge_rights, unknown_sections
from gpulab.diagnosis.prerequisites import judge_firewall, judge_prerequisites
from gpulab.diagnosis.students import judge_students
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import Target
from gpulab.diagnosis.toolkit import judge_toolkit
from gpulab.diagnosis.torch_faults import judge_other_envs
from gpulab.diagnosis.variables import judge_hidden_cards, judge_open_folders, judge_path
from gpulab.diagnosis.windows_version import refused_installers
from gpulab.diagnosis.wording import sentence

_MOST_ALIKE = 4


def _judge_gaps(survey: Survey, _: Target) -> Iterator[Finding]:
    """A PC can be ready without these sections, but their silence must not pass for good news."""
    if "others" in survey.unknown:
        yield remark("survey-incomplete.others", why=survey.unknown["others"][:300])
    if "services" in survey.unknown:
        yield remark("survey-incomplete.services", why=survey.unknown["services"][:300])
    if "path_folders" in survey.unknown:
        yield remark("survey-incomplete", section="path_folders", why=survey.unknown["path_folders"][:300])


class _Judge(NamedTuple):
    judge: Callable[[Survey, Target], Iterable[Finding]]
    needs: tuple[str, ...]  # the sections of the survey without which it cannot judge
    only_for: Literal["all users", "one user"] | None = None


# In the order in which one fault hides the next from someone who asks why the GPU does not work.
JUDGES = (
    _Judge(judge_rights, ("elevated",), "all users"),
    _Judge(judge_driver, ("ours",)),
    _Judge(judge_hidden_cards, ("variables",)),
    _Judge(judge_envs, ("conda", "ours", "acls"), "all users"),
    _Judge(judge_own_envs, ("conda", "ours", "acls"), "one user"),
    _Judge(judge_folders, ("acls",), "all users"),
    _Judge(judge_prerequisites, ("registry", "ours")),
    _Judge(judge_conda, ("conda", "ours")),
    _Judge(judge_toolkit, ("toolkits", "ours")),
    _Judge(judge_path, ("variables", "toolkits", "conda", "ours"), "all users"),
    _Judge(judge_open_folders, ("python_path",), "all users"),
    _Judge(judge_channels, ("files", "conda", "acls"), "all users"),
    _Judge(judge_students, ("files", "conda", "acls", "variables"), "all users"),
    _Judge(judge_models, ()),
    _Judge(judge_model_finder, (), "one user"),
    _Judge(judge_course_files, ()),
    _Judge(judge_programs, ("ours",), "all users"),
    _Judge(judge_variables, ("variables", "ours"), "all users"),
    _Judge(judge_firewall, (), "all users"),
    _Judge(judge_other_envs, ()),
    _Judge(judge_app_control, ()),
    _Judge(judge_cut_paths, ()),
    _Judge(judge_leftovers, ("ours",)),
    _Judge(judge_lock, ()),
    _Judge(_judge_gaps, ()),
)


def diagnose(survey: Survey, target: Target, *, all_users: bool = True) -> list[Finding]:
    findings: list[Finding] = []
    for judge, needs, only_for in JUDGES:
        if only_for in (None, "all users" if all_users else "one user"):
            findings += list(unknown_sections(survey, *needs)) or judge(survey, target)
    if due := repairs(findings):
        findings += refused_installers(survey, target, due)
        findings += list(unknown_sections(survey, "disks")) or judge_disk(survey, due)
    return by_weight(_alike_as_one(findings))


def _alike_as_one(findings: list[Finding]) -> Iterator[Finding]:
    """A PC with 500 profiles would bury its other findings. Of many remarks with one code, the first stands for all."""
    remarks = Counter(each.code for each in dict.fromkeys(findings) if each.status is None)
    seen = set()
    for each in findings:
        if each.status or remarks[each.code] <= _MOST_ALIKE:
            yield each
        elif each.code not in seen:
            seen.add(each.code)
            yield replace(each, problem=sentence("many-alike", first=each.problem, more=remarks[each.code] - 1))


def by_weight(findings: Iterable[Finding]) -> list[Finding]:
    """Refusals, then remarks that lead, faults and repairs, and the other remarks."""
    unique = dict.fromkeys(findings)
    return sorted(unique, key=lambda each: (not each.refuses, not each.leads, each.status is None, each.follows))


def status_of(findings: Sequence[Finding]) -> Status:
    return next((finding.status for finding in findings if finding.status), "ready")

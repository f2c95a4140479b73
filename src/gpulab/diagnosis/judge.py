"""All findings of a PC, root causes first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from gpulab.base.status import Status
from gpulab.diagnosis.conda import judge_channels, judge_conda, judge_folders
from gpulab.diagnosis.disk import judge_disk
from gpulab.diagnosis.driver import judge_driver
from gpulab.diagnosis.envs import judge_envs
from gpulab.diagnosis.finding import Finding, Step, refusal, remark, repair
from gpulab.diagnosis.machine import unknown_sections
from gpulab.diagnosis.prerequisites import judge_firewall, judge_prerequisites
from gpulab.diagnosis.students import judge_students
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import Target
from gpulab.diagnosis.toolkit import judge_toolkit
from gpulab.diagnosis.torch_faults import judge_other_envs
from gpulab.diagnosis.variables import judge_hidden_cards, judge_path


def _judge_rights(survey: Survey, target: Target) -> Iterator[Finding]:
    if not survey.elevated:
        yield refusal(
            "not-admin",
            f"{target.settings.winrm_user} is logged on without administrator rights",
            "use an account of the Administrators group; a local one also needs the script from `gpulab enroll`",
        )


def _judge_leftovers(survey: Survey, _: Target) -> Iterator[Finding]:
    if survey.ours.working and not survey.ours.job_running:
        message = f"a run has left its working files in {survey.ours.working[0]}"
        yield repair("leftovers", Step.CLEAN_UP, message, "remove gpulab's working files")


def _judge_gaps(survey: Survey, _: Target) -> Iterator[Finding]:
    """A PC can be ready without these sections, but their silence must not pass for good news."""
    unseen = {"others": "other people's envs", "services": "programs that restore the disk at each boot"}
    for section, what in unseen.items():
        if section in survey.unknown:
            message = f"gpulab could not look for {what}: {survey.unknown[section][:300]}"
            yield remark("survey-incomplete", message, "restart the PC and run doctor again")


class _Judge(NamedTuple):
    judge: Callable[[Survey, Target], Iterable[Finding]]
    needs: tuple[str, ...]  # the sections of the survey without which it cannot judge
    lab_only: bool = False


# In the order in which one fault hides the next from someone who asks why the GPU does not work.
_JUDGES = (
    _Judge(_judge_rights, ("elevated",), lab_only=True),
    _Judge(judge_driver, ("ours",)),
    _Judge(judge_hidden_cards, ("variables",)),
    _Judge(judge_envs, ("conda", "ours", "acls")),
    _Judge(judge_folders, ("acls",), lab_only=True),
    _Judge(judge_prerequisites, ("registry", "ours")),
    _Judge(judge_conda, ("conda", "ours")),
    _Judge(judge_toolkit, ("toolkits", "ours")),
    _Judge(judge_path, ("variables", "toolkits", "conda", "ours"), lab_only=True),
    _Judge(judge_channels, ("files", "conda"), lab_only=True),
    _Judge(judge_students, ("files", "conda", "acls", "variables"), lab_only=True),
    _Judge(judge_firewall, (), lab_only=True),
    _Judge(judge_other_envs, ()),
    _Judge(_judge_leftovers, ("ours",)),
    _Judge(_judge_gaps, ()),
)


def diagnose(survey: Survey, target: Target) -> list[Finding]:
    findings: list[Finding] = []
    for judge, needs, lab_only in _JUDGES:
        if not (lab_only and target.personal):
            findings += list(unknown_sections(survey, *needs)) or judge(survey, target)
    if any(finding.step for finding in findings):
        findings += list(unknown_sections(survey, "disks")) or judge_disk(survey, findings)
    return by_weight(findings)


def by_weight(findings: Iterable[Finding]) -> list[Finding]:
    """Refusals, then remarks that lead, faults and repairs, and the other remarks."""
    unique = dict.fromkeys(findings)
    return sorted(unique, key=lambda each: (not each.refuses, not each.leads, each.status is None, each.follows))


def status_of(findings: Sequence[Finding]) -> Status:
    return next((finding.status for finding in findings if finding.status), "ready")

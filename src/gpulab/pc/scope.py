"""For whom a PC is set up: for all its users, as in a lab, or for the one person who runs `gpulab setup`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gpulab.diagnosis.acl import PROTECTED_FOLDER
from gpulab.diagnosis.finding import Finding
from gpulab.diagnosis.survey import Survey, Variable
from gpulab.diagnosis.target import Target

Policy = Callable[[list[Finding], Survey, Target], list[Finding]]


def _as_they_are(findings: list[Finding], survey: Survey, target: Target) -> list[Finding]:
    return findings


@dataclass(frozen=True)
class Scope:
    all_users: bool = True  # conda and the envs are shared, so only administrators may write to them
    elevated: bool = True  # scripts run as an administrator, and jobs as a scheduled task
    keeps_old_envs: bool = False  # even those that gpulab built
    survey_arguments: Mapping[str, Any] = field(default_factory=dict)
    user_variables: tuple[Variable, ...] = ()  # they hide the system's variables of the same name
    # What may be done here about the findings of the survey, and about those of the GPU check.
    survey_policy: Policy = _as_they_are
    check_policy: Policy = _as_they_are

    def protections(self, *folders: str) -> list[dict[str, str]]:
        """The ACLs that these folders of gpulab's or conda's must get."""
        return [{"path": folder, "sddl": PROTECTED_FOLDER} for folder in folders if self.all_users]

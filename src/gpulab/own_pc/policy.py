"""What a repair may not do on a person's own PC, although it would in a lab."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from gpulab.base.windows_paths import is_inside
from gpulab.deploys import STEPS
from gpulab.diagnosis.conda import CONDA
from gpulab.diagnosis.envs import ENV, additions
from gpulab.diagnosis.finding import Finding, Repair, fault, refusal, remark, repair, repairs
from gpulab.diagnosis.judge import by_weight
from gpulab.diagnosis.prerequisites import PREREQUISITES
from gpulab.diagnosis.survey import InstalledEnv, Survey
from gpulab.diagnosis.target import Target, env_digest

ADMINISTRATORS_STEPS = [step for step in STEPS if step.needs_admin]
USERS_STEPS = [step for step in STEPS if not step.needs_admin]
_MOST_NAMED = 8


def needing_rights(findings: Iterable[Finding]) -> list[Repair]:
    return repairs(findings, *(step.name for step in ADMINISTRATORS_STEPS))


def machine_only(findings: list[Finding], survey: Survey, target: Target) -> list[Finding]:
    """Nothing of the user's is touched as an administrator."""
    of_the_user = repairs(findings, *(step.name for step in USERS_STEPS))
    return [each for each in findings if each not in of_the_user]


@dataclass(frozen=True)
class OwnersRules:
    conda_is_theirs: bool
    may_replace: bool = False
    rights_refused: bool = False

    def for_the_survey(self, findings: list[Finding], survey: Survey, target: Target) -> list[Finding]:
        kept = [each for each in findings if not _is_drift(each, survey, target)]
        return self.apply([*kept, *_administrators_leftovers(survey)], survey, target)

    def apply(self, findings: list[Finding], survey: Survey, target: Target) -> list[Finding]:
        # Adding packages is what the env is for.
        kept = (each for each in findings if each.code != "env-extra-packages")
        return by_weight(self._allowed(each, survey, target) if isinstance(each, Repair) else each for each in kept)

    def _allowed(self, wanted: Repair, survey: Survey, target: Target) -> Finding:
        if wanted.step == CONDA and self.conda_is_theirs:
            return refusal("conda-of-the-owner", problem=wanted.problem).with_code(wanted.code)
        if wanted.step == PREREQUISITES and self.rights_refused:
            return remark("rights-refused", problem=wanted.problem, action=wanted.action).with_code(wanted.code)
        if wanted.step == ENV and wanted.disturbs and (env := survey.env(wanted.env or "")):
            return self._guard_env(wanted, env, survey, target)
        return wanted

    def _guard_env(self, wanted: Repair, env: InstalledEnv, survey: Survey, target: Target) -> Finding:
        problem = wanted.problem
        if running := next((program for program in survey.activity.programs if is_inside(program, env.prefix)), None):
            return refusal("in-use.own-env", "in-use", problem=problem, program=running)
        if self.may_replace or wanted.wheels:
            return wanted
        if survey.record("env", env.prefix) is None:
            return refusal("env-is-yours", "needs-changes", problem=problem)
        if added := additions(env, target, wanted.env or ""):
            named, more = ", ".join(added[:_MOST_NAMED]), len(added) - _MOST_NAMED
            key = "env-is-yours.many-additions" if more > 0 else "env-is-yours.additions"
            return refusal(key, "needs-changes", problem=problem, packages=named, more=more)
        return wanted


def _is_drift(finding: Finding, survey: Survey, target: Target) -> bool:
    """Once gpulab has built an env as asked, its owner may move any package, and the GPU check is the judge."""
    if not (finding.code == "env-differs" and isinstance(finding, Repair) and finding.env):
        return False
    env, locked = survey.env(finding.env), target.locked_env(finding.env)
    if not (env and locked and env.python and env.torch_cuda):
        return False
    record = survey.record("env", env.prefix)
    return record is not None and record.version == env_digest(locked)


def _administrators_leftovers(survey: Survey) -> Iterator[Finding]:
    """An installer outlives an interrupted run, whose clean-up then never came."""
    home = Path(survey.folders.program_files, "gpulab")
    if os.path.exists(home / "jobs" / "job.ps1"):  # noqa: PTH110  (Path.exists raises where access is denied)
        yield repair(fault("leftovers.as-administrator", folder=str(home)), PREREQUISITES)

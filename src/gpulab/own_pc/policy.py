"""What a repair may not do on a person's own PC, although it would in a lab."""

from collections.abc import Iterable, Iterator

from gpulab.diagnosis.finding import Finding, Step, refusal, remark
from gpulab.diagnosis.judge import by_weight
from gpulab.diagnosis.survey import InstalledEnv, Survey, is_inside
from gpulab.diagnosis.target import Target, env_digest
from gpulab.own_pc.condas import Place

NEED_RIGHTS = (Step.PREREQUISITES, Step.DRIVER, Step.TOOLKIT, Step.CUDNN)


def apply(
    findings: Iterable[Finding], survey: Survey, target: Target, place: Place, may_replace: bool, rights_refused: bool
) -> list[Finding]:
    def each_one() -> Iterator[Finding]:
        for finding in findings:
            if finding.step is Step.CONDA and place.found:
                hint = "repair it with its own installer, or give `--conda-prefix` an empty folder"
                yield refusal(finding.code, finding.message, hint)
            elif finding.step is Step.PREREQUISITES and rights_refused:
                yield remark(finding.code, finding.message, f"let an administrator {finding.action}: `gpulab setup`")
            elif finding.step is Step.ENV and finding.disturbs:
                yield _guard_env(finding, survey, target, may_replace)
            elif finding.code != "env-extra-packages":  # adding packages is what the env is for
                yield finding

    return by_weight(each_one())


def without_drift(findings: Iterable[Finding], survey: Survey, target: Target) -> list[Finding]:
    """Once gpulab has built an env as asked, its owner may move any package, and the GPU check is the judge."""

    def is_drift(finding: Finding) -> bool:
        env, locked = survey.env(finding.env or ""), target.locked_env(finding.env) if finding.env else None
        if not (env and locked and env.python and env.torch_cuda):
            return False
        record = survey.record("env", env.prefix)
        return record is not None and record.version == env_digest(locked)

    return [finding for finding in findings if not (finding.code == "env-differs" and is_drift(finding))]


def _guard_env(finding: Finding, survey: Survey, target: Target, may_replace: bool) -> Finding:
    name = finding.env or ""
    env = survey.env(name)
    if env is None:
        return finding
    if running := next((program for program in survey.activity.programs if is_inside(program, env.prefix)), None):
        message = f"{finding.message}, but {running} is running"
        return refusal("in-use", message, "close that program and run the same command again", "in-use")
    if may_replace or finding.wheels:
        return finding
    if survey.record("env", env.prefix) is None:
        why = "gpulab did not make this env"
    elif added := additions(env, target, name):
        more = f" and {len(added) - 8} more" if len(added) > 8 else ""
        why = f"repairing it could drop {', '.join(added[:8])}{more}"
    else:
        return finding
    hint = "add `--env NEW_NAME` to make another env beside it, or `--replace` to rebuild it; the old folder is kept"
    return refusal("env-is-yours", f"{finding.message}; but {why}", hint, "needs-changes")


def additions(env: InstalledEnv, target: Target, name: str) -> list[str]:
    """The env's packages that a build from the lock would not bring back."""
    locked = target.locked_env(name)
    wanted = {each.name for each in locked.conda} | {each.name for each in locked.wheels} if locked else set()
    return sorted((env.conda_packages.keys() | env.pip_installed) - wanted)

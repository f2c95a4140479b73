"""Whether someone is using the PC, and which repairs must wait."""

from collections.abc import Iterable, Sequence

from gpulab.base.windows_paths import is_inside
from gpulab.diagnosis.driver import REBOOT
from gpulab.diagnosis.envs import ENV
from gpulab.diagnosis.finding import (
    Finding,
    Repair,
    finding,
    repairs,
)
from gpulab.diagnosis.students import STUDENTS
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.wording import Sentence, sentence
from gpulab.settings import Settings


def _account(name: str) -> str:
    return name.rpartition("\\")[2].lower()


def logged_on(survey: Survey) -> set[str]:
    console = [survey.system.console_user] if survey.system.console_user else []
    return {_account(name) for name in (*survey.activity.users, *console)}


def why_in_use(survey: Survey, settings: Settings) -> Sentence | None:
    if "activity" in survey.unknown:
        return sentence("unknown-users")
    if people := logged_on(survey) - {_account(name) for name in settings.idle_accounts if name}:
        names = sorted(filter(None, people))
        if len(names) > 1:
            return sentence("several-logged-on", users=", ".join(names))
        return sentence("one-logged-on", user=names[0]) if names else sentence("someone-logged-on")
    for program in survey.activity.programs:
        if is_inside(program, survey.folders.conda):
            return sentence("program-running", program=program)
    return sentence("program-on-the-gpu", program=survey.gpu_work[0]) if survey.gpu_work else None


def is_about_a_logon(why: Sentence) -> bool:
    """Windows may have made it by itself. A locked screen does not show that, since people lock theirs too."""
    return why.key in ("one-logged-on", "several-logged-on")


def held_back(wanted: Repair, findings: Sequence[Finding], survey: Survey, settings: Settings) -> Finding | None:
    """Why this repair must wait, as the finding to report in its place."""

    def first_held_back(others: Iterable[Repair]) -> Finding | None:
        return next(filter(None, (held_back(each, (), survey, settings) for each in others)), None)

    broken_conda = (each for each in repairs(findings) if each.code == "conda-broken")
    if wanted.step in (ENV, STUDENTS) and (reason := first_held_back(broken_conda)):
        return reason
    if not wanted.disturbs:
        return None
    if wanted.step == REBOOT and not settings.reboot:
        return finding("reboot-pending.by-hand", "needs-reboot", problem=wanted.problem)
    if settings.when_in_use == "skip" and (why := why_in_use(survey, settings)):
        key = "in-use.logged-on" if is_about_a_logon(why) else "in-use"
        return finding(key, "needs-reboot" if wanted.step == REBOOT else "in-use", why=why, action=wanted.action)
    # The old env stays until the new one has passed the GPU check, which needs the driver.
    return first_held_back(repairs(findings, REBOOT)) if wanted.step == ENV else None


def runnable(findings: Sequence[Finding], survey: Survey, settings: Settings) -> list[Repair]:
    """The repairs that may be made now."""
    return [each for each in repairs(findings) if not held_back(each, findings, survey, settings)]

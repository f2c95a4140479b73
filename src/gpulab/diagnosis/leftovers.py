"""gpulab's own working files."""

from collections.abc import Iterator

from gpulab.diagnosis.finding import Finding, fault, repair
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import Target

CLEAN_UP = "clean-up"


def judge_leftovers(survey: Survey, _: Target) -> Iterator[Finding]:
    if survey.ours.working and not survey.ours.job_running:
        yield repair(fault("leftovers", folder=survey.ours.working[0]), CLEAN_UP)

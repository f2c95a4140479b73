"""gpulab's own working files."""

import itertools
import ntpath
from collections.abc import Iterable, Iterator

from gpulab.base.text import name_list
from gpulab.diagnosis.finding import Finding, fault, remark, repair
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import Target

CLEAN_UP = "clean-up"


def judge_leftovers(survey: Survey, _: Target) -> Iterator[Finding]:
    if survey.ours.working and not survey.ours.job_running:
        yield repair(fault("leftovers", folder=survey.ours.working[0]), CLEAN_UP)
    yield from set_aside(survey.ours.set_aside)


def set_aside(paths: Iterable[str]) -> Iterator[Finding]:
    """One remark for each folder that holds something."""
    for folder, inside in itertools.groupby(sorted(paths), ntpath.dirname):
        names = [ntpath.basename(path) for path in inside]
        yield remark("set-aside", folder=folder, names=name_list(names, most=5))

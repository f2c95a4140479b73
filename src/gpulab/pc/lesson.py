"""The lesson's things and whether a PC has them, for the report."""

from gpulab.diagnosis.lab_programs import what_is_wrong
from gpulab.diagnosis.lab_variables import differing_variables
from gpulab.diagnosis.lesson_files import course_things, is_in_place, model_things
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import Target
from gpulab.report.model import LessonThing


def lesson_things(survey: Survey, target: Target) -> list[LessonThing]:
    sets_of_files = [*model_things(survey, target), *course_things(target)]
    differing = differing_variables(survey, target)
    things = [LessonThing(kind=each.kind, name=each.name, present=is_in_place(survey, each)) for each in sets_of_files]
    for name in target.lesson.programs:
        things.append(LessonThing(kind="program", name=name, present=not what_is_wrong(survey, target, name)))
    for name in target.settings.variables:
        things.append(LessonThing(kind="variable", name=name, present=name not in differing))
    return things

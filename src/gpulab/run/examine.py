"""Looks at a PC without changing it. The plan, doctor and the end of a deploy all come through here."""

import time

from gpulab.diagnosis.check import judge_check, judge_demo
from gpulab.diagnosis.finding import Finding, Step
from gpulab.diagnosis.judge import by_weight
from gpulab.diagnosis.machine import restores_itself, undone_earlier
from gpulab.facts.gpu import Outputs, check_program, logon_variables, run_script
from gpulab.on_pc.programs import program
from gpulab.report.model import StepResult
from gpulab.run.pc import Pc

GPU_CHECK = "GPU check"
_DEMO_SUITE = ("deviceQuery", "bandwidthTest")


def findings_before_check(pc: Pc) -> list[Finding]:
    findings = pc.findings
    if pc.changes or not any(finding.step and finding.step is not Step.CLEAN_UP for finding in findings):
        return findings
    earlier = pc.lab.earlier_reports.get(pc.name)
    restoring = restores_itself(pc.survey, pc.settings, earlier is not None and earlier.set_up)
    restoring = restoring or undone_earlier(earlier, pc.settings)
    return [restoring, *findings] if restoring else findings


def examine(pc: Pc) -> list[Finding]:
    """All findings. The GPU check runs once nothing else is known to be wrong, and its verdict is the PC's result."""
    findings = findings_before_check(pc)
    if any(finding.status and finding.step is not Step.CLEAN_UP for finding in findings):
        return findings
    if pc.check_findings is None:
        pc.step(GPU_CHECK)
        started = time.monotonic()
        pc.check_findings = _check(pc)
        pc.steps.append(StepResult(name=GPU_CHECK, changed=False, seconds=round(time.monotonic() - started, 1)))
    return by_weight([*pc.check_findings, *findings])


def _check(pc: Pc) -> list[Finding]:
    survey, target, seconds = pc.survey, pc.target, pc.settings.check_timeout
    variables, toolkit = logon_variables(survey), target.stack.toolkit
    programs = [check_program(survey.folders.env(name), variables, seconds) for name in target.stack.envs]
    demos = _DEMO_SUITE if toolkit and toolkit.has_demo_suite else ()
    if toolkit:
        folder = rf"{survey.folders.toolkit(toolkit.series)}\extras\demo_suite"
        programs += [program(rf"{folder}\{name}.exe", [], seconds, name, variables) for name in demos]
    outputs = iter(pc.run(Outputs, run_script(programs), seconds * len(programs) + 60).exactly(len(programs)))
    findings = [each for name in target.stack.envs for each in judge_check(name, next(outputs), survey, target)]
    return findings + [each for name in demos for each in judge_demo(name, next(outputs))]

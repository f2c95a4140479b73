"""The checks of what a deploy's long work stands on: a task as SYSTEM, the depot, and CUDA with no desktop."""

import ntpath

from gpulab.diagnosis.check import CheckedEnv, ProgramOutput, judge_check
from gpulab.diagnosis.finding import first_cause
from gpulab.diagnosis.trust import open_parts
from gpulab.diagnosis.wording import Sentence, sentence
from gpulab.errors import GpulabError
from gpulab.facts.gpu import GpuCheck, Outputs, check_program
from gpulab.on_pc.programs import Program, program
from gpulab.pc.delivery import check_reach
from gpulab.pc.jobs import Job, run_job
from gpulab.selftest.trial import Fails, NotTried, Trial

_SYSTEM_SID = '"S-1-5-18"'


def _run_as_system(trial: Trial, job: str, wanted: Program) -> ProgramOutput:
    """As a deploy runs an installer, but in selftest's own folder and task."""
    state = run_job(trial.pc, trial.workplace, Job(job, "selftest_task", {"program": wanted}))
    if not state.programs:
        return ProgramOutput(missing=True)
    return ProgramOutput(exit_code=state.programs[0].exit_code, output=trial.pc.log.log_tail or "")


def system_task(trial: Trial) -> Sentence:
    trial.need_administrator()
    whoami = program(rf"{trial.survey.folders.windows}\System32\whoami.exe", "/user /fo csv /nh", 30, "whoami")
    ran = _run_as_system(trial, "whoami", whoami)
    if _SYSTEM_SID not in ran.output:
        raise Fails(sentence("selftest.task-refused", said=ran.ending("whoami.exe")))
    trial.has_run_a_task = True
    return sentence("selftest.task")


def depot(trial: Trial) -> Sentence:
    trial.need_winrm()
    if not trial.pc.settings.uses_depot:
        raise NotTried(sentence("selftest.no-depot", transfer=trial.pc.settings.transfer))
    try:
        check_reach(trial.pc)
    except GpulabError as error:
        if error.code == "port-in-use":
            raise NotTried(sentence("selftest.said", said=error.message)) from None
        raise
    return sentence("selftest.depot")


def cuda_in_winrm(trial: Trial) -> Sentence:
    env, seconds = _env(trial), trial.pc.settings.check_timeout
    check = GpuCheck(trial.survey, [env])
    (ran,) = trial.pc.session.run(Outputs, check.script(seconds), check.longest(seconds)).exactly(1)
    return _judged(trial, env, ran)


def cuda_as_system(trial: Trial) -> Sentence:
    env = _env(trial)
    if not trial.has_run_a_task:
        raise NotTried(sentence("selftest.after-a-failure", check="system-task"))
    ran = _run_as_system(trial, "cuda", check_program(trial.survey, env, trial.pc.settings.check_timeout))
    # Only the end of a job's log comes back, which may cut the report. The exit code is the check's own verdict.
    return sentence("selftest.cuda", env=env.name) if ran.exit_code == 0 else _judged(trial, env, ran)


def _env(trial: Trial) -> CheckedEnv:
    """An env of the lab's conda that can be run safely now; one that the settings name comes first."""
    trial.need_winrm()
    survey = trial.survey
    if {"ours", "conda", "acls"} & survey.unknown.keys():
        raise NotTried(sentence("selftest.after-a-failure", check="survey"))
    if survey.ours.job_running:
        raise NotTried(sentence("selftest.job-running"))
    if not survey.driver:
        raise NotTried(sentence("selftest.no-driver"))
    usable = {
        ntpath.basename(env.prefix): env.prefix
        for env in survey.conda.envs
        if env.python and env.torch_cuda and not open_parts(survey, env.prefix)
    }
    if not usable:
        raise NotTried(sentence("selftest.no-env", folder=survey.folders.conda))
    name = min(usable, key=lambda each: each not in trial.pc.settings.envs)
    return CheckedEnv(name, usable[name], is_ours=False)


def _judged(trial: Trial, env: CheckedEnv, ran: ProgramOutput) -> Sentence:
    fault = first_cause(judge_check(env, ran, trial.survey))
    if fault is None:
        return sentence("selftest.cuda", env=env.name)
    if fault.status == "in-use":
        raise NotTried(fault.problem)
    raise Fails(sentence("selftest.cuda-failed", said=fault.problem))

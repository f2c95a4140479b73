"""`gpulab doctor` outside a lab folder: this PC's card and driver, then each env that has torch."""

import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path

import click

from gpulab.diagnosis.check import judge_check
from gpulab.diagnosis.driver import judge_driver
from gpulab.diagnosis.finding import Finding, fault
from gpulab.diagnosis.judge import status_of
from gpulab.diagnosis.machine import unknown_sections
from gpulab.diagnosis.survey import Folders, InstalledEnv, Survey, path_key
from gpulab.diagnosis.target import Target
from gpulab.diagnosis.torch_faults import torch_fault
from gpulab.diagnosis.variables import judge_hidden_cards
from gpulab.facts.gpu import Outputs, check_program, logon_variables, run_script
from gpulab.own_pc.condas import Place, envs_of, find_condas, in_other_profile, listed_envs, unique
from gpulab.own_pc.lab import open_own_lab
from gpulab.own_pc.pc import OwnPc
from gpulab.own_pc.windows import Account
from gpulab.own_pc.wording import reworded, say, tell
from gpulab.report.model import Report
from gpulab.run.outcome import guarded, report_of
from gpulab.run.together import showing_progress

_NO_TORCH = fault(
    "no-torch", "no env with torch was found", "run `gpulab setup`, or activate your env and run doctor again"
)


@dataclasses.dataclass
class Verdict:
    env: InstalledEnv
    findings: list[Finding]
    ran: bool = False

    @property
    def works(self) -> bool | None:
        """None where the files show no fault and the check was not run."""
        return False if any(finding.status for finding in self.findings) else (True if self.ran else None)


def examine_this_pc(account: Account, as_json: bool) -> int:
    lab = open_own_lab(account, {})
    lab.may_solve = False
    condas = find_condas(account)
    conda = condas[0] if condas else account.profile / "miniconda3"
    pc = OwnPc(lab, Place(conda, conda, found=True), _candidates(account, condas))
    verdicts: list[Verdict] = []

    def look(_: object) -> list[Finding]:
        pc.step("survey")
        machine = list(judge_machine_alone(pc.survey, pc.target))
        may_run = status_of(machine) == "ready"
        for env in with_torch(pc.survey):
            verdicts.append(_verdict(pc, env, may_run and not in_other_profile(Path(env.prefix), account)))
        return (
            machine if verdicts else [*machine, *(list(unknown_sections(pc.survey, "conda", "others")) or [_NO_TORCH])]
        )

    with showing_progress(lab):
        machine = guarded(pc, look)
    findings = [reworded(each) for each in (*machine, *(found for verdict in verdicts for found in verdict.findings))]
    report = report_of(pc, findings).model_copy(update={"versions": [], "stack_id": None})
    _show(pc, report.cards, machine, verdicts)
    if as_json:
        envs = [{"prefix": each.env.prefix, "torch": each.env.torch, "works": each.works} for each in verdicts]
        click.echo(json.dumps(Report(pcs=[report]).model_dump(mode="json") | {"envs": envs}, indent=2))
    return int(report.status != "ready")


def _candidates(account: Account, condas: list[Path]) -> list[Path]:
    active = [Path(folder) for name in ("CONDA_PREFIX", "VIRTUAL_ENV") if (folder := account.variables.get(name))]
    in_project = [Path.cwd() / name for name in (".venv", "venv")]
    return unique([*active, *in_project, *listed_envs(account), *(env for conda in condas for env in envs_of(conda))])


def with_torch(survey: Survey) -> list[InstalledEnv]:
    return list({path_key(env.prefix): env for env in (*survey.conda.envs, *survey.others.envs) if env.torch}.values())


def judge_machine_alone(survey: Survey, target: Target) -> Iterator[Finding]:
    for finding in judge_driver(survey, target):
        # Whether a running driver is new enough depends on the env.
        if finding.code != "driver-too-old" or not with_torch(survey):
            yield finding
    yield from judge_hidden_cards(survey, target)


def _verdict(pc: OwnPc, env: InstalledEnv, may_run: bool) -> Verdict:
    survey, target, seconds = pc.survey, pc.target, pc.settings.check_timeout
    if cause := torch_fault(env, target.stack.cards, survey.driver, target.catalog):
        return Verdict(env, [fault(cause.code, f"in `{env.prefix}`, {cause.message}", cause.hint or _anew(env))])
    if not may_run:
        return Verdict(env, [])
    pc.step(f"GPU check of {env.prefix}")
    check = check_program(env.prefix, logon_variables(survey) | {"GPULAB_ANY_ENV": "1"}, seconds)
    if not env.python:
        check["path"] = rf"{env.prefix}\Scripts\python.exe"  # a venv
    (ran,) = pc.run(Outputs, run_script([check]), seconds + 60).exactly(1)
    findings = [
        fault(each.code, each.message, _anew(env)) if each.step else each
        for each in judge_check(env.prefix, ran, *as_if_asked_for(env, survey, target))
    ]
    return Verdict(env, findings, ran=True)


class _ByPath(Folders):
    def env(self, name: str) -> str:
        return name


def as_if_asked_for(env: InstalledEnv, survey: Survey, target: Target) -> tuple[Survey, Target]:
    """The check's judge holds named envs to a stack. Here the name is the path, and any build will do."""
    wanted = next(iter(target.stack.envs.values())).model_copy(update={"torch_cuda": env.torch_cuda})
    stack = target.stack.model_copy(update={"envs": {env.prefix: wanted}})
    anywhere = survey.model_copy(update={"folders": _ByPath(**survey.folders.model_dump())})
    return anywhere, dataclasses.replace(target, stack=stack, locked=None)


def _anew(env: InstalledEnv) -> str:
    return f"reinstall that package in {env.prefix}, or get a fresh env with `gpulab setup --env NEW_NAME`"


def _show(pc: OwnPc, cards: list[str], machine: list[Finding], verdicts: list[Verdict]) -> None:
    say("")
    if cards and pc.last_survey:
        say(f"{' and '.join(cards)}, driver {pc.last_survey.driver or 'not running'}")
    tell(machine)
    words = {True: "works", False: "does not work", None: "was not run, and its files show no fault"}
    for verdict in verdicts:
        say("", f"{verdict.env.prefix} (torch {verdict.env.torch}): {words[verdict.works]}")
        tell(verdict.findings)

"""`gpulab doctor` outside a lab folder: this PC's card and driver, each torch, and this terminal's Python."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from gpulab.diagnosis.app_control import judge_app_control
from gpulab.diagnosis.cut_path import judge_cut_paths
from gpulab.diagnosis.driver import judge_driver
from gpulab.diagnosis.finding import Finding, fault
from gpulab.diagnosis.judge import status_of
from gpulab.diagnosis.machine import unknown_sections
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import Target
from gpulab.diagnosis.variables import judge_hidden_cards
from gpulab.kit.reading import Kit
from gpulab.lab.lab import Mode
from gpulab.own_pc import doctor_output
from gpulab.own_pc.condas import Place, find_condas
from gpulab.own_pc.doctor_output import Examination
from gpulab.own_pc.folders import is_same, search_path, unique
from gpulab.own_pc.from_a_kit import FromAKit
from gpulab.own_pc.opening import open_own_lab, this_pc, this_user
from gpulab.own_pc.pairing import pair_up, with_torch
from gpulab.own_pc.policy import OwnersRules
from gpulab.own_pc.pythons import Python, find_pythons, sites_of, user_sites, usual_envs
from gpulab.own_pc.start_faults import StartJudge
from gpulab.own_pc.terminal import find_terminal, judge_folder
from gpulab.own_pc.terminal_faults import judge_terminal
from gpulab.own_pc.verdicts import TorchJudge
from gpulab.own_pc.windows import Account
from gpulab.pc.observation import SURVEY, observe
from gpulab.pc.pc import ManagedPc
from gpulab.pc.results import guarded, report_of
from gpulab.rollout.parallel import showing_progress


def to_examine(account: Account) -> ManagedPc:
    return _with_places(account, find_pythons(account), _loose_sites(account))


def _loose_sites(account: Account) -> list[Path]:
    return unique([*user_sites(account), *search_path(account, "PYTHONPATH")])


def _with_places(
    account: Account, pythons: Sequence[Python], sites: Sequence[Path], kit: Path | None = None
) -> ManagedPc:
    lab = open_own_lab(account, {}, Mode.DOCTOR, FromAKit(Kit(kit)) if kit else None)
    condas = find_condas(account)
    conda = condas[0] if condas else account.profile / "miniconda3"
    bases = [python.base for python in pythons if python.base and python.shares_packages]
    envs = unique([*usual_envs(account), *(python.prefix for python in pythons), *bases])
    scope = this_user(Place(conda, conda, found=True), OwnersRules(conda_is_theirs=True), envs)
    return this_pc(
        lab, replace(scope, survey_arguments={**scope.survey_arguments, "more_sites": list(map(str, sites))})
    )


def examine_this_pc(account: Account, as_json: bool, kit: Path | None = None) -> int:
    pythons, sites = find_pythons(account), _loose_sites(account)
    found = Examination(terminal := find_terminal(account, pythons))
    if terminal.python:
        pythons = list(dict.fromkeys([terminal.python, *pythons]))
    # A .pth file can lead it anywhere.
    known = [*sites, *(site for python in pythons for site in sites_of(python, account))]
    if (site := terminal.torch_site) and not any(is_same(site, each) for each in known):
        sites.append(site)
    pc = _with_places(account, pythons, sites, kit)

    def look() -> list[Finding]:
        pc.say(SURVEY)
        seen = observe(pc)
        survey, starts = seen.survey, StartJudge(account, seen.survey, pythons)
        machine = list(judge_machine_alone(survey, seen.target))
        is_ready = status_of(machine) == "ready"
        judge = TorchJudge(pc, survey, seen.target, account, starts, terminal, is_ready, _less_usual(account, pythons))
        for verdict in pair_up(account, survey, pythons, sites, terminal.python, judge.ask):
            found.verdicts.append(judge.judge(verdict))
        found.of_the_terminal += [*judge_terminal(terminal, found.verdicts, starts, account), *judge_folder(Path.cwd())]
        if found.verdicts:
            return machine
        return [*machine, *(list(unknown_sections(survey, "conda", "others")) or [fault("no-torch")])]

    with showing_progress(pc.lab):
        found.of_the_pc = guarded(look)
    report = report_of(pc, found.findings).model_copy(update={"versions": [], "stack_id": None})
    survey = pc.last_survey
    doctor_output.show(found, report.cards if survey else [], survey.driver if survey else None, account)
    if as_json:
        click.echo(doctor_output.as_json(found, report, account))
    return int(report.status != "ready")


def _less_usual(account: Account, pythons: Sequence[Python]) -> list[Path]:
    """The Pythons that are neither the user's chosen envs nor in an installer's own place."""
    places = (account.profile / "AppData" / "Local" / "Programs" / "Python", account.drive / "Program Files")
    usual = usual_envs(account)
    prefixes = [folder for python in pythons for folder in python.folders]
    return [prefix for prefix in prefixes if prefix not in usual and prefix.parent not in places]


def judge_machine_alone(survey: Survey, target: Target) -> Iterator[Finding]:
    for finding in judge_driver(survey, target):
        # Whether a running driver is new enough depends on the env.
        if finding.code != "driver-too-old" or not with_torch(survey):
            yield finding
    yield from judge_hidden_cards(survey, target)
    yield from judge_app_control(survey, target)
    yield from judge_cut_paths(survey, target)

"""Judges whether a torch works in the Python that imports it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gpulab.diagnosis.check import CheckedEnv
from gpulab.diagnosis.finding import Finding, fault, remark
from gpulab.diagnosis.own_files import Stored
from gpulab.diagnosis.survey import InstalledEnv, Survey, Variable
from gpulab.diagnosis.target import Target
from gpulab.diagnosis.torch_faults import reinstall, torch_fault
from gpulab.diagnosis.wanted_files import activation_folders
from gpulab.diagnosis.wording import Sentence, sentence
from gpulab.facts.gpu import GpuCheck, Outputs, check_variables
from gpulab.language import tr
from gpulab.own_pc.folders import children, is_same, search_path
from gpulab.own_pc.pairing import Verdict
from gpulab.own_pc.pasting import program
from gpulab.own_pc.pythons import Python, first_with_torch, sites_of, user_site, version_of_site
from gpulab.own_pc.start_faults import StartJudge
from gpulab.own_pc.starting import Answer, Start, is_a_strangers, start
from gpulab.own_pc.terminal import Terminal
from gpulab.own_pc.windows import Account
from gpulab.pc.pc import ManagedPc
from gpulab.stack.gpu_packages import half_precision_fails
from gpulab.stack.model import TORCH_FAMILY


@dataclass
class TorchJudge:
    pc: ManagedPc
    survey: Survey
    target: Target
    account: Account
    starts: StartJudge
    terminal: Terminal
    may_check: bool  # the card and the driver work
    less_usual: Sequence[Path]  # the envs that an administrator's terminal does not run
    _starts: dict[Python, Start] = field(default_factory=dict)

    def ask(self, python: Python) -> Answer | None:
        """None if it may not or cannot start."""
        if self.account.elevated or is_a_strangers(python, self.account):
            return None
        return self._start(python)[0].answer

    def judge(self, verdict: Verdict) -> Verdict:
        env, python, cards = verdict.env, verdict.python, self.target.stack.cards
        version = python.version if python else version_of_site(verdict.site)
        cause = torch_fault(env, env.prefix, cards, self.survey.driver, self.target.catalog, version)
        faults = [replace(cause, advice=self._for_its_python(cause.advice, verdict))] if cause else []
        if python is None:
            return replace(verdict, findings=[*faults, remark("torch-without-python", folder=verdict.site)])
        # Anyone may have written a Python that doctor came upon by searching, and the user's packages need no rights.
        is_withheld = self.account.elevated and (not verdict.is_in_its_env or python.prefix in self.less_usual)
        may_run = not (is_withheld or is_a_strangers(python, self.account))
        may_check = may_run and self.may_check and not faults
        if earlier := self._before_torch(verdict, python, may_check if self.account.elevated else may_run):
            faults.insert(0, earlier)
        elif may_check:
            verdict, faults = replace(verdict, ran=True), self._check(verdict, python)
        remarks = [*self._half_precision(env, faults)]
        if not earlier and (moved := self.starts.if_moved(python)):
            remarks.append(moved)
        if is_withheld and not faults:
            remarks.append(remark("not-run-as-administrator", python=python.exe))
        return replace(verdict, findings=[*faults, *remarks])

    def _before_torch(self, verdict: Verdict, python: Python, may_start: bool) -> Finding | None:
        """What keeps the Python from starting, or from reaching this torch."""
        if broken := self.starts.by_its_files(python):
            return broken
        imported = first_with_torch([*search_path(self.account, "PYTHONPATH"), *sites_of(python, self.account)])
        if may_start:
            started, variables = self._start(python)
            if failed := self.starts.of_a_start(python, started, variables):
                return failed
            imported = started.answer.torch_site if started.answer else None
        if imported is None or is_same(imported, verdict.site):
            return None
        if (users := user_site(python, self.account)) and is_same(imported, users):
            names = " ".join(name for name in TORCH_FAMILY if children(users / name))
            cure = sentence("uninstall-users-torch", command=f"{program(python.exe)} -m pip uninstall {names}")
            return replace(fault("torch-shadowed", env=verdict.env.prefix, path=users / "torch"), advice=cure)
        return fault("torch-shadowed", env=verdict.env.prefix, path=imported / "torch")

    def _start(self, python: Python) -> tuple[Start, Mapping[str, str]]:
        variables = dict(self.account.variables)
        if python == self.terminal.python and self.terminal.started:
            return self.terminal.started, variables
        if self.account.elevated:  # exactly as the GPU check will start it
            logon = check_variables(self.survey, personal=True)
            variables = {name: value for name, value in (variables | logon).items() if value is not None}
        if python.kind == "conda":
            variables["PATH"] = os.pathsep.join([*activation_folders(str(python.prefix)), variables.get("PATH", "")])
        if python not in self._starts:
            self._starts[python] = start(python.exe, variables)
        return self._starts[python], variables

    def _check(self, verdict: Verdict, python: Python) -> list[Finding]:
        env, survey, seconds = verdict.env, self.survey, self.pc.settings.check_timeout

        def by_its_owner(cause: Finding, packages: tuple[str, ...]) -> Finding:
            if cause.code in ("torchvision-mismatch", "torchaudio-mismatch") or set(packages) & set(TORCH_FAMILY):
                advice = reinstall(env, self.target.stack.cards, survey.driver, self.target.catalog, python.version)
                return replace(cause, advice=self._for_its_python(advice, verdict))
            return fault("env-of-the-owner", problem=cause.problem, folder=env.prefix).with_code(cause.code)

        # A new logon may not have this terminal's variable.
        if not verdict.is_in_its_env and verdict.site in search_path(self.account, "PYTHONPATH"):
            stored = Stored(value=self.account.variables["PYTHONPATH"], kind="String")
            variables = [Variable(name="PYTHONPATH", stored=stored), *survey.variables]
            survey = survey.model_copy(update={"variables": variables})
        self.pc.say(tr("GPU check of {env}", env=env.prefix))
        checked = CheckedEnv(
            env.prefix,
            str(python.prefix),
            env.torch_cuda,
            by_its_owner,
            is_ours=False,
            is_venv=python.kind == "venv",
            personal=True,
            site=str(verdict.site),
        )
        check = GpuCheck(survey, [checked])
        return check.judge(self.pc.session.run(Outputs, check.script(seconds), check.longest(seconds)))

    def _for_its_python(self, advice: Sentence, verdict: Verdict) -> Sentence:
        """A bare `pip` is right only in a conda env that has been activated."""
        python, values = verdict.python, dict(advice.values)
        if advice.key != "reinstall-torch":
            inner = {name: self._for_its_python(v, verdict) for name, v in values.items() if isinstance(v, Sentence)}
            return replace(advice, values=tuple((values | inner).items()))
        if python and python.kind == "conda" and verdict.is_in_its_env:
            return advice
        version = version_of_site(verdict.site)
        is_users = version is not None and not verdict.is_in_its_env
        exe = program(python.exe) if python else f"py -{version}" if version else "python"
        return sentence("run-this", command=f"{exe} -m {values['pip']}{' --user' * is_users}")

    def _half_precision(self, env: InstalledEnv, faults: list[Finding]) -> Iterator[Finding]:
        catalog, torch = self.target.catalog, (env.torch or "").partition("+")[0]
        build = catalog.build(torch, env.torch_cuda)
        cards = [card for card in self.target.stack.cards if build and half_precision_fails(catalog, [card], build)]
        if cards and not any(each.status for each in faults):
            values = {"env": env.prefix, "torch": torch, "cuda": env.torch_cuda, "card": cards[0].name}
            yield replace(remark("half-precision-nan.other-python", **values), advice=sentence("float32-or-new-env"))

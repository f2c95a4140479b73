"""This PC during a run: surveyed as its user, and changed as an administrator only where that is needed."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from gpulab.diagnosis.finding import Finding, Step, repair
from gpulab.diagnosis.survey import Stored, Survey, Variable
from gpulab.facts.gpu import TORCH_VARIABLES
from gpulab.on_pc import scripts
from gpulab.own_pc import policy, windows
from gpulab.own_pc.condas import Place
from gpulab.own_pc.lab import OwnLab
from gpulab.run.pc import Pc
from gpulab.transport.base import Transport
from gpulab.transport.local import LocalTransport


class OwnPc(Pc):
    def __init__(self, lab: OwnLab, place: Place, more_envs: Sequence[Path] = ()) -> None:
        super().__init__(lab.hosts[0])
        self.host.connector_data["gpulab"] = self
        self.place, self._more_envs = place, more_envs
        self.runs_jobs_inline = True
        self.rights_refused = self._elevating = False

    @cached_property
    def elevated(self) -> Transport:
        return LocalTransport(elevated=True)

    @property
    def transport(self) -> Transport:
        return self.elevated if self._elevating else super().transport

    @contextlib.contextmanager
    def as_administrator(self) -> Iterator[None]:
        """Inside, scripts run elevated, and jobs are a lab PC's: scheduled tasks with their files in Program Files."""
        self._switch(inline=False)
        try:
            yield
        finally:
            self._switch(inline=True)

    def _switch(self, *, inline: bool) -> None:
        # Even a stale survey must go: its folders are the other account's.
        self.runs_jobs_inline, self.last_survey = inline, None
        self.forget()

    @property
    def _in_machine_steps(self) -> bool:
        return not self.runs_jobs_inline

    def ask(
        self, model: type[scripts.Model], name: str, arguments: Mapping[str, Any], seconds: float = 0
    ) -> scripts.Model:
        # The survey does not come through here: the administrator may be another account, with another profile.
        self._elevating = self._in_machine_steps
        try:
            return super().ask(model, name, arguments, seconds)
        finally:
            self._elevating = False

    def _survey_arguments(self) -> dict[str, Any]:
        own = {
            "conda_prefix": str(self.place.conda),
            "env_root": str(self.place.env_root),
            "more_envs": list(map(str, self._more_envs)),
        }
        machine = {"personal": False, "work_dir": None} if self._in_machine_steps else {}
        return super()._survey_arguments() | own | machine

    @property
    def survey(self) -> Survey:
        survey = super().survey
        own = [
            Variable(name=name, stored=Stored(value=value, kind="String"))
            for name in TORCH_VARIABLES
            if (value := windows.user_variable(name)) is not None
        ]
        return survey.model_copy(update={"variables": [*own, *survey.variables]}) if own else survey

    @property
    def findings(self) -> list[Finding]:
        findings = super().findings
        if self._in_machine_steps:
            return [each for each in findings if each.step in policy.NEED_RIGHTS or each.refuses or not each.step]
        return self._allowed([*policy.without_drift(findings, self.survey, self.target), *self._machine_leftovers()])

    @property
    def check_findings(self) -> list[Finding] | None:
        return self._check_findings

    @check_findings.setter
    def check_findings(self, findings: list[Finding] | None) -> None:
        self._check_findings = findings and self._allowed(findings)

    def _allowed(self, findings: list[Finding]) -> list[Finding]:
        return policy.apply(findings, self.survey, self.target, self.place, self.keeps_old_envs, self.rights_refused)

    def _machine_leftovers(self) -> Iterator[Finding]:
        """An installer outlives an interrupted run, whose clean-up then never came."""
        home = Path(self.survey.folders.program_files, "gpulab")
        if os.path.exists(home / "jobs" / "job.ps1"):  # noqa: PTH110  (Path.exists raises where access is denied)
            message = f"a run has left its working files in {home}"
            yield repair("leftovers", Step.PREREQUISITES, message, f"remove gpulab's working files from {home}")

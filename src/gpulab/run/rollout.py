"""Takes one piece of work to all chosen PCs: the plan, each PC's turn, and the closing report."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import click
import gevent
from pyinfra.api import Host, State

from gpulab import report
from gpulab.base.text import one_line, shortened
from gpulab.diagnosis.finding import Finding
from gpulab.errors import GpulabError
from gpulab.lab.lab import Lab
from gpulab.lab.opening import rerun_command
from gpulab.report.closing import print_closing
from gpulab.report.model import PcReport
from gpulab.run.outcome import interrupted, report_of, was_cleared, went_well, worth_saving
from gpulab.run.pc import Pc
from gpulab.run.plan import blocks
from gpulab.run.together import look_at_all, showing_progress

_SAVE_SECONDS = 15
_NOT_IN_THE_PLAN = ["slow to answer, so not in this plan; going ahead includes whatever it turns out to need"]


class Work(Protocol):
    name: str

    def look(self, pc: Pc) -> list[Finding]:
        """What the PC needs. Changes nothing."""

    def plan(self, looked: dict[Pc, list[Finding]]) -> str: ...

    def act(self, pc: Pc) -> list[Finding]:
        """Does the work, and returns what is still wrong. Never raises."""


class Rollout:
    def __init__(self, lab: Lab, work: Work) -> None:
        self.lab = lab
        self.work = work
        self.looked: dict[Pc, list[Finding]] = {}
        self._unsaved: list[PcReport] = []
        self._cleanup = contextlib.ExitStack()

    def show_plan(self) -> None:
        self.looked = look_at_all(self.lab, self.work.look, leave_the_slowest=not self.lab.dry)
        slow = [host.name for host in self.lab.hosts if Pc.of(host) not in self.looked]
        lines = [*self.work.plan(self.looked).split("\n"), *blocks(dict.fromkeys(slow, _NOT_IN_THE_PLAN))]
        indented = (line[: len(line) - len(line.lstrip())] + shortened(one_line(line)) for line in lines)
        click.echo("\n" + "\n".join(indented), err=True)

    @property
    def stuck(self) -> bool:
        """Whether the plan found something that no step mends."""
        return any(each.status and not each.step for findings in self.looked.values() for each in findings)

    def act(self, state: State, host: Host) -> bool:
        # pyinfra passes `state` and `host` by these names, and only then heeds the result.
        if not self.lab.acting:
            self.lab.acting = True
            self._cleanup.enter_context(showing_progress(self.lab))
            self._cleanup.callback(gevent.spawn(self._keep_saving).kill)
        pc = Pc.of(host)
        refused = [finding for finding in self.looked.get(pc, []) if finding.refuses]
        # What the plan could not foresee, it has not been agreed to; only a PC that was asleep is tried again.
        stays_refused = refused and not pc.can_be_woken(refused[0].code)
        findings = self.looked[pc] if stays_refused else self.work.act(pc)
        pc.result = report_of(pc, findings)
        self._unsaved.append(pc.result)
        self.lab.progress.finish(pc.name, pc.result.status)
        host.connector.disconnect()
        return went_well(pc.result)

    def _keep_saving(self) -> None:
        """So that a controller that is killed has lost little."""
        while True:
            gevent.sleep(_SAVE_SECONDS)
            if self._unsaved:
                results, self._unsaved = self._unsaved, []
                with contextlib.suppress(GpulabError):
                    report.save(self.lab.folder, worth_saving(results))

    def stop(self) -> None:
        """Ends the progress lines and the saving."""
        self._cleanup.close()

    def close(self, options: Mapping[str, Any]) -> bool:
        """Prints and saves the results. Returns whether all went well."""
        results = [pc.result or interrupted(pc) for pc in map(Pc.of, self.lab.hosts)]
        for line in blocks({result.name: _cleared_lines(result) for result in results if was_cleared(result)}):
            click.echo(line, err=True)
        if others := [result for result in results if not was_cleared(result)]:
            print_closing(others, rerun_command(options))
        # The page is the whole lab's, so it names the plain deploy.
        deploy = rerun_command({name: options[name] for name in options if name == "inventory"})
        try:
            report.save(self.lab.folder, worth_saving(results), deploy)
        except GpulabError as error:
            click.echo(error.render(), err=True)
        else:
            click.echo(f"Report: {Path('reports', 'latest.html')}", err=True)
        return all(map(went_well, results))


def _cleared_lines(result: PcReport) -> list[str]:
    done, *left = (one_line(finding.message) for finding in result.findings)
    return [done, *(f"stays: {text}" for text in left)]

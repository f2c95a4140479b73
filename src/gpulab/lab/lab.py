"""What the PCs of one run share."""

import atexit
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import click
from pyinfra.api import Host, State

from gpulab import report
from gpulab.depot import Depot
from gpulab.lab.connectors import WinRMConnector
from gpulab.lab.precedence import Layered, check_card_files, settings_for
from gpulab.lock.checks import check_settings
from gpulab.report.model import PcReport
from gpulab.report.progress import Progress
from gpulab.stack import Card, Catalog, load_catalog
from gpulab.transport.passwords import password_for

_labs: dict[State, "Lab"] = {}


class Lab:
    def __init__(self, state: State) -> None:
        _labs[state] = self
        self.state = state
        self.folder = Path(state.cwd or ".").resolve()
        self.in_charge = False  # gpulab, not pyinfra, reports on this run
        self.may_solve = True  # False for doctor, which never needs the internet
        self.dry = False
        self.acting = False  # the plan is over; only now are PCs woken
        self.personal = False
        self.command_line = click.get_current_context(silent=True)
        self._settings: dict[Host | None, Layered] = {}

    @staticmethod
    def of(state: State) -> "Lab":
        if state not in _labs:
            # Imported here because it builds on this module.
            from gpulab.run.takeover import take_over_if_ours

            take_over_if_ours(Lab(state))
        return _labs[state]

    @cached_property
    def hosts(self) -> list[Host]:
        """The chosen PCs, in the order of the list."""
        limit = None if self.state.limit_hosts is None else set(self.state.limit_hosts)
        return [host for host in self.state.inventory if limit is None or host in limit]

    @cached_property
    def catalog(self) -> Catalog:
        return load_catalog(self.folder)

    @cached_property
    def depot(self) -> Depot:
        depot = Depot(self.folder)
        atexit.register(depot.close)
        return depot

    @cached_property
    def progress(self) -> Progress:
        return Progress([host.name for host in self.hosts])

    @cached_property
    def earlier_reports(self) -> dict[str, PcReport]:
        return {pc.name: pc for pc in report.load(self.folder).pcs}

    def settings_for(self, host: Host | None, cards: Sequence[Card] = ()) -> Layered:
        if cards:
            return settings_for(self.state.inventory, host, cards)
        if host not in self._settings:
            self._settings[host] = settings_for(self.state.inventory, host)
        return self._settings[host]

    def check_settings(self) -> None:
        """Refuses bad settings before anything connects."""
        check_card_files(self.state.inventory, self.catalog)
        for host in (None, *self.hosts):
            check_settings(self.settings_for(host).settings, self.folder)

    def get_passwords(self) -> None:
        """Before the PCs start: a prompt would hold up all of them, and child processes must not inherit any."""
        for host in self.hosts:
            if issubclass(host.connector_cls, WinRMConnector):
                password_for(self.settings_for(host).settings, self.folder)

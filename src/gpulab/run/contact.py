"""How one PC is asked: a script goes in, its result comes out, and a lost link is waited out."""

import time
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pyinfra.api import Host

from gpulab.errors import GpulabError
from gpulab.lab.connectors import PowerShellConnector
from gpulab.lab.lab import Lab
from gpulab.on_pc import scripts
from gpulab.transport.base import Output, Transport, TransportError
from gpulab.transport.wake import wake

RESTARTING = "restarting"  # in the report of a PC whose run ended during its reboot
_QUICK_SECONDS = 180
_FIRST_CONTACT_TRIES = 3
_TRIES_FOR_A_RESULT = 3


class Contact:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.name = host.name
        self.lab = Lab.of(host.state)
        self.settings, self.origins = self.lab.settings_for(host)
        self.answered = False
        self.owes_a_reply = False
        self.has_work = False  # many scripts will follow, so one PowerShell stays for them
        self._last_script = ""

    @property
    def transport(self) -> Transport:
        if not isinstance(self.host.connector, PowerShellConnector):
            raise GpulabError(f"{self.name} is not a WinRM host", f"list it as `@winrm/{self.name}`")
        return self.host.connector.transport

    @property
    def remote_commands(self) -> int:
        connector = self.host.connector
        return self.transport.commands if isinstance(connector, PowerShellConnector) and connector.has_transport else 0

    def step(self, text: str) -> None:
        self.lab.progress.step(self.name, text)

    def ask(
        self, model: type[scripts.Model], name: str, arguments: Mapping[str, Any], seconds: float = 0
    ) -> scripts.Model:
        """Runs on_pc/NAME.ps1. `seconds` is how long the script itself means to take."""
        self._last_script = name
        return self.run(model, scripts.script(name, arguments), seconds + _QUICK_SECONDS)

    def run(self, model: type[scripts.Model], script: str, timeout: float) -> scripts.Model:
        """Every script is safe to send twice."""
        self.owes_a_reply = True
        try:
            for _ in range(_TRIES_FOR_A_RESULT):
                output = self._run_until_answered(script, timeout)
                # A shutdown or a virus scanner can end PowerShell, or keep it from starting.
                if scripts.has_result(output.stdout):
                    break
            return scripts.result(model, output.stdout, output.stderr)
        finally:
            self.owes_a_reply = False

    def _run_until_answered(self, script: str, timeout: float) -> Output:
        tries, give_up_at = 0, None
        while True:
            try:
                output = self.transport.run(script, timeout=timeout, resident=self.has_work)
            except TransportError as error:
                tries += 1
                give_up_at = give_up_at or time.monotonic() + self._patience(error)
                at_first_contact = (
                    not self.answered and error.code == "connection-lost" and tries < _FIRST_CONTACT_TRIES
                )
                if not error.passing or (time.monotonic() >= give_up_at and not at_first_contact):
                    raise
                time.sleep(min(tries / 4, 5))
            else:
                self.answered = True
                return output

    def can_be_woken(self, code: str) -> bool:
        return code == "switched-off" and bool(self.settings.mac and self.settings.wake_timeout)

    def _patience(self, error: TransportError) -> float:
        wakes = self.lab.acting and self.can_be_woken(error.code)
        if wakes:
            wake(self.settings)
        if self.answered:
            return self.settings.reboot_timeout
        if wakes:
            self.step("waking it")
        return max(self.settings.wake_timeout if wakes else 0, self._rest_of_an_earlier_reboot())

    def _rest_of_an_earlier_reboot(self) -> float:
        earlier = self.lab.earlier_reports.get(self.name)
        if earlier is None or all(finding.code != RESTARTING for finding in earlier.findings):
            return 0
        since = max(time.time() - datetime.fromisoformat(earlier.checked_at).timestamp(), 0)
        rest = self.settings.reboot_countdown + self.settings.reboot_timeout - since
        if rest > 0:
            self.step("waiting for it to restart")
        return rest

"""`keep_trying`: waits for one PC that is off or in use. Meanwhile it holds no turn, no place and no connection."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from gpulab import pyinfra_hooks
from gpulab.diagnosis.activity import why_in_use
from gpulab.diagnosis.finding import Finding, first_cause
from gpulab.errors import GpulabError
from gpulab.language import tr
from gpulab.pc.activity import look_at_activity
from gpulab.pc.pc import ManagedPc
from gpulab.pc.results import as_finding
from gpulab.transport.base import TransportError

# What a PC gives while it is off, starting or shutting down. A rejected login is never among them.
_OFF = ("switched-off", "unknown-name", "port-closed", "connection-lost", "no-return")
_LONGEST_PAUSE_WHILE_OFF = 15
_LONGEST_PAUSE_WHILE_IN_USE = 60
# A PC that sleeps with someone logged on is still in use when it wakes.
_REST_AFTER_A_VAIN_WAKING = 1800


def is_off(cause: Finding) -> bool:
    return cause.code in _OFF


def is_in_use(cause: Finding) -> bool:
    """Also a PC that needs a reboot, and may not have it for that reason."""
    return cause.code == "in-use" or cause.status == "in-use"


def worth_waiting_for(findings: Sequence[Finding]) -> Finding | None:
    cause = first_cause(findings)
    return cause if cause and (is_off(cause) or is_in_use(cause)) else None


@dataclass
class Waiting:
    pc: ManagedPc
    until: float  # on the monotonic clock
    _pause: float = 0.5  # it only grows, so that a PC that fails again and again is not hammered
    _wake_from: float = 0

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self.until

    def first_look(self) -> Finding | None:
        """Why the PC must be waited for before its first operation. Runs no command."""
        try:
            self.pc.session.look_once(self.pc.session.transport.connect, wake=True)
        except GpulabError as error:
            return as_finding(error) if _is_silence(error) else None
        return None

    def wait(self, cause: Finding) -> bool:
        """Returns whether the PC is worth another try, or else the time is up."""
        pc, session, in_use = self.pc, self.pc.session, is_in_use(cause)
        if in_use:
            pc.lab.progress.waiting(pc.name, tr("waiting for it to be free (`keep_trying`)"))
        else:
            pc.lab.progress.waiting(pc.name, tr("waiting for it to be switched on (`keep_trying`)"))
        with suppress(GpulabError):
            pc.lab.depot.start_worker()  # it keeps the controller from sleeping
        with pyinfra_hooks.stepping_aside(pc.host):
            # A short `keep_trying` does not cut `wake_timeout` short.
            while (left := max(self.until, session.waking_until) - time.monotonic()) > 0:
                session.let_go()
                self._pause = min(2 * self._pause, _LONGEST_PAUSE_WHILE_IN_USE if in_use else _LONGEST_PAUSE_WHILE_OFF)
                time.sleep(min(self._pause, left))
                if self._has_changed(in_use):
                    pc.log.is_restarting = False
                    return True
            session.let_go()
        session.may_wake = False  # that has been tried
        return False

    def _has_changed(self, in_use: bool) -> bool:
        """After any other error too, so that the next try reports it."""
        pc, session, wake = self.pc, self.pc.session, time.monotonic() >= self._wake_from
        was_being_woken = bool(session.waking_until)
        try:
            if not in_use:
                session.look_once(session.transport.connect, wake=wake)
                return True
            survey = session.look_once(lambda: look_at_activity(pc), wake=wake)
        except GpulabError as error:
            return not _is_silence(error)
        if was_being_woken:
            self._wake_from = time.monotonic() + _REST_AFTER_A_VAIN_WAKING
        return not why_in_use(survey, pc.settings)


def _is_silence(error: GpulabError) -> bool:
    is_starting = isinstance(error, TransportError) and error.passing and error.code == "bad-reply"
    return error.code in _OFF or is_starting

"""Runs scripts on a PC through a WinRM shell."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, TypeVar, cast
from xml.etree.ElementTree import ParseError

from winrm.exceptions import WinRMOperationTimeoutError, WinRMTransportError, WSManFaultError
from winrm.protocol import Protocol

from gpulab.errors import GpulabError
from gpulab.settings import Settings
from gpulab.transport import bootstrap
from gpulab.transport.base import MAX_OUTPUT_BYTES, Output, TransportError
from gpulab.transport.encrypted_http import REPLY_SECONDS, Link, unexpected_status
from gpulab.transport.http_socket import bad_reply, connection_lost
from gpulab.transport.passwords import password_for

_T = TypeVar("_T")

_OPERATION_SECONDS = REPLY_SECONDS - 10
_CLEAN_UP_SECONDS = 5
_RESIDENT_START_SECONDS = 30
# Windows removes a shell that is idle this long, and so those of a controller that was killed.
_SHELL_IDLE = "PT180S"
# Every command of a shell counts against the account's quota of operations until the shell is closed.
_COMMANDS_PER_SHELL = 100

_ACCESS_DENIED = (5, 0x80070005)
_NO_SUCH_SHELL = 2150858843


class _Fault(TransportError):
    """WinRM understood a request and did not carry it out."""

    def __init__(self, reason: str, number: int | None = None) -> None:
        super().__init__(
            f"WinRM on the PC refused a request: {' '.join(reason.split())[:300]}",
            "run again in a few minutes, or restart the PC",
            code="bad-reply",
            passing=True,  # shutting down, starting up, or out of quota
        )
        self.number = number


class _StillBusy(_Fault):
    """WinRM's answer when nothing has happened within the operation timeout."""


@lru_cache(maxsize=8)
def _pieces_of(script: str) -> tuple[bytes, ...]:
    """PCs that are alike get the same script at the same time, and share this copy."""
    return tuple(bootstrap.script_input(script))


class WinRMTransport:
    """A `Transport` for one greenlet or thread at a time. It connects on first use."""

    def __init__(self, name: str, settings: Settings, lab: Path) -> None:
        self.commands = 0
        self._settings = settings
        self._lab = lab
        self._link = Link(name, settings, lab)
        # pywinrm writes and reads the messages and the link carries them. Only with "kerberos" does it want no login.
        self._soap = Protocol(name, transport="kerberos")
        self._soap.transport = cast(Any, self._link)
        self._shell: str | None = None
        self._commands_left = 0
        self._finished_command: str | None = None
        self._cmd_works: bool | None = None
        self._resident: str | None = None  # the command that waits for another script
        self._resident_works = True

    def connect(self) -> None:
        """Proves that the PC answers and accepts the login. Starts nothing."""
        self._link.open()

    def run(self, script: str, *, timeout: float, resident: bool = False) -> Output:
        if resident and (self._resident or self._start_resident()):
            output = self._run_powershell(bootstrap.script_input(script), time.monotonic() + timeout, stays=True)
            if self._resident:
                return output
        return self._run(lambda: iter(_pieces_of(script)), timeout)

    def upload(self, local_path: str, remote_path: str, *, timeout: float) -> None:
        bootstrap.check_upload(self._run(lambda: bootstrap.upload_input(local_path, remote_path), timeout), remote_path)

    def controller_address(self) -> str:
        if not self._link.own_address:
            self.connect()
        return self._link.own_address

    def close(self) -> None:
        self._abandon_shell()
        self._link.close()

    def _start_resident(self) -> bool:
        """Where a PC holds back output until its program ends, each script gets a PowerShell of its own."""
        if self._resident_works and self._cmd_works is not None:
            try:
                self._run_powershell(bootstrap.resident_input(), time.monotonic() + _RESIDENT_START_SECONDS, stays=True)
            except TransportError as error:
                if not (error.code == "timeout" and error.may_have_run):
                    raise
                self._resident_works = False
        return self._resident is not None

    def _run(self, stdin: Callable[[], Iterator[bytes]], timeout: float) -> Output:
        password_for(self._settings, self._lab)  # time at the prompt is not the PC's
        deadline = time.monotonic() + timeout
        output = self._run_powershell(stdin(), deadline)
        if self._cmd_works is None:
            self._cmd_works = bool(output.stdout) or not output.exit_code or self._cmd_echoes(deadline)
            if not self._cmd_works:
                self.commands -= 1
                return self._run_powershell(stdin(), deadline)
        return output

    def _cmd_echoes(self, deadline: float) -> bool:
        """An AutoRun entry that a removed Anaconda leaves behind makes cmd.exe exit before it runs anything."""
        try:
            return "gpulab" in self._execute("echo", ("gpulab",), iter(()), deadline).stdout
        except TransportError:
            return True

    def _run_powershell(self, stdin: Iterator[bytes], deadline: float, *, stays: bool = False) -> Output:
        # Only cmd.exe can say where Windows is, and on another drive a student could make a C:\Windows.
        windows = r"C:\Windows" if self._cmd_works is False else "%SystemRoot%"
        return self._execute(rf"{windows}\{bootstrap.POWERSHELL}", bootstrap.arguments(), stdin, deadline, stays=stays)

    def _execute(
        self, program: str, arguments: tuple[str, ...], stdin: Iterator[bytes], deadline: float, *, stays: bool = False
    ) -> Output:
        self._link.deadline = deadline
        started_before = self.commands
        waiting, self._resident = self._resident, None
        try:
            if stays and waiting and self._shell:
                shell, command = self._shell, waiting
            else:
                self._finished_command = self._finished_command or waiting
                shell, command = self._start(program, arguments)
            self._feed(shell, command, stdin, end=not stays)
            output, ended = self._receive(shell, command, until_mark=stays)
        except TransportError as error:
            may_have_run = self.commands > started_before
            is_late = time.monotonic() >= deadline and error.code in ("connection-lost", "timeout")
            self._commands_left = 0
            if is_late or error.code in ("bad-reply", "too-much-output", "upload-failed"):
                self._abandon_shell()  # this also ends the script
            if is_late:
                raise bootstrap.timed_out(may_have_run=may_have_run) from None
            error.may_have_run = may_have_run
            raise
        except BaseException:
            self._commands_left = 0
            raise
        if ended:
            self._finished_command = command
        else:
            self._resident = command
        return output

    def _start(self, program: str, arguments: tuple[str, ...]) -> tuple[str, str]:
        if self._shell and self._commands_left:
            try:
                return self._shell, self._start_in(self._shell, program, arguments)
            except TransportError as error:
                # A reboot, the idle timeout or a quota ends a shell, and a quiet connection dies unnoticed.
                if not (isinstance(error, _Fault) or error.code == "connection-lost"):
                    raise
        self._delete_shell()
        self._shell = self._ask(self._soap.open_shell, codepage=65001, idle_timeout=_SHELL_IDLE)
        if not self._shell:
            raise bad_reply("it names no shell")
        self._commands_left = _COMMANDS_PER_SHELL
        return self._shell, self._start_in(self._shell, program, arguments)

    def _start_in(self, shell: str, program: str, arguments: tuple[str, ...]) -> str:
        if self._finished_command:
            # Put off until now, because closing the shell does the same for its last command.
            finished, self._finished_command = self._finished_command, None
            with suppress(_Fault):
                self._ask(self._soap.cleanup_command, shell, finished)
        self._commands_left -= 1
        direct = self._cmd_works is False
        return self._ask(
            self._soap.run_command, shell, program, arguments, console_mode_stdin=False, skip_cmd_shell=direct
        )

    def _feed(self, shell: str, command: str, stdin: Iterator[bytes], *, end: bool) -> None:
        """The bootstrap does nothing until the script has come, so all that went before was safe to repeat."""
        for number, (piece, following) in enumerate(pairwise(chain(stdin, [None]))):
            if number == 0:
                self._link.open()
                self.commands += 1
            if not self._send(shell, command, piece or b"", end=end and following is None):
                break

    def _send(self, shell: str, command: str, piece: bytes, *, end: bool) -> bool:
        """False if the program no longer reads; its output then says why."""
        try:
            self._ask(self._soap.send_command_input, shell, command, piece, end=end)
        except _StillBusy:
            return True  # WinRM has the piece, and sending it again would double it
        except _Fault:
            return False
        return True

    def _receive(self, shell: str, command: str, *, until_mark: bool) -> tuple[Output, bool]:
        """Also says whether the program has ended."""
        stdout, stderr = bytearray(), bytearray()
        while True:
            try:
                out, err, exit_code, done = self._ask(self._soap.get_command_output_raw, shell, command)
            except _StillBusy:
                continue
            except _Fault as fault:
                raise connection_lost() if fault.number == _NO_SUCH_SHELL else fault from None
            stdout += out
            stderr += err
            if len(stdout) + len(stderr) > MAX_OUTPUT_BYTES:
                raise bootstrap.too_much_output()
            if done:
                return bootstrap.decode_output(exit_code, stdout, stderr), True
            if until_mark and stdout.endswith((bootstrap.RESIDENT_MARK + b"\n", bootstrap.RESIDENT_MARK + b"\r\n")):
                return bootstrap.decode_output(0, stdout.rpartition(bootstrap.RESIDENT_MARK)[0], stderr), False

    def _delete_shell(self) -> None:
        """Keeps the shell's id if the PC cannot be reached, to try again before the next shell is opened."""
        if self._shell:
            with suppress(_Fault):
                self._ask(self._soap.close_shell, self._shell, close_session=False)
        self._shell = self._finished_command = None

    def _abandon_shell(self) -> None:
        self._commands_left, self._resident = 0, None
        self._link.deadline = time.monotonic() + _CLEAN_UP_SECONDS
        with suppress(GpulabError):
            self._delete_shell()

    def _ask(self, request: Callable[..., _T], *arguments: Any, **options: Any) -> _T:
        """One request, with all of pywinrm's errors turned into ours."""
        left = self._link.deadline - time.monotonic()
        if left <= 0:
            raise bootstrap.timed_out(may_have_run=False)
        self._soap.operation_timeout_sec = max(1, min(_OPERATION_SECONDS, int(left)))
        try:
            return request(*arguments, **options)
        except WinRMOperationTimeoutError:
            raise _StillBusy("it took too long") from None
        except WSManFaultError as fault:
            if fault.wsman_fault_code in _ACCESS_DENIED or (fault.fault_subcode or "").endswith(":AccessDenied"):
                raise TransportError(
                    f"the PC accepts the password of `{self._settings.winrm_user}` but lets it run no commands",
                    "add the account to the PC's Administrators group; "
                    "for a local account, also run the script from `gpulab enroll` there",
                    code="not-admin",
                ) from None
            raise _Fault(fault.reason, fault.wsman_fault_code) from None
        except WinRMTransportError as error:
            raise unexpected_status(error.code) from None
        except (ParseError, StopIteration, AssertionError, AttributeError, LookupError, ValueError):
            # pywinrm takes the shape of a reply on trust.
            raise bad_reply("it is not the XML that was asked for") from None

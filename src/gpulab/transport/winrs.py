"""One shell of Windows Remote Shell, and the requests that it is made of."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any, TypeVar, cast
from xml.etree.ElementTree import ParseError

from winrm.exceptions import WinRMOperationTimeoutError, WinRMTransportError, WSManFaultError
from winrm.protocol import Protocol

from gpulab.errors import GpulabError
from gpulab.language import tr
from gpulab.transport import bootstrap
from gpulab.transport.base import MAX_OUTPUT_BYTES, Output, TransportError, timed_out, too_much_output
from gpulab.transport.encrypted_http import REPLY_SECONDS, Link, unexpected_status
from gpulab.transport.http_socket import bad_reply, connection_lost

_T = TypeVar("_T")

_OPERATION_SECONDS = REPLY_SECONDS - 10
_CLEAN_UP_SECONDS = 5
_BUSY_SECONDS, _BUSY_TRIES = 5.0, 3
# Windows removes a shell that is idle this long, and so those of a controller that was killed.
_SHELL_IDLE = "PT180S"
# Every command of a shell counts against the account's quota of operations until the shell is closed.
_COMMANDS_PER_SHELL = 100

_ACCESS_DENIED = (5, 0x80070005)
_BUSY = (170, 0x800700AA)
_NO_SUCH_SHELL = 2150858843


class _Fault(TransportError):
    """WinRM understood a request and did not carry it out."""

    def __init__(self, reason: str, number: int | None = None) -> None:
        super().__init__(
            tr("WinRM on the PC refused a request: {reason}", reason=" ".join(reason.split())[:300]),
            tr("run again in a few minutes, or restart the PC"),
            code="bad-reply",
            passing=True,  # shutting down, starting up, or out of quota
        )
        self.number = number


class _StillBusy(_Fault):
    """WinRM's answer when nothing has happened within the operation timeout."""


class Service:
    """A PC's WinRM service. Its shells share the connection."""

    def __init__(self, name: str, link: Link, user: str) -> None:
        self.link, self.user = link, user
        # pywinrm writes and reads the messages and the link carries them. Only with "kerberos" does it want no login.
        self.soap = Protocol(name, transport="kerberos")
        self.soap.transport = cast(Any, link)

    def ask(self, deadline: float, request: Callable[..., _T], *arguments: Any, **options: Any) -> _T:
        """One request, with all of pywinrm's errors turned into ours."""
        left = deadline - time.monotonic()
        if left <= 0:
            raise timed_out(may_have_run=False)
        self.link.deadline = deadline
        self.soap.operation_timeout_sec = max(1, min(_OPERATION_SECONDS, int(left)))
        try:
            return request(*arguments, **options)
        except WinRMOperationTimeoutError:
            raise _StillBusy(tr("it took too long")) from None
        except WSManFaultError as fault:
            is_denied = (fault.fault_subcode or "").endswith(":AccessDenied")
            raise _Fault(fault.reason, _ACCESS_DENIED[0] if is_denied else fault.wsman_fault_code) from None
        except WinRMTransportError as error:
            raise unexpected_status(error.code) from None
        except (ParseError, StopIteration, AssertionError, AttributeError, LookupError, ValueError):
            # pywinrm takes the shape of a reply on trust.
            raise bad_reply(tr("it is not the XML that was asked for")) from None


class Shell:
    """Runs one command at a time. It is opened on first use, and again when Windows has closed it."""

    def __init__(self, service: Service) -> None:
        self.scripts_sent = 0
        self.waiting: str | None = None  # the command that waits for more input
        self._service, self._soap = service, service.soap
        self._id: str | None = None
        self._commands_left = 0
        self._finished: str | None = None
        self._deadline = 0.0
        self._has_sent = False

    @property
    def is_open(self) -> bool:
        return self._id is not None

    def execute(
        self,
        command_line: tuple[str, ...],
        stdin: Iterator[bytes],
        deadline: float,
        *,
        stays: bool = False,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Output:
        """With `stays`, the output ends at the resident's mark, and the next input goes to the same command."""
        self._deadline, self._has_sent = deadline, False
        waiting, self.waiting = self.waiting, None
        try:
            shell, command = (self._id, waiting) if waiting and self._id else self._start(command_line)
            self._feed(shell, command, stdin, meanwhile, end=not stays)
            output, ended = self._receive(shell, command, meanwhile, until_mark=stays)
        except TransportError as error:
            is_late = time.monotonic() >= deadline and error.code in ("connection-lost", "timeout")
            self._commands_left = 0
            if is_late or error.code in ("bad-reply", "too-much-output", "upload-failed"):
                self.close()  # this also ends the script
            if is_late:
                raise timed_out(may_have_run=self._has_sent) from None
            error.may_have_run = self._has_sent
            raise
        except BaseException:
            self._commands_left = 0
            raise
        if ended:
            self._finished = command
        else:
            self.waiting = command
        return output

    def close(self) -> None:
        self._commands_left, self.waiting = 0, None
        self._deadline = time.monotonic() + _CLEAN_UP_SECONDS
        with suppress(GpulabError):
            self._delete()

    def _ask(self, request: Callable[..., _T], *arguments: Any, **options: Any) -> _T:
        return self._service.ask(self._deadline, request, *arguments, **options)

    def _start(self, command_line: tuple[str, ...]) -> tuple[str, str]:
        if self._id and self._commands_left:
            try:
                return self._id, self._start_in(self._id, command_line)
            except TransportError as error:
                # A reboot, the idle timeout or a quota ends a shell, and a quiet connection dies unnoticed.
                if not (isinstance(error, _Fault) or error.code == "connection-lost"):
                    raise
        shell = self._open()
        try:
            return shell, self._start_in(shell, command_line)
        except _Fault as fault:
            if fault.number not in _ACCESS_DENIED:
                raise
            raise TransportError(
                tr("the PC accepts the account, but refuses to start Windows PowerShell for it"),
                tr("look in the log of that PC's virus scanner for a blocked powershell.exe, and allow it"),
                code="no-powershell",
            ) from None

    def _open(self) -> str:
        self._delete()
        try:
            self._id = self._ask(self._soap.open_shell, codepage=65001, idle_timeout=_SHELL_IDLE)
        except _Fault as fault:
            if fault.number not in _ACCESS_DENIED:
                raise
            raise TransportError(
                tr("the PC accepts the password of `{user}` but lets it run no commands", user=self._service.user),
                tr(
                    "add the account to the PC's Administrators group; "
                    "for a local account, also run the script from `gpulab enroll` there"
                ),
                code="not-admin",
            ) from None
        if not self._id:
            raise bad_reply(tr("it names no shell"))
        self._commands_left = _COMMANDS_PER_SHELL
        return self._id

    def _start_in(self, shell: str, command_line: tuple[str, ...]) -> str:
        if self._finished:
            # Put off until now, because closing the shell does the same for its last command.
            finished, self._finished = self._finished, None
            with suppress(_Fault):
                self._ask(self._soap.cleanup_command, shell, finished)
        self._commands_left -= 1
        return self._ask(self._soap.run_command, shell, command_line[0], command_line[1:], console_mode_stdin=False)

    def _feed(
        self, shell: str, command: str, stdin: Iterator[bytes], meanwhile: Callable[[], None], *, end: bool
    ) -> None:
        """The bootstrap does nothing until the script has come, so all that went before was safe to repeat."""
        for number, (piece, following) in enumerate(pairwise(chain(stdin, [None]))):
            if number == 0:
                self._service.link.open()
                self._has_sent = True
                self.scripts_sent += piece != bootstrap.EMPTY_INPUT
            if not self._send(shell, command, piece or b"", end=end and following is None):
                break
            meanwhile()

    def _send(self, shell: str, command: str, piece: bytes, *, end: bool, tries_left: int = _BUSY_TRIES) -> bool:
        """False if the program no longer reads; its output then says why."""
        try:
            self._ask(self._soap.send_command_input, shell, command, piece, end=end)
        except _StillBusy:
            return True  # WinRM has the piece, and sending it again would double it
        except _Fault as fault:
            if fault.number not in _BUSY:
                return False
            if not tries_left:
                raise
            time.sleep(_BUSY_SECONDS)  # an overloaded PC is still at work on the piece before
            return self._send(shell, command, piece, end=end, tries_left=tries_left - 1)
        return True

    def _receive(
        self, shell: str, command: str, meanwhile: Callable[[], None], *, until_mark: bool
    ) -> tuple[Output, bool]:
        """Also says whether the program has ended."""
        stdout, stderr = bytearray(), bytearray()
        while True:
            try:
                out, err, exit_code, done = self._ask(self._soap.get_command_output_raw, shell, command)
            except _StillBusy:
                out, err, exit_code, done = b"", b"", 0, False
            except _Fault as fault:
                raise connection_lost() if fault.number == _NO_SUCH_SHELL else fault from None
            stdout += out
            stderr += err
            if len(stdout) + len(stderr) > MAX_OUTPUT_BYTES:
                raise too_much_output()
            if done:
                return bootstrap.decode_output(exit_code, stdout, stderr), True
            if until_mark and stdout.endswith((bootstrap.RESIDENT_MARK + b"\n", bootstrap.RESIDENT_MARK + b"\r\n")):
                return bootstrap.decode_output(0, stdout.rpartition(bootstrap.RESIDENT_MARK)[0], stderr), False
            meanwhile()

    def _delete(self) -> None:
        """Keeps the shell's id if the PC cannot be reached, to try again before the next shell is opened."""
        if self._id:
            with suppress(_Fault):
                self._ask(self._soap.close_shell, self._id, close_session=False)
        self._id = self._finished = None

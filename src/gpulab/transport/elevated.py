"""An elevated PowerShell that starts scripts for an unelevated controller, so that Windows asks only once.

It is Windows' own PowerShell in a window of its own, and all that it does stands on its command line as plain text.
It obeys only the pipe that brings the key whose hash is on that command line, and ends when that pipe closes.
"""

import hashlib
import math
import secrets
import struct
import time
from collections.abc import Callable, Iterator
from typing import Protocol

from gpulab.language import later, tr
from gpulab.transport import bootstrap
from gpulab.transport.base import MAX_OUTPUT_BYTES, Output, TransportError, timed_out, too_much_output

_START_SECONDS = 120
_GRACE_SECONDS = 15
_OUT_OF_TIME, _TOO_MUCH_OUTPUT = 1, 2
_ERROR_CANCELLED = 1223
_PURPOSE = later("gpulab setup does its steps as administrator here. Leave this window open; it closes itself.")

# Starts an elevated PowerShell with these arguments, or raises OSError. The result tells whether it still runs.
Launch = Callable[[list[str]], Callable[[], bool]]


class Pipe(Protocol):
    """A wait ends with an OSError when the other side has gone, or when `may_wait` gives false."""

    name: str

    def accept(self, may_wait: Callable[[], bool]) -> None: ...
    def read(self, size: int, may_wait: Callable[[], bool]) -> bytes: ...
    def write(self, data: bytes, may_wait: Callable[[], bool]) -> None: ...
    def close(self) -> None: ...


def relay_arguments(pipe_name: str, key: bytes) -> list[str]:
    digest = hashlib.sha256(key).digest().hex("-")
    lines = [f"'{tr(_PURPOSE)}'", f"$name = '{pipe_name}'", f"$hash = '{digest}'"]
    lines += filter(None, bootstrap.script_text("elevated_relay.ps1").splitlines())
    return ["-NoProfile", "-NonInteractive", "-Command", "; ".join(lines).replace("{;", "{")]


class Relay:
    def __init__(self, pipe: Pipe, launch: Launch) -> None:
        self._pipe, self._is_open = pipe, True
        try:
            self._start(launch)
        except BaseException:
            self.close()
            raise

    def _start(self, launch: Launch) -> None:
        key = secrets.token_bytes(32)
        try:
            is_running = launch(relay_arguments(self._pipe.name, key))
        except OSError as error:
            raise _not_started(error) from None
        in_time = _within(_START_SECONDS)
        try:
            self._pipe.accept(lambda: in_time() and is_running())
            self._pipe.write(key, in_time)
        except OSError:
            raise _blocked(tr("the PowerShell with administrator rights was started, but did not answer")) from None

    def run(self, stdin: Iterator[bytes], timeout: float) -> Output:
        if not self._is_open:
            raise _stopped(may_have_run=False)
        in_time = _within(timeout + _GRACE_SECONDS)
        try:
            limits = struct.pack("<Bii", 1, math.ceil(timeout), MAX_OUTPUT_BYTES)
            self._pipe.write(limits + _block(" ".join(bootstrap.arguments()).encode()), in_time)
            for piece in filter(None, stdin):
                self._pipe.write(_block(piece), in_time)
            self._pipe.write(_block(b""), in_time)
            ending, exit_code = self._read_number(in_time), self._read_number(in_time)
            stdout, stderr = (self._read(self._read_number(in_time), in_time) for _ in range(2))
        except BaseException as error:
            self.close()
            if not isinstance(error, OSError):
                raise
            raise _stopped(may_have_run=True) from None
        if ending == _OUT_OF_TIME:
            raise timed_out(may_have_run=True)
        if ending == _TOO_MUCH_OUTPUT:
            raise too_much_output()
        return bootstrap.decode_output(exit_code, stdout, stderr)

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._pipe.close()

    def _read(self, size: int, in_time: Callable[[], bool]) -> bytearray:
        data = bytearray()
        while len(data) < size:
            data += self._pipe.read(size - len(data), in_time)
        return data

    def _read_number(self, in_time: Callable[[], bool]) -> int:
        return int.from_bytes(self._read(4, in_time), "little", signed=True)


def _block(data: bytes) -> bytes:
    return struct.pack("<i", len(data)) + data


def _within(seconds: float) -> Callable[[], bool]:
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() < deadline


def _not_started(error: OSError) -> TransportError:
    number = getattr(error, "winerror", None)
    if number != _ERROR_CANCELLED:
        return _blocked(
            tr(
                "Windows blocked PowerShell's start with administrator rights: {reason} ({number})",
                reason=error.strerror,
                number=number,
            )
        )
    return TransportError(
        tr("this step needs administrator rights, and Windows' prompt for them was declined or left unanswered"),
        tr("run the same command again and answer Yes, or ask an administrator of this PC to run it"),
        code="not-admin",
    )


def _blocked(message: str) -> TransportError:
    hint = tr(
        "open a terminal with `Run as administrator` and run the same command there; "
        "if that fails too, read the virus scanner's history or ask who manages this PC's policies"
    )
    return TransportError(message, hint, code="not-admin")


def _stopped(*, may_have_run: bool) -> TransportError:
    return TransportError(
        tr("the PowerShell with administrator rights has stopped"),
        tr('run the same command again, and leave the window named "gpulab setup" open'),
        code="connection-lost",
        may_have_run=may_have_run,
    )

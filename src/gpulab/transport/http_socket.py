"""HTTP on one socket, with a deadline for the whole exchange and a limit on the reply."""

import http.client
import io
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, cast

from gpulab.language import tr
from gpulab.transport.base import MAX_OUTPUT_BYTES, TransportError, too_much_output

_GRACE_SECONDS = 0.5


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes


def connection_lost() -> TransportError:
    return TransportError(
        tr("the connection to the PC was lost"),
        tr("check that the PC is still on and on the network, then run again"),
        code="connection-lost",
        passing=True,
    )


def bad_reply(what: str) -> TransportError:
    return TransportError(
        tr("the PC's reply is not one of WinRM: {what}", what=what),
        tr("check the PC's address, `winrm_port` and `winrm_https`; if they are right, restart the PC"),
        code="bad-reply",
    )


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OSError, http.client.IncompleteRead, http.client.ImproperConnectionState):
        raise connection_lost() from None
    except (http.client.HTTPException, ValueError):
        raise bad_reply(tr("it is not HTTP")) from None


class Wire:
    """Never reconnects by itself, since the keys of a login belong to one connection."""

    def __init__(self, sock: socket.socket, host: str, port: int) -> None:
        self._sock = sock
        self._timed = _TimedSocket(sock)
        self._http = http.client.HTTPConnection(host, port)
        self._http.auto_open = 0
        self._http.sock = cast(socket.socket, self._timed)

    def post(self, headers: dict[str, str], body: bytes, deadline: float) -> Reply:
        self.send(headers, body, deadline)
        return self.receive()

    def send(self, headers: dict[str, str], body: bytes, deadline: float) -> None:
        """The deadline is also that of the reply."""
        self._timed.deadline, self._timed.grace_until = deadline, None
        with _explained():
            self._http.request("POST", "/wsman", body, {"User-Agent": "gpulab"} | headers)

    def receive(self) -> Reply:
        with _explained(), self._http.getresponse() as response:
            if (response.length or 0) > MAX_OUTPUT_BYTES:
                raise too_much_output()
            content = response.read(MAX_OUTPUT_BYTES + 1)
            if len(content) > MAX_OUTPUT_BYTES:
                raise too_much_output()
            if response.length:
                raise connection_lost()
            return Reply(response.status, response.headers, content)

    def is_open(self) -> bool:
        """False once the PC has hung up, so that no request is sent whose fate would be unknown."""
        if self._http.sock is None:
            return False
        try:
            self._sock.settimeout(0)
            self._sock.recv(1)
        except (BlockingIOError, ssl.SSLWantReadError):
            return True
        except OSError:
            pass
        return False

    def close(self) -> None:
        self._sock.close()


class _TimedSocket:
    """A socket's own timeout starts afresh with each byte, so a trickle would never reach it."""

    def __init__(self, sock: socket.socket) -> None:
        self._sock = sock
        self.deadline = 0.0
        self.grace_until: float | None = None

    def until_deadline(self) -> socket.socket:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        self._sock.settimeout(left)
        return self._sock

    def sendall(self, data: bytes) -> None:
        self.until_deadline().sendall(data)

    def recv_into(self, buffer: Any) -> int:
        with suppress(TimeoutError):
            return self.until_deadline().recv_into(buffer)
        # With many PCs it may be the controller that is late, so what has already arrived is still read.
        self.grace_until = self.grace_until or time.monotonic() + _GRACE_SECONDS
        if time.monotonic() > self.grace_until:
            raise TimeoutError
        self._sock.settimeout(0)
        return self._sock.recv_into(buffer)

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(_Reader(self))

    def close(self) -> None:
        """http.client calls this before it has read a last reply. `Wire.close` closes the socket."""


class _Reader(io.RawIOBase):
    def __init__(self, timed: _TimedSocket) -> None:
        self._timed = timed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._timed.recv_into(buffer)

"""Runs scripts on the PC that gpulab itself runs on."""

import ctypes
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from gpulab.language import tr
from gpulab.settings import PASSWORD_VARIABLE
from gpulab.transport import bootstrap
from gpulab.transport.base import MAX_OUTPUT_BYTES, Output, TransportError, timed_out, too_much_output
from gpulab.transport.elevated import Relay

# A console of its own, or the script would change the code page of the user's.
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class LocalTransport:
    """A `Transport` to this PC. With `elevated`, Windows asks for administrator rights once, at the first script."""

    # Shared by all transports and kept after `close`, so that one run shows one prompt whatever its answer.
    _relay: Relay | TransportError | None = None

    def __init__(self, elevated: bool = False) -> None:
        self.commands = 0
        self._powershell = _powershell()
        self._needs_relay = elevated and not _is_elevated()

    def run(self, script: str, *, timeout: float, resident: bool = False) -> Output:
        return self._run(bootstrap.script_input(script), timeout)

    def upload(self, local_path: str, remote_path: str, *, timeout: float) -> None:
        bootstrap.check_upload(self._run(bootstrap.upload_input(local_path, remote_path), timeout), remote_path)

    def stay_awake(self) -> None:
        """The depot keeps this PC awake while it downloads, and a job while it installs."""

    def connect(self) -> None:
        pass

    def controller_address(self) -> str:
        return "127.0.0.1"

    def pc_address(self) -> str:
        return "127.0.0.1"

    def close(self) -> None:
        """Each script's process has already ended, and the relay ends with this process."""

    def _run(self, stdin: Iterator[bytes], timeout: float) -> Output:
        relay = self._open_relay() if self._needs_relay else None
        self.commands += 1
        return relay.run(stdin, timeout) if relay else _run_child(self._powershell, stdin, timeout)

    def _open_relay(self) -> Relay:
        if LocalTransport._relay is None:
            try:
                LocalTransport._relay = _start_relay(self._powershell)
            except TransportError as error:
                LocalTransport._relay = error
        if isinstance(LocalTransport._relay, TransportError):
            raise LocalTransport._relay
        return LocalTransport._relay


def _powershell() -> Path:
    if sys.platform != "win32":
        raise TransportError(
            tr("this computer does not run Windows, and gpulab sets up only Windows PCs"),
            tr("run this command on the PC itself, or make a lab folder with `gpulab init` and list the PC there"),
            code="not-windows",
        )
    windows = ctypes.create_unicode_buffer(260)
    ctypes.windll.kernel32.GetSystemWindowsDirectoryW(windows, len(windows))
    # Sysnative exists only for a 32-bit Python, whose System32 holds the 32-bit PowerShell.
    native = Path(windows.value, bootstrap.POWERSHELL.replace("System32", "Sysnative"))
    return native if native.exists() else Path(windows.value, bootstrap.POWERSHELL)


def _is_elevated() -> bool:
    return sys.platform == "win32" and bool(ctypes.windll.shell32.IsUserAnAdmin())


def _start_relay(powershell: Path) -> Relay:
    if sys.platform == "win32":
        from gpulab.transport.elevated_windows import AdministratorsPipe, start_elevated

        return Relay(AdministratorsPipe(), partial(start_elevated, powershell))
    raise AssertionError("only Windows has a PowerShell to elevate")  # not translated: a fault in gpulab


def _run_child(program: Path, stdin: Iterator[bytes], timeout: float) -> Output:
    # Started from PowerShell 7, we inherit a module path with which 5.1 cannot load its own commands.
    env = {
        name: value
        for name, value in os.environ.items()
        if name.upper() != "PSMODULEPATH" and not name.startswith(PASSWORD_VARIABLE)
    }
    command, pipe = [str(program), *bootstrap.arguments()], subprocess.PIPE
    try:
        process = subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, stderr=pipe, env=env, creationflags=_NO_WINDOW)
    except OSError as error:
        raise TransportError(
            tr("cannot start {program}: {reason}", program=program, reason=error.strerror),
            tr("see whether a policy or an antivirus program blocks Windows PowerShell"),
            code="no-powershell",
        ) from None

    stdout, stderr = bytearray(), bytearray()
    unreadable: list[TransportError] = []
    workers = [
        threading.Thread(target=_feed, args=(process.stdin, stdin, unreadable), daemon=True),
        threading.Thread(target=_collect, args=(process.stdout, stdout), daemon=True),
        threading.Thread(target=_collect, args=(process.stderr, stderr), daemon=True),
    ]
    deadline = time.monotonic() + timeout
    try:
        for worker in workers:
            worker.start()
        while (exit_code := process.poll()) is None and len(stdout) + len(stderr) <= MAX_OUTPUT_BYTES:
            if time.monotonic() > deadline:
                raise timed_out(may_have_run=True)
            time.sleep(0.02)
    finally:
        if process.poll() is None:
            _kill_with_children(process)
    for worker in workers:
        worker.join(2)  # not for ever: a program that the script left running holds the pipes open
    if unreadable:
        raise unreadable[0]
    if exit_code is None or len(stdout) + len(stderr) > MAX_OUTPUT_BYTES:
        raise too_much_output()
    return bootstrap.decode_output(exit_code, stdout, stderr)


def _feed(pipe: IO[bytes], pieces: Iterator[bytes], unreadable: list[TransportError]) -> None:
    try:
        with suppress(OSError), pipe:  # a script that has stopped reading says why in its output
            for piece in pieces:
                while piece:
                    piece = piece[pipe.write(piece) :]
    except TransportError as error:
        unreadable.append(error)


def _collect(pipe: IO[bytes], kept: bytearray) -> None:
    with suppress(OSError), pipe:
        while len(kept) <= MAX_OUTPUT_BYTES and (data := pipe.read(65536)):
            kept += data


def _kill_with_children(process: "subprocess.Popen[bytes]") -> None:
    if windows := os.environ.get("SYSTEMROOT"):
        with suppress(OSError, subprocess.TimeoutExpired):
            taskkill = [rf"{windows}\System32\taskkill.exe", "/F", "/T", "/PID", str(process.pid)]
            subprocess.run(taskkill, capture_output=True, timeout=10, creationflags=_NO_WINDOW)
    with suppress(OSError):
        process.kill()
    process.wait()

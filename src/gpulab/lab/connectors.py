"""pyinfra's `@winrm/NAME` and `@thispc`. Commands are Windows PowerShell.

pyinfra imports every connector on every run, so the rest of gpulab is imported only on use.
"""

import base64
import shutil
import tempfile
from collections.abc import Iterator
from functools import cached_property
from io import IOBase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyinfra.api.exceptions import ConnectError, InventoryError
from pyinfra.api.output import echo
from pyinfra.api.util import get_file_io
from pyinfra.connectors.base import BaseConnector
from pyinfra.connectors.util import CommandOutput, OutputLine

from gpulab.errors import GpulabError

if TYPE_CHECKING:
    from pyinfra.api import Host, State, StringCommand

    from gpulab.transport.base import Output, Transport

_DEFAULT_TIMEOUT = 3600.0
_CHUNK_BYTES = 4 * 2**20


def _text(value: object) -> str:
    """A PowerShell expression for any text. Quoting would not do: PowerShell also ends a string at curly quotes."""
    encoded = base64.b64encode(str(value).encode()).decode()
    return f"([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('{encoded}')))"


class PowerShellConnector(BaseConnector):
    handles_execution = True

    def __init__(self, state: "State", host: "Host") -> None:
        from gpulab.lab.lab import Lab

        super().__init__(state, host)
        self.lab = Lab.of(state)
        self.has_transport = False

    @cached_property
    def transport(self) -> "Transport":
        transport = self._make_transport()
        self.has_transport = True
        return transport

    def _make_transport(self) -> "Transport":
        raise NotImplementedError

    def connect(self) -> None:
        # pyinfra waits for every connection before it starts, so in gpulab's own deploys each PC connects later.
        if not self.lab.in_charge:
            try:
                self.transport.run("exit 0", timeout=60)
            except GpulabError as error:
                raise ConnectError(error.render()) from None

    def disconnect(self) -> None:
        if self.has_transport:
            self.transport.close()

    def _run(self, script: str, arguments: dict[str, Any]) -> "Output":
        try:
            return self.transport.run(script, timeout=arguments.get("_timeout") or _DEFAULT_TIMEOUT)
        except GpulabError as error:
            # pyinfra fails one host for an OSError, and all of them for anything else.
            raise OSError(error.render()) from None

    def run_shell_command(
        self, command: "StringCommand | str", print_output: bool = False, print_input: bool = False, **arguments: Any
    ) -> tuple[bool, CommandOutput]:
        if arguments.get("_stdin"):
            raise OSError("`_stdin` is not supported: the script itself travels on standard input")
        lines = [
            f"[Environment]::SetEnvironmentVariable({_text(name)}, {_text(value)})"
            for name, value in (arguments.get("_env") or {}).items()
        ]
        if arguments.get("_chdir"):
            lines.append(f"Set-Location -ErrorAction Stop -LiteralPath {_text(arguments['_chdir'])}")
        if print_input:
            echo(f"{self.host.print_prefix}>>> {command}", err=True)
        output = self._run(
            "\n".join([*lines, command if isinstance(command, str) else command.get_raw_value()]), arguments
        )
        streams = (("stdout", output.stdout), ("stderr", output.stderr))
        combined = CommandOutput([OutputLine(name, line) for name, text in streams for line in text.splitlines()])
        if print_output:
            for line in combined.output_lines:
                echo(f"{self.host.print_prefix}{line}", err=True)
        return output.exit_code in (arguments.get("_success_exit_codes") or [0]), combined

    def put_file(
        self,
        filename_or_io: str | IOBase,
        remote_filename: str,
        remote_temp_filename: str | None = None,
        print_output: bool = False,
        print_input: bool = False,
        **arguments: Any,
    ) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "upload")
            with get_file_io(filename_or_io) as source, copy.open("wb") as target:  # type: ignore[arg-type]
                shutil.copyfileobj(source, target)
            try:
                self.transport.upload(str(copy), remote_filename, timeout=arguments.get("_timeout") or _DEFAULT_TIMEOUT)
            except GpulabError as error:
                raise OSError(error.render()) from None
        return True

    def get_file(
        self,
        remote_filename: str,
        filename_or_io: str | IOBase,
        remote_temp_filename: str | None = None,
        print_output: bool = False,
        print_input: bool = False,
        **arguments: Any,
    ) -> bool:
        # Collected first, so that a failure leaves the local file as it was.
        with tempfile.TemporaryFile() as collected:
            while True:
                output = self._run(
                    f"$ErrorActionPreference = 'Stop'; $file = [IO.File]::OpenRead({_text(remote_filename)})\n"
                    f"$file.Position = {collected.tell()}\n"
                    f"[Convert]::ToBase64String((New-Object IO.BinaryReader $file).ReadBytes({_CHUNK_BYTES}))",
                    arguments,
                )
                if output.exit_code:
                    raise OSError(f"cannot read {remote_filename}: {output.stderr.strip()}")
                if collected.write(base64.b64decode(output.stdout)) < _CHUNK_BYTES:
                    break
            collected.seek(0)
            with get_file_io(filename_or_io, "wb") as target:  # type: ignore[arg-type]
                shutil.copyfileobj(collected, target)
        return True


class WinRMConnector(PowerShellConnector):
    """A Windows PC over WinRM, set by the `winrm_*` settings."""

    @staticmethod
    def make_names_data(name: str) -> Iterator[tuple[str, dict[str, Any], list[str]]]:
        from gpulab.run.tuning import cut_overhead

        cut_overhead()  # this is gpulab's first turn, before pyinfra goes through the other hosts
        if not name:
            raise InventoryError("Name the PC, as in @winrm/pc01")
        yield name, {}, []

    def _make_transport(self) -> "Transport":
        from gpulab.transport.winrm import WinRMTransport

        return WinRMTransport(self.host.name, self.lab.settings_for(self.host).settings, self.lab.folder)


class ThisPcConnector(PowerShellConnector):
    """The Windows PC on which pyinfra runs."""

    @staticmethod
    def make_names_data(name: str | None = None) -> Iterator[tuple[str, dict[str, Any], list[str]]]:
        yield name or "this-pc", {}, []

    def _make_transport(self) -> "Transport":
        from gpulab.transport.local import LocalTransport

        return LocalTransport()

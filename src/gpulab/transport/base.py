"""What gpulab needs of a way to a PC."""

from dataclasses import dataclass
from typing import Protocol

from gpulab.errors import GpulabError
from gpulab.language import tr

MAX_OUTPUT_BYTES = 8 * 2**20


class TransportError(GpulabError):
    """The PC could not be asked, or did not answer properly. `code` says which way.

    `may_have_run` is false only when the script is known not to have started.
    `passing` is true when the same request may succeed later, as during a reboot.
    """

    def __init__(
        self, message: str, hint: str, *, code: str, may_have_run: bool = False, passing: bool = False
    ) -> None:
        super().__init__(message, hint, code=code)
        self.may_have_run = may_have_run
        self.passing = passing


def too_much_output() -> TransportError:
    return TransportError(
        tr("the PC sent more than {megabytes} MB in answer to one command", megabytes=MAX_OUTPUT_BYTES // 2**20),
        tr("restart the PC and run again; if it is your own command, send its output to a file"),
        code="too-much-output",
        may_have_run=True,
    )


def timed_out(*, may_have_run: bool) -> TransportError:
    return TransportError(
        tr("the PC did not finish a command in the time allowed"),
        tr("see whether the PC is busy or stuck; for a slow one, raise `check_timeout` or `install_timeout`"),
        code="timeout",
        may_have_run=may_have_run,
        passing=not may_have_run,
    )


@dataclass(frozen=True)
class Output:
    exit_code: int
    stdout: str
    stderr: str


class Transport(Protocol):
    @property
    def commands(self) -> int:
        """How many scripts have been started."""

    def connect(self) -> None:
        """Proves that the PC answers and accepts the login. Starts nothing."""

    def run(self, script: str, *, timeout: float, resident: bool = False) -> Output:
        """Run PowerShell text of any size in a new Windows PowerShell, or raise `TransportError`.

        With `resident`, the PowerShell may stay for the next such script, which saves its start. Such a script prints
        only text, leaves nothing open, and is safe to run twice.
        """

    def upload(self, local_path: str, remote_path: str, *, timeout: float) -> None:
        """Copy a file of any size to the PC, in one command. The file gets its name only when it is whole."""

    def stay_awake(self) -> None:
        """Keeps the PC from sleeping, from now until `close`."""

    def controller_address(self) -> str:
        """The controller's own address on the way to this PC."""

    def pc_address(self) -> str:
        """The PC's address, as the controller reaches it."""

    def close(self) -> None:
        """Let go of shells and connections. The next `run` makes new ones."""

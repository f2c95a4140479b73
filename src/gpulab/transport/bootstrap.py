"""How a script gets into Windows PowerShell, and how its output is read. Both transports use this."""

import base64
import html
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from gpulab.language import tr
from gpulab.on_pc import scripts
from gpulab.transport.base import Output, TransportError

POWERSHELL = r"System32\WindowsPowerShell\v1.0\powershell.exe"  # under %SystemRoot%

RESIDENT_MARK = b"GPULAB-NEXT"  # ends the output of each script in resident.ps1

# Base64 once more in the SOAP body makes 134 kB, inside the smallest envelope that WinRM has had by default.
_PIECE_BYTES = 100_000
_FILE_BYTES_PER_LINE = (_PIECE_BYTES - 1) // 4 * 3


@cache
def script_text(name: str) -> str:
    """One of the scripts in this folder."""
    return scripts.compact(Path(__file__).with_name(name).read_text(encoding="ascii"))


@cache
def arguments(script: str = "bootstrap.ps1") -> tuple[str, ...]:
    """powershell.exe's arguments. `-InputFormat None` keeps PowerShell itself from reading stdin."""
    encoded = base64.b64encode(script_text(script).encode("utf-16-le")).decode()
    options = "-NoLogo -NoProfile -NonInteractive -ExecutionPolicy Bypass -InputFormat None -EncodedCommand"
    return (*options.split(), encoded)


def script_input(script: str) -> Iterator[bytes]:
    """The stdin that makes the bootstrap run `script`, in pieces that each fit one request."""
    code, data = scripts.set_data_apart(script or "\n")
    text = b",".join([base64.b64encode(code.encode()), *(each.encode() for each in data)])
    line = b"%d %s\n" % (len(text), text)
    for start in range(0, len(line), _PIECE_BYTES):
        yield line[start : start + _PIECE_BYTES]


EMPTY_INPUT = next(script_input(""))


def resident_input() -> Iterator[bytes]:
    """The stdin that makes the bootstrap stay for more scripts, and ask Windows to stay awake for as long."""
    yield b"".join([*script_input(script_text("resident.ps1")), *script_input(scripts.script("stay_awake", {}))])


def upload_input(local_path: str, remote_path: str) -> Iterator[bytes]:
    """The stdin that makes the bootstrap write a copy of a file."""
    path = Path(local_path)
    try:
        with path.open("rb") as file:
            header = b"%s\n%d\n" % (base64.b64encode(remote_path.encode()), path.stat().st_size)
            yield b"".join(script_input(script_text("upload.ps1"))) + header
            while piece := file.read(_FILE_BYTES_PER_LINE):
                yield base64.b64encode(piece) + b"\n"
    except OSError as error:
        raise TransportError(
            tr("cannot read {local_path}: {reason}", local_path=local_path, reason=error.strerror),
            tr("check that file on this computer"),
            code="upload-failed",
        ) from None


def check_upload(output: Output, remote_path: str) -> None:
    if output.exit_code:
        raise TransportError(
            tr(
                "cannot write {remote_path} on the PC: {reason}",
                remote_path=remote_path,
                reason=output.stderr.strip()[:500],
            ),
            tr("check that the PC's disk has room and that no program has the file open"),
            code="upload-failed",
            may_have_run=True,
        )


def decode_output(exit_code: int, stdout: bytes | bytearray, stderr: bytes | bytearray) -> Output:
    """Plain text with LF line ends, and the exit code with its sign: Windows reports -5 as 4294967291."""
    out, err = (data.decode("utf-8-sig", "replace") for data in (stdout, stderr))
    if exit_code and (restricted := re.fullmatch(r"GPULAB-LANGUAGE (\w+)\s*", out)):
        raise TransportError(
            tr(
                "a policy on the PC holds PowerShell to {mode}, in which gpulab's scripts cannot run",
                mode=restricted[1],
            ),
            tr(
                "have the PC's AppLocker or App Control policy leave administrators' and SYSTEM's scripts alone; "
                "if it has no such policy, delete the system variable __PSLockdownPolicy"
            ),
            code="constrained-language",
        )
    signed = (exit_code + 2**31) % 2**32 - 2**31
    return Output(signed, out.replace("\r\n", "\n"), _without_clixml(err).replace("\r\n", "\n"))


def _without_clixml(stderr: str) -> str:
    """PowerShell wraps its own errors and progress in XML, between the lines that programs write."""
    if "#< CLIXML" not in stderr:
        return stderr
    plain, *blocks = re.sub(r"#< CLIXML\r?\n", "", stderr).split("<Objs ")
    parts = [plain]
    for block in blocks:
        xml, _, after = block.partition("</Objs>")
        for stream, escaped in re.findall(r'<S S="(\w+)">([^<]*)</S>', xml):
            text = re.sub(r"_x([0-9A-Fa-f]{4})_", lambda match: chr(int(match[1], 16)), html.unescape(escaped))
            parts.append(text if stream.lower() == "error" else f"{stream.upper()}: {text}\n")
        parts.append(after)
    paired = "".join(parts).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return re.sub(r"\x1b\[[0-9;]*m", "", paired)

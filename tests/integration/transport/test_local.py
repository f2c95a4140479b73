"""The transport to this PC in a real PowerShell. Only Windows' part, finding and elevating it, is played."""

import base64
import re
import socket
import subprocess

import pytest
from support import powershell

from gpulab.transport import local
from gpulab.transport.base import TransportError
from gpulab.transport.elevated import Relay
from gpulab.transport.local import LocalTransport


def start(arguments):
    return subprocess.Popen([powershell.pwsh(), *arguments], stdout=subprocess.PIPE, env=powershell.environment())


@pytest.fixture(scope="module", params=["plain", "elevated"])
def pc(request):
    prompts = []
    with pytest.MonkeyPatch.context() as patch:
        for name, value in powershell.environment().items():
            patch.setenv(name, value)
        patch.setattr(local, "_powershell", powershell.pwsh)
        patch.setattr(local, "_start_elevated", lambda program, arguments: prompts.append(start(arguments)))
        patch.setattr(LocalTransport, "_relay", None)
        yield LocalTransport(elevated=request.param == "elevated")
        assert len(prompts) == (request.param == "elevated")
        for relay in prompts:
            LocalTransport._relay.close()
            relay.communicate(timeout=30)
            assert relay.returncode == 0


def test_output_and_exit_code(pc):
    output = pc.run("#" * 200_000 + "\n'机房'; [Console]::Error.Write('警告'); exit 7", timeout=60)
    assert (output.exit_code, output.stdout, output.stderr) == (7, "机房\n", "警告")
    pc.close()


def test_upload(pc, tmp_path):
    (tmp_path / "a").write_bytes(bytes(range(256)) * 1000)
    pc.upload(str(tmp_path / "a"), str(tmp_path / "乙"), timeout=60)
    assert (tmp_path / "乙").read_bytes() == (tmp_path / "a").read_bytes()


@pytest.mark.parametrize(
    ("script", "timeout", "code"),
    [("Start-Sleep 600", 0.5, "timeout"), ("while ($true) { [Console]::Write('x' * 1MB) }", 60, "too-much-output")],
)
def test_limits(pc, script, timeout, code):
    with pytest.raises(TransportError) as raised:
        pc.run(script, timeout=timeout)
    assert (raised.value.code, raised.value.may_have_run) == (code, True)


def test_the_relay_runs_nothing_for_another_listener():
    def launch(arguments):
        assert len(subprocess.list2cmdline(arguments)) < 2000
        with socket.create_server(("127.0.0.1", 0)) as other:
            relay = start([*arguments[:-1], re.sub(r"} \d+ '", f"}} {other.getsockname()[1]} '", arguments[-1])])
            other.settimeout(60)
            with other.accept()[0] as connection:
                connection.sendall(base64.b64encode(b"'ran'") + b"\n")
                assert (relay.communicate(timeout=60)[0], relay.returncode) == (b"", 1)
        raise InterruptedError

    with pytest.raises(InterruptedError):
        Relay(launch)

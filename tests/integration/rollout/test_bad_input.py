"""Bad input to deploys/remove.py and tests/acceptance ends before anything connects."""

import os
import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner

from gpulab.commands.init import command as init

REMOVE = ("pyinfra", "inventories/lab.py", "deploys/remove.py", "-y")
ACCEPT = ("pytest", "tests/acceptance")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (REMOVE, "`remove` does not say"),
        ((*REMOVE, "--data", "remove=a,b"), "no env's name"),
        ((*REMOVE, "--data", r"remove=..\Lib"), "no env's name"),
        ((*ACCEPT, "--limit", "pc99"), "matches no PC"),
        ((*ACCEPT, "--inventory", "inventories/none.py"), "there is no inventories/none.py"),
        ((*ACCEPT, "--inventory", "inventories/empty.py"), "lists no PC"),
    ],
)
def test_bad_input(tmp_path, command, words):
    assert CliRunner().invoke(init, [str(tmp_path)]).exit_code == 0
    (tmp_path / "inventories/empty.py").write_text("pcs = []\n", encoding="ascii")
    with socket.create_server(("127.0.0.1", 0)) as pc:
        rows = f"name,address,winrm_port\npc01,127.0.0.1,{pc.getsockname()[1]}\n"
        (tmp_path / "inventories/lab.csv").write_text(rows, encoding="ascii")
        variables = os.environ | {"GPULAB_PASSWORD": "unused"}
        ran = subprocess.run(
            [sys.executable, "-m", *command], cwd=tmp_path, env=variables, capture_output=True, encoding="utf-8"
        )
        said = ran.stdout + ran.stderr
        assert (ran.returncode, words in said, "hint:" in said, "Traceback" in said) == (2, True, True, False), said
        pc.setblocking(False)
        with pytest.raises(BlockingIOError):
            pc.accept()

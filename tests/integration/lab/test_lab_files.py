"""A lab's files as people leave them, through each way into the lab folder."""

import json
import subprocess
import sys

import pytest
from support.journey import Ran
from support.replay import DEPLOY, PYINFRA

GPULAB = (sys.executable, "-c", "from gpulab.cli import main; main()")
ACCEPT = (sys.executable, "-m", "pytest", "tests/acceptance")
OPEN_QUOTE = b'reboot = False\nproxy = "http://me:hunter2@127.0.0.1:9\n'
BOM = b"\xef\xbb\xbfreboot = False\n"
GBK = "reboot = False\n# 一机房\n".encode("gbk")


def run(replay, *command):
    ran = subprocess.run(command, cwd=replay.folder, input="\n", capture_output=True, encoding="utf-8", timeout=120)
    return Ran(ran.returncode, ran.stdout, ran.stderr)


def refusal(replay, *command):
    """What a command says that must end with 2 before it sends anything to a PC."""
    pc = replay.add_played("pc01", room="a101")
    ran = run(replay, *command)
    said = ran.stdout + ran.stderr
    assert (ran.code, pc.log, said.count("error:"), "hint:" in said) == (2, [], 1, True), ran
    assert not any(text in said for text in ("Traceback", "internal exception", "hunter2")), ran
    assert not (replay.folder / "pyinfra-debug.log").exists()
    return said


@pytest.mark.parametrize(
    ("command", "file", "content", "line"),
    [
        (DEPLOY, "group_data/all.py", OPEN_QUOTE, 2),
        (DEPLOY, "group_data/a101.py", GBK, 2),
        (DEPLOY, "group_data/gpu_gtx_1050.py", b"\n\nreboot = false\n", 3),
        (DEPLOY, "deploys/gpu_torch.py", OPEN_QUOTE, 2),
        ((PYINFRA, "@winrm/pc01", "debug-inventory"), "group_data/all.py", BOM, 1),
        ((*GPULAB, "doctor"), "inventories/lab.py", GBK, 2),
        ((*GPULAB, "lock", "--gpu", "GTX 1050"), "group_data/a101.py", BOM, 1),
        # Python's warning about the first line would quote it.
        ((*GPULAB, "fetch"), "group_data/all.py", b'mirrors = ["http://me:hunter2@127.0.0.1" ("tuna")]', 1),
        ((*GPULAB, "enroll", "--allow", "192.0.2.1"), "group_data/all.py", b"\nwinrm_password = hunter2", 2),
        (ACCEPT, "group_data/all.py", OPEN_QUOTE, 2),
    ],
)
def test_a_file_that_python_cannot_run_is_named_with_its_line(replay, command, file, content, line):
    (replay.folder / file).write_bytes(content)
    assert f"error: {file}, line {line}: " in refusal(replay, *command)

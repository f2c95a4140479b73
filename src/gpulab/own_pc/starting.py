"""Starts a Python for a moment, and asks it what it is. It imports no package and writes no file."""

import json
import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gpulab.diagnosis.program_output import Ended
from gpulab.own_pc import windows
from gpulab.own_pc.folders import in_other_profile
from gpulab.own_pc.pythons import Python
from gpulab.own_pc.windows import Account
from gpulab.settings import PASSWORD_VARIABLE

SECONDS = 60
# With these, the `py` launchers would install a Python that is missing.
_INSTALLING = ("PYLAUNCHER_ALLOW_INSTALL", "PYLAUNCHER_ALWAYS_INSTALL")
_QUIET = {"PYTHON_MANAGER_AUTOMATIC_INSTALL": "false", "PYTHONDONTWRITEBYTECODE": "1"}
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
# For any Python from 2.7. The empty entry of sys.path is the current folder.
# not translated: it is a program
_QUESTION = """
import sys
sys.path[:] = [entry for entry in sys.path if entry]
import json, locale, os
names = (os.path.join("torch", "__init__.py"), "torch.py")
sites = [entry for entry in sys.path for name in names if os.path.isfile(os.path.join(entry, name))]
print("\\nGPULAB-PYTHON " + json.dumps([sys.executable, locale.getpreferredencoding(False), sites]))
"""


class Answer(NamedTuple):
    exe: Path
    encoding: str
    torch_site: Path | None  # the folder from which it would import torch


class Start(NamedTuple):
    ended: Ended
    answer: Answer | None = None
    refused: int | None = None  # Windows' error number, if it made no process


def is_a_strangers(python: Python, account: Account) -> bool:
    return any(in_other_profile(folder, account) for folder in python.folders)


def start(exe: Path, variables: Mapping[str, str], *options: str) -> Start:
    variables = {
        name: value
        for name, value in variables.items()
        if name not in (*_INSTALLING, "PYTHONINSPECT") and not name.startswith(PASSWORD_VARIABLE)
    }
    try:
        with windows.no_error_dialogs():
            ran = subprocess.run(
                [os.fspath(exe), *options, "-c", _QUESTION],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=exe.parent,
                env=variables | _QUIET,
                timeout=SECONDS,
                creationflags=_NO_WINDOW,
                check=False,
            )
    except subprocess.TimeoutExpired:
        return Start(Ended())
    except OSError as error:
        return Start(Ended(output=error.strerror or ""), refused=getattr(error, "winerror", None) or error.errno or 0)
    output = ran.stdout.decode("utf-8", "replace")
    return Start(Ended(exit_code=ran.returncode, output=output), _answer(output))


def _answer(output: str) -> Answer | None:
    try:
        exe, encoding, sites = json.loads(re.findall(r"(?m)^GPULAB-PYTHON (.*)", output)[-1])
        return Answer(Path(exe), encoding, Path(sites[0]) if sites else None)
    except (IndexError, TypeError, ValueError):
        return None

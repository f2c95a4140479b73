"""What this process can ask Windows directly, as the user who started it."""

import contextlib
import ctypes
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gpulab.errors import GpulabError

_UNINSTALL_KEY = r"SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall"
_CONDA_UNINSTALLER = re.compile(r'"?([a-z]:\\[^"]+)\\Uninstall-[^\\"]*(?:conda|forge)[^\\"]*\.exe', re.IGNORECASE)


class Account(NamedTuple):
    profile: Path
    home: Path  # gpulab's records and logs for this user
    drive: Path  # Windows' own
    shared: list[Path]  # other folders in which conda's installers are usually pointed
    variables: Mapping[str, str]
    registered_condas: list[Path]
    elevated: bool


def this_account() -> Account:
    if sys.platform != "win32":
        raise GpulabError(
            "this computer does not run Windows, and gpulab sets up and examines only Windows PCs",
            "run this command on the PC itself, or in a lab folder; `gpulab init DIR` makes one",
            code="not-windows",
        )
    variables = os.environ
    drive, local = Path(variables["SYSTEMDRIVE"] + "\\"), Path(variables["LOCALAPPDATA"])
    return Account(
        profile=Path(variables["USERPROFILE"]),
        home=local / "gpulab",
        drive=drive,
        shared=[local, Path(variables["PROGRAMDATA"]), drive, Path("D:\\")],
        variables=variables,
        registered_condas=[Path(match[1]) for line in _uninstallers() if (match := _CONDA_UNINSTALLER.match(line))],
        elevated=bool(ctypes.windll.shell32.IsUserAnAdmin()),
    )


def _uninstallers() -> list[str]:
    found: list[str] = []
    if sys.platform == "win32":
        import winreg

        for root in (winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE):
            with contextlib.suppress(OSError), winreg.OpenKey(root, _UNINSTALL_KEY) as programs:
                for index in range(winreg.QueryInfoKey(programs)[0]):
                    with contextlib.suppress(OSError), winreg.OpenKey(programs, winreg.EnumKey(programs, index)) as key:
                        found.append(str(winreg.QueryValueEx(key, "UninstallString")[0]))
    return found


def user_variable(name: str) -> str | None:
    """As it is stored for this user, where it hides the system's variable of that name."""
    if sys.platform == "win32":
        import winreg

        with contextlib.suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
            return winreg.ExpandEnvironmentStrings(str(winreg.QueryValueEx(key, name)[0]))
    return None

"""Finds the password of a PC's account. It is never a setting, because pyinfra prints settings."""

import getpass
import math
import os
import sys
import threading
from functools import cache
from pathlib import Path

from gpulab.base.decoding import decode
from gpulab.errors import GpulabError
from gpulab.language import tr
from gpulab.settings import PASSWORD_VARIABLE, Settings

_from_environment: dict[str, str] = {}
_asked: dict[tuple[str, str], str] = {}
_locks: dict[str, threading.Lock] = {}


def password_for(settings: Settings, lab: Path) -> str:
    """From the environment variable, the file, the keyring or a prompt.

    A file comes before the usual variable, so that one room can have its own password.
    """
    variable, user = settings.winrm_password_env, settings.winrm_user
    password = _take_variable(variable)
    if settings.winrm_password_file and (not password or variable == PASSWORD_VARIABLE):
        return _read_file(lab / Path(settings.winrm_password_file).expanduser())
    if password:
        return password

    service = "gpulab" if variable == PASSWORD_VARIABLE else variable
    # Made here and not on import, so that it is gevent's kind of lock where gevent is in use.
    with _locks.setdefault("ask", threading.Lock()):
        if (service, user) not in _asked:
            _asked[service, user] = _from_keyring(service, user) or _from_prompt(variable, user)
    if not _asked[service, user]:
        raise GpulabError(
            tr("there is no password for the account `{user}`", user=user),
            tr(
                "set the environment variable {variable}, name a file in `winrm_password_file`, or run in a "
                "terminal to be asked; WinRM accepts no blank password and no PIN",
                variable=variable,
            ),
            code="no-password",
        )
    return _asked[service, user]


def _take_variable(variable: str) -> str:
    """Moves passwords out of the environment, so that no child process inherits them."""
    for name in [variable, *(name for name in os.environ if name.startswith(PASSWORD_VARIABLE))]:
        if name in os.environ:
            _from_environment[name] = os.environ.pop(name)
    return _from_environment.get(variable, "")


@cache
def _read_file(path: Path) -> str:
    hint = tr("put the password on the first line of that file and save it as UTF-8, or change `winrm_password_file`")
    try:
        # A wrong guess would cost a login, and a good password looks odd. `>` in Windows PowerShell writes UTF-16.
        text = decode(path.read_bytes(), ("utf_8", "utf_16"), oddness=math.inf)
    except OSError as error:
        raise GpulabError(
            tr("cannot read the password file {path}: {reason}", path=path, reason=error.strerror),
            hint,
            code="no-password",
        ) from None
    if text is None:
        raise GpulabError(
            tr("the password file {path} is not UTF-8 or UTF-16 text", path=path), hint, code="no-password"
        )
    password = text.partition("\n")[0].removesuffix("\r")
    if not password:
        raise GpulabError(tr("the password file {path} starts with an empty line", path=path), hint, code="no-password")
    return password


def _from_keyring(service: str, user: str) -> str:
    import keyring  # slow to load, and mostly not needed

    try:
        return keyring.get_password(service, user) or ""
    except Exception:  # a missing or locked keyring fails in its backend's own way, and holds nothing for us
        return ""


def _from_prompt(variable: str, user: str) -> str:
    if not (sys.stdin and sys.stdin.isatty()):
        return ""
    which = "" if variable == PASSWORD_VARIABLE else f" ({variable})"
    try:
        return getpass.getpass(tr("Password of {user} on the PCs{which}: ", user=user, which=which))
    except EOFError:
        return ""

"""Runs uv with the lab's proxy and the controller's CAs, and with none of the user's uv or pip configuration."""

import os
import subprocess
import sys
import urllib.request

from uv import find_uv_bin

from gpulab.base.sites import without_secrets
from gpulab.download.web import ca_file, stall_seconds
from gpulab.lock.solver.context import Context

_DEADLINE_SECONDS = 900
_running: list[subprocess.Popen[bytes]] = []


class UvError(Exception):
    pass


def run(context: Context, arguments: list[str], index: str | None) -> None:
    command = [find_uv_bin(), *arguments, "--python", sys.executable, "--no-python-downloads", "--no-config"]
    command += ["--cache-dir", str(context.shared.root / "uv"), "--color", "never", "--no-progress"]
    process = subprocess.Popen(
        command + ([] if index else ["--no-index", "--offline"]),
        cwd=context.folder,
        env=_environment(context, index),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    _running.append(process)
    try:
        complaint = process.communicate(timeout=_DEADLINE_SECONDS)[1]
    except subprocess.TimeoutExpired:
        process.kill()
        raise UvError(f"uv did not finish in {_DEADLINE_SECONDS} s") from None
    if process.returncode:
        lines = without_secrets(complaint.decode("utf-8", "replace")).splitlines()
        raise UvError("\n".join(line for line in lines if line.strip() and not line.startswith("warning:")))


def stop() -> None:
    for process in _running:
        process.kill()


def _environment(context: Context, index: str | None) -> dict[str, str]:
    # Building a source archive runs its code, which has no need of the PCs' password.
    unwanted = ("UV_", "PIP_", "CONDA_", "VIRTUAL_ENV", "GPULAB_")
    variables = {name: value for name, value in os.environ.items() if not name.upper().startswith(unwanted)}
    variables |= {"UV_SYSTEM_CERTS": "1", "UV_HTTP_TIMEOUT": str(max(round(stall_seconds()), 1)), "UV_NO_WRAP": "1"}
    if index:
        variables["UV_DEFAULT_INDEX"] = index  # not an argument, where others could see its password
    if bundle := ca_file():
        variables["SSL_CERT_FILE"] = bundle
    system_proxies = urllib.request.getproxies()
    for scheme in ("http", "https"):
        if proxy := context.settings.proxy or system_proxies.get(scheme):
            variables |= {f"{scheme}_proxy": proxy, f"{scheme.upper()}_PROXY": proxy}
    return variables

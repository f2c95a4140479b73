"""What depends on the controller's operating system: its sleep and its firewall."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

_ES_CONTINUOUS, _ES_SYSTEM_REQUIRED = 0x80000000, 0x00000001


def keep_awake() -> object:
    """Holds off sleep, as far as the system allows, while the calling thread lives and keeps the result."""
    if sys.platform == "win32":
        import ctypes

        return ctypes.windll.kernel32.SetThreadExecutionState(ctypes.c_uint(_ES_CONTINUOUS | _ES_SYSTEM_REQUIRED))
    if sys.platform == "darwin":
        return _start(["caffeinate", "-i", "-w", str(os.getpid())])
    if Path("/run/systemd/system").is_dir():
        # `cat` ends when our end of its input closes, however we end.
        return _start(["systemd-inhibit", "--what=sleep", "--who=gpulab", "--why=Serving files to the lab", "cat"])
    return None


def _start(command: list[str]) -> object:
    with contextlib.suppress(OSError):
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return None


def firewall_command(port: int, platform: str = sys.platform) -> str:
    """The command that lets PCs reach the depot. On Windows it needs an administrator's prompt."""
    if platform == "win32":
        return (
            f'netsh advfirewall firewall add rule name="gpulab depot" dir=in action=allow protocol=TCP localport={port}'
        )
    if platform == "darwin":
        # macOS's firewall goes by program, not by port.
        tool = "sudo /usr/libexec/ApplicationFirewall/socketfilterfw"
        python = shlex.quote(str(Path(sys.executable).resolve()))
        return f"{tool} --add {python} && {tool} --unblockapp {python}"
    folders = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/sbin"])
    if shutil.which("firewall-cmd", path=folders):
        return f"sudo firewall-cmd --add-port={port}/tcp"
    if shutil.which("ufw", path=folders):
        return f"sudo ufw allow {port}/tcp"
    return f"sudo iptables -I INPUT -p tcp --dport {port} -j ACCEPT"

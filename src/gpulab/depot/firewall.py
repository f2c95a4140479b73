"""How to open the depot's port in the controller's firewall."""

import os
import shlex
import shutil
import sys
from pathlib import Path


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

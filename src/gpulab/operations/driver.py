"""The NVIDIA driver."""

import re

from pyinfra.api import operation

from gpulab.diagnosis.driver import DRIVER, DRIVER_JOB
from gpulab.diagnosis.finding import Repair
from gpulab.language import tr
from gpulab.operations.alone import Commands, commands_of
from gpulab.operations.installer import install_from_nvidia
from gpulab.operations.step import Acted, Step
from gpulab.pc.observation import Observation
from gpulab.pc.pc import ManagedPc
from gpulab.stack.model import Download

_PACKAGE_WITH_AUDIO = re.compile(r"[0-9.]+-(desktop|notebook|quadro)-")  # GeForce and workstation


@operation()
def installed() -> Commands:
    """A driver that fits the cards and the stack. Follow it with `reboot.done`."""
    yield from commands_of(STEP)


def _act(pc: ManagedPc, seen: Observation, _: list[Repair]) -> Acted:
    driver = seen.target.stack.driver
    assert driver.file
    return install_driver(pc, seen, driver.version, driver.file)


def install_driver(pc: ManagedPc, seen: Observation, version: str, file: Download) -> Acted:
    label = tr("the installer of driver {version}", version=version)
    return install_from_nvidia(pc, seen, DRIVER_JOB, version, label, file, _components(file))


def _components(file: Download) -> str:
    """With no names the package adds NVIDIA's app and the like, and a name that it lacks may fail the install."""
    # Left unnamed, the audio driver is removed, and the monitor falls silent.
    return "Display.Driver HDAudio.Driver" if _PACKAGE_WITH_AUDIO.match(file.name) else "Display.Driver"


STEP = Step(DRIVER, "an NVIDIA driver that fits the card", _act, needs_admin=True)

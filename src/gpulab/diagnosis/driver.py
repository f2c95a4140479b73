"""The NVIDIA driver, and the reboot that an installer has asked for."""

import re
from collections.abc import Iterator

from gpulab.base.text import both
from gpulab.diagnosis.driver_holes import hole_in_installed
from gpulab.diagnosis.finding import (
    Finding,
    Gigabytes,
    Install,
    Repair,
    fault,
    refusal,
    remark,
    repair,
)
from gpulab.diagnosis.machine import judge_cards
from gpulab.diagnosis.staying_driver import may_have_a_vgpu_driver, vgpu_profile
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import Target
from gpulab.diagnosis.windows_version import windows_name
from gpulab.language import tr
from gpulab.stack.model import version_key
from gpulab.stack.packages import package_kind, packages_for
from gpulab.stack.versions import DRIVER_VERSION

DRIVER, REBOOT = "driver", "reboot"
DRIVER_JOB, VC_JOB = "driver", "vc-runtime"
_DRIVER_DONE, _DRIVER_NEEDS_REBOOT = 0, 1
MSI_NEEDS_REBOOT = (3010, 1641)
ANOTHER_INSTALL_IS_RUNNING = 1618
_SPACE = Gigabytes(download=1, unpacked=3, installed=3)


def exit_code_since_boot(survey: Survey, name: str) -> int | None:
    job = survey.job(name)
    return job.programs[0].exit_code if job and job.programs and job.boot_time == survey.system.boot_time else None


def needs_reboot(cause: Finding) -> Finding:
    return repair(cause, REBOOT, disturbs=True, status="needs-reboot")


def judge_driver(survey: Survey, target: Target) -> Iterator[Finding]:
    problem = _problem(survey, target)
    job, code = survey.job(DRIVER_JOB), exit_code_since_boot(survey, DRIVER_JOB)
    usable = job and job.subject and (target.stack.driver.accepts(job.subject) or not problem)
    dormant = job and code == _DRIVER_DONE and _is_dormant(survey, job.subject)
    if job and usable and (code == _DRIVER_NEEDS_REBOOT or dormant):
        yield needs_reboot(fault("reboot-pending", version=job.subject))
        return
    if stopped := list(judge_cards(survey)):
        yield from stopped  # no driver runs such a card, so the driver cannot be judged
    elif problem:
        yield problem
        if isinstance(problem, Repair) and not survey.driver and _is_data_centre(target):
            yield remark("vgpu-guest.perhaps", wanted=target.stack.driver.version)
    else:
        yield from hole_in_installed(survey, target)
        yield from _held_back_by_windows(survey, target)
    if exit_code_since_boot(survey, VC_JOB) in MSI_NEEDS_REBOOT:
        yield needs_reboot(fault("reboot-pending.vc-runtime"))


def _is_dormant(survey: Survey, version: str | None) -> bool:
    """Installed and not running. A package can exit with 0 and install nothing, which no restart helps."""
    installed = [survey.value("driver_package"), *(card.driver for card in survey.cards)]
    return survey.driver != version and (version in installed or "registry" in survey.unknown)


def _is_data_centre(target: Target) -> bool:
    return package_kind(target.catalog, target.stack.cards) == "datacenter"


def _held_back_by_windows(survey: Survey, target: Target) -> Iterator[Finding]:
    if target.settings.driver == "auto" and target.stack.driver.file is None:
        for best in packages_for(target.catalog, target.stack.cards)[:1]:
            if survey.system.build < (first := best.first_windows or 0):
                found, wanted = windows_name(survey.system.build), windows_name(first)
                yield remark("old-windows.driver-stays", found=found, wanted=wanted, driver=survey.driver)


def _is_version(text: str) -> bool:
    return bool(re.fullmatch(DRIVER_VERSION, text))


def _problem(survey: Survey, target: Target) -> Finding | None:
    wanted, found = target.stack.driver, survey.driver
    # A driver that does not know the card is installed and yet not running.
    package = survey.value("driver_package") or ""
    if not found and wanted.below and _is_version(package) and version_key(package) >= version_key(wanted.below):
        found = package
    names = both(card.name for card in target.stack.cards)
    idle = [card for card in survey.cards if card.problem or not card.driver]
    if found is None:
        cause = fault("driver-missing", cards=names, minimum=wanted.minimum, wanted=wanted.version)
    elif version_key(found) < version_key(wanted.minimum):
        cause = fault("driver-too-old", found=found, minimum=wanted.minimum, wanted=wanted.version)
    elif wanted.below and version_key(found) >= version_key(wanted.below):
        cause = fault("driver-too-new", found=found, cards=names, below=wanted.below, wanted=wanted.version)
    elif not wanted.accepts(found):
        cause = fault("driver-off-pin", found=found, wanted=wanted.version)
    elif idle := [card for card in idle if not survey.nvidia_smi.lists(card.pci_id or "")]:
        cause = fault("driver-missing.one-card", found=found, pci_id=idle[0].pci_id, wanted=wanted.version)
    else:
        return None
    if profile := vgpu_profile(survey):
        return refusal("vgpu-guest", "unsupported", problem=cause.problem, profile=profile)
    if wanted.file is None:
        return refusal("driver-kept", "unsupported", problem=cause.problem).with_code(cause.code)
    if survey.system.build < (first := target.catalog.first_windows(wanted.file)):
        names_of_windows = {"found": windows_name(survey.system.build), "wanted": windows_name(first)}
        key = "old-windows.for-a-newer-driver" if survey.driver else "old-windows.for-the-driver"
        return refusal(key, "unsupported", problem=cause.problem, driver=wanted.version, **names_of_windows)
    if not wanted.pinned and may_have_a_vgpu_driver(survey, target.catalog, target.stack.cards):
        return refusal("vgpu-guest.whole-card", "unsupported", problem=cause.problem, wanted=wanted.version)
    install = Install((wanted.file,), _SPACE, survey.folders.program_files, licence=tr("NVIDIA's driver"))
    return repair(cause, DRIVER, install=install, disturbs=True)

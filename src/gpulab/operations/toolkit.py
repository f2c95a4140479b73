"""The system's CUDA toolkit."""

from pyinfra.api import operation

from gpulab.diagnosis.driver import DRIVER_JOB
from gpulab.diagnosis.finding import Repair
from gpulab.diagnosis.survey import ENVIRONMENT_KEY
from gpulab.diagnosis.target import new_record
from gpulab.diagnosis.toolkit import TOOLKIT, TOOLKIT_JOB
from gpulab.errors import GpulabError
from gpulab.language import tr
from gpulab.operations.alone import Commands, commands_of
from gpulab.operations.driver import install_driver
from gpulab.operations.installer import install_from_nvidia
from gpulab.operations.step import Acted, Step
from gpulab.pc.observation import Observation, observe
from gpulab.pc.pc import ManagedPc

_CUDA_PATH = (ENVIRONMENT_KEY, "CUDA_PATH")


@operation()
def installed() -> Commands:
    """The toolkit's named parts, without its driver. Follow it with `driver.installed` and `reboot.done`."""
    yield from commands_of(STEP)


def _act(pc: ManagedPc, seen: Observation, _: list[Repair]) -> Acted:
    toolkit, before = seen.target.stack.toolkit, seen.survey
    assert toolkit
    root = before.folders.toolkit(toolkit.series)
    record = before.record("toolkit", root)
    # A toolkit that someone else installed stays theirs, even once gpulab has updated it.
    is_ours = record is not None or before.toolkit(toolkit.series) is None
    parts = sorted({*toolkit.subpackages, *(record.items if record else ())})
    records = [new_record("toolkit", root, version=toolkit.version, items=parts).model_dump()] if is_ours else []
    # The installer sets CUDA_PATH, so this is the last chance to note it for a removal.
    if (cuda_path := before.variable("CUDA_PATH")) and not record and not before.record("value", *_CUDA_PATH):
        records.append(new_record("value", *_CUDA_PATH, previous=cuda_path).model_dump())
    label = tr("the installer of CUDA {version}", version=toolkit.version)
    acted = install_from_nvidia(
        pc, seen, TOOLKIT_JOB, toolkit.version, label, toolkit.file, " ".join(toolkit.subpackages), records=records
    )
    seen = observe(pc)
    package = before.value("driver_package")
    if before.driver and (seen.survey.driver, seen.survey.value("driver_package")) != (before.driver, package):
        # The uninstall key is stale after Windows Update, so it counts only for a driver that awaits its reboot.
        last = before.job(DRIVER_JOB)
        pending = package if last and last.boot_time == before.system.boot_time else None
        if _put_back(pc, seen, pending or before.driver):
            return acted
    return acted._replace(seen=seen)


def _put_back(pc: ManagedPc, seen: Observation, version: str) -> bool:
    """Installs that very driver again where the catalog has it. Otherwise the driver step judges what is there now."""
    driver = seen.target.stack.driver
    if version != driver.version or driver.file is None:
        pinned = pc.settings.model_copy(update={"driver": version})
        try:
            choice = pc.lab.depot.choose(pc.lab.catalog, pc.cards, pinned, None)
            driver = pc.lab.depot.lock(choice, pinned).stack.driver
            pc.lab.depot.wait_for([driver.file] if driver.file else [], pinned)
        except GpulabError:
            return False
    if driver.file:
        pc.say(tr("put driver {version} back", version=version))
        install_driver(pc, seen, version, driver.file)
    return driver.file is not None


STEP = Step(TOOLKIT, "nvcc and the libraries", _act, needs_admin=True)

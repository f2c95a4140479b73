"""Why the torch in an env cannot work, told from the env's files alone. Serves envs that gpulab never built too."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from gpulab.base.sites import SITES
from gpulab.diagnosis.finding import Finding, remark
from gpulab.diagnosis.survey import InstalledEnv, Survey, path_key
from gpulab.diagnosis.target import Target
from gpulab.stack import Card, Catalog
from gpulab.stack.versions import key


class TorchFault(NamedTuple):
    code: str
    message: str
    hint: str


def torch_fault(env: InstalledEnv, cards: list[Card], driver: str | None, catalog: Catalog) -> TorchFault | None:
    """The first thing that keeps this env's torch off the GPU."""
    if env.torch is None:
        return None
    if env.torch_cuda is None:
        message = f"torch {env.torch} is a CPU build, and a CUDA build is needed"
        return TorchFault("cpu-build", message, _reinstall(env, cards, driver, catalog))
    if conflict := catalog.why_not(cards, env.torch, env.torch_cuda, driver):
        hint = conflict.hint if conflict.code == "driver-too-old" else _reinstall(env, cards, driver, catalog)
        return TorchFault(conflict.code, conflict.message, hint)
    if beyond := _beyond_its_cuda(env, cards, driver, catalog):
        return TorchFault(*beyond, _reinstall(env, cards, driver, catalog))
    release, vision = catalog.torch_release(env.torch), env.torchvision
    if vision and _torchvision_differs(env, vision, release.torchvision if release else None):
        needed = f"{release.torchvision} " if release else ""
        message = f"torchvision is {vision}, and torch {env.torch} needs {needed}for CUDA {env.torch_cuda}"
        return TorchFault("torchvision-mismatch", message, _reinstall(env, cards, driver, catalog))
    for constraint in map(Requirement, release.constraints if release else ()):
        found = env.version_of(constraint.name)
        if found and not constraint.marker and _breaks(found, constraint):
            message = f"{constraint.name} is {found}, and torch {env.torch} needs {constraint}"
            return TorchFault("incompatible-package", message, f'in that env, run: pip install "{constraint}"')
    if len(env.openmp) > 1 and "pytorch" not in env.conda_packages:
        message = "there are two copies of libiomp5md.dll, torch's and conda's, and OpenMP allows one (error 15)"
        return TorchFault("two-openmp", message, "take numpy from pip, as torch is; do not set KMP_DUPLICATE_LIB_OK")
    if {"openmp", "intel-openmp"} <= env.conda_packages.keys():
        message = "both `openmp` and `intel-openmp` are installed, from mixed channels, and torch needs only Intel's"
        return TorchFault("mixed-channels", message, "make the env anew from one channel, with strict channel priority")
    return None


def _beyond_its_cuda(
    env: InstalledEnv, cards: list[Card], driver: str | None, catalog: Catalog
) -> tuple[str, str] | None:
    """A nightly or other unlisted build is still bound by what its CUDA version can do."""
    peers = [build for build in catalog.builds if build.cuda == env.torch_cuda]
    if not peers:
        return None
    build = f"torch {env.torch} for CUDA {env.torch_cuda}"
    for card in cards:
        if not any(peer.runs_on(card) for peer in peers):
            too_old = all(key(card.capability) < key(arch) for peer in peers for arch in peer.row.archs)
            message = f"{build} has no code for the {card.name} (compute capability {card.capability})"
            return "card-too-old" if too_old else "card-too-new", message
    if driver and key(driver) < key(floor := min((peer.driver for peer in peers), key=key)):
        return "driver-too-old", f"{build} needs driver {floor} or later, and the PC has {driver}"
    return None


def _reinstall(env: InstalledEnv, cards: list[Card], driver: str | None, catalog: Catalog) -> str:
    """The command for the nearest build that this env's Python, the cards and, if it can be, the driver run."""
    usable = [build for build in catalog.usable_on(cards) if env.python_version in (None, *build.pythons)]
    if not usable:
        return "make a new env with another Python; `gpulab stack` shows what fits the card"
    release = re.match(r"[0-9]{1,6}(\.[0-9]{1,6}){1,2}", env.torch or "")
    usable = catalog.nearest_first(usable, release[0]) if release else usable
    build = next((each for each in usable if not driver or key(each.driver) <= key(driver)), usable[0])
    # The reinstall takes the newest numpy too, unless it is told otherwise.
    limits = "".join(f'"{constraint}" ' for constraint in build.release.constraints)
    command = (
        f"pip install --force-reinstall torch=={build.torch} torchvision=={build.release.torchvision} "
        f"{limits}--index-url {SITES['torch'].url}/{build.tag}"
    )
    # pip would overwrite conda's files, and conda would later put its own build back.
    if by_conda := [name for name in ("pytorch", "torchvision", "cpuonly") if name in env.conda_packages]:
        command = f"conda remove --force {' '.join(by_conda)}, then: {command}"
    return f"in that env, run: {command}"


def _breaks(version: str, constraint: Requirement) -> bool:
    try:
        return not constraint.specifier.contains(Version(version), prereleases=True)
    except InvalidVersion:
        return False


def _torchvision_differs(env: InstalledEnv, found: str, paired: str | None) -> bool:
    version, _, tag = found.partition("+")
    if tag.startswith(("cpu", "cu")) and tag != f"cu{(env.torch_cuda or '').replace('.', '')}":
        return True
    return paired is not None and version.split(".")[:2] != paired.split(".")[:2]


def judge_other_envs(survey: Survey, target: Target) -> Iterator[Finding]:
    """Envs that are not the lab's are named and left."""
    ours = {path_key(survey.folders.env(name)) for name in target.stack.envs}
    # Where gpulab has never been, someone's own env is what the question is about, unless no driver runs at all.
    leads = not survey.ours.present and survey.driver is not None
    for env in (*survey.conda.envs, *survey.others.envs):
        if path_key(env.prefix) in ours:
            continue
        if found := torch_fault(env, target.stack.cards, survey.driver, target.catalog):
            yield Finding(found.code, f"in {env.prefix}, {found.message}", found.hint, leads=leads)
        elif message := _cudnn_clash(env, target):
            hint = 'if convolutions fail there, set `cudnn` to that version, or to "none" and delete the copy'
            yield remark("cudnn-may-disturb", message, hint)


def _cudnn_clash(env: InstalledEnv, target: Target) -> str | None:
    """cuDNN loads its parts by bare name, so two versions of one major can mix."""
    system, release = target.stack.cudnn, target.catalog.torch_release(env.torch or "")
    build = release.builds.get(env.torch_cuda or "") if release else None
    if not (system and build and build.cudnn) or f"{system.version}.".startswith(f"{build.cudnn}."):
        return None
    major = system.version.partition(".")[0]
    if not any(re.search(rf"64_{major}\.dll$", name, re.IGNORECASE) for name in env.torch_cudnn):
        return None
    return f"the torch in {env.prefix} brings cuDNN {build.cudnn}, and may load parts of the {system.version} on PATH"

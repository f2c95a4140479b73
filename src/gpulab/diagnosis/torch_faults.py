"""Why the torch in an env cannot work, told from the env's files alone. Serves envs that gpulab never built too."""

import re
from collections.abc import Iterator
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.version import Version

from gpulab.base.sites import SITES
from gpulab.base.windows_paths import path_key
from gpulab.diagnosis.finding import (
    Finding,
    fault,
    remark,
)
from gpulab.diagnosis.survey import InstalledEnv, Survey
from gpulab.diagnosis.target import Target
from gpulab.diagnosis.wording import Sentence, sentence
from gpulab.stack import Card, Catalog
from gpulab.stack.model import TORCH_FAMILY
from gpulab.stack.versions import key, series

# The wheels of torch 2.3 bring a second libiomp5md.dll too, through mkl, and that does no harm.
_CONDAS_OPENMP = {"intel-openmp", "llvm-openmp", "openmp"}


def torch_fault(
    env: InstalledEnv, name: str, cards: list[Card], driver: str | None, catalog: Catalog, python: str | None = None
) -> Finding | None:
    """The first thing that keeps this env's torch off the GPU.

    Messages call the env `name`. `python` is its version, where the survey cannot tell it.
    """
    if env.torch is None:
        return None

    def needs_another_build(key: str, /, **values: object) -> Finding:
        command = reinstall(env, cards, driver, catalog, python)
        return fault(key, env=name, torch=env.torch, cuda=env.torch_cuda, reinstall=command, **values)

    if env.torch_cuda is None:
        return needs_another_build("cpu-build")
    if conflict := catalog.why_not(cards, env.torch, env.torch_cuda, driver):
        advice = conflict.hint if conflict.code == "driver-too-old" else reinstall(env, cards, driver, catalog, python)
        return fault("conflict", env=name, conflict=conflict.message, advice=advice).with_code(conflict.code)
    # A nightly or other unlisted build is still bound by what its CUDA version can do.
    if peers := [build for build in catalog.builds if build.cuda == env.torch_cuda]:
        if card := next((card for card in cards if not any(peer.runs_on(card) for peer in peers)), None):
            too_old = all(key(card.capability) < key(arch) for peer in peers for arch in peer.row.archs)
            return needs_another_build(
                "card-too-old" if too_old else "card-too-new", card=card.name, capability=card.capability
            )
        if driver and key(driver) < key(floor := min((peer.driver for peer in peers), key=key)):
            return needs_another_build("driver-too-old.for-an-env", minimum=floor, found=driver)
    release = catalog.torch_release(env.torch)
    vision, audio = (_out_of_step(env, package, catalog) for package in TORCH_FAMILY[1:])
    if vision and audio:
        return needs_another_build("torchvision-mismatch.with-torchaudio", found=vision, audio=audio)
    if vision:
        which = "torchvision-mismatch" if release else "torchvision-mismatch.other-cuda"
        return needs_another_build(which, found=vision, wanted=release and release.torchvision)
    if audio:
        paired = release and release.torchaudio
        which = "torchaudio-mismatch" if paired else "torchaudio-mismatch.unlisted"
        return needs_another_build(which, found=audio, wanted=paired)
    for constraint in map(Requirement, release.constraints if release else ()):
        found = env.version_of(package := constraint.name)
        if found and not constraint.marker and _breaks(found, constraint):
            limit = str(constraint)
            return fault(
                "incompatible-package", env=name, package=package, found=found, torch=env.torch, constraint=limit
            )
    if len(env.openmp) > 1 and env.conda_packages.keys() & _CONDAS_OPENMP and "pytorch" not in env.conda_packages:
        return fault("two-openmp", env=name)
    if {"openmp", "intel-openmp"} <= env.conda_packages.keys():
        return fault("mixed-channels", env=name)
    return None


def reinstall(
    env: InstalledEnv, cards: list[Card], driver: str | None, catalog: Catalog, python: str | None = None
) -> Sentence:
    """The command for the nearest build that this env's Python, the cards and, if it can be, the driver run.

    It moves torchvision and an installed torchaudio too, since neither loads beside another release's torch.
    """
    python, with_audio = python or env.python_version, env.version_of("torchaudio") is not None
    usable = [build for build in catalog.usable_on(cards) if python in (None, *build.pythons)]
    if with_audio:
        usable = [build for build in usable if build.torchaudio]
    if not usable:
        return sentence("other-python")
    usable.sort(key=lambda build: (key(build.torch), build.cuda == env.torch_cuda), reverse=True)
    release = re.match(r"[0-9]{1,6}(\.[0-9]{1,6}){1,2}", env.torch or "")
    usable = catalog.nearest_first(usable, release[0]) if release else usable
    build = next((each for each in usable if not driver or key(each.driver) <= key(driver)), usable[0])
    pins = [f"torch=={build.torch}", f"torchvision=={build.release.torchvision}"]
    pins += [f"torchaudio=={build.torchaudio}"] if with_audio else []
    # The reinstall takes the newest numpy too, unless it is told otherwise.
    pins += [f'"{constraint}"' for constraint in build.release.constraints]
    command = f"pip install --force-reinstall {' '.join(pins)} --index-url {SITES['torch'].url}/{build.tag}"
    # pip would overwrite conda's files, and conda would later put its own build back.
    if by_conda := [name for name in ("pytorch", *TORCH_FAMILY[1:], "cpuonly") if name in env.conda_packages]:
        return sentence("reinstall-condas-torch", conda=f"conda remove --force {' '.join(by_conda)}", pip=command)
    return sentence("reinstall-torch", pip=command)


def _breaks(version: str, constraint: Requirement) -> bool:
    try:
        return not constraint.specifier.contains(Version(version), prereleases=True)
    except ValueError:  # no version, or a number too long for Python
        return False


def _out_of_step(env: InstalledEnv, package: str, catalog: Catalog) -> str | None:
    """The installed torchvision or torchaudio, if it belongs to another release or build of torch."""
    found = _installed(env, package)
    return found[0] if found and not any(_belongs(env, package, each, catalog) for each in found) else None


def _installed(env: InstalledEnv, package: str) -> list[str]:
    """With the build, as "2.5.1+cu124". A careless upgrade leaves several, and the files are of one of them."""
    found = [env.torchvision] if package == "torchvision" and env.torchvision else env.wheel_versions.get(package, [])
    if package in env.conda_packages and package not in env.pip_installed:
        version, build = env.conda_packages[package]
        tag = re.search(r"(?:^|_)(cpu|cu[0-9]+)(?:_|$)", build)
        found = [f"{each}+{tag[1]}" if tag and "+" not in each else each for each in found or [version]]
    return found


def _belongs(env: InstalledEnv, package: str, found: str, catalog: Catalog) -> bool:
    version, _, tag = found.partition("+")
    if tag.startswith(("cpu", "cu")) and tag != f"cu{(env.torch_cuda or '').replace('.', '')}":
        return False
    if release := catalog.torch_release(env.torch or ""):
        paired = getattr(release, package)
        return paired is None or series(version) == series(paired)
    # A torch that is newer than the catalog cannot go with what was already too old for the catalog's newest.
    newest = catalog.builds[0]
    torch, paired = (env.torch or "").partition("+")[0], getattr(newest.release, package)
    is_newer = _breaks(torch, Requirement(f"torch<={newest.torch}"))
    return not (is_newer and paired and _breaks(version, Requirement(f"{package}>={series(paired)}.dev0")))


def judge_other_envs(survey: Survey, target: Target) -> Iterator[Finding]:
    """Envs that are not the lab's are named and left."""
    ours = {path_key(survey.folders.env(name)) for name in target.stack.envs}
    # Where gpulab has never been, someone's own env is what the question is about, unless no driver runs at all.
    leads = not survey.ours.present and survey.driver is not None
    for env in (*survey.conda.envs, *survey.others.envs):
        if path_key(env.prefix) in ours:
            continue
        if found := torch_fault(env, env.prefix, target.stack.cards, survey.driver, target.catalog):
            yield replace(found, status=None, leads=leads)
        elif clash := _cudnn_clash(env, target):
            yield clash


def _cudnn_clash(env: InstalledEnv, target: Target) -> Finding | None:
    """cuDNN loads its parts by bare name, so two versions of one major can mix."""
    system, release = target.stack.cudnn, target.catalog.torch_release(env.torch or "")
    build = release.builds.get(env.torch_cuda or "") if release else None
    if not (system and build and build.cudnn) or f"{system.version}.".startswith(f"{build.cudnn}."):
        return None
    major = system.version.partition(".")[0]
    if not any(re.search(rf"64_{major}\.dll$", name, re.IGNORECASE) for name in env.torch_cudnn):
        return None
    return remark("cudnn-may-disturb", env=env.prefix, own=build.cudnn, system=system.version)

"""conda, its folders and its channels."""

import re
from collections.abc import Iterator

from gpulab.diagnosis import acl
from gpulab.diagnosis.finding import (
    Finding,
    Gigabytes,
    Install,
    fault,
    refusal,
    remark,
    repair,
)
from gpulab.diagnosis.survey import CONDA_PARTS, Survey
from gpulab.diagnosis.target import Target
from gpulab.diagnosis.wanted_files import conda_config_folder, condarc_files, outdated

CONDA, CHANNELS = "conda", "channels"
CONDA_JOB = "conda"
_SPACE = Gigabytes(download=0.2, unpacked=0, installed=1)
_SIGNS_OF_CONDA = {"conda-meta", "_conda.exe", "pkgs", "envs", "condabin", ".condarc"}
# Channels that mirrors once listed and no longer carry; one dead channel fails every solve.
_DROPPED_CHANNELS = re.compile(r"https?://\S{1,200}/anaconda/(pkgs/(r|msys2|pro)|cloud/peterjc123)\b")


def judge_conda(survey: Survey, target: Target) -> Iterator[Finding]:
    found, prefix, job = survey.conda, survey.folders.conda, survey.job(CONDA_JOB)
    installer, name = target.stack.conda, target.stack.conda_kind.title()
    values = {"folder": prefix, "conda": name, "version": installer.version}
    install = Install((installer.file,), _SPACE, prefix, licence=name)
    started_here = survey.record("conda", prefix) is not None
    if not found.entries:
        yield repair(fault("conda-missing", **values), CONDA, install=install)
        return
    if not started_here and not _SIGNS_OF_CONDA & {entry.lower() for entry in found.entries}:
        yield refusal("folder-not-ours.not-conda", folder=prefix)
        return
    if missing := [part for part in CONDA_PARTS if part not in found.parts]:
        broken = fault("conda-broken", part=missing[0], **values)
    elif not found.version:
        broken = fault("conda-broken.no-record", **values)
    elif job and job.subject == prefix and (job.cut_short or any(run.exit_code for run in job.programs[1:])):
        broken = fault("conda-broken.cut-short", **values)
    else:
        return
    yield repair(broken, CONDA, install=install, disturbs=True)


def is_our_failed_install(survey: Survey) -> bool:
    """Then conda's folder holds nothing of anyone's besides the envs."""
    job, found = survey.job(CONDA_JOB), survey.conda
    if job is None or job.subject != survey.folders.conda or set(found.parts) == set(CONDA_PARTS):
        return False
    cut_off = job.process is not None or any(run.exit_code is None for run in job.programs)
    return cut_off or found.entries == ["envs"]


def shared_folders(survey: Survey) -> list[str]:
    return [survey.folders.conda, rf"{survey.folders.conda}\envs", conda_config_folder(survey)]


def unprotected(survey: Survey) -> list[str]:
    found = (survey.acl(path) for path in shared_folders(survey))
    return [
        each.path for each in found if each and (acl.users_can_write(each.sddl) or not acl.users_can_run(each.sddl))
    ]


def not_ours(path: str, sddl: str, *, link: bool) -> Finding | None:
    if link:
        return refusal("folder-not-ours.link", folder=path)
    owner = acl.foreign_owner(sddl)
    return refusal("folder-not-ours", folder=path, owner=owner) if owner else None


def judge_folders(survey: Survey, target: Target) -> Iterator[Finding]:
    for path in (*shared_folders(survey), survey.folders.work, *map(survey.folders.env, target.stack.envs)):
        if (found := survey.acl(path)) and (refused := not_ours(path, found.sddl, link=found.link)):
            yield refused
            return
    if paths := unprotected(survey):
        yield repair(fault("acl-unsafe", folder=paths[0]), CONDA)


def judge_channels(survey: Survey, target: Target) -> Iterator[Finding]:
    files = condarc_files(survey, target)
    # A broken conda is set aside with its condarc, so this repair follows that one and waits with it.
    broken = any(each.code == "conda-broken" for each in judge_conda(survey, target))
    if changed := outdated(survey, files) or (files if broken else {}):
        first, channels = next(iter(changed)), ", ".join(target.settings.channels)
        differs = fault("condarc-differs" if channels else "condarc-differs.no-channel", file=first, channels=channels)
        yield repair(differs, CHANNELS, disturbs=broken, follows=broken or not survey.conda.entries)
    for file in survey.others.condarcs:
        if dropped := _DROPPED_CHANNELS.search(re.sub(r"(?<=://)[^\s/]*@|#.*", "", file.text)):
            yield remark("dead-channel", file=file.path, channel=dropped[0])

"""conda, its folders and its channels."""

import re
from collections.abc import Iterator

from gpulab.diagnosis import acl
from gpulab.diagnosis.finding import Finding, Step, refusal, remark, repair
from gpulab.diagnosis.survey import CONDA_PARTS, Survey
from gpulab.diagnosis.target import Target
from gpulab.diagnosis.wanted_files import conda_config_folder, condarc_files, outdated

CONDA_JOB = "conda"
_SIGNS_OF_CONDA = {"conda-meta", "_conda.exe", "pkgs", "envs", "condabin", ".condarc"}
# Channels that mirrors once listed and no longer carry; one dead channel fails every solve.
_DROPPED_CHANNELS = re.compile(r"https?://\S{1,200}/anaconda/(pkgs/(r|msys2|pro)|cloud/peterjc123)\b")


def judge_conda(survey: Survey, target: Target) -> Iterator[Finding]:
    found, prefix, job = survey.conda, survey.folders.conda, survey.job(CONDA_JOB)
    install = f"install {target.stack.conda_kind.title()} {target.stack.conda.version}"
    missing = [part for part in CONDA_PARTS if part not in found.parts] + ([] if found.version else ["conda's record"])
    started_here = survey.record("conda", prefix) is not None
    if not found.entries:
        yield repair("conda-missing", Step.CONDA, f"there is no conda in {prefix}", install)
    elif not started_here and not _SIGNS_OF_CONDA & {entry.lower() for entry in found.entries}:
        yield refusal(
            "folder-not-ours", f"{prefix} holds files that are not conda's", "set `conda_prefix` to a new folder"
        )
    elif missing:
        message = f"the conda in {prefix} is half installed: it lacks {missing[0]}"
        yield repair("conda-broken", Step.CONDA, message, f"set it aside, keep its envs and {install}", disturbs=True)
    elif job and job.subject == prefix and (job.cut_short or any(run.exit_code for run in job.programs[1:])):
        message = f"the conda in {prefix} is half installed: its installer was cut short, or `conda --version` fails"
        yield repair("conda-broken", Step.CONDA, message, f"set it aside, keep its envs and {install}", disturbs=True)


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


def judge_folders(survey: Survey, target: Target) -> Iterator[Finding]:
    for path in (*shared_folders(survey), survey.folders.work, *map(survey.folders.env, target.stack.envs)):
        found = survey.acl(path)
        if found and (found.link or acl.foreign_owner(found.sddl)):
            what = "is a link" if found.link else f"belongs to the account {acl.foreign_owner(found.sddl)}"
            yield refusal(
                "folder-not-ours",
                f"{path} {what}, so gpulab will not run or write anything there as an administrator",
                "look at what is in it, then rename it, or give it to the Administrators group if you trust it",
            )
            return
    if paths := unprotected(survey):
        message = f"standard users can write to {paths[0]} or cannot read it, and should only read and run"
        yield repair("acl-unsafe", Step.CONDA, message, "let standard users only read and run conda's folders")


def judge_channels(survey: Survey, target: Target) -> Iterator[Finding]:
    files = condarc_files(survey, target)
    # A broken conda is set aside with its condarc, so this repair follows that one and waits with it.
    broken = any(finding.code == "conda-broken" for finding in judge_conda(survey, target))
    if changed := outdated(survey, files) or (files if broken else {}):
        message = f"{next(iter(changed))} does not hold the lab's channels and conda settings"
        action = f"write the condarc with {', '.join(target.settings.channels) or 'no channel'}"
        follows = broken or not survey.conda.entries
        yield repair("condarc-differs", Step.CHANNELS, message, action, disturbs=broken, follows=follows)
    for file in survey.others.condarcs:
        if dropped := _DROPPED_CHANNELS.search(re.sub(r"(?<=://)[^\s/]*@|#.*", "", file.text)):
            message = f"{file.path} lists {dropped[0]}, which TUNA has dropped; one dead channel fails every solve"
            yield remark("dead-channel", message, "have its owner take that line out")

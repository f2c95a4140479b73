"""What `gpulab setup` says before it asks, and after it has finished."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from gpulab.diagnosis.envs import describe
from gpulab.diagnosis.finding import Finding, Step
from gpulab.own_pc.pc import OwnPc
from gpulab.own_pc.policy import NEED_RIGHTS, additions
from gpulab.run import plan
from gpulab.run.needs import files_for


def before(pc: OwnPc, findings: Sequence[Finding]) -> Iterator[str]:
    stack, folders = pc.target.stack, pc.survey.folders
    yield f"Plan for this PC, with its {' and '.join(card.name for card in stack.cards)}"
    yield f"  conda: {folders.conda}" + (" (already there, and left as it is)" if pc.place.found else "")
    yield from (f"  note: {note}" for note in pc.place.notes)
    yield from (f"  env: {folders.env(name)}, with {describe(env)}" for name, env in stack.envs.items())
    if files := sorted(set(pc.origins.values()) - {"--data"}):
        yield f"  settings: this folder's {', '.join(files)}"
    repairs = [each for which in Step for each in findings if each.step is which and which is not Step.REBOOT]
    for finding in repairs:
        yield f"  change: {finding.step}: {finding.action}" + " (as administrator)" * (finding.step in NEED_RIGHTS)
        if (env := pc.survey.env(finding.env or "")) and finding.disturbs and not finding.wheels:
            yield f"    because {finding.message}"
            if added := additions(env, pc.target, finding.env or ""):
                yield f"    the new env will not have: {', '.join(added)}"
    yield ""
    if missing := [file for file in files_for(repairs, pc.target) if not pc.lab.depot.has(file)]:
        yield f"To download: {plan.amount(pc, missing)}, deleted afterwards."
    if any(finding.step in NEED_RIGHTS for finding in repairs):
        yield "Windows will ask once for administrator rights, unless this terminal has them."
    if any(finding.step is Step.DRIVER for finding in repairs):
        yield "Save your work: the screen may go dark for a moment. gpulab will not restart the PC, but may ask you to."
    if names := plan.licences({pc: findings}):
        yield plan.licence_notice(names)


def after(pc: OwnPc) -> Iterator[str]:
    stack, folders = pc.target.stack, pc.survey.folders
    for name, env in stack.envs.items():
        # An all-users env of the same name could be the one that conda finds.
        is_shadowed = pc.place.env_root != pc.place.conda and Path(folders.conda, "envs", name).is_dir()
        which = f'"{folders.env(name)}"' if is_shadowed else name
        yield from (
            f"Ready: `{name}` has {describe(env)}, and computed correctly on the GPU.",
            f"  In Anaconda Prompt:     conda activate {which}",
            rf'  In any Command Prompt:  "{folders.conda}\condabin\conda.bat" activate {which}',
            rf"  In VS Code or PyCharm:  choose the interpreter {folders.env(name)}\python.exe",
            "  To add a package:       activate the env, then `pip install NAME`",
        )
    if stack.toolkit:
        yield rf"nvcc is in {folders.toolkit(stack.toolkit.series)}\bin, which gpulab has not added to PATH."
    if (replaced := pc.place.env_root / "gpulab-replaced").is_dir():
        yield f"Envs that were replaced are kept in {replaced}. Delete that folder when you no longer need them."

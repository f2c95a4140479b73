"""What `gpulab setup` says before it asks, and after it has finished."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from gpulab.base.text import both
from gpulab.deploys import STEPS
from gpulab.diagnosis.claims import REPLACED
from gpulab.diagnosis.driver import DRIVER
from gpulab.diagnosis.envs import describe
from gpulab.diagnosis.finding import Repair, repairs
from gpulab.language import tr
from gpulab.own_pc.condas import Place
from gpulab.own_pc.policy import needing_rights
from gpulab.pc.changing import licence_notice
from gpulab.pc.costs import cost_lines
from gpulab.pc.delivery import files_for
from gpulab.pc.observation import Observation
from gpulab.pc.pc import ManagedPc
from gpulab.rollout.plan import amount, change_line, in_step_order


def before(pc: ManagedPc, seen: Observation, place: Place, planned: Sequence[Repair]) -> Iterator[str]:
    stack, folders = seen.target.stack, seen.survey.folders
    yield tr("Plan for this PC, with its {cards}", cards=both(card.name for card in stack.cards))
    theirs = tr("conda: {folder} (already there, and left as it is)", folder=folders.conda)
    yield f"  {theirs}" if place.found else f"  conda: {folders.conda}"
    yield from (f"  note: {note}" for note in place.notes)
    for name, env in stack.envs.items():
        yield "  " + tr("env: {folder}, with {versions}", folder=folders.env(name), versions=describe(env))
    origins = set(pc.lab.settings_for(pc.host, pc.cards).origins.values()) - {"--data"}
    if origins and not pc.lab.packed:
        yield "  " + tr("settings: this folder's {files}", files=", ".join(sorted(origins)))
    with_rights = needing_rights(planned)
    for repair in in_step_order(planned, STEPS):
        change = change_line(repair.step, repair.action)
        yield "  " + (tr("{change} (as administrator)", change=change) if repair in with_rights else change)
        yield from (f"    {line}" for line in cost_lines(pc, seen, repair))
    for each in (each for each in seen.findings if each.warns):
        yield from (f"  warning: {each.problem.worded(own_pc=True)}", f"  hint: {each.advice.worded(own_pc=True)}")
    yield ""
    if missing := [file for file in files_for(planned, seen.target) if not pc.lab.depot.has(file)]:
        yield tr("To download: {amount}, deleted afterwards.", amount=amount(pc.lab, missing))
    if pc.lab.packed:
        yield tr("Leave the kit's stick or share connected until the end.")
    if with_rights:
        yield tr("Windows will ask once for administrator rights, unless this terminal has them.")
        yield tr('Its prompt names Windows PowerShell. Leave the window "gpulab setup" open; it closes itself.')
    if repairs(planned, DRIVER):
        yield tr(
            "Save your work: the screen may go dark for a moment. gpulab will not restart the PC, but may ask you to."
        )
    if notice := licence_notice(pc.lab, planned):
        yield notice


def after(seen: Observation, place: Place) -> Iterator[str]:
    stack, folders = seen.target.stack, seen.survey.folders
    for name, env in stack.envs.items():
        # An all-users env of the same name could be the one that conda finds.
        is_shadowed = place.env_root != place.conda and Path(folders.conda, "envs", name).is_dir()
        which, python = f'"{folders.env(name)}"' if is_shadowed else name, rf"{folders.env(name)}\python.exe"
        yield tr("Ready: `{env}` has {versions}, and computed correctly on the GPU.", env=name, versions=describe(env))
        ways = {
            tr("In Anaconda Prompt:"): f"conda activate {which}",
            tr("In any Command Prompt:"): rf'"{folders.conda}\condabin\conda.bat" activate {which}',
            tr("In VS Code or PyCharm:"): tr("choose the interpreter {path}", path=python),
            tr("To add a package:"): tr("activate the env, then `pip install NAME`"),
        }
        width = max(map(cell_len, ways))
        yield from (f"  {set_cell_size(where, width)}  {how}" for where, how in ways.items())
    if places := list(seen.target.settings.course_files):
        yield tr("The course's files are in {places}.", places=both(places))
    if stack.toolkit:
        folder = rf"{folders.toolkit(stack.toolkit.series)}\bin"
        yield tr("nvcc is in {folder}, which gpulab has not added to PATH.", folder=folder)
    if (replaced := place.env_root / REPLACED).is_dir():
        yield tr(
            "Envs that were replaced are kept in {folder}. Delete that folder when you no longer need them.",
            folder=replaced,
        )

"""The system's PATH and other environment variables."""

import re
from collections.abc import Iterator, Sequence

from gpulab.base.windows_paths import is_inside, path_key, same_path
from gpulab.diagnosis.finding import (
    Finding,
    fault,
    refusal,
    remark,
    repair,
)
from gpulab.diagnosis.own_files import Stored
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import Target

PATH = "system PATH"
_LONGEST_VARIABLE = 32767
_NVIDIAS = re.compile(r"\\NVIDIA (GPU Computing Toolkit|Corporation)\\", re.IGNORECASE)


def split_list(value: str) -> list[str]:
    """The entries of a list such as PATH, exactly as written. A `;` between quotes does not end one."""
    return re.findall(r'((?:"[^"]*"|[^;])*);', value + ";") if value else []


def put_first(value: str, folders: Sequence[str]) -> str:
    """`value` with `folders` at its front. Every other entry stays as and where it is."""
    entries, ours = split_list(value), [path_key(folder) for folder in folders]
    if [path_key(entry) for entry in entries[: len(ours)]] == ours:
        return value
    return ";".join([*folders, *(entry for entry in entries if path_key(entry) not in ours)])


def restored_path(survey: Survey, kept: Stored) -> Stored:
    """PATH as it was before an installer that was cut off, with what others have added since."""
    now = survey.variable("Path")
    entries = split_list(now.value) if now else []
    whole = expand(survey, kept.value)
    known = {path_key(entry) for entry in (*split_list(kept.value), *split_list(whole), "")}
    # An installer that cuts PATH short leaves the beginning of an entry at its end.
    if entries and any(entry.startswith(path_key(entries[-1])) for entry in known):
        entries.pop()
    added = [entry for entry in entries if path_key(entry) not in known and not _NVIDIAS.search(entry)]
    return Stored(value=";".join([*split_list(kept.value), *added]), kind=kept.kind)


def path_entries(survey: Survey, target: Target) -> list[str]:
    """What gpulab keeps at the front of PATH."""
    entries = []
    if toolkit := target.stack.toolkit:
        root = survey.folders.toolkit(toolkit.series)
        extras = [extra.replace("/", "\\").strip("\\") for extra in target.settings.cuda_path_extras]
        entries = [root if part in (".", "") else rf"{root}\{part}" for part in (*toolkit.path_folders, *extras)]
    return list({path_key(entry): entry for entry in (*entries, rf"{survey.folders.conda}\condabin")}.values())


def wanted_variables(survey: Survey, target: Target) -> dict[str, Stored]:
    """The variables that the PATH step must write."""
    path = survey.variable("Path")
    wanted = {
        "Path": Stored(value=put_first(path.value if path else "", path_entries(survey, target)), kind="ExpandString")
    }
    if toolkit := target.stack.toolkit:
        root, found = survey.folders.toolkit(toolkit.series), survey.variable("CUDA_PATH")
        if not (found and same_path(found.value, root)):
            wanted["CUDA_PATH"] = Stored(value=root, kind="String")
    return {name: stored for name, stored in wanted.items() if stored != survey.variable(name)}


def expanded(survey: Survey, stored: Stored) -> str:
    """A variable's value as a new logon gets it."""
    return expand(survey, stored.value) if stored.kind == "ExpandString" else stored.value


def expand(survey: Survey, text: str) -> str:
    folders = survey.folders
    known = {each.name.lower(): each.stored.value for each in survey.variables if each.stored} | {
        "systemroot": folders.windows,
        "windir": folders.windows,
        "systemdrive": folders.windows[:2],
        "programfiles": folders.program_files,
        "programdata": folders.program_data,
    }
    return re.sub(r"%([^%;]+)%", lambda match: known.get(match[1].lower(), match[0]), text)


def judge_path(survey: Survey, target: Target) -> Iterator[Finding]:
    if survey.kept_path:
        yield repair(fault("path-interrupted"), PATH)
        return
    changes, path, toolkit = wanted_variables(survey, target), survey.variable("Path"), target.stack.toolkit
    not_installed = not survey.conda.entries or bool(toolkit and not survey.toolkit(toolkit.series))
    rival = next((folder.path for folder in survey.path_folders if folder.nvcc), None)
    if "Path" in changes:
        ours = path_entries(survey, target)
        if len(changes["Path"].value) >= _LONGEST_VARIABLE:
            yield refusal("path-too-long", length=len(changes["Path"].value), limit=_LONGEST_VARIABLE)
        elif path and path.kind != "ExpandString":
            yield repair(fault("path-flattened"), PATH)
        elif toolkit and rival and not same_path(rival, ours[0]) and not not_installed:
            yield repair(fault("wrong-toolkit-first", found=rival, version=toolkit.version, wanted=ours[0]), PATH)
        else:
            lacking = fault("path-entries" if toolkit else "path-entries.no-toolkit", entries=";".join(ours))
            yield repair(lacking, PATH, follows=not_installed)
    if "CUDA_PATH" in changes:
        found, wanted = survey.variable("CUDA_PATH"), changes["CUDA_PATH"].value
        wrong = (
            fault("cuda-path", found=found.value, wanted=wanted) if found else fault("cuda-path.not-set", wanted=wanted)
        )
        # Another toolkit's installer takes both variables at once.
        follows = not_installed or bool(found and rival and is_inside(rival, found.value) and "Path" in changes)
        yield repair(wrong, PATH, follows=follows)
    yield from _foreign_entries(survey, target)


def _foreign_entries(survey: Survey, target: Target) -> Iterator[Finding]:
    path, system32 = survey.variable("Path"), rf"{survey.folders.windows}\System32"
    entries = split_list(expand(survey, path.value)) if path else []
    if not any(same_path(entry, system32) for entry in entries):
        yield remark("path-lost-windows", backup=rf"{survey.folders.home}\backup")
    ours = {path_key(entry) for entry in path_entries(survey, target)}
    for folder in survey.path_folders:
        if (
            not folder.exists
            and "nvidia gpu computing toolkit" in folder.path.lower()
            and path_key(folder.path) not in ours
        ):
            yield remark("path-dead-entry", folder=folder.path)
        if folder.openssl and same_path(folder.path, system32):
            yield remark("foreign-openssl", file=folder.openssl[0])


def judge_open_folders(survey: Survey, _: Target) -> Iterator[Finding]:
    """gpulab's own programs start without these, but a student's do not."""
    for folder in survey.path_folders:
        if folder.exists and not folder.trusted:
            yield remark("path-writable", folder=folder.path)
    for each in survey.python_path:
        if not each.modules:
            yield remark("python-path", folder=each.path)


def misleading_variable(survey: Survey, name: str, prefix: str) -> Finding | None:
    """What would go wrong in this env for a student, whose Python heeds the variables that gpulab's ignores."""
    home = survey.variable("PYTHONHOME")
    if home and home.value and not same_path(expanded(survey, home), prefix):
        return fault("check-crashed.other-library", env=name, folder=home.value, variable="PYTHONHOME")
    for folder in (each for each in survey.python_path if each.modules and not is_inside(each.path, prefix)):
        if "encodings" in folder.modules:
            return fault("check-crashed.other-library", env=name, folder=folder.path, variable="PYTHONPATH")
        key = "torch-shadowed" if "torch" in folder.modules else "torch-shadowed.other-package"
        return fault(key, env=name, path=folder.path, package=folder.modules[0])
    return None


def judge_hidden_cards(survey: Survey, _: Target) -> Iterator[Finding]:
    visible = survey.variable("CUDA_VISIBLE_DEVICES")
    if visible is None or not visible.value:
        return
    named = set()
    # CUDA stops reading the list at the first entry that names no card.
    for entry in (part.strip() for part in visible.value.split(",")):
        if not (entry.startswith("GPU-") or entry in map(str, range(len(survey.cards)))):
            break
        named.add(entry)
    if (shown := len(named)) < len(survey.cards):
        yield fault("cards-hidden", value=visible.value, shown=shown, cards=len(survey.cards))

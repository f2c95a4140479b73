"""What deploys/remove.py takes out of a PC, and what it leaves. It goes by gpulab's records there."""

import ntpath
import re
from dataclasses import dataclass, field
from typing import Any

from gpulab.diagnosis import acl
from gpulab.diagnosis.finding import Finding, Step, refusal
from gpulab.diagnosis.removal_survey import Traces, conda_folders, cudnn_files
from gpulab.diagnosis.survey import ENVIRONMENT_KEY, Record, Stored, Survey, is_inside, path_key, same_path
from gpulab.diagnosis.variables import split_list
from gpulab.diagnosis.wanted_files import conda_config_folder, kernel_folder, shortcut_path
from gpulab.on_pc.programs import program
from gpulab.stack.model import version_key

EVERYTHING = "everything"
Action = dict[str, Any]  # as on_pc/remove.ps1 takes it
_NVIDIA_PACKAGE = "{B2FE1952-0186-46C3-BAEC-A80AA35AC5B8}_"


@dataclass(frozen=True)
class Removal:
    step: Step
    text: str
    actions: list[Action]


@dataclass
class Removals:
    refusal: Finding | None = None
    interrupted_builds: list[str] = field(default_factory=list)  # undone first, which may bring an older env back
    due: list[Removal] = field(default_factory=list)
    left: list[str] = field(default_factory=list)  # what stays, and why
    last: list[str] = field(default_factory=list)  # gpulab's own files and folders, once nothing else is due

    @property
    def changes(self) -> list[tuple[Step, str]]:
        builds = [(Step.ENV, f"undo the interrupted build of `{name}`") for name in self.interrupted_builds]
        own = [(Step.CLEAN_UP, "remove gpulab's own files")] if self.last else []
        return [*builds, *((each.step, each.text) for each in self.due), *own]


def judge_removal(survey: Survey, traces: Traces, names: list[str], condarc: str, seconds: float) -> Removals:
    """`condarc` is the text that the lab's settings give, and `seconds` the time that an uninstaller may take."""
    judge = _Judge(survey, traces, seconds)
    if refused := judge.unsafe_folder():
        return Removals(refused)
    if EVERYTHING in names:
        judge.everything(condarc)
    else:
        judge.envs(names)
    return judge.found


def _do(verb: str, **details: Any) -> Action:
    return {"do": verb, **details}


def _set(key: str, name: str | None, surveyed: Stored, stored: Stored | None) -> Action:
    return _do("set", key=key, name=name, surveyed=surveyed.value, stored=stored and stored.model_dump())


def _put_back(record: Record) -> Action:
    if record.previous:
        return _do("write", path=record.path, text=record.previous.value)
    return _do("delete", path=record.path)


class _Judge:
    def __init__(self, survey: Survey, traces: Traces, seconds: float) -> None:
        self.survey, self.traces, self.seconds = survey, traces, seconds
        self.found = Removals()
        self._builds = [journal.removesuffix(".json") for journal in survey.ours.journals]
        self._settled: set[str] = set()

    def unsafe_folder(self) -> Finding | None:
        condas = [conda + below for conda in conda_folders(self.survey) for below in ("", r"\envs")]
        for path in (*condas, conda_config_folder(self.survey), self.survey.folders.work):
            found = self.traces.path(path)
            if found and (found.link or acl.foreign_owner(found.sddl or "")):
                what = "is a link" if found.link else f"belongs to the account {acl.foreign_owner(found.sddl or '')}"
                message = f"{path} {what}, so gpulab will not run or delete anything there as an administrator"
                return refusal("folder-not-ours", message, "look at what is in it, then rename it")
        return None

    def envs(self, names: list[str]) -> None:
        self.found.interrupted_builds = [name for name in self._builds if name.lower() in map(str.lower, names)]
        for name in names:
            records = [each for each in self._records("env") if ntpath.basename(each.path).lower() == name.lower()]
            for record in records:
                self._env(record)
            if records or name.lower() in map(str.lower, self._builds):
                continue
            if self.survey.env(name):
                hint = f"if nobody needs it, remove it on the PC with `conda env remove -n {name}`"
                self.found = Removals(refusal("env-not-ours", f"gpulab did not build the env `{name}`", hint))
                return
        if self.survey.ours.working and not self.found.changes:
            self.found.last = [rf"{self.survey.folders.home}\jobs\job.ps1"]

    def everything(self, condarc: str) -> None:
        survey = self.survey
        if len(survey.records) < len(survey.ours.records):
            message = (
                rf"a record in {survey.folders.home}\records cannot be read, so gpulab cannot tell what is its own"
            )
            self.found.refusal = refusal("bad-record", message, "delete that file to leave what it names on the PC")
            return
        self.found.interrupted_builds = self._builds
        self._cuda_path()
        for record in self._records("list-entries"):
            self._entries(record)
        for record in self._records("value"):
            self._value(record)
        for record in self._records("env"):
            self._env(record)
        kept = [record for record in self._records("conda") if not self._conda(record)]
        for record in self._records("file"):
            self._file(record, condarc)
        for record in self._records("cudnn"):
            self._cudnn(record)
        for record in self._records("toolkit"):
            self._toolkit(record)
        self.found.left.append("the driver and the VC++ runtime, which other programs need")
        if kept:
            # With conda's record on the PC, a later run can still take conda out.
            if survey.ours.jobs or survey.ours.working or self.found.due:
                below = ("backup", "jupyter", "journal", "jobs")
                self.found.last = [survey.folders.work, *(rf"{survey.folders.home}\{each}" for each in below)]
        elif survey.ours.present:
            self.found.last = [survey.folders.work, survey.folders.home]

    def _records(self, kind: str) -> list[Record]:
        return [each for each in self.survey.records if each.kind == kind and each.key not in self._settled]

    def _add(self, step: Step, text: str, actions: list[Action], records: list[Record]) -> None:
        self._settled |= {record.key for record in records}
        forget = [_do("delete", path=rf"{self.survey.folders.home}\records\{record.key}.json") for record in records]
        self.found.due.append(Removal(step, text, [*actions, *forget]))

    def _forget(self, step: Step, record: Record, *, changed: bool) -> None:
        what = record.name or record.path
        if changed:
            self.found.left.append(f"{what}, which is no longer as gpulab would write it")
        self._add(step, f"forget {what}", [], [record])

    def _env(self, record: Record) -> None:
        name = ntpath.basename(record.path)
        kernel, shortcut = kernel_folder(self.survey, name), shortcut_path(self.survey, name)
        files = [
            each
            for each in self._records("file")
            if same_path(each.path, shortcut) or is_inside(each.path, kernel) or is_inside(each.path, record.path)
        ]
        actions = [_put_back(each) for each in files if same_path(each.path, shortcut)]
        actions += [_do("prune", path=self.survey.folders.start_menu)]
        actions += [_do("delete", path=path) for path in (kernel, record.path)]
        self._add(Step.ENV, f"remove the env `{name}` with its kernel and shortcut", actions, [*files, record])

    def _cuda_path(self) -> None:
        """NVIDIA's installer sets it too, and then no record holds the value before."""
        now, record = self.survey.variable("CUDA_PATH"), self.survey.record("value", ENVIRONMENT_KEY, "CUDA_PATH")
        going = {path_key(each.path) for each in self._records("toolkit")}
        if now is None or not (record or path_key(now.value) in going):
            return
        if path_key(now.value) not in going and not self._is_a_chosen_toolkit(now.value):
            return
        before = record.previous if record else None
        if record is None or (before and path_key(before.value) in going):
            others = [each for each in self.survey.toolkits if each.nvcc_version and path_key(each.root) not in going]
            newest = max(others, key=lambda each: version_key(each.nvcc_version or "0"), default=None)
            before = Stored(value=newest.root, kind="String") if newest else None
        text = f"set CUDA_PATH to {before.value}" if before else "delete CUDA_PATH"
        self._add(Step.PATH, text, [_set(ENVIRONMENT_KEY, "CUDA_PATH", now, before)], [record] if record else [])

    def _is_a_chosen_toolkit(self, root: str) -> bool:
        """Whether gpulab has put this toolkit on PATH, or cuDNN into it."""
        entries = [entry for record in self._records("list-entries") for entry in record.items]
        return self.survey.record("cudnn", root) is not None or any(same_path(each, rf"{root}\bin") for each in entries)

    def _entries(self, record: Record) -> None:
        now, ours = self.traces.value(record.path, record.name), {path_key(entry) for entry in record.items}
        entries = split_list(now.value) if now else []
        rest = [entry for entry in entries if path_key(entry) not in ours]
        if now is None or rest == entries:
            self._forget(Step.PATH, record, changed=False)
            return
        after = Stored(value=";".join(rest), kind=now.kind) if any(rest) or record.name == "Path" else None
        text = f"take {';'.join(entry for entry in entries if entry not in rest)} out of {(record.name or '').upper()}"
        self._add(Step.PATH, text, [_set(record.path, record.name, now, after)], [record])

    def _value(self, record: Record) -> None:
        """Besides CUDA_PATH, gpulab only ever switches values on."""
        now, before = self.traces.value(record.path, record.name), record.previous
        if now == Stored(value="1", kind="DWord"):
            text = f"set {record.name} back to {before.value}" if before else f"delete {record.name}"
            self._add(Step.PREREQUISITES, text, [_set(record.path, record.name, now, before)], [record])
        else:
            self._forget(Step.PREREQUISITES, record, changed=now not in (None, before))

    def _file(self, record: Record, condarc: str) -> None:
        now, is_condarc = self.traces.path(record.path), ntpath.basename(record.path) == ".condarc"
        step = Step.CHANNELS if is_condarc else Step.STUDENTS
        if now is None or (record.previous and now.text == record.previous.value):
            self._forget(step, record, changed=False)
        elif is_condarc and _without_envs_folder(now.text or "") != _without_envs_folder(condarc):
            self._forget(step, record, changed=True)
        else:
            actions = [_put_back(record)]
            if is_inside(record.path, conda_config_folder(self.survey)):
                actions.append(_do("prune", path=conda_config_folder(self.survey)))
            self._add(
                step, f"{'put back the earlier' if record.previous else 'delete'} {record.path}", actions, [record]
            )

    def _conda(self, record: Record) -> bool:
        """False if it must stay."""
        conda, found = record.path, self.traces.path(record.path)
        envs = self.traces.folders_in(rf"{conda}\envs")
        half_built = {path_key(rf"{conda}\envs\{name}") for name in self._builds}
        foreign = [each for each in envs if not self.survey.record("env", each) and path_key(each) not in half_built]
        if foreign := foreign + self.traces.folders_in(rf"{conda}\gpulab-replaced"):
            self.found.left.append(f"the conda in {conda}, since gpulab did not build {', '.join(foreign)}")
            return False
        # Where students can write, the uninstaller could be theirs.
        files = found.files if found and not acl.users_can_write(found.sddl or "") else []
        # Without `_?=`, which comes last and unquoted, it goes on in a copy of itself and returns at once.
        actions = [
            _do("uninstall", program=program(path, f"/S _?={conda}", self.seconds, "conda's uninstaller"))
            for path in files
            if re.fullmatch(r"uninstall-mini(conda|forge)3\.exe", ntpath.basename(path).lower())
        ]
        actions.append(_do("delete", path=conda))
        actions += [_do("delete-key", key=each.key) for each in self.traces.programs if is_inside(each.command, conda)]
        inside = [each for each in self._records("file") if is_inside(each.path, conda)]
        self._add(Step.CONDA, f"uninstall the conda in {conda}", actions, [*inside, record])
        return True

    def _cudnn(self, record: Record) -> None:
        actions = []
        for path, size in cudnn_files(record).items():
            found = self.traces.path(path)
            if found and str(found.size) == size:
                actions.append(_do("delete", path=path))
            elif found:
                self.found.left.append(f"{path}, which is not the file that gpulab copied")
        self._add(Step.CUDNN, f"delete the files of cuDNN {record.version} in {record.path}", actions, [record])

    def _toolkit(self, record: Record) -> None:
        root, series = record.path, ntpath.basename(record.path).lower().removeprefix("v")
        nvcc, text = rf"{root}\bin\nvcc.exe", f"uninstall the CUDA toolkit {record.version}"
        packages = [each for each in self.traces.programs if _NVIDIA_PACKAGE in each.key.upper()]
        packages = [each for each in packages if each.key.endswith(f"_{series}")]
        actions = []
        for package in packages:
            # "...\RunDll32.EXE" "...\NVI2.DLL",UninstallPackage CUDAToolkit_12.6
            if command := re.fullmatch(r'"([^"]+)" +(.*,UninstallPackage .+)', package.command.strip()):
                run = program(command[1], f"{command[2]} -silent -n", self.seconds, "NVIDIA's uninstaller")
                actions.append(_do("uninstall", key=package.key, program=run))
        if not actions and self.traces.path(nvcc):
            text = f"delete all of {root}, since the CUDA toolkit {record.version} has no uninstaller"
            actions = [_do("delete", path=root)]
        # What the uninstaller leaves, someone else has put there.
        actions += [_do("expect-gone", path=nvcc), _do("prune", path=root, deep=True)]
        actions += [_do("prune", path=parent) for parent in (ntpath.dirname(root), root.rsplit("\\", 2)[0])]
        keys = [*(each.key for each in packages), rf"SOFTWARE\NVIDIA Corporation\GPU Computing Toolkit\CUDA\v{series}"]
        actions += [_do("delete-key", key=key) for key in keys]
        name = f"CUDA_PATH_V{series.replace('.', '_')}"
        if (versioned := self.survey.variable(name)) and same_path(versioned.value, root):
            actions.append(_set(ENVIRONMENT_KEY, name, versioned, None))
        self._add(Step.TOOLKIT, text, actions, [record])


def _without_envs_folder(condarc: str) -> str:
    """That line follows `conda_prefix`, which may have moved since."""
    return re.sub(r"envs_dirs:\r\n[^\n]*", "", condarc)

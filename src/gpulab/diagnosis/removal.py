"""What deploys/remove.py takes out of a PC, and what it leaves. It goes by gpulab's records there."""

import ntpath
import re
from dataclasses import dataclass, field

from gpulab.base.shell_link import ShellLink
from gpulab.base.windows_paths import is_inside, path_key, same_path
from gpulab.diagnosis import acl, claims, start_menu
from gpulab.diagnosis.claims import Claim
from gpulab.diagnosis.conda import CHANNELS, CONDA, CONDA_JOB
from gpulab.diagnosis.envs import ENV
from gpulab.diagnosis.finding import (
    Finding,
    refusal,
)
from gpulab.diagnosis.lab_variables import VARIABLES, value_hash
from gpulab.diagnosis.leftovers import CLEAN_UP
from gpulab.diagnosis.lesson_removal import removals_of_things
from gpulab.diagnosis.own_files import Record, Stored
from gpulab.diagnosis.prerequisites import PREREQUISITES
from gpulab.diagnosis.removal_actions import (
    Action,
    do,
    file_action,
    is_ours,
    is_the_original,
    remove,
    set_aside,
    set_value,
)
from gpulab.diagnosis.removal_survey import Traces, conda_folders
from gpulab.diagnosis.students import STUDENTS
from gpulab.diagnosis.survey import ENVIRONMENT_KEY, Survey
from gpulab.diagnosis.toolkit import CUDNN, TOOLKIT
from gpulab.diagnosis.trust import not_ours, open_parts, refusals_for_conda
from gpulab.diagnosis.variables import PATH, split_list
from gpulab.diagnosis.wanted_files import conda_config_folder, kernel_files, kernel_folder
from gpulab.diagnosis.wording import Sentence, sentence
from gpulab.language import tr
from gpulab.on_pc.programs import program
from gpulab.stack.model import version_key

EVERYTHING = "everything"
_NVIDIA_PACKAGE = "{B2FE1952-0186-46C3-BAEC-A80AA35AC5B8}_"


@dataclass(frozen=True)
class Removal:
    step: str
    text: Sentence
    actions: list[Action]


@dataclass
class Removals:
    refusal: Finding | None = None
    interrupted_builds: list[str] = field(default_factory=list)  # undone first, which may bring an older env back
    due: list[Removal] = field(default_factory=list)
    left: list[Sentence] = field(default_factory=list)  # what stays, and why
    last: list[Claim] = field(default_factory=list)  # gpulab's own folders, once nothing else is due
    cleans_up: bool = False

    @property
    def changes(self) -> list[tuple[str, Sentence]]:
        builds = [(ENV, sentence("undo-build", env=name)) for name in self.interrupted_builds]
        own = [(CLEAN_UP, sentence("remove-own-files"))] if self.last or self.cleans_up else []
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


class _Judge:
    def __init__(self, survey: Survey, traces: Traces, seconds: float) -> None:
        self.survey, self.traces, self.seconds = survey, traces, seconds
        self.found = Removals()
        self._builds = survey.ours.interrupted_builds
        self._settled: set[str] = set()
        self._envs_set_aside: list[str] = []
        self._at_the_end: list[Action] = []

    def unsafe_folder(self) -> Finding | None:
        condas = [conda + below for conda in conda_folders(self.survey) for below in ("", r"\envs")]
        for path in (*condas, conda_config_folder(self.survey), self.survey.folders.work):
            found = self.traces.path(path)
            if found and (refused := not_ours(path, found.sddl or "", link=found.link)):
                return refused
        return next(refusals_for_conda(self.survey), None) if self.survey.records else None

    def envs(self, names: list[str]) -> None:
        self.found.interrupted_builds = [name for name in self._builds if name.lower() in map(str.lower, names)]
        for name in names:
            records = [each for each in self._records("env") if ntpath.basename(each.path).lower() == name.lower()]
            for record in records:
                self._env(record)
            if records or name.lower() in map(str.lower, self._builds):
                continue
            if self.survey.env(name):
                self.found = Removals(refusal("env-not-ours", env=name))
                return
        self.found.cleans_up = bool(self.survey.ours.working) and not self.found.changes

    def everything(self, condarc: str) -> None:
        survey = self.survey
        if len(survey.records) < len(survey.ours.records):
            self.found.refusal = refusal("bad-record", folder=rf"{survey.folders.home}\records")
            return
        self.found.interrupted_builds = self._builds
        self._cuda_path()
        for record in self._records("list-entries"):
            self._entries(record)
        for record in self._records("value"):
            self._value(record)
        for step, text, actions, stays in removals_of_things(survey):
            self._add(step, text, actions, [])
            self.found.left += filter(None, [stays])
        for record in self._records("env"):
            self._env(record)
        kept = [record for record in self._records("conda") if not self._conda(record, condarc)]
        for record in self._records("file"):
            self._file(record, condarc)
        for record in self._records("cudnn"):
            self._cudnn(record)
        for record in self._records("toolkit"):
            self._toolkit(record)
        for claim in claims.of_own_folders(survey):
            self._note_strangers(claim.path)
        self.found.left.append(sentence("driver-stays"))
        if self.found.due:
            self.found.due[-1].actions.extend(self._at_the_end)
        if (survey.ours.jobs or survey.ours.working or self.found.due) if kept else survey.ours.present:
            self.found.last = [claims.of_work(survey), *claims.of_home(survey, keep_records=bool(kept))]

    def _records(self, kind: str) -> list[Record]:
        return [each for each in self.survey.records if each.kind == kind and each.key not in self._settled]

    def _add(self, step: str, text: Sentence, actions: list[Action], records: list[Record]) -> None:
        self._settled |= {record.key for record in records}
        forget = [do("forget", path=self.survey.folders.record(record)) for record in records]
        self.found.due.append(Removal(step, text, [*actions, *forget]))

    def _forget(self, step: str, record: Record, *, changed: bool) -> None:
        what = record.name or record.path
        if changed:
            self.found.left.append(sentence("changed-stays", what=what))
        self._add(step, sentence("forget", what=what), [], [record])

    def _env(self, record: Record) -> None:
        survey, name = self.survey, ntpath.basename(record.path)
        opening: dict[str, str | ShellLink] = dict([start_menu.batch_entry(survey, name, record.path)])
        opening |= kernel_files(survey, name, record.path) | start_menu.entries(survey, name, record.path)
        actions = []
        files = [each for each in self._records("file") if is_inside(each.path, record.path)]
        for path, wanted in opening.items():
            if file := survey.record("file", path):
                files.append(file)
                actions += self._put_back(file, wanted)
        actions += [do("prune", path=path) for path in (survey.folders.start_menu, kernel_folder(survey, name))]
        claim, strangers = claims.of_env(survey, record.path), self.traces.strangers_in(record.path)
        aside = claims.beside_envs(record.path, claims.REPLACED)
        if open_parts(survey, record.path):
            said, last = sentence("set-open-env-aside", env=name, aside=aside), set_aside(record.path, claim.whole_to)
        elif strangers:
            said, last = sentence("set-env-aside", env=name, files=strangers.listed, aside=aside), remove(claim)
        else:
            said, last = sentence("remove-env", env=name), remove(claim)
        if said.key != "remove-env":
            self._envs_set_aside.append(record.path)
        self._add(ENV, said, [*actions, last], [*files, record])

    def _put_back(self, record: Record, wanted: str | ShellLink) -> list[Action]:
        """For a shortcut or a kernel, which would lead nowhere if it stayed."""
        now = self.traces.path(record.path)
        if now is None or is_the_original(record, now):
            return []
        if isinstance(wanted, ShellLink):
            unchanged = now.sha256 in record.written or start_menu.found_link(self.survey, record.path) == wanted
        else:
            unchanged = is_ours(record, now, wanted)
        if unchanged:
            return [file_action("restore", record, now.sha256)]
        self.found.left.append(sentence("edited-set-aside", file=record.path, aside=self.survey.folders.set_aside))
        return [set_aside(record.path), file_action("restore", record)]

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
        text = (
            sentence("set-value", name="CUDA_PATH", value=before.value)
            if before
            else sentence("delete", what="CUDA_PATH")
        )
        self._add(PATH, text, [set_value(ENVIRONMENT_KEY, "CUDA_PATH", now, before)], [record] if record else [])

    def _is_a_chosen_toolkit(self, root: str) -> bool:
        """Whether gpulab has put this toolkit on PATH, or cuDNN into it."""
        entries = [entry for record in self._records("list-entries") for entry in record.items]
        return self.survey.record("cudnn", root) is not None or any(same_path(each, rf"{root}\bin") for each in entries)

    def _entries(self, record: Record) -> None:
        now, ours = self.traces.value(record.path, record.name), {path_key(entry) for entry in record.items}
        entries = split_list(now.value) if now else []
        rest = [entry for entry in entries if path_key(entry) not in ours]
        if now is None or rest == entries:
            self._forget(PATH, record, changed=False)
            return
        after = Stored(value=";".join(rest), kind=now.kind) if any(rest) or record.name == "Path" else None
        going = ";".join(entry for entry in entries if entry not in rest)
        text = sentence("take-entries-out", entries=going, variable=(record.name or "").upper())
        self._add(PATH, text, [set_value(record.path, record.name, now, after)], [record])

    def _value(self, record: Record) -> None:
        """Besides CUDA_PATH and the lab's `variables`, gpulab only ever switches values on."""
        now, before = self.traces.value(record.path, record.name), record.previous
        if now and value_hash(now) in record.written:
            text = sentence("variable-back", name=record.name) if before else sentence("delete", what=record.name)
            self._add(VARIABLES, text, [set_value(record.path, record.name, now, before)], [record])
        elif record.written:
            self._forget(VARIABLES, record, changed=now not in (None, before))
        elif now == Stored(value="1", kind="DWord"):
            text = (
                sentence("set-value-back", name=record.name, value=before.value)
                if before
                else sentence("delete", what=record.name)
            )
            self._add(PREREQUISITES, text, [set_value(record.path, record.name, now, before)], [record])
        else:
            self._forget(PREREQUISITES, record, changed=now not in (None, before))

    def _file(self, record: Record, condarc: str) -> None:
        now, is_condarc = self.traces.path(record.path), ntpath.basename(record.path) == ".condarc"
        step = CHANNELS if is_condarc else STUDENTS
        # Two files can have the same backup, so none goes before all are back.
        self._at_the_end.append(file_action("drop-backups", record))
        if now is None or is_the_original(record, now):
            self._forget(step, record, changed=False)
        elif not is_ours(record, now, condarc if is_condarc else None):
            if record.previous:
                self.found.left.append(sentence("edited-stays", file=record.path, aside=self.survey.folders.set_aside))
            self._forget(step, record, changed=not record.previous)
        else:
            actions = [file_action("restore", record, now.sha256)]
            if is_inside(record.path, conda_config_folder(self.survey)):
                actions.append(do("prune", path=conda_config_folder(self.survey)))
            text = (
                sentence("put-back-file", file=record.path) if record.previous else sentence("delete", what=record.path)
            )
            self._add(step, text, actions, [record])

    def _conda(self, record: Record, condarc: str) -> bool:
        """False if it must stay."""
        conda, found = record.path, self.traces.path(record.path)
        job, is_unsealed = self.survey.job(CONDA_JOB), not self.traces.path(rf"{conda}\{claims.SEAL}")
        if (
            record.sealed
            and is_unsealed
            and self.traces.path(rf"{conda}\Scripts\conda.exe")
            and not (job and job.cut_short)
        ):
            self._forget(CONDA, record, changed=True)  # someone has installed another in its place
            return True
        envs = self.traces.folders_in(rf"{conda}\envs")
        foreign = [each for each in envs if not self.survey.record("env", each)]
        foreign += [each for each in self._envs_set_aside if is_inside(each, conda)]
        if foreign := foreign + self.traces.folders_in(rf"{conda}\{claims.REPLACED}"):
            self.found.left.append(sentence("conda-stays", folder=conda, envs=", ".join(foreign)))
            return False
        own_file, now = self.survey.record("file", rf"{conda}\.condarc"), self.traces.path(rf"{conda}\.condarc")
        unedited = bool(own_file and now and is_ours(own_file, now, condarc))
        if own_file and now and not unedited:
            self.found.left.append(sentence("edited-set-aside", file=now.path, aside=self.survey.folders.set_aside))
        claim = claims.of_conda(self.survey, record, condarc_is_ours=unedited)
        self._note_strangers(conda)
        # Where students can write, the uninstaller could be theirs.
        files = found.files if found and not acl.users_can_write(found.sddl or "") else []
        # Without `_?=`, which comes last and unquoted, it goes on in a copy of itself and returns at once.
        actions = [do("clear-strangers", claim=claim.model_dump())]
        actions += [
            do("uninstall", program=program(path, f"/S _?={conda}", self.seconds, tr("conda's uninstaller")))
            for path in files
            if re.fullmatch(r"uninstall-mini(conda|forge)3\.exe", ntpath.basename(path).lower())
        ]
        actions.append(remove(claim))
        actions += [do("delete-key", key=each.key) for each in self.traces.programs if is_inside(each.command, conda)]
        inside = [each for each in self._records("file") if is_inside(each.path, conda)]
        self._add(CONDA, sentence("uninstall-conda", folder=conda), actions, [*inside, record])
        return True

    def _note_strangers(self, folder: str) -> None:
        if found := self.traces.strangers_in(folder):
            aside = self.survey.folders.set_aside
            self.found.left.append(sentence("files-kept-aside", folder=folder, files=found.listed, aside=aside))

    def _cudnn(self, record: Record) -> None:
        """Other people's cuDNN files stay where they are, since their programs may use them."""
        if found := self.traces.strangers_in(record.path):
            self.found.left.append(sentence("other-file-stays", files=found.listed, folder=record.path))
        actions = [do("remove-own", claim=claims.of_cudnn(self.survey, record.path).model_dump())]
        self._add(CUDNN, sentence("delete-cudnn", version=record.version, folder=record.path), actions, [record])

    def _toolkit(self, record: Record) -> None:
        root, series = record.path, ntpath.basename(record.path).lower().removeprefix("v")
        nvcc, text = rf"{root}\bin\nvcc.exe", sentence("uninstall-toolkit", version=record.version)
        packages = [each for each in self.traces.programs if _NVIDIA_PACKAGE in each.key.upper()]
        packages = [each for each in packages if each.key.endswith(f"_{series}")]
        actions = []
        for package in packages:
            # "...\RunDll32.EXE" "...\NVI2.DLL",UninstallPackage CUDAToolkit_12.6
            if command := re.fullmatch(r'"([^"]+)" +(.*,UninstallPackage .+)', package.command.strip()):
                run = program(command[1], f"{command[2]} -silent -n", self.seconds, tr("NVIDIA's uninstaller"))
                actions.append(do("uninstall", key=package.key, program=run))
        if not actions and self.traces.path(nvcc):
            text = sentence(
                "set-toolkit-aside", folder=root, version=record.version, aside=self.survey.folders.set_aside
            )
            actions = [set_aside(root)]
        # What the uninstaller leaves, someone else has put there.
        actions += [do("expect-gone", path=nvcc), do("prune", path=root, deep=True)]
        actions += [do("prune", path=parent) for parent in (ntpath.dirname(root), root.rsplit("\\", 2)[0])]
        keys = [*(each.key for each in packages), rf"SOFTWARE\NVIDIA Corporation\GPU Computing Toolkit\CUDA\v{series}"]
        actions += [do("delete-key", key=key) for key in keys]
        name = f"CUDA_PATH_V{series.replace('.', '_')}"
        if (versioned := self.survey.variable(name)) and same_path(versioned.value, root):
            actions.append(set_value(ENVIRONMENT_KEY, name, versioned, None))
        self._add(TOOLKIT, text, actions, [record])

"""Changes that take one short command and no job: ACLs, small files, registry values, and gpulab's clean-up."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gpulab.base.frozen import Frozen
from gpulab.diagnosis.survey import Record, Stored, Survey
from gpulab.diagnosis.target import new_record
from gpulab.pc.jobs import Overtaken
from gpulab.pc.pc import ManagedPc


class ValueChange(NamedTuple):
    key: str
    name: str
    surveyed: Stored | None
    stored: Stored | None


class _Applied(Frozen):
    overtaken: bool


def apply(
    pc: ManagedPc,
    survey: Survey,
    *,
    protect: Mapping[str, str] | None = None,
    files: Mapping[str, str] | None = None,
    values: Sequence[ValueChange] = (),
    records: Sequence[Record] = (),
    **more: Any,
) -> None:
    """Makes quick changes in one command, noting for each what was there before gpulab's first."""
    records = list(records)
    for path in files or {}:
        if not survey.record("file", path):
            before = survey.text(path)
            previous = None if before is None else Stored(value=before, kind="text")
            records.append(new_record("file", path, previous=previous))
    for key, name, surveyed, _ in values:
        if not survey.record("value", key, name) and not any((each.path, each.name) == (key, name) for each in records):
            records.append(new_record("value", key, name, previous=surveyed))
    arguments = {
        "home": survey.folders.home,
        "protect": [
            *pc.scope.protections(survey.folders.home),
            *({"path": path, "sddl": sddl} for path, sddl in (protect or {}).items()),
        ],
        "records": [record.model_dump() for record in records],
        "files": [{"path": path, "text": text} for path, text in (files or {}).items()],
        "values": [
            {
                "key": key,
                "name": name,
                "surveyed": surveyed and surveyed.value,
                "stored": stored and stored.model_dump(),
            }
            for key, name, surveyed, stored in values
        ],
    }
    if pc.session.ask(_Applied, "apply", arguments | more, seconds=600).overtaken:
        raise Overtaken


class _Cleaned(Frozen):
    busy: bool


def clean_up(pc: ManagedPc, survey: Survey, *, keep_downloads: bool = False, delete_last: Sequence[str] = ()) -> None:
    folders, drafts = survey.folders, [path for path in survey.ours.working if path.endswith(".new")]
    delete = [*drafts, rf"{folders.work}\temp", *([] if keep_downloads else [rf"{folders.work}\downloads"])]
    # One user's envs are in folders where nothing may run elevated.
    may_touch_envs = pc.scope.all_users or not pc.scope.elevated
    arguments = {
        "home": folders.home,
        "task": pc.scope.elevated,
        "previous_envs": rf"{folders.above_envs}\gpulab-previous" if may_touch_envs else None,
        # The script goes last: while it is there, the survey knows that something is left.
        "delete": [*delete, rf"{folders.home}\jobs\job.ps1"],
        "delete_last": list(delete_last),
    }
    if pc.session.ask(_Cleaned, "clean_up", arguments, seconds=900).busy:
        raise Overtaken

"""Changes that take one short command and no job: ACLs, small files, registry values, and gpulab's clean-up."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gpulab.base.frozen import Frozen
from gpulab.base.windows_paths import is_inside
from gpulab.diagnosis import claims
from gpulab.diagnosis.claims import Claim
from gpulab.diagnosis.own_files import Record, Stored
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import new_record
from gpulab.diagnosis.wanted_files import conda_config_folder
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
    files: Mapping[str, bytes] | None = None,
    values: Sequence[ValueChange] = (),
    records: Sequence[Record] = (),
    **more: Any,
) -> None:
    """Makes quick changes in one command, noting for each what was there before gpulab's first."""
    records = list(records)
    orders = []
    for path, content in (files or {}).items():
        record, order = _file_change(survey, path, content)
        records.append(record)
        orders.append(order)
    for key, name, surveyed, _ in values:
        if not survey.record("value", key, name) and not any((each.path, each.name) == (key, name) for each in records):
            records.append(new_record("value", key, name, previous=surveyed))
    arguments = {
        "home": survey.folders.home,
        "protect": [
            *pc.scope.protections(survey.folders.home),
            *(
                {"path": path, "sddl": sddl, "judged": path == conda_config_folder(survey)}
                for path, sddl in (protect or {}).items()
            ),
        ],
        "records": [record.model_dump() for record in records],
        "files": orders,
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


def _file_change(survey: Survey, path: str, content: bytes) -> tuple[Record, dict[str, Any]]:
    found, record, sha256 = survey.file(path), survey.record("file", path), hashlib.sha256(content).hexdigest()
    if record is None:
        previous = Stored(value=found.content.decode("utf-8-sig", "replace"), kind="text") if found else None
        record = new_record("file", path, previous=previous, original=found.sha256 if found else None)
    ours = [found.sha256] if found and found.sha256 in record.written else []
    edited = record.edited or bool(found and not ours and found.sha256 != record.original)
    sealed = (*(env.prefix for env in survey.conda.envs), survey.folders.conda)
    return record.model_copy(update={"written": [sha256, *ours], "edited": edited}), {
        "path": path,
        "base64": base64.b64encode(content).decode(),
        "sha256": sha256,
        "surveyed": found and found.sha256,
        "original": record.original,
        "written": [sha256, *ours],
        "sealed_in": next((folder for folder in sealed if is_inside(path, folder)), None),
    }


class _Cleaned(Frozen):
    busy: bool
    set_aside: list[str] = []


def clean_up(pc: ManagedPc, survey: Survey, *, keep_downloads: bool = False, last: Sequence[Claim] = ()) -> list[str]:
    """`last` goes once the PC's lock files are closed. Returns all that lies set aside beside gpulab's folder."""
    working = [claims.of_temp(survey), *([] if keep_downloads else [claims.of_downloads(survey)])]
    # One user's envs are in folders where nothing may run elevated.
    may_touch_envs = pc.scope.all_users or not pc.scope.elevated
    drafts = [path for path in survey.ours.working if path.endswith(".new")]
    arguments = {
        "home": survey.folders.home,
        "task": pc.scope.elevated,
        "sharing": claims.of_sharing(survey).model_dump() if survey.folders.sharing in survey.ours.working else None,
        "previous": claims.of_previous_envs(survey).model_dump() if may_touch_envs else None,
        "replaced": rf"{survey.folders.above_envs}\{claims.REPLACED}",
        "drafts": [path for path in drafts if may_touch_envs or is_inside(path, survey.folders.home)],
        "claims": [claim.model_dump() for claim in working],
        "last_claims": [claim.model_dump() for claim in last],
    }
    cleaned = pc.session.ask(_Cleaned, "clean_up", arguments, seconds=900)
    if cleaned.busy:
        raise Overtaken
    return cleaned.set_aside

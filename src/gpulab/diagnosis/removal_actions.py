"""The single actions of a removal, and whether a small file is still as gpulab left it."""

import re
from typing import Any

from gpulab.diagnosis.claims import Claim
from gpulab.diagnosis.own_files import Record, Stored
from gpulab.diagnosis.removal_survey import FoundPath

Action = dict[str, Any]  # as on_pc/remove.ps1 takes it


def do(verb: str, **details: Any) -> Action:
    return {"do": verb, **details}


def set_value(key: str, name: str | None, surveyed: Stored, stored: Stored | None) -> Action:
    return do("set", key=key, name=name, surveyed=surveyed.value, stored=stored and stored.model_dump())


def file_action(verb: str, record: Record, surveyed: str | None = None) -> Action:
    text = record.previous.value if record.previous else None
    return do(
        verb, file={"path": record.path, "surveyed": surveyed, "original": record.original, "original_text": text}
    )


def set_aside(path: str, to: str | None = None) -> Action:
    return do("set-aside", path=path, to=to)


def is_the_original(record: Record, now: FoundPath) -> bool:
    if record.original:
        return now.sha256 == record.original
    return record.previous is not None and now.text == record.previous.value


def remove(claim: Claim) -> Action:
    return do("remove", claim=claim.model_dump())


def is_ours(record: Record, now: FoundPath, wanted: str | None) -> bool:
    """`wanted` is what gpulab would write into an empty file, and so holds nothing of anyone else's."""
    if now.sha256 in record.written and not record.edited:
        return True
    return wanted is not None and _without_what_may_move(now.text or "") == _without_what_may_move(wanted)


def _without_what_may_move(condarc: str) -> str:
    """The first release had another first line, and `envs_dirs` follows `conda_prefix`."""
    return re.sub(r"^# Written by gpulab[^\n]*|envs_dirs:\r\n[^\n]*\\envs\"", "", condarc)

"""Writes a file on the controller so that a kill or a power cut leaves the old one or the new one, whole."""

import contextlib
import glob
import os
import time
import uuid
from collections.abc import Sequence
from pathlib import Path

_PAUSES = (0.1, 0.5, 2.0, 5.0)
_ABANDONED_SECONDS = 60


def write_atomically(path: Path, text: str, pauses: Sequence[float] = _PAUSES) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    _delete_abandoned_drafts(path)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.new")
    try:
        with draft.open("wb") as file:
            file.write(text.encode("utf-8", errors="replace"))
            file.flush()
            os.fsync(file.fileno())
        replace(draft, path, pauses)
    finally:
        draft.unlink(missing_ok=True)


def replace(source: Path, target: Path, pauses: Sequence[float] = _PAUSES) -> None:
    # On Windows a reader or a virus scanner can hold either file for a moment.
    for pause in pauses:
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    source.replace(target)


def _delete_abandoned_drafts(path: Path) -> None:
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*.new"):
        with contextlib.suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()

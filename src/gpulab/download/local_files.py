"""The files that the lab already has: the `local_files` folder, and wheels built from source archives."""

import contextlib
import json
import threading
from pathlib import Path

from gpulab.base.atomic import write_atomically
from gpulab.base.digests import digest, file_hash, stamp
from gpulab.download.store import CONDA_SUFFIXES, Store
from gpulab.settings import Settings
from gpulab.stack.model import Download

BUILT_WHEELS = "built-wheels"
_PACKAGE_SUFFIXES = (".whl", *CONDA_SUFFIXES)
_hashing = threading.Lock()


class LocalFiles:
    def __init__(self, lab: Path, settings: Settings, store: Store) -> None:
        self._lab = lab
        self._hashes = store.state / "local-hashes"
        folder = lab / Path(settings.local_files).expanduser() if settings.local_files else None
        self.paths = sorted(path for path in folder.rglob("*") if path.is_file()) if folder else []

    def find(self, file: Download) -> Path | None:
        """By hash, whatever the name. By name only where no hash is known."""
        if file.source == "built" and (built := self._lab / BUILT_WHEELS / file.path).is_file():
            return built
        algorithm, wanted = ("sha256", file.sha256) if file.sha256 else ("md5", file.md5)
        for path in sorted(self.paths, key=lambda path: path.name != file.name):
            with contextlib.suppress(OSError):
                if wanted is None:
                    if path.name.lower() == file.name.lower():
                        return path
                elif _may_be(path, file) and self.hash(path, algorithm) == wanted.lower():
                    return path
        return None

    def hash(self, path: Path, algorithm: str = "sha256") -> str:
        """Remembered between runs. A copy is hashed again on its way into the depot."""
        note = self._hashes / f"{digest([str(path), stamp(path), algorithm])}.json"
        with _hashing:
            with contextlib.suppress(OSError, ValueError, KeyError):
                return str(json.loads(note.read_bytes())["hash"])
            found = file_hash(path, algorithm)
            write_atomically(note, json.dumps({"format_version": 1, "hash": found}))
            return found


def _may_be(path: Path, file: Download) -> bool:
    if file.size is not None:
        return path.stat().st_size == file.size
    return path.name.endswith(_PACKAGE_SUFFIXES) == file.name.endswith(_PACKAGE_SUFFIXES)

"""Writes a bundle's zip."""

import os
import zipfile
from contextlib import suppress
from pathlib import Path

from gpulab.base.atomic import replace
from gpulab.bundle.contents import INDEX
from gpulab.errors import GpulabError
from gpulab.language import tr


def check_target(path: Path) -> None:
    """Before any PC is asked. Only an earlier bundle may be replaced."""
    if path.suffix.lower() != ".zip" or not path.parent.is_dir():
        raise GpulabError(
            tr("cannot write a bundle to {path}", path=path),
            tr("give a name that ends in .zip, in a folder that exists"),
        )
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as earlier:
        if INDEX in earlier.namelist():
            return
    if path.exists():
        raise GpulabError(
            tr("{path} exists, and is no bundle of gpulab's", path=path), tr("choose another name with --output")
        )


def write_zip(path: Path, files: dict[str, str]) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.new")
    try:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(name, text.encode("utf-8", "replace"))
        replace(draft, path)
    except OSError as error:
        raise GpulabError(
            tr("cannot write {path}: {reason}", path=path, reason=error.strerror),
            tr("choose another place with --output"),
        ) from None
    finally:
        draft.unlink(missing_ok=True)

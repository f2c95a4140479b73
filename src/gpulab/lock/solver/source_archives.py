"""Builds a wheel on the controller for a pure-Python package that PyPI has only as a source archive."""

import shutil
import tempfile
from pathlib import Path

from gpulab.base.digests import file_hash
from gpulab.download.index_pages import links
from gpulab.lock.model import Wheel
from gpulab.lock.solver import uv
from gpulab.lock.solver.context import Context
from gpulab.lock.solver.wheel_files import read_metadata
from gpulab.stack.model import Download


class NeedsCompiler(Exception):
    pass


def build_wheel(context: Context, project: str, archive: Download, index: str) -> Wheel:
    if any(link.name.endswith("-win_amd64.whl") for link in links(context.web, f"{index}{project}/")):
        raise NeedsCompiler("it has compiled parts")
    folder = Path(tempfile.mkdtemp(dir=context.folder))
    source = shutil.copyfile(context.fetch(archive).path, folder / archive.name)
    try:
        uv.run(context, ["build", "--wheel", "--out-dir", str(folder), str(source)], index)
    except uv.UvError as error:
        raise NeedsCompiler("its source archive does not build: " + " ".join(str(error).splitlines()[-3:])) from None
    built = next(folder.glob("*.whl"))
    metadata = read_metadata(built)
    if not built.name.endswith("-none-any.whl") or context.rank(metadata.tags) is None:
        raise NeedsCompiler("it has compiled parts")
    # Another build would give other bytes, so the wheel is kept beside the lock, not only in the depot.
    sha256 = file_hash(built)
    path = f"{sha256[:16]}/{built.name}"
    (context.built_wheels / path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(built, context.built_wheels / path)
    file = Download(name=built.name, source="built", path=path, sha256=sha256, size=built.stat().st_size)
    return Wheel(name=project, version=metadata.version, file=file)

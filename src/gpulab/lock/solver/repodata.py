"""Gets a conda channel's index from the first mirror that has it, once for all the solves of a run."""

import bz2
import shutil
from pathlib import Path
from typing import IO

import rattler
import zstandard

from gpulab.base.digests import digest
from gpulab.download.mirrors import Channel
from gpulab.download.resume import complete, length
from gpulab.download.web import Missing, SiteError, WrongBytes, list_causes
from gpulab.errors import GpulabError
from gpulab.language import later, tr
from gpulab.lock.solver.context import Context

SUBDIRS = ("win-64", "noarch")
# Records carry their channel as a URL. rattler is given files and never connects to it.
_LABEL = "https://channel.invalid/"


def label(channel: Channel) -> str:
    return f"{_LABEL}{digest(channel[:2])}/"


def open_index(channel: Channel, subdir: str, path: Path) -> rattler.SparseRepoData:
    return rattler.SparseRepoData(rattler.Channel(label(channel)), subdir, path)


def channel_indexes(context: Context, channel: Channel) -> list[rattler.SparseRepoData]:
    causes: dict[str, SiteError] = {}
    for base in context.web.places(channel.source, channel.path):
        try:
            indexes = [index for subdir in SUBDIRS if (index := _index(context, channel, base, subdir))]
            if not indexes:
                raise Missing(later("{site} does not have it (HTTP {status})"), status=404)
            return indexes
        except SiteError as error:
            causes[base] = error
            context.web.sites.blame(base, error)
    why = list_causes(causes) or tr(" no mirror carries it, and `official_sites` is off")
    raise GpulabError(
        tr("cannot read the conda channel `{channel}`:{why}", channel=channel.path, why=why),
        tr("check the name in `channels`, or set other `mirrors` or a `proxy`"),
        code="lock-failed",
    )


def _index(context: Context, channel: Channel, base: str, subdir: str) -> rattler.SparseRepoData | None:
    path = context.shared.root / f"repodata-{digest([base, subdir])}.json"
    with context.shared.exclusive(path.stem):
        if not path.exists() and not any(
            _download(context, f"{base}/{subdir}/repodata.json{suffix}", path) for suffix in (".zst", ".bz2", "")
        ):
            return None
    try:
        return open_index(channel, subdir, path)
    except Exception:  # rattler's parse errors have no common class
        raise WrongBytes(later("{site} sends a damaged index")) from None


def _download(context: Context, url: str, path: Path) -> bool:
    packed, draft = path.with_suffix(f".{digest(url)}"), path.with_suffix(".draft")
    while True:
        before = length(packed)
        try:
            complete(context.web, url, packed, None, lambda done, size: None)
            break
        except Missing:
            return False
        except SiteError as error:
            if not error.retry or length(packed) - before < 1 << 20:
                raise
    try:
        with _unpacked(packed, url) as source, draft.open("wb") as target:
            shutil.copyfileobj(source, target)
    except (zstandard.ZstdError, EOFError, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise WrongBytes(later("{site} sends a damaged index")) from None
    finally:
        packed.unlink(missing_ok=True)
    draft.replace(path)
    return True


def _unpacked(path: Path, url: str) -> IO[bytes]:
    if url.endswith(".zst"):
        return zstandard.ZstdDecompressor(max_window_size=1 << 31).stream_reader(path.open("rb"))
    return bz2.open(path) if url.endswith(".bz2") else path.open("rb")

"""Gets one file into the depot: from the lab's own files, else from each mirror in turn."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

from gpulab.base.digests import file_hash
from gpulab.base.sites import HUGGING_FACE, public_url
from gpulab.download import extra_indexes
from gpulab.download.hub_token import hub_token
from gpulab.download.index_pages import entries
from gpulab.download.local_files import BUILT_WHEELS, LocalFiles
from gpulab.download.resume import Report, complete, length, need_room
from gpulab.download.store import Store, StoredFile, disk_errors, identity
from gpulab.download.web import Blocked, Missing, SiteError, Web, WrongBytes, list_causes
from gpulab.errors import GpulabError
from gpulab.language import later, tr
from gpulab.stack.model import Download

# If one pass over all mirrors has brought this many bytes, another pass is made.
_WORTH_ANOTHER_ROUND = 64 * 1024


class Downloader:
    def __init__(self, store: Store, web: Web, local: LocalFiles) -> None:
        self._store = store
        self._web = web
        self._local = local

    def fetch(self, file: Download, report: Report = lambda done, size: None) -> StoredFile:
        with disk_errors(file.name), self._store.exclusive(identity(file)):
            if stored := self._store.find(file):
                return stored
            causes: dict[str, SiteError] = {}
            stored = self._from_local(file, causes) or self._from_sites(file, causes, report) or self._doubted(file)
            if stored is None:
                raise _failure(file, causes)
            for leftover in self._store.partials(file):
                leftover.unlink()
            for origin, cause in causes.items():
                if isinstance(cause, WrongBytes):
                    self._web.sites.warn(
                        tr("{file}: {problem}", file=file.name, problem=list_causes({origin: cause}).strip())
                    )
            return stored

    def urls(self, file: Download) -> list[str]:
        """For a PC, which is not told an extra index's login or the Hub's token."""
        if file.source == HUGGING_FACE and hub_token():
            return []
        found, causes = [], {}
        for place in self._places(file):
            if file.source == extra_indexes.SOURCE and ("@" in urlsplit(place).netloc or urlsplit(place).query):
                continue
            try:
                found.append(self._url(file, place))
            except SiteError as error:
                causes[place] = error
        if causes and not found:
            raise _failure(file, causes)
        return found

    def _places(self, file: Download) -> list[str]:
        if file.source == extra_indexes.SOURCE:
            return extra_indexes.places(self._web, file)
        path = f"{file.path.partition('/')[0]}/" if file.source == "pypi" else file.path
        return self._web.places(file.source, path)

    def _url(self, file: Download, place: str) -> str:
        """Indexes lay their files out as they like, so a wheel is looked up on its project's page."""
        if file.source == "pypi":
            listed = entries(self._web, place)
        elif file.source == extra_indexes.SOURCE:
            index = extra_indexes.ExtraIndex(self._web, place)
            index.open()
            listed = index.files(file.path.split("/")[1])
        else:
            return place
        for entry in listed:
            if entry.name == file.name:
                return entry.link.url
        raise Missing(later("{site} does not list it"))

    def _from_local(self, file: Download, causes: dict[str, SiteError]) -> StoredFile | None:
        path = self._local.find(file)
        if path is None:
            if any(other.name == file.name for other in self._local.paths):
                causes["local_files"] = WrongBytes(later("{site} has a file of that name with other contents"))
            return None
        copy = self._store.partial(file, "").with_suffix(".local")
        copy.unlink(missing_ok=True)
        need_room(copy.parent, length(path))
        shutil.copyfile(path, copy)
        try:
            return self._accept(file, copy)
        except SiteError as error:
            causes["local_files"] = error
            return None

    def _from_sites(self, file: Download, causes: dict[str, SiteError], report: Report) -> StoredFile | None:
        places = self._places(file)
        while places:
            before = sum(map(length, self._store.partials(file)))
            for place in places:
                try:
                    return self._from_url(file, self._url(file, place), report)
                except SiteError as error:
                    causes[place] = error
                    self._web.sites.blame(place, error)
            if sum(map(length, self._store.partials(file))) - before < _WORTH_ANOTHER_ROUND:
                break
            places = [place for place in places if causes[place].retry]
        return None

    def _from_url(self, file: Download, url: str, report: Report) -> StoredFile:
        partial = self._store.partial(file, url)
        inherited = length(partial) > 0
        complete(self._web, url, partial, file.size, report, any_text=_may_be_markup(file))
        try:
            return self._accept(file, partial)
        except WrongBytes:
            if not inherited:
                raise
        # The bad bytes may have come from an earlier site, so this site is tried again from the start.
        complete(self._web, url, partial, file.size, report, any_text=_may_be_markup(file))
        return self._accept(file, partial)

    def _accept(self, file: Download, partial: Path) -> StoredFile:
        if not length(partial):
            raise WrongBytes(later("{site} has an empty file"))
        sha256 = file_hash(partial)
        if fault := self._fault(file, partial, sha256):
            partial.unlink()
            raise fault
        return self._store.add(file, partial, sha256)

    def _fault(self, file: Download, partial: Path, sha256: str) -> WrongBytes | None:
        if file.sha256 and sha256 != file.sha256.lower():
            return WrongBytes(
                later("{site} has wrong bytes: SHA-256 {found}, not {wanted}"), found=sha256, wanted=file.sha256
            )
        if file.size not in (None, length(partial)):
            return WrongBytes(
                later("{site} has a different file: {found:,} bytes, not {wanted:,}"),
                found=length(partial),
                wanted=file.size,
            )
        if not file.sha256 and file.md5 and (md5 := file_hash(partial, "md5")) != file.md5.lower():
            return WrongBytes(later("{site} has wrong bytes: MD5 {found}, not {wanted}"), found=md5, wanted=file.md5)
        if not file.sha256 and sha256 in self._store.arrival(file).rejected:
            return WrongBytes(later("{site} has the bytes that a PC refused"))
        return None

    def _doubted(self, file: Download) -> StoredFile | None:
        """Every site has the same bytes that a PC refused, so the PCs check that copy again."""
        arrival = self._store.arrival(file)
        if file.sha256 or not arrival.sha256:
            return None
        stored = self._store.at(file, arrival.sha256)
        self._store.note_arrival(file, arrival.model_copy(update={"doubted": False, "rejected": []}))
        return stored


def _may_be_markup(file: Download) -> bool:
    """A course's data may be XML. A login page in its place then fails by its hash."""
    if file.source == HUGGING_FACE:
        return file.name.endswith((".md", ".xml", ".html", ".svg"))
    is_packed = file.name.lower().endswith((".exe", ".zip", ".whl", ".conda", ".bz2", ".gz", ".tgz", ".tar", ".xz"))
    return file.source == "url" and bool(file.sha256) and not is_packed


def _failure(file: Download, causes: dict[str, SiteError]) -> GpulabError:
    if file.source in ("local", "built"):
        folder = "`local_files`" if file.source == "local" else f"`{BUILT_WHEELS}`"
        return GpulabError(
            tr(
                "{file} was locked from {folder}, and neither that folder nor the depot has it{why}",
                file=file.name,
                folder=folder,
                why=list_causes(causes),
            ),
            tr("put the file back, or run `gpulab lock --upgrade` to choose another"),
            code="download-failed",
        )
    if file.source == extra_indexes.SOURCE:
        why = list_causes(causes) or tr(" the settings name none")
        return GpulabError(
            tr("cannot download {file} from its extra index:{why}", file=file.name, why=why),
            tr("run again to resume, check `extra_indexes`, set a `proxy`, or put the file in `local_files`"),
            code="wrong-hash" if any(isinstance(each, WrongBytes) for each in causes.values()) else "download-failed",
        )
    if any(isinstance(cause, WrongBytes) for cause in causes.values()):
        return GpulabError(
            tr("no source has the right {file}:{why}", file=file.name, why=list_causes(causes)),
            tr("try other `mirrors`; if the maker has reissued an installer, put the new hash in the lab's `catalog`"),
            code="wrong-hash",
        )
    why = list_causes(causes) or tr(
        " no mirror carries `{source}` files, and `official_sites` is off", source=file.source
    )
    hint = tr("run again to resume, set other `mirrors` or a `proxy`, or put the file in `local_files`")
    if file.source == HUGGING_FACE and any(cause.status in (401, 403) for cause in causes.values()):
        hint = tr(
            "for a gated model, accept its terms on its page and set the variable HF_TOKEN; else set other `mirrors`"
        )
    elif blocked := [place for place, cause in causes.items() if isinstance(cause, Blocked)]:
        hint = tr(
            "get the file from {url} on another network, or from its maker's web page, and put it in "
            "`local_files`; or set other `mirrors` or a `proxy`",
            url=public_url(blocked[-1]),
        )
    return GpulabError(tr("cannot download {file}:{why}", file=file.name, why=why), hint, code="download-failed")

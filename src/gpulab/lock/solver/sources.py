"""Reads PyPI's mirrors and the extra indexes, each page and each wheel's metadata once."""

import contextlib
from collections.abc import Iterator
from functools import partial
from typing import IO, cast

from packaging.version import Version

from gpulab.base.once import Once
from gpulab.download.extra_indexes import ExtraIndex
from gpulab.download.index_pages import Entry, Link, entries
from gpulab.download.mirrors import site_of
from gpulab.download.remote_file import NoRanges, RemoteFile
from gpulab.download.web import Missing, SiteError
from gpulab.errors import GpulabError
from gpulab.language import later, tr
from gpulab.lock.solver.context import Context
from gpulab.lock.solver.releases import Release, releases_in
from gpulab.lock.solver.wheel_files import NOT_A_WHEEL, metadata_text
from gpulab.stack.model import Download


class Sources:
    def __init__(self, context: Context, landmark: str | None) -> None:
        """`landmark` is a project that every mirror of PyPI has."""
        self._context = context
        self._web = context.web
        self._landmark = landmark
        self._extra = [ExtraIndex(context.web, url) for url in context.job.extra_indexes]
        self._pages: Once[list[Entry]] = Once()
        self._fronts: Once[object] = Once()
        self._releases: Once[dict[Version, Release]] = Once()
        self._metadata: Once[str] = Once()
        self._without_ranges: set[str] = set()
        self.has_pypi_wheels: set[str] = set()

    def on_pypi(self, mirror: str, project: str, python: str) -> dict[Version, Release]:
        def read() -> dict[Version, Release]:
            files = self._page(mirror, project)
            if not files and self._landmark and not self._page(mirror, self._landmark):
                raise SiteError(later("{site} sends a web page that is no package index"))
            releases = releases_in(files, project, python)
            if any(release.is_wheel for release in releases.values()):
                self.has_pypi_wheels.add(project)
            return releases

        return self._releases.get((mirror, project, python), read)

    def on_extra_indexes(self, project: str, python: str) -> dict[Version, Release]:
        """Of two indexes with a wheel of the same version, the first counts."""
        found: dict[Version, Release] = {}
        self.open_extra_indexes()
        for index in self._extra:
            with _named(index):
                files = self._pages.get((index.key, project), partial(index.files, project))
            releases = releases_in(files, project, python, index)
            found = releases | {version: release for version, release in found.items() if release.is_wheel}
        return found

    def open_extra_indexes(self) -> None:
        for index in self._extra:
            with _named(index):
                self._fronts.get(index.key, index.open)

    def refuse_empty_indexes(self) -> None:
        for index in self._extra:
            with _named(index):
                if index.doubt:
                    raise index.doubt

    def metadata(self, release: Release) -> str:
        assert release.entry
        link = release.entry.link
        with _named(release.extra_index) if release.extra_index else contextlib.nullcontext():
            return self._metadata.get(link.url, lambda: self._read_metadata(link, release.download))

    def _page(self, mirror: str, project: str) -> list[Entry]:
        def read() -> list[Entry]:
            try:
                listed = entries(self._web, f"{mirror}{project}/")
            except Missing:
                return []
            return [entry for entry in listed if entry.name.endswith((".whl", ".tar.gz", ".zip"))]

        return self._pages.get((mirror, project), read)

    def _read_metadata(self, link: Link, file: Download) -> str:
        if not self._context.depot.find(file):
            if link.has_metadata:
                with contextlib.suppress(Missing):  # a mirror may copy PyPI's pages without these files
                    return self._text("{}.metadata{}{}".format(*link.url.partition("?")))
            if site_of(link.url) not in self._without_ranges:
                try:
                    return metadata_text(cast(IO[bytes], RemoteFile(self._web, link.url)))
                except NoRanges:
                    self._without_ranges.add(site_of(link.url))
                except (SiteError, *NOT_A_WHEEL):
                    pass  # the download names each site's fault
        stored = self._context.fetch(file)
        try:
            return metadata_text(stored.path)
        except NOT_A_WHEEL:
            stored.path.unlink()
            raise SiteError(later("{site} has a {file} that is not a whole wheel"), file=file.name) from None

    def _text(self, url: str) -> str:
        def read() -> str:
            with self._web.get(url, {}) as response:
                return response.content.decode("utf-8", "replace")

        return self._web.retrying(url, read)


@contextlib.contextmanager
def _named(index: ExtraIndex) -> Iterator[None]:
    try:
        yield
    except SiteError as error:
        raise GpulabError(
            error.about(tr("the extra index {name}", name=index.name)),
            tr("check its address in `extra_indexes`, set a `proxy`, or put its wheels in `local_files`"),
            code="lock-failed",
        ) from None

"""The catalog, and the questions that it answers without choosing a stack."""

import re
from functools import cached_property
from urllib.parse import unquote, urlsplit

from gpulab.base.sites import split_url
from gpulab.base.text import both
from gpulab.errors import GpulabError
from gpulab.language import tr, translated
from gpulab.stack.builds import Build
from gpulab.stack.cards import CardTable, label
from gpulab.stack.model import Card, Download, Installer
from gpulab.stack.schema import FILE_TABLES, FileRow, InstallerRow, Tables, TorchRow
from gpulab.stack.versions import key, listed


class Catalog(CardTable):
    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self._downloads: dict[int, Download] = {}
        self._has_build: dict[frozenset[str], bool] = {}

    @cached_property
    def builds(self) -> list[Build]:
        """Every build, the newest release and the newest CUDA first."""
        builds = (
            Build(torch, cuda, release, row, self.tables.cuda[cuda].driver)
            for torch, release in self.tables.torch.items()
            for cuda, row in release.builds.items()
        )
        return sorted(builds, key=lambda build: (key(build.torch), key(build.cuda)), reverse=True)

    @cached_property
    def sound_builds(self) -> list[Build]:
        return [build for build in self.builds if not build.release.broken]

    def build(self, torch: str, cuda: str | None) -> Build | None:
        return next((each for each in self.builds if (each.torch, each.cuda) == (torch, cuda)), None)

    def torch_release(self, version: str) -> TorchRow | None:
        """The row of a release, given as "2.5.1" or "2.5.1+cu124"."""
        return self.tables.torch.get(version.partition("+")[0])

    def why_not(self, cards: list[Card], torch: str, torch_cuda: str, driver: str | None) -> GpulabError | None:
        """Why this build of torch cannot work on this PC. None if it can, or if the catalog does not know it."""
        torch = torch.partition("+")[0]
        release = self.torch_release(torch)
        if release and release.broken:
            return GpulabError(
                tr("torch {torch} is broken on Windows: {reason}", torch=torch, reason=translated(release.broken)),
                self._instead(cards, torch, driver),
                code="broken-release",
            )
        build = self.build(torch, torch_cuda)
        if build is None:
            return None
        for card in cards:
            if not build.runs_on(card):
                too_old = key(card.capability) < min(map(key, build.row.archs))
                return GpulabError(
                    tr(
                        "torch {torch} for CUDA {cuda} has no code for {card}, only for {capabilities}",
                        torch=torch,
                        cuda=torch_cuda,
                        card=label(card),
                        capabilities=listed(build.row.archs),
                    ),
                    self._instead(cards, torch, driver),
                    code="card-too-old" if too_old else "card-too-new",
                )
        if driver and key(driver) < key(build.driver):
            return GpulabError(
                tr(
                    "torch {torch} for CUDA {cuda} needs driver {needed} or later, and the PC has {driver}",
                    torch=torch,
                    cuda=torch_cuda,
                    needed=build.driver,
                    driver=driver,
                ),
                tr("update the driver, or {instead}", instead=self._instead(cards, torch, driver, same_driver=True)),
                code="driver-too-old",
            )
        return None

    def has_build_for(self, cards: list[Card]) -> bool:
        """Whether one build, broken or not, has code for all these cards."""
        capabilities = frozenset(card.capability for card in cards)
        if capabilities not in self._has_build:
            self._has_build[capabilities] = any(all(map(build.runs_on, cards)) for build in self.builds)
        return self._has_build[capabilities]

    def usable_on(self, cards: list[Card]) -> list[Build]:
        """The builds that are not broken and have code for all these cards."""
        return [build for build in self.sound_builds if all(map(build.runs_on, cards))]

    def nearest_first(self, builds: list[Build], torch: str) -> list[Build]:
        """Builds by their release's distance from `torch`: that release, its later updates, then outwards."""
        places = sorted({*(key(version)[:2] for version in self.tables.torch), key(torch)[:2]})
        place = {release: index for index, release in enumerate(places)}
        here = place[key(torch)[:2]]
        return sorted(builds, key=lambda build: (abs(place[key(build.torch)[:2]] - here), build.torch != torch))

    def download(self, row: FileRow) -> Download:
        """The file of one of this catalog's rows, with the lab's own hash where `files` gives one."""
        if id(row) not in self._downloads:
            self._downloads[id(row)] = self._download(row)
        return self._downloads[id(row)]

    def _download(self, row: FileRow) -> Download:
        source, path = split_url(row.url)
        name = row.name or re.sub(r"[^\w.+-]", "_", unquote(urlsplit(row.url).path.rpartition("/")[2]))
        checks = {"sha256": row.sha256, "md5": row.md5, "size": row.size}
        if endings := [end for end in self.tables.files if row.url.endswith(end) or end == name]:
            given = self.tables.files[max(endings, key=len)]
            checks = {"sha256": given.sha256, "size": given.size}
        signer = None if checks["sha256"] else row.signer
        return Download.model_validate({"name": name, "source": source, "path": path, "signer": signer, **checks})

    def newest_installer(self, table: str) -> Installer:
        rows: dict[str, InstallerRow] = getattr(self.tables, table)
        usable = (version for version, row in rows.items() if not row.held_back)
        version = max(usable, key=lambda version: key(version.replace("-", ".")))
        return Installer(version=version, file=self.download(rows[version]))

    def first_windows(self, file: Download) -> int:
        """The oldest build of Windows that a file installs on, or 0. The lock does not hold it."""
        return self._first_windows.get((file.source, file.path), 0)

    @cached_property
    def _first_windows(self) -> dict[tuple[str, str], int]:
        rows = (row for table in FILE_TABLES for row in getattr(self.tables, table).values())
        return {split_url(row.url): row.first_windows for row in rows if row.first_windows}

    def _instead(self, cards: list[Card], torch: str, driver: str | None, *, same_driver: bool = False) -> str:
        usable = self.nearest_first(self.usable_on(cards), torch)
        if not usable:
            return tr("no torch release runs on {cards}", cards=both(card.name for card in cards))
        with_driver = [build for build in usable if not driver or key(build.driver) <= key(driver)]
        build = (with_driver or usable)[0]
        if with_driver:
            return tr("use torch {torch} for CUDA {cuda}", torch=build.torch, cuda=build.cuda)
        if same_driver:
            return tr("do without the GPU: no torch release for this card runs on that driver")
        return tr(
            "use torch {torch} for CUDA {cuda}, with driver {driver} or later",
            torch=build.torch,
            cuda=build.cuda,
            driver=build.driver,
        )

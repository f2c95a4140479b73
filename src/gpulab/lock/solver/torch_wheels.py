"""Finds the CUDA wheels of torch and its companions. PyPI is never asked: its Windows wheels are CPU builds."""

from pathlib import Path
from typing import IO, cast
from urllib.parse import unquote, urlsplit

from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from gpulab.download.index_pages import Link, links
from gpulab.download.remote_file import RemoteFile
from gpulab.download.web import Missing, SiteError, list_causes
from gpulab.errors import GpulabError
from gpulab.language import later, tr
from gpulab.lock.model import Wheel
from gpulab.lock.solver.context import Context, rank
from gpulab.lock.solver.wheel_files import NOT_A_WHEEL, Metadata, read_metadata
from gpulab.stack.model import TORCH_FAMILY, Download


def torch_wheels(context: Context, local: dict[Path, Metadata]) -> list[tuple[Wheel, Metadata]]:
    found = []
    for name in TORCH_FAMILY:
        if version := getattr(context.env, name):
            wanted = _Wanted(context, name, version)
            file, metadata = wanted.among(local) or wanted.on_sites()
            found.append((Wheel(name=name, version=metadata.version, file=file), metadata))
    return found


class _Wanted:
    def __init__(self, context: Context, name: str, version: str) -> None:
        self._context = context
        self._name = name
        env = context.env
        self._variant = env.wheel_tag or "cu" + env.torch_cuda.replace(".", "")
        tagged, bare = Version(f"{version}+{self._variant}"), Version(version)
        # An old release's default build has no tag, and torchaudio before 0.10 had one build for all.
        self._one_for_all = name == "torchaudio" and bare < Version("0.10")
        self._versions = [tagged, bare] if self._one_for_all or not env.wheel_tag else [tagged]

    def among(self, local: dict[Path, Metadata]) -> tuple[Download, Metadata] | None:
        for path, metadata in local.items():
            if metadata.name == self._name and Version(metadata.version) in self._versions and self._is_cuda(metadata):
                return self._context.local_download(path, metadata.file_name), metadata
        return None

    def _is_cuda(self, metadata: Metadata) -> bool:
        tagged = Version(metadata.version).local is not None
        return tagged or self._name != "torch" or metadata.cuda == self._context.env.torch_cuda

    def on_sites(self) -> tuple[Download, Metadata]:
        context = self._context
        causes: dict[str, SiteError] = {}
        unhashed = None
        for folder in context.web.places("torch", f"{self._variant}/"):
            try:
                link = self._link(folder)
            except SiteError as error:
                causes[folder] = error
                continue
            if link.sha256:
                return self._read(link)
            unhashed = unhashed or link
        if unhashed:
            return self._read(unhashed)
        why = list_causes(causes) or tr(" no mirror carries torch's wheels, and `official_sites` is off")
        raise GpulabError(
            tr(
                "cannot find {package} {version} for Python {python} on Windows:{why}",
                package=self._name,
                version=self._versions[0],
                python=context.env.python,
                why=why,
            ),
            tr(
                "add a mirror of torch's wheels to `mirrors` (`nju`, `sjtu`, `aliyun`), or put the wheel in "
                "`local_files`"
            ),
            code="lock-failed",
        )

    def _link(self, folder: str) -> Link:
        try:
            listed = links(self._context.web, f"{folder}{self._name}/")
        except Missing:
            listed = links(self._context.web, folder)  # a mirror that is a plain folder
        fitting = []
        for link in listed:
            try:
                name, version, _, tags = parse_wheel_filename(link.name)
            except InvalidWheelFilename:
                continue
            order = rank(self._context.env.python, tags)
            is_cuda = version.local or self._one_for_all or self._in_variant_folder(link)
            if name == self._name and version in self._versions and order is not None and is_cuda:
                fitting.append((self._versions.index(version), order, link.name, link))
        if not fitting:
            raise Missing(later("{site} does not list it"))
        return min(fitting, key=lambda candidate: candidate[:3])[3]

    def _in_variant_folder(self, link: Link) -> bool:
        return unquote(urlsplit(link.url).path).endswith(f"/{self._variant}/{link.name}")

    def _read(self, link: Link) -> tuple[Download, Metadata]:
        at_root = self._one_for_all and not self._in_variant_folder(link)
        path = link.name if at_root else f"{self._variant}/{link.name}"
        file = Download(name=link.name, source="torch", path=path, sha256=link.sha256)
        context = self._context
        if not context.depot.find(file):
            for url in context.web.places("torch", path):
                try:
                    remote = RemoteFile(context.web, url)
                    return file.model_copy(update={"size": remote.size}), read_metadata(cast(IO[bytes], remote))
                except (SiteError, *NOT_A_WHEEL):
                    continue  # the download below names each site's fault
        stored = context.fetch(file)
        try:
            return file.model_copy(update={"sha256": stored.sha256, "size": stored.size}), read_metadata(stored.path)
        except NOT_A_WHEEL:
            stored.path.unlink()
            raise GpulabError(
                tr("{file} came damaged", file=file.name), tr("try other `mirrors`"), code="wrong-hash"
            ) from None

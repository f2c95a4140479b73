"""How locked files get to a PC: from the depot, from the mirrors, or through WinRM."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from gpulab.base.digests import digest
from gpulab.base.frozen import Frozen
from gpulab.diagnosis.acl import PROTECTED_FOLDER
from gpulab.diagnosis.survey import ReceivedFile, path_key
from gpulab.download.store import CONDA_SUFFIXES, StoredFile
from gpulab.errors import GpulabError
from gpulab.run.awake import kept_awake, nudge
from gpulab.run.pc import Pc
from gpulab.stack.model import Download

_SLOWEST_UPLOAD = 200_000  # bytes a second


class _Reach(Frozen):
    fault: str | None = None


def downloads_folder(pc: Pc) -> str:
    return rf"{pc.survey.folders.work}\downloads"


def place(pc: Pc, file: Download) -> str:
    """Where the file lies on the PC. conda takes a package's channel from the last two folders of its path."""
    parents = file.path.split("/")[-3:-1] if file.name.endswith(CONDA_SUFFIXES) else []
    if len(parents) != 2 or not all(part.replace("-", "").replace("_", "").isalnum() for part in parents):
        parents = [digest([file.source, file.path])[:8]]
    return "\\".join([downloads_folder(pc), *parents, file.name])


def protections(pc: Pc) -> list[dict[str, str]]:
    """gpulab's own folders. Program Files protects the default ones, but a `work_dir` can be anywhere."""
    folders = pc.survey.folders
    return (
        [] if pc.lab.personal else [{"path": path, "sddl": PROTECTED_FOLDER} for path in (folders.home, folders.work)]
    )


def _from_upstream(pc: Pc, file: Download) -> list[str]:
    return pc.lab.depot.upstream_urls(file, pc.settings) if pc.settings.transfer == "mirrors" else []


def _stored(pc: Pc, file: Download) -> StoredFile:
    return pc.lab.depot.wait_for([file], pc.settings)[0]


def _depot_url(pc: Pc) -> str:
    return pc.settings.depot_url or pc.lab.depot.serve(pc.transport.controller_address(), pc.settings.depot_port)


def prepare(pc: Pc, files: Sequence[Download]) -> None:
    """Has the controller fetch and verify the files, and makes sure that the PC can get at them. Changes nothing."""
    depot, settings = pc.lab.depot, pc.settings
    through_controller = [file for file in files if not _from_upstream(pc, file)]
    depot.start_fetch(through_controller, settings)
    if files and settings.transfer == "depot":
        if not settings.depot_url:
            depot.start_worker()
            nudge(pc)  # its PowerShell starts while the depot's process does
        check_reach(pc)
    if not all(map(depot.has, through_controller)):
        pc.lab.progress.waiting(pc.name, "waiting for the controller's downloads")
    with kept_awake(pc):
        depot.wait_for(through_controller, settings)


def check_reach(pc: Pc) -> None:
    url = _depot_url(pc)
    fault = pc.ask(_Reach, "reach", {"url": url + "/"}).fault
    if fault is None:
        return
    hint = "start that web server, or correct `depot_url`"
    if not pc.settings.depot_url:
        command = pc.lab.depot.firewall_command(urlsplit(url).port or 0)
        hint = f'open the port on the controller with `{command}`, or set `transfer` to "mirrors" or "winrm"'
    raise GpulabError(f"the PC cannot reach the depot at {url}: {fault}", hint, code="depot-unreachable")


def describe(pc: Pc, file: Download) -> dict[str, Any]:
    """The file as on_pc/download.ps1 takes it. Its hash reaches the PC over WinRM, apart from its bytes."""
    file = pc.lab.depot.trusted(file)
    order = {"path": place(pc, file), "sha256": file.sha256, "size": file.size}
    order["signer"] = None if file.sha256 else file.signer
    if urls := _from_upstream(pc, file):
        return order | {"urls": urls, "proxy": _proxy(pc.settings.proxy)}
    stored = _stored(pc, file)
    urls = [f"{_depot_url(pc)}/{stored.relative}"] if pc.settings.transfer == "depot" else []
    return order | {"sha256": stored.sha256, "size": stored.size, "urls": urls}


def _proxy(url: str | None) -> dict[str, str] | None:
    if url is None:
        return None
    parts = urlsplit(url)
    address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return {"url": address, "user": unquote(parts.username or ""), "password": unquote(parts.password or "")}


def upload(pc: Pc, files: Sequence[Download]) -> None:
    """Sends through WinRM those files that the PC has no URL for."""
    present = {path_key(path) for path in pc.survey.ours.downloads}
    missing = [file for file in files if not describe(pc, file)["urls"] and path_key(place(pc, file)) not in present]
    if missing:
        pc.ask(Frozen, "protect", {"protect": protections(pc)})
    sizes = [_stored(pc, file).size for file in missing]
    for index, file in enumerate(missing):
        pc.lab.progress.download(pc.name, sum(sizes[:index]), sum(sizes))
        pc.transport.upload(str(_stored(pc, file).path), place(pc, file), timeout=300 + sizes[index] / _SLOWEST_UPLOAD)


def settle(pc: Pc, files: Sequence[Download], received: Sequence[ReceivedFile]) -> None:
    """Locks the hashes that a signature has vouched for, and fails for the first file that the PC refused."""
    depot = pc.lab.depot
    for file, result in zip(files, received, strict=False):
        if not result.fault:
            if result.sha256:
                depot.trust(file, result.sha256)
            continue
        if result.fault == "pc-download-failed":
            hint = "check the PC's network; with `depot_url`, copy the depot folder to that server again"
            raise GpulabError(
                f"the PC could not download {file.name}: {result.detail}", hint, code="pc-download-failed"
            )
        depot.reject(file)
        if result.fault == "wrong-hash":
            message = f"{file.name} reached the PC with SHA-256 {result.sha256}, not the locked one, and was not used"
            raise GpulabError(message, "run again; with `depot_url`, copy the depot folder anew", code="wrong-hash")
        raise GpulabError(
            f"{file.name} has no known hash and no valid signature of {file.signer} ({result.detail})",
            "try another mirror, or give the SHA-256 of a copy that you trust in catalog/files.yaml",
            code="bad-signature",
        )

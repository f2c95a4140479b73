"""How locked files get to a PC: from the depot, from the mirrors, or through WinRM."""

from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from gpulab.base.digests import digest
from gpulab.base.frozen import Frozen
from gpulab.base.sites import without_secrets
from gpulab.base.windows_paths import path_key
from gpulab.depot.firewall import firewall_command
from gpulab.diagnosis.finding import Repair, Stop, refusal
from gpulab.diagnosis.own_files import ReceivedFile
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import Target
from gpulab.download.referer import referer_for
from gpulab.download.store import CONDA_SUFFIXES, StoredFile
from gpulab.language import tr
from gpulab.lock.lesson.model import is_made_on_demand
from gpulab.on_pc import texts
from gpulab.pc.pc import ManagedPc
from gpulab.stack.model import Download

_SLOWEST_UPLOAD = 200_000  # bytes a second
# For so long a job waits for an engine that says nothing, or receives nothing. Then it turns to the depot.
_ENGINE_SILENT_SECONDS, _ENGINE_STALLED_SECONDS = 45, 120


class _Reach(Frozen):
    fault: str | None = None


def files_for(due: Iterable[Repair], target: Target) -> list[Download]:
    """In the order in which the PC needs them."""
    wanted = dict.fromkeys(file for repair in due if repair.install for file in repair.install.files)
    locked = [file for file in target.locked.files if file in wanted] if wanted and target.locked else []
    return list(dict.fromkeys([*locked, *wanted]))


def place(survey: Survey, file: Download) -> str:
    """Where the file lies on the PC. conda takes a package's channel from the last two folders of its path."""
    parents = file.path.split("/")[-3:-1] if file.name.endswith(CONDA_SUFFIXES) else []
    if len(parents) != 2 or not all(part.replace("-", "").replace("_", "").isalnum() for part in parents):
        parents = [digest([file.source, file.path])[:8]]
    # The clean-up knows gpulab's downloads by their endings.
    name = file.name if file.name.endswith((".exe", ".zip", ".whl", *CONDA_SUFFIXES)) else f"{file.name}.gpulab"
    return "\\".join([survey.folders.work, "downloads", *parents, name])


def not_on_the_pc(survey: Survey, files: Iterable[Download]) -> list[Download]:
    present = {path_key(path) for path in survey.ours.downloads}
    return [file for file in files if path_key(place(survey, file)) not in present]


def protections(pc: ManagedPc, survey: Survey) -> list[dict[str, str]]:
    """gpulab's own folders. Program Files protects the default ones, but a `work_dir` can be anywhere."""
    return pc.scope.protections(survey.folders.home, survey.folders.work)


def _from_upstream(pc: ManagedPc, file: Download) -> list[str]:
    return pc.lab.depot.upstream_urls(file, pc.settings) if pc.settings.transfer == "mirrors" else []


def stored_copy(pc: ManagedPc, file: Download) -> StoredFile:
    return pc.lab.depot.wait_for([file], pc.settings)[0]


def _depot_url(pc: ManagedPc) -> str:
    settings = pc.settings
    return settings.depot_url or pc.lab.depot.serve(pc.session.transport.controller_address(), settings.depot_port)


def is_served(pc: ManagedPc, file: Download) -> bool:
    return pc.settings.uses_depot and not (pc.settings.depot_url and is_made_on_demand(file))


def url_of(pc: ManagedPc, stored: StoredFile) -> str:
    return f"{_depot_url(pc)}/{stored.relative}"


def prepare(pc: ManagedPc, files: Sequence[Download]) -> None:
    """Has the controller fetch and verify the files, and makes sure that the PC can get at them. Changes nothing."""
    depot, settings = pc.lab.depot, pc.settings
    through_controller = [file for file in files if not _from_upstream(pc, file)]
    depot.start_fetch(through_controller, settings)
    from_a_depot = bool(files) and settings.uses_depot
    if from_a_depot and not settings.depot_url:
        depot.start_worker()
    pc.session.stay_awake()  # its PowerShell starts while the depot's process does
    if from_a_depot:
        check_reach(pc)
    if not all(map(depot.has, through_controller)):
        pc.lab.progress.waiting(pc.name, tr("waiting for the controller's downloads"))
    depot.wait_for(through_controller, settings)
    pc.prepared_files.update(files)


def check_reach(pc: ManagedPc) -> None:
    url = _depot_url(pc)
    why = pc.session.ask(_Reach, "reach", {"url": url + "/"}).fault
    if why is None:
        return
    if pc.settings.depot_url:
        raise Stop(refusal("depot-unreachable.own-server", url=without_secrets(url), why=texts.worded(why)))
    command = firewall_command(urlsplit(url).port or 0)
    raise Stop(refusal("depot-unreachable", url=url, why=texts.worded(why), command=command))


def order_for(pc: ManagedPc, survey: Survey, file: Download) -> dict[str, Any]:
    """The file as on_pc/download.ps1 takes it. Its hash reaches the PC over WinRM, apart from its bytes."""
    offer, file = pc.share.offers.get(file) if pc.share else None, pc.lab.depot.trusted(file)
    order: dict[str, Any] = {"path": place(survey, file), "sha256": file.sha256, "size": file.size}
    if offer:
        patience = {"silent_seconds": _ENGINE_SILENT_SECONDS, "stalled_seconds": _ENGINE_STALLED_SECONDS}
        order["sharing"] = {"folder": survey.folders.sharing, "key": offer.key, **patience}
    order["signer"] = None if file.sha256 else file.signer
    if urls := _from_upstream(pc, file):
        referer = referer_for(pc.settings)._asdict()
        return order | {"urls": urls, "proxy": _proxy(pc.settings.proxy), "referer": referer}
    stored = stored_copy(pc, file)
    urls = [url_of(pc, stored)] if is_served(pc, file) else []
    return order | {"sha256": stored.sha256, "size": stored.size, "urls": urls}


def _proxy(url: str | None) -> dict[str, str] | None:
    if url is None:
        return None
    parts = urlsplit(url)
    address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return {"url": address, "user": unquote(parts.username or ""), "password": unquote(parts.password or "")}


def upload(pc: ManagedPc, survey: Survey, files: Sequence[Download]) -> None:
    """Sends through WinRM those files that the PC has no URL for."""
    missing = not_on_the_pc(survey, (file for file in files if not order_for(pc, survey, file)["urls"]))
    if missing:
        pc.session.ask(Frozen, "protect", {"protect": protections(pc, survey)})
    sizes = [stored_copy(pc, file).size for file in missing]
    for index, file in enumerate(missing):
        pc.lab.progress.download(pc.name, sum(sizes[:index]), sum(sizes))
        seconds = 300 + sizes[index] / _SLOWEST_UPLOAD
        pc.session.transport.upload(str(stored_copy(pc, file).path), place(survey, file), timeout=seconds)
        pc.log.received["depot"] += sizes[index]


def check_received(pc: ManagedPc, files: Sequence[Download], received: Sequence[ReceivedFile]) -> None:
    """Locks the hashes that a signature has vouched for, and fails for the first file that the PC refused."""
    depot = pc.lab.depot
    for file, result in zip(files, received, strict=False):
        if not result.fault:
            if result.sha256:
                depot.trust(file, result.sha256)
            continue
        if result.fault == "pc-download-failed":
            key = "pc-download-failed.from-a-mirror" if _from_upstream(pc, file) else "pc-download-failed"
            raise Stop(refusal(key, file=file.name, detail=texts.worded(without_secrets(result.detail or ""))))
        depot.reject(file)
        if result.fault == "wrong-hash":
            raise Stop(refusal("wrong-hash", file=file.name, found=result.sha256))
        raise Stop(refusal("bad-signature", file=file.name, signer=file.signer, detail=result.detail))

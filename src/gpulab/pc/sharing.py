"""`transfer = "peers"` on one PC: joins its room, starts the engine, follows it, and takes it away again.

Whatever goes wrong here leaves the PC with the depot's HTTP, and a remark in its report.
"""

import ipaddress
import json
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, Json

from gpulab.base.frozen import Frozen
from gpulab.base.sites import without_secrets
from gpulab.diagnosis import claims
from gpulab.diagnosis.acl import ENGINE_DATA, ENGINE_FOLDER
from gpulab.diagnosis.activity import why_in_use
from gpulab.diagnosis.disk import judge_disk
from gpulab.diagnosis.finding import Finding, Repair, remark
from gpulab.diagnosis.own_files import JobState, ReceivedFile
from gpulab.diagnosis.survey import Survey
from gpulab.download.store import identity
from gpulab.errors import GpulabError
from gpulab.language import tr
from gpulab.on_pc import scripts, texts
from gpulab.pc import delivery
from gpulab.pc.gathering import Gathering, rooms_of
from gpulab.pc.pc import ManagedPc, Share
from gpulab.pc.results import is_out_of_reach, mark_unready
from gpulab.pc.swarm import LEASE_SECONDS, Member, Offer, Swarm
from gpulab.report.model import Received
from gpulab.stack.model import Download

_BIG_FROM = 10 * 10**6
_SIZE_IF_UNKNOWN = 10**9  # a driver's package, until it has been downloaded
_START_SECONDS = 45
_LOOK_WHILE_RECEIVING_SECONDS, _LOOK_WHILE_WHOLE_SECONDS = 5, 60
_LONGEST_STAY_SECONDS = 300
_FAULTS = {
    "stopped": "sharing-failed.stopped",
    "stalled": "sharing-failed.stalled",
    "wrong-file": "sharing-failed.wrong-file",
}


class EngineStatus(Frozen):
    have: int
    whole: list[str]
    received: Received


# The engine has few rights, so what it writes may be anything.
Said = Annotated[Json[EngineStatus] | str | None, Field(union_mode="left_to_right")]


class _Looked(Frozen):
    status: Said = None


class _Started(_Looked):
    engine: ReceivedFile
    downloaded: int = 0
    errors: str | None = None


@dataclass(frozen=True)
class _Joined:
    gathering: Gathering
    member: Member
    files: dict[str, Download]  # by their identities


def big_files(pc: ManagedPc, survey: Survey, files: Sequence[Download]) -> dict[Download, int]:
    """Those that this PC would share if others needed them too, with their sizes."""
    if pc.settings.transfer != "peers" or why_in_use(survey, pc.settings):
        return {}
    return {
        file: size
        for file in delivery.not_on_the_pc(survey, files)
        if (size := pc.lab.depot.size_of(file) or _SIZE_IF_UNKNOWN) >= _BIG_FROM and delivery.is_served(pc, file)
    }


@contextmanager
def starting(pc: ManagedPc, survey: Survey, due: Sequence[Repair], files: Sequence[Download]) -> Iterator[None]:
    """The room gathers while the block has the controller fetch the files. Call `end` when the PC is done."""
    joined = _join(pc, survey, due, files)
    try:
        yield
        if joined:
            _start(pc, survey, joined)
    finally:
        if joined and not pc.share:
            joined.member.is_receiving = False


def _join(pc: ManagedPc, survey: Survey, due: Sequence[Repair], files: Sequence[Download]) -> _Joined | None:
    sizes = {} if pc.share or pc.log.sharing_remark else big_files(pc, survey, files)
    if sizes:
        address = pc.session.transport.pc_address()
        # The engine's copy of a file stays beside the one that is used.
        if next(judge_disk(survey, due, more_downloads=sum(sizes.values())), None):
            pc.log.sharing_remark = remark("sharing-failed.low-disk")
        elif ipaddress.ip_address(address).version != 4:
            pc.log.sharing_remark = remark("sharing-failed.ipv6")
        else:
            pc.lab.depot.start_fetch([pc.lab.depot.for_peers.lock_engine()], pc.settings)
            by_identity = {identity(file): file for file in sizes}
            member = Member(address, list(by_identity))
            return _Joined(rooms_of(pc.lab).join(pc, member), member, by_identity)
    rooms_of(pc.lab).do_without(pc)
    return None


def _start(pc: ManagedPc, survey: Survey, joined: _Joined) -> None:
    if not joined.gathering.closed.is_set():
        pc.lab.progress.waiting(pc.name, tr("waiting for the other PCs of its room"))
    swarm = rooms_of(pc.lab).swarm_of(joined.gathering, joined.member)
    if swarm is None:
        return
    pc.say(tr("start sharing files"))
    try:
        _start_engine(pc, survey, swarm, joined)
    except GpulabError as error:
        if is_out_of_reach(error):
            raise
        _give_up(pc, remark("sharing-failed", why=without_secrets(error.message)))


def _start_engine(pc: ManagedPc, survey: Survey, swarm: Swarm, joined: _Joined) -> None:
    folder, depot = survey.folders.sharing, pc.lab.depot
    engine = delivery.order_for(pc, survey, depot.for_peers.lock_engine()) | {"path": rf"{folder}\engine.zip"}
    offers = {joined.files[each]: _offer(pc, joined.files[each]) for each in swarm.files_of(joined.member)}
    order = swarm.order_for(joined.member, list(offers.values()), _addresses_of(engine["urls"][0]))
    sharing = {"home": survey.folders.home, "claim": claims.of_sharing(survey).model_dump()}
    guard, guards_data = scripts.set_data_apart(scripts.script("share_guard", sharing | {"lease": LEASE_SECONDS}))
    arguments = {
        "protect": [*delivery.protections(pc, survey), {"path": folder, "sddl": ENGINE_FOLDER}],
        "data": {"path": rf"{folder}\data", "sddl": ENGINE_DATA, "judged": True},
        "keys": [offer.key for offer in offers.values()],
        "engine": engine,
        "sources": scripts.package_sources("peers"),
        "order": json.dumps(order),
        "guard": {"script": guard, "data": guards_data},
        "rule": {"port": order["port"], "addresses": sorted({address for address, _ in order["peers"]})},
        "wait_seconds": _START_SECONDS,
    }
    mark_unready(pc)
    pc.share = Share(folder, sharing, swarm, joined.member, offers)
    started = pc.session.ask(_Started, "share_start", sharing | arguments, seconds=600)
    pc.log.received["depot"] += started.downloaded
    if started.engine.fault:
        why = texts.worded(without_secrets(started.engine.detail or started.engine.fault))
        _give_up(pc, remark("sharing-failed", why=why))
    elif isinstance(started.status, EngineStatus):
        note(pc, started.status)
    elif said := (started.errors or "").strip():
        _give_up(pc, remark("sharing-failed", why=without_secrets(said.splitlines()[-1])))
    else:
        _give_up(pc, remark("sharing-failed.silent"))


def _offer(pc: ManagedPc, file: Download) -> Offer:
    stored = delivery.stored_copy(pc, file)
    return Offer(stored.sha256, stored.size, delivery.url_of(pc, stored), pc.lab.depot.for_peers.piece_hashes(stored))


def _addresses_of(url: str) -> list[str]:
    host = urlsplit(url).hostname
    try:
        return sorted({str(each[4][0]) for each in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)})
    except OSError:
        raise GpulabError(tr("the controller cannot look up `{host}`", host=host), tr("check `depot_url`")) from None


def note(pc: ManagedPc, status: EngineStatus | str | None) -> None:
    if not (share := pc.share):
        return
    share.looked_at = time.monotonic()
    if isinstance(status, EngineStatus):
        share.have = status.have
        share.member.is_receiving = not {offer.key for offer in share.offers.values()} <= set(status.whole)
        for source, count in status.received:
            pc.log.received[source] += max(count - share.counted[source], 0)
            share.counted[source] = count


def is_receiving(pc: ManagedPc) -> bool:
    return bool(pc.share and pc.share.member.is_receiving)


def show_progress(pc: ManagedPc) -> None:
    if share := pc.share:
        pc.lab.progress.download(pc.name, share.have, sum(offer.size for offer in share.offers.values()))


def seconds_until_a_look(pc: ManagedPc) -> float | None:
    if not (share := pc.share):
        return None
    pause = _LOOK_WHILE_RECEIVING_SECONDS if share.member.is_receiving else _LOOK_WHILE_WHOLE_SECONDS
    return max(share.looked_at + pause - time.monotonic(), 0)


def look(pc: ManagedPc) -> None:
    """For a PC that waits. Each look renews its lease, as the following of a job does."""
    assert pc.share
    try:
        note(pc, pc.session.ask(_Looked, "share_look", {"sharing": pc.share.folder}).status)
    except GpulabError as error:
        if is_out_of_reach(error):
            raise
        note(pc, None)
    if is_receiving(pc):
        pc.say(tr("receiving files while it waits for its turn"))
        show_progress(pc)


def after_a_job(pc: ManagedPc, state: JobState) -> None:
    if state.sharing_fault:
        _give_up(pc, remark(_FAULTS[state.sharing_fault]))


def _give_up(pc: ManagedPc, why: Finding) -> None:
    pc.log.sharing_remark = why
    _take_away(pc)


def end(pc: ManagedPc, *, can_be_reached: bool) -> None:
    """Stays for a while if much of the room is still receiving. If this fails, the PC ends it when its lease does."""
    if not (share := pc.share):
        return
    share.member.is_receiving, leave_at = False, time.monotonic() + _LONGEST_STAY_SECONDS
    if can_be_reached:
        while not share.swarm.is_done and time.monotonic() < leave_at:
            pc.lab.progress.waiting(pc.name, tr("passing files on to its room"))
            time.sleep(1)
        with suppress(GpulabError):
            _take_away(pc)
    pc.share = None


def _take_away(pc: ManagedPc) -> None:
    if not (share := pc.share):
        return
    try:
        note(pc, pc.session.ask(_Looked, "share_end", share.arguments, seconds=120).status)
    except GpulabError as error:
        if is_out_of_reach(error):
            raise
        pc.log.sharing_remark = remark("sharing-failed.end", why=error.message)
    finally:
        share.member.is_receiving, pc.share = False, None

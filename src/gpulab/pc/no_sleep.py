"""Keeps a PC from going to sleep while it waits for downloads or for its turn."""

import contextlib
from collections.abc import Iterator

import gevent
from gevent.event import Event

from gpulab.base.frozen import Frozen
from gpulab.errors import GpulabError
from gpulab.pc.pc import ManagedPc

# A PC that was woken over the network sleeps again after two idle minutes.
_NUDGE_SECONDS = 90.0


def nudge(pc: ManagedPc) -> None:
    pc.session.ask(Frozen, "stay_awake", {})


@contextlib.contextmanager
def kept_awake(pc: ManagedPc) -> Iterator[None]:
    """The body must not talk to the PC."""
    over = Event()

    def keep_nudging() -> None:
        while not over.wait(_NUDGE_SECONDS):
            with contextlib.suppress(GpulabError):  # the next step will say so
                nudge(pc)

    nudging = gevent.spawn(keep_nudging)
    try:
        yield
        over.set()
        nudging.join()
    finally:
        nudging.kill()

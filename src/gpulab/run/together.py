"""Works on all chosen PCs at once."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

import gevent

from gpulab.diagnosis.finding import Finding
from gpulab.diagnosis.judge import status_of
from gpulab.lab.lab import Lab
from gpulab.run.outcome import guarded
from gpulab.run.pc import Pc
from gpulab.run.tuning import make_room_for

_LAG_SECONDS = 10


@contextlib.contextmanager
def showing_progress(lab: Lab) -> Iterator[None]:
    def relay_the_depot() -> None:
        said = 0
        while True:
            gevent.sleep(0.5)
            if (progress := lab.depot.progress())[1]:
                lab.progress.depot(*progress)
            for warning in lab.depot.warnings[said:]:
                lab.progress.say(f"warning: {warning}")
                said += 1

    relay = gevent.spawn(relay_the_depot)
    try:
        with lab.progress:
            yield
    finally:
        relay.kill()


def look_at_all(
    lab: Lab, look: Callable[[Pc], Sequence[Finding]], *, announce: bool = True, leave_the_slowest: bool = False
) -> dict[Pc, list[Finding]]:
    """With `leave_the_slowest`, a few PCs that lag far behind the others are missing from the result."""

    def one(pc: Pc) -> list[Finding]:
        findings = guarded(pc, look)
        if announce:
            lab.progress.finish(pc.name, status_of(findings))
        else:
            lab.progress.waiting(pc.name, "surveyed")
        # Its shell should not wait on the PC while a question waits here.
        pc.host.connector.disconnect()
        return findings

    make_room_for(len(lab.hosts))
    with showing_progress(lab):
        greenlets = {pc: gevent.spawn(one, pc) for pc in map(Pc.of, lab.hosts)}
        try:
            slowest = _wait_for_most(greenlets) if leave_the_slowest and len(greenlets) > 1 else []
            return {pc: greenlet.get() for pc, greenlet in greenlets.items() if pc not in slowest}
        finally:
            gevent.killall(list(greenlets.values()))


def _wait_for_most(greenlets: dict[Pc, gevent.Greenlet]) -> list[Pc]:
    """Returns the PCs that still owe a reply."""
    few = max(len(greenlets) // 10, 1)
    gevent.wait(list(greenlets.values()), count=len(greenlets) - few)
    while True:
        gevent.wait(list(greenlets.values()), timeout=_LAG_SECONDS)
        unfinished = [pc for pc, greenlet in greenlets.items() if not greenlet.ready()]
        # One that waits for the controller, as for its lock, is not slow.
        if all(pc.owes_a_reply for pc in unfinished):
            return unfinished

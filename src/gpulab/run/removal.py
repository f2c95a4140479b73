"""The work of deploys/remove.py, for `takeover.deploy`."""

import re
from collections.abc import Iterator
from functools import cache

from pyinfra.context import ctx_state

from gpulab.diagnosis.finding import Finding, Step, remark, repair
from gpulab.diagnosis.removal import EVERYTHING, Removals
from gpulab.errors import GpulabError
from gpulab.lab.lab import Lab
from gpulab.operations.removal import look, take_out
from gpulab.run.outcome import NOTHING_TO_REMOVE, REMOVED, guarded
from gpulab.run.pc import Pc
from gpulab.run.plan import blocks, refusal_lines


class Remove:
    name = "Remove"

    def __init__(self) -> None:
        _check_what_to_remove(Lab.of(ctx_state.get()))
        self._found: dict[Pc, Removals] = {}

    def look(self, pc: Pc) -> list[Finding]:
        pc.step("survey")
        self._found[pc] = found = look(pc)
        changes = found.changes or [(Step.CLEAN_UP, "change nothing")]
        return [repair(REMOVED, step, text, text) for step, text in changes]

    def plan(self, looked: dict[Pc, list[Finding]]) -> str:
        return "\n".join(["Plan", *blocks({pc.name: self._lines(pc, findings) for pc, findings in looked.items()})])

    def _lines(self, pc: Pc, findings: list[Finding]) -> Iterator[str]:
        if findings[0].refuses:
            yield from refusal_lines(findings[0])
            return
        found = self._found[pc]
        yield f"remove {_what(pc)}" if found.changes else _nothing_there(pc)
        yield from (f"change: {step}: {text}" for step, text in found.changes)
        yield from (f"stays: {text}" for text in found.left)

    def act(self, pc: Pc) -> list[Finding]:
        return guarded(pc, self._remove)

    def _remove(self, pc: Pc) -> list[Finding]:
        pc.step("survey")
        pc.forget()  # someone may have logged on since the plan
        left = [remark("left-in-place", text, "") for text in take_out(pc)]
        names = {name.lower() for name in pc.settings.remove}
        if EVERYTHING in names or names & {name.lower() for name in pc.settings.envs}:
            code, hint = REMOVED, "run the deploy to set it up again"
        else:
            code, hint = REMOVED if pc.changes else NOTHING_TO_REMOVE, "run `gpulab doctor` to check the other envs"
        message = f"removed {_what(pc)}" if pc.changes else _nothing_there(pc)
        return [Finding(code, message, hint, "needs-changes"), *left]


def _what(pc: Pc) -> str:
    names = pc.settings.remove
    return "what gpulab had put in" if EVERYTHING in names else ", ".join(f"`{name}`" for name in names)


def _nothing_there(pc: Pc) -> str:
    names = pc.settings.remove
    return "nothing to remove" + ("" if EVERYTHING in names else f": there is no env {_what(pc)}")


@cache
def _check_what_to_remove(lab: Lab) -> None:
    hint = (
        f"""add --data remove=NAME for an env, --data 'remove=["a","b"]' for several, or --data remove={EVERYTHING}"""
    )
    for host in lab.hosts:
        settings = lab.settings_for(host).settings
        if not settings.remove:
            raise GpulabError("`remove` does not say what to take out", hint, code="bad-setting")
        for name in settings.remove:
            if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", name):
                raise GpulabError(f"`remove` holds {name!r}, which is no env's name", hint, code="bad-setting")
        if EVERYTHING in settings.remove and EVERYTHING in settings.envs:
            message = f"`remove={EVERYTHING}` could mean the env of that name"
            raise GpulabError(message, "for the env alone write `Everything`; else rename it in `envs`")

"""Runs a gpulab deploy inside the `pyinfra` command, with independent PCs, one question and a truthful exit status.

pyinfra moves hosts in lock-step, prompts after each failure, and exits with 0 after Ctrl-C or an empty `--limit`.
"""

import contextlib
import logging
import os
import re
import signal
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NoReturn

import click
import gevent
from gevent.pool import Pool
from pyinfra import logger
from pyinfra.context import ctx_host, ctx_state
from pyinfra.operations import python

from gpulab.errors import GpulabError
from gpulab.lab.lab import Lab
from gpulab.lab.opening import check_limit
from gpulab.run.rollout import Rollout, Work
from gpulab.run.tuning import make_room_for


class _Takeover:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.options = lab.command_line.params if lab.command_line else {}
        self.rollout: Rollout | None = None

    def take_over(self) -> None:
        lab, state = self.lab, self.lab.state
        lab.in_charge, lab.dry = True, bool(self.options.get("dry"))
        if lab.command_line:
            lab.command_line.with_resource(self._ending())
        check_limit(state.inventory, self.options.get("limit", ()))
        lab.check_settings()
        lab.get_passwords()
        state.should_raise_failed_hosts = lambda _: False
        state.pool = Pool(len(lab.hosts) or 1)
        make_room_for(len(lab.hosts))
        os.environ["PYINFRA_PROGRESS"] = "off"
        if not any(self.options.get(flag) for flag in ("verbosity", "debug", "debug_all")):
            logger.setLevel(logging.CRITICAL)
        main = gevent.get_hub().parent
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: _interrupt(main))

    def begin(self, work: Work) -> Rollout:
        """Shows the plan, unless `-y` says to go ahead."""
        self.rollout = Rollout(self.lab, work)
        if self.lab.dry or self.lab.state.check_for_changes:
            self.rollout.show_plan()
            if self.lab.dry and not self.options.get("json_output"):
                raise _Finished
        return self.rollout

    @contextlib.contextmanager
    def _ending(self) -> Iterator[None]:
        """Runs as the `pyinfra` command ends, however it ends."""
        try:
            yield
        except BaseException as raised:
            if rollout := self.rollout:
                rollout.stop()
            cause = getattr(raised, "exception", raised)  # pyinfra wraps what it catches
            if isinstance(cause, GpulabError):
                _fail(cause)
            if isinstance(cause, EOFError):
                click.echo(err=True)
                _fail(GpulabError("there is no terminal on which to ask, so nothing was changed", "add -y to go ahead"))
            interrupted = isinstance(cause, KeyboardInterrupt)
            if rollout and self.lab.acting:
                ready = rollout.close(self.options)
                sys.exit(130 if interrupted else 0 if ready and not self.lab.state.failed_hosts else 1)
            if interrupted:
                sys.exit(130)
            if not isinstance(cause, SystemExit | _Finished) or not (rollout and rollout.looked):
                raise
            if self.lab.dry or self.options.get("json_output"):
                sys.exit(int(rollout.stuck))
            click.echo("Nothing was changed.", err=True)
            sys.exit(1)


class _Finished(Exception):
    """Ends `--dry` after the plan."""


def _interrupt(main: gevent.Greenlet) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C ends at once
    if gevent.getcurrent() is main:
        raise KeyboardInterrupt
    hub = gevent.get_hub()
    hub.loop.run_callback_threadsafe(_stop_all, main)


def _stop_all(main: gevent.Greenlet) -> None:
    # First, or the PCs would carry on while pyinfra disconnects them.
    ctx_state.get().pool.kill(block=False)
    main.throw(KeyboardInterrupt)


def _fail(error: GpulabError) -> NoReturn:
    click.echo(error.render(), err=True)
    sys.exit(2)


@cache
def _taken_over(lab: Lab) -> _Takeover:
    takeover = _Takeover(lab)
    takeover.take_over()
    return takeover


def take_over_if_ours(lab: Lab) -> None:
    """Called as the inventory comes to life, since pyinfra loads the deploy only once it has connected."""
    names = lab.command_line.params.get("operations", ()) if lab.command_line else ()
    files = [Path(name) for name in names if name.endswith(".py") and Path(name).is_file()]
    if any(re.search(rb"^from gpulab\.deploys import", file.read_bytes(), re.MULTILINE) for file in files):
        _taken_over(lab)


def deploy(work: Work) -> None:
    """Called for each host. The steps run inside one callback, which lets each PC go at its own pace."""
    takeover = _taken_over(Lab.of(ctx_host.get().state))
    rollout = takeover.rollout or takeover.begin(work)
    python.call(name=work.name, function=rollout.act, _parallel=0)

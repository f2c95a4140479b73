"""`gpulab setup`: look, ask once, run the deploy's steps, say how to use the env."""

import contextlib
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click
import filelock
from pyinfra.api import Host, State
from pyinfra.api.connect import connect_all
from pyinfra.api.operations import run_ops
from pyinfra.api.state import StateStage
from pyinfra.context import ctx_host
from pyinfra.operations import python

from gpulab import deploys
from gpulab.diagnosis.finding import Finding, Step
from gpulab.diagnosis.judge import status_of
from gpulab.errors import GpulabError
from gpulab.operations.clean_up import clean_up
from gpulab.own_pc import plan
from gpulab.own_pc.condas import choose_place
from gpulab.own_pc.lab import OwnLab, open_own_lab
from gpulab.own_pc.pc import OwnPc
from gpulab.own_pc.policy import NEED_RIGHTS
from gpulab.own_pc.windows import Account
from gpulab.own_pc.wording import say, tell
from gpulab.run.examine import examine
from gpulab.run.outcome import guarded
from gpulab.run.pc import Pc
from gpulab.run.provision import Provision
from gpulab.run.together import showing_progress
from gpulab.transport.base import TransportError


def set_up(
    account: Account, options: Mapping[str, Any], conda: Path | None, *, replace: bool, dry: bool, yes: bool
) -> int:
    lab = open_own_lab(account, options)
    lab.dry = dry
    settings = lab.settings_for(lab.hosts[0]).settings
    if settings.work_dir:
        lab.folder = Path(settings.work_dir, "gpulab-work", "setup")
    with _alone(lab):
        asked = conda or (Path(settings.conda_prefix) if settings.conda_prefix else None)
        pc = OwnPc(lab, choose_place(account, settings.conda, asked, settings.envs))
        pc.keeps_old_envs = replace
        with showing_progress(lab):
            pc.step("survey")
            findings = guarded(pc, examine)
        if any(finding.refuses for finding in findings):
            tell(finding for finding in findings if finding.refuses)
            say("Nothing was changed.")
            return 2 if findings[0].code in ("no-stack", "bad-setting", "bad-input") else 1
        if any(finding.step not in (None, Step.REBOOT) for finding in findings):
            say("", *plan.before(pc, findings))
            if dry:
                return 0
            if not (yes or _agreed()):
                say("Nothing was changed.")
                return 1
            try:
                findings = _act(pc, findings)
            except KeyboardInterrupt:
                say("", "Interrupted. The same command carries on from here.")
                raise
        if status_of(findings) == "ready" and not dry:
            _delete_downloads(lab)
        return _close(pc, findings)


@contextlib.contextmanager
def _alone(lab: OwnLab) -> Iterator[None]:
    """Also takes away a depot that was only used for solving."""
    try:
        lab.folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(lab.folder / "running.lock").acquire(timeout=0)
        lab.copy_catalog()
    except filelock.Timeout:
        raise GpulabError("another `gpulab setup` is running", "wait for it to end", code="overtaken") from None
    except OSError as error:
        hint = r"give a folder of yours with `--data work_dir=D:\gpulab`"
        raise GpulabError(f"cannot write to {lab.folder}: {error.strerror}", hint) from None
    with lock:
        had_downloads = (lab.folder / "depot").exists()
        try:
            yield
        finally:
            if not had_downloads and not lab.depot.transfers():
                _delete_downloads(lab)


def _delete_downloads(lab: OwnLab) -> None:
    lab.depot.close()
    shutil.rmtree(lab.folder / "depot", ignore_errors=True)


def _agreed() -> bool:
    click.echo("Go ahead? [y/N] ", err=True, nl=False)
    try:
        return input().strip().lower() in ("y", "yes")
    except EOFError:
        click.echo(err=True)
        raise GpulabError(
            "there is no terminal on which to ask, so nothing was changed", "add -y to go ahead"
        ) from None


def _act(pc: OwnPc, looked: list[Finding]) -> list[Finding]:
    _get_rights(pc, looked)
    provision = Provision(lambda _: _steps(pc))
    provision.plan({pc: looked})  # so that it does not name the licences again
    findings: list[Finding] = []

    def act(state: State, host: Host) -> None:
        findings.extend(provision.act(pc))

    state = pc.lab.state
    state.set_stage(StateStage.Connect)
    connect_all(state)
    state.set_stage(StateStage.Prepare)
    with ctx_host.use(pc.host):
        done = python.call(name=provision.name, function=act)
    state.set_stage(StateStage.Execute)
    with showing_progress(pc.lab):
        run_ops(state, serial=True)
    if not done.did_succeed():
        raise GpulabError(
            "pyinfra did not run the steps", "run again, and report it if it stays", code="internal-error"
        )
    return findings


def _get_rights(pc: OwnPc, findings: list[Finding]) -> None:
    """Now, because Windows withdraws a prompt that comes after the downloads, when nobody is looking."""
    steps = {finding.step for finding in findings if finding.step in NEED_RIGHTS}
    try:
        if steps:
            pc.elevated.run("exit 0", timeout=120)
    except TransportError as error:
        if error.code != "not-admin" or steps != {Step.PREREQUISITES}:
            raise
        # torch often runs without them, and the GPU check will tell.
        pc.rights_refused = True
        say("Going on without administrator rights, and so without the prerequisites.")


def _steps(pc: OwnPc) -> None:
    if any(finding.step in NEED_RIGHTS for finding in pc.findings):
        with pc.as_administrator():
            try:
                deploys.machine_steps(pc)
            except GpulabError:
                _clean_up_machine(pc)
                raise
            _clean_up_machine(pc)
    deploys.conda_steps(pc)


def _clean_up_machine(pc: Pc) -> None:
    with contextlib.suppress(GpulabError):
        clean_up(pc)


def _close(pc: OwnPc, findings: list[Finding]) -> int:
    status = status_of(findings)
    say("")
    if status == "needs-reboot":
        say(
            f"Not finished: {next(finding.message for finding in findings if finding.status)}.",
            "Choose Restart in the Start menu (not Shut down), then run the same command again.",
        )
    elif status == "ready":
        tell(findings)
        say(*plan.after(pc))
    else:
        if pc.log_tail:
            say(*(f"  {line}" for line in pc.log_tail.strip().splitlines()[-15:]))
        tell(findings)
    if status != "ready" and pc.lab.depot.transfers():
        say(f"The downloads wait for the next run in {pc.lab.folder / 'depot'}.")
    return int(status != "ready")

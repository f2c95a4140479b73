"""Faults that belong to no moment. Each returns the first run's exit status, and repairs what an admin would."""

import contextlib
import threading
import time
from functools import partial

from support.journey import HOME, codes
from support.mishaps import TOOLKIT, run

from gpulab_practice.wsman import OLD_QUOTAS
from sweep.interruptions import strikes
from sweep.steps import CONDA, STEPS, prepare


def _fails_as(trial, status, code, *arguments):
    ran = trial.deploy(*arguments)
    report = trial.report()
    assert (ran.code, report["status"], codes(report)[:1]) == (1, status, [code]), ran
    return ran.code


def _ends_ready(trial):
    ran = trial.deploy()
    assert ran.code == 0, ran
    return ran.code


def bad_installer(trial, step, fault, code):
    prepare(trial, step)
    trial.pc.set_fault(STEPS[step].installer, fault)
    status = _fails_as(trial, "failed", code, "--data", "install_timeout=6")
    assert len(trial.installs("start")) == 1, trial.installs("start")
    trial.pc.set_fault(STEPS[step].installer, None)
    return status


def too_little_disk(trial):
    prepare(trial, "toolkit")
    trial.pc.set(free_bytes=10**9)
    status = _fails_as(trial, "failed", "low-disk")
    trial.pc.set(free_bytes=200 * 10**9)
    return status


def disk_fills_up(trial):
    """The download is written to a device that is always full."""
    prepare(trial, "cudnn")

    parts = []

    def fill(name, arguments):
        for path in arguments["downloads"] if name == "job_control" and "script" in arguments else ():
            part = trial.pc.path(f"{path}.part")
            part.parent.mkdir(parents=True, exist_ok=True)
            part.symlink_to("/dev/full")
            parts.append(part)

    trial.watch(fill)
    status = _fails_as(trial, "failed", "low-disk")
    for part in parts:
        part.unlink(missing_ok=True)  # Wine cannot delete such a link
    return status


@contextlib.contextmanager
def _kept_open(pc, path):
    flag = pc.path(r"C:\Practice\locked")
    script = (
        f"$file = [IO.File]::Open('{path}', 'Open', 'Read', 'Read'); Set-Content C:\\Practice\\locked 1\n"
        r"while (Test-Path C:\Practice\locked) { Start-Sleep -Milliseconds 200 }"
    )
    holder = threading.Thread(target=pc.powershell, args=(script,))
    holder.start()
    while holder.is_alive() and not flag.exists():
        time.sleep(0.05)
    try:
        yield
    finally:
        flag.unlink()
        holder.join()


def locked_file(trial, step, path):
    prepare(trial, step)
    with _kept_open(trial.pc, path):
        return _fails_as(trial, "failed", "file-locked")


def never_returns(trial):
    prepare(trial, "reboot")
    trial.pc.set(returns_from_reboot=False)
    status = _fails_as(trial, "unreachable", "no-return", "--data", "reboot_timeout=6")
    trial.pc.set(returns_from_reboot=True)
    trial.pc.power_on()
    return status


def job_is_ended(trial):
    """Ending the task ends its PowerShell, and its installer runs on."""
    prepare(trial, "toolkit")

    def end_task():
        run(trial.pc, "Stop-ScheduledTask -TaskName gpulab")
        time.sleep(8)
        trial.hold.unlink()

    trial.when(STEPS["toolkit"].midway(trial), end_task)
    status = _ends_ready(trial)
    assert trial.struck.is_set()
    return status


def failed_rebuild_with_power_cut(trial):
    """The new env fails its GPU check, after the power has failed during the first try."""
    prepare(trial, "env")
    trial.pc.set_fault("gpu", "wrong-numbers")
    trial.when(STEPS["env"].midway(trial), strikes(trial)["power-cut"])
    status = _fails_as(trial, "failed", "env-build-failed")
    assert trial.struck.is_set() and trial.pc.path(rf"{CONDA}\envs\pytorch\previous-env.txt").exists()
    trial.pc.set_fault("gpu", None)
    return status


def two_controllers(trial, step=None):
    if step:
        prepare(trial, step)
    first = trial.start()
    time.sleep(trial.random.uniform(0, 1))
    both = [trial.finish(each) for each in (first, trial.start())]
    assert [ran.code for ran in both] == [0, 0], both
    started = trial.installs("start")
    assert len(started) == len(set(started)), started
    assert trial.pc.boots <= 2
    return 0


def old_quotas(trial):
    trial.pc.server.shells.quotas = OLD_QUOTAS
    return _ends_ready(trial)


def storm(trial):
    """On the way from bare to ready, every third script or so meets a fault that spares the controller."""
    faults = {name: strike for name, strike in strikes(trial).items() if name not in ("kill", "ctrl-c")}
    choices = [*faults.values(), *[None] * 8]

    def mishap_for(name, _):
        # A PC that has never answered is given up sooner.
        if name == "reach":
            trial.struck.set()
        return trial.random.choice(choices) if name and trial.struck.is_set() else None

    trial.watch(mishap_for)
    return _ends_ready(trial)


def odd_text(trial, step):
    """Were any of it taken for script, the files would land elsewhere, or the env would not build."""
    prepare(trial, step)
    folder = "C:\\工作 it's ’$(Get-Date) `n %OS% $env_x & 100%"
    trial.lab.set(work_dir=folder, idle_accounts=["a'; exit; '"])
    status = _ends_ready(trial)
    assert [each.name for each in trial.pc.path(rf"{folder}\gpulab-work").iterdir()] == ["logs"]
    assert list(trial.pc.path(rf"{folder}\gpulab-work\logs").glob("*/output.log"))
    assert [each.name for each in trial.pc.drive_c.glob("工作*")] == [folder[3:]]
    assert not trial.pc.path(rf"{HOME}\work\downloads").exists()
    return status


CASES = {
    **{
        f"{name}/{words}": partial(bad_installer, step=name, fault=fault, code=code)
        for name, step in STEPS.items()
        if step.installer
        for words, fault, code in (("hangs", "hang", "installer-hung"), ("does-nothing", "nothing", "installer-failed"))
    },
    "toolkit/too-little-disk": too_little_disk,
    "cudnn/disk-fills-up": disk_fills_up,
    "cudnn/locked-file": partial(locked_file, step="cudnn", path=rf"{TOOLKIT}\include\cudnn.h"),
    "channels/locked-file": partial(locked_file, step="channels", path=rf"{CONDA}\.condarc"),
    "reboot/never-returns": never_returns,
    "toolkit/job-is-ended": job_is_ended,
    "env/fails-after-power-cut": failed_rebuild_with_power_cut,
    **{f"{name}/two-controllers": partial(two_controllers, step=name) for name in ("toolkit", "channels")},
    **{f"{name}/odd-text": partial(odd_text, step=name) for name in ("toolkit", "env")},
    "bare/two-controllers": two_controllers,
    "bare/old-quotas": old_quotas,
    "bare/storm": storm,
}

"""One PC from its survey to its verdict."""

import pytest
from support.in_process import managed
from support.played_pc import PlayedPc
from support.recorded_pc import failure

from gpulab.deploys import STEPS
from gpulab.operations.step import converge
from gpulab.pc.observation import examine, observe
from gpulab.rollout import plan
from gpulab.rollout.provision import provide

DAMAGE = {"failures": failure("import", "ImportError", "no"), "damaged": {"torch": "torch/nn/a.py"}}


def run_steps(pc, seen):
    for step in STEPS:
        seen = converge(pc, seen, step)
    return seen


def codes(played, **how):
    pc = managed(played, **how)
    return [finding.code for finding in provide(pc, observe(pc), run_steps)]


def test_damage_that_only_the_check_sees_is_repaired_and_checked_again():
    pc = PlayedPc()
    pc.check = DAMAGE
    assert (codes(pc), pc.changes, pc.log[-1]) == ([], ["job env-pytorch", "clean_up"], "run")


def test_damage_that_comes_back_is_repaired_only_once():
    pc = PlayedPc()
    pc.watch = lambda _: pc.check.update(DAMAGE)
    assert (codes(pc), pc.changes.count("job env-pytorch")) == (["env-damaged"], 1)


def test_damage_is_not_repaired_on_a_frozen_pc():
    pc = PlayedPc()
    pc.check = DAMAGE
    assert (codes(pc, frozen=True)[0], pc.changes) == ("frozen", [])


def test_a_pc_in_use_gets_what_disturbs_nobody_and_no_check():
    pc = PlayedPc().needs_a_quick_repair()
    pc.set_driver("451.67")
    pc.log_on("student")
    assert (codes(pc), pc.changes, "run" in pc.log) == (["in-use"], ["apply"], False)


def test_a_failed_step_is_cleaned_up_after():
    pc = PlayedPc()
    pc.toolkit["cudnn_files"] = []
    pc.instead["job cudnn"] = lambda: None
    assert (codes(pc), pc.changes) == (["installer-failed"], ["job cudnn", "clean_up"])


def test_the_plan_lists_the_repairs_in_the_order_of_the_steps():
    pc = managed(PlayedPc("bare"))
    steps = [repair.step for repair in plan.in_step_order(examine(pc).findings, STEPS)]
    assert list(dict.fromkeys(steps))[:4] == ["prerequisites", "driver", "CUDA toolkit", "cuDNN"]


def test_a_restart_that_shows_only_after_the_last_step_is_still_made(monkeypatch):
    monkeypatch.setattr("gpulab.operations.reboot.time.sleep", lambda _: None)
    pc = PlayedPc()
    pc.data["ours"]["working"] = [r"C:\Program Files\gpulab\jobs\job.ps1"]
    asks_for_a_restart = {"programs": [{"exit_code": 1}], "boot_time": pc.data["system"]["boot_time"]}
    pc.watch = lambda name: name == "clean_up" and pc.job("driver").update(asks_for_a_restart)
    assert (codes(pc), pc.changes) == ([], ["clean_up", "reboot", "boot_time"])


@pytest.mark.parametrize("obstacle", ["a logon", "unknown users"])
def test_a_step_that_had_to_wait_is_done_if_the_pc_is_free_after_the_last_one(obstacle):
    pc = PlayedPc().needs_a_quick_repair()
    pc.data["conda"]["envs"][0]["wheels"] = []
    pc.data["ours"]["working"] = [r"C:\Program Files\gpulab\jobs\job.ps1"]

    def is_in_use_for_a_while(name):
        if name == "apply" and obstacle == "a logon":
            pc.log_on("student")
        elif name == "apply":
            pc.data["unknown"]["activity"] = "The RPC server is unavailable."
        elif name == "clean_up":
            pc.data["activity"]["users"], pc.data["unknown"] = [], {}

    pc.watch = is_in_use_for_a_while
    assert (codes(pc), pc.changes) == ([], ["apply", "clean_up", "job env-pytorch", "clean_up"])

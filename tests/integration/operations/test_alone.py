"""The public operations in someone's own deploy share the refusals of gpu_torch()."""

import json
import subprocess

import pytest
from support.recorded_pc import ENV
from support.replay import PYINFRA

IMPORT = "from gpulab.operations import cudnn, driver, prerequisites\n"


def test_a_frozen_pc_is_not_changed(replay):
    pc = replay.add_played("pc01").needs_a_quick_repair()
    ran = replay.run(IMPORT + "prerequisites.present()", "-y", "--data", "frozen=true")
    assert (ran.code, pc.changes) == (1, []) and "hint: thaw it" in ran.stderr


def test_a_pc_in_use_is_not_changed_and_that_is_no_success(replay):
    busy, free = replay.add_played("busy"), replay.add_played("free")
    busy.set_driver("451.67"), free.set_driver("451.67")
    busy.log_on("student")
    ran = replay.run(IMPORT + "driver.installed()", "-y")
    assert (ran.code, busy.changes, free.changes) == (1, [], ["job driver"])
    assert "error: student is logged on" in ran.stderr


@pytest.mark.parametrize("flags", [("-y",), ("--dry",)])
def test_the_licence_is_named_once(replay, flags):
    for name in ("pc01", "pc02"):
        replay.add_played(name).toolkit["cudnn_files"] = []
    ran = replay.run(IMPORT + "cudnn.installed()\ndriver.installed()", *flags)
    assert (ran.code, ran.stderr.count("accepts the licence terms of: NVIDIA's cuDNN.")) == (0, 1)


def test_an_operation_sees_what_the_one_before_it_did(replay):
    pc = replay.add_played("pc01")
    pc.commands["undo"] = pc.needs_a_quick_repair
    deploy = 'prerequisites.present()\nserver.shell(commands="undo")\nprerequisites.present()'
    assert (replay.run(IMPORT + deploy, typed="\n").code, pc.changes) == (0, ["undo", "apply"])


def test_a_pc_that_is_off_fails_alone_with_an_error_and_a_hint(replay):
    replay.add_played("off").server.close_port()
    on = replay.add_played("on").needs_a_quick_repair()
    ran = replay.run(IMPORT + "prerequisites.present()", "-y")
    assert (ran.code, on.changes) == (1, ["apply"])
    assert "[off] error: " in ran.stderr and "[off] hint: " in ran.stderr and "Traceback" not in ran.stderr


def test_the_gpu_check_fact_has_the_deploys_judge(replay):
    replay.add_played("good"), replay.add_played("hidden").hide_the_card()
    replay.add_played("shadowed").check = {"torch_file": r"D:\course\torch\__init__.py"}
    replay.add_played("off").server.close_port()
    command = [PYINFRA, "inventories/lab.py", "--json", "fact", "gpulab.facts.gpu.GpuCheck", f"prefix={ENV}"]
    ran = subprocess.run(command, cwd=replay.folder, capture_output=True, encoding="utf-8")
    (facts,) = json.loads(ran.stdout).values()
    assert (ran.returncode, facts.pop("off"), "Traceback" in ran.stderr) == (1, None, False)
    assert {name: fact["passed"] for name, fact in facts.items()} == {"good": True, "hidden": False, "shadowed": False}
    assert facts["shadowed"]["findings"][0]["code"] == "torch-shadowed"

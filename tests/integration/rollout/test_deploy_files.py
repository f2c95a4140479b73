"""The ways in which a deploy file can call gpulab, in real runs of pyinfra on played PCs."""

import re
import threading
import time

import pytest
from support.recorded_pc import ENV

from gpulab.base.shipped import shipped

IMPORT = "from gpulab.deploys import gpu_torch, remove\n"


def with_an_old_env(pc):
    (record,) = [each for each in pc.data["ours"]["records"] if each["kind"] == "env"]
    pc.data["ours"]["records"].append(record | {"key": "env-old", "path": ENV.replace("pytorch", "old")})
    return pc


@pytest.mark.parametrize("others", [["on"], []])
def test_another_way_to_import_gives_one_question_and_a_report(replay, others):
    replay.add_played("off").server.close_port()
    for name in others:
        replay.add_played(name)
    ran = replay.run("from gpulab import deploys\ndeploys.gpu_torch()", typed="\n\n")
    assert (ran.code, ran.stderr.count("Press enter"), "Connected" in ran.stderr) == (1, 1, False)
    assert replay.results() == {"off": ("unreachable", "port-closed")} | dict.fromkeys(others, ("ready",))


def test_remove_after_gpu_torch_removes(replay):
    pc = replay.add_played("pc01")
    ran = replay.run(IMPORT + "gpu_torch()\nremove()", "-y", "--data", "remove=pytorch")
    assert (ran.code, pc.changes, pc.data["conda"]["envs"]) == (0, ["job remove", "clean_up"], [])
    assert replay.results() == {"pc01": ("needs-changes", "removed")}


@pytest.mark.parametrize("calls", ["gpu_torch()\nremove()", "remove()\ngpu_torch()"])
def test_last_terms_env_goes_and_this_terms_is_proven_afterwards(replay, calls):
    pc = with_an_old_env(replay.add_played("pc01"))
    ran = replay.run(IMPORT + calls, "--data", "remove=old", typed="\n")
    assert (ran.code, pc.changes, pc.log[-1]) == (0, ["job remove", "clean_up"], "run")
    assert replay.results() == {"pc01": ("ready",)}
    assert "change: env: remove the env `old`" in ran.stderr and "pc01: removed `old`" in ran.stderr


def test_each_pc_gets_what_the_file_calls_for_it(replay):
    pcs = {name: replay.add_played(name, room=name + "s") for name in ("new", "old", "other", "skipped")}
    replay.set("olds", remove="pytorch")
    deploy = """
if host.name == "old":
    remove()
elif host.name == "other":
    server.shell(name="Greet", commands="exit 2")
else:
    with host.when(lambda: host.name == "new"):
        gpu_torch()
"""
    ran = replay.run(IMPORT + deploy, typed="\n")
    assert replay.results() == {"new": ("ready",), "old": ("needs-changes", "removed")}
    assert (ran.code, pcs["other"].log) == (1, ["exit 2"])
    assert "other: gpulab is not called for this PC\n  change: your operation: Greet" in ran.stderr
    assert "error: other: the operation `Greet` failed" in ran.stderr


@pytest.mark.parametrize(
    ("flags", "config", "most"),
    [
        (("--parallel", "1"), "", 1),
        (("-y",), "config.PARALLEL = 2", 2),
        (("-y", "--serial"), "", 1),
        (("-y", "--no-wait"), "", 3),
    ],
)
def test_pyinfra_says_how_many_pcs_are_worked_on_at_once(replay, flags, config, most):
    busy, counts = set(), []

    def take_a_while(_):
        busy.add(me := threading.get_ident())
        time.sleep(0.25)
        counts.append(len(busy))
        busy.remove(me)

    for number in range(3):
        replay.add_played(f"pc{number}").needs_a_quick_repair().watch = take_a_while
    replay.set(try_one_first=False)
    replay.write("config.py", f"from pyinfra import config\n{config}")
    assert (replay.run(IMPORT + "gpu_torch()", *flags, typed="\n").code, max(counts)) == (0, most)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ('gpu_torch(after="copy")', "`after` of gpu_torch() is not a function"),
        ("gpu_torch(before=remove)", "cannot run inside an operation"),
    ],
)
def test_a_wrong_call_is_explained(replay, call, said):
    pc = replay.add_played("pc01")
    ran = replay.run(IMPORT + call, "-y", "--data", "remove=old")
    assert ran.code and said in ran.stderr and "Traceback" not in ran.stderr and pc.changes == []


@pytest.mark.parametrize("limits", [["pc99"], ["pc01", "pc99"]])
def test_a_limit_that_matches_nothing_is_bad_input(replay, limits):
    pc = replay.add_played("pc01")
    ran = replay.run("import gpulab.deploys as d\nd.gpu_torch()", "-y", *(f"--limit={name}" for name in limits))
    assert (ran.code, pc.log) == (2, []) and "error: `--limit pc99` matches no PC" in ran.stderr


def test_another_deploys_data_fails_no_host_and_a_slip_still_does(replay):
    pc = replay.add_played("pc01")
    replay.set(repo_url="x", apt_packages=["git"])
    assert replay.run('server.shell(commands="1")', "-y").code == 0
    ran = replay.run(IMPORT + "gpu_torch()", "-y")
    assert ran.code == 0 and "ignores what is not one of its settings: `repo_url`" in ran.stderr
    sent = len(pc.log)
    ran = replay.run(IMPORT + "gpu_torch()", "-y", "--data", "cuda_tolkit=none")
    assert (ran.code, len(pc.log)) == (2, sent) and "did you mean `cuda_toolkit`" in ran.stderr


def test_the_example_in_the_shipped_file_works_on_a_bare_pc(replay):
    pc = replay.add_played("pc01", "bare")
    text = shipped("deploys/gpu_torch.py").read_text(encoding="utf-8")
    example = re.sub(r"(?m)^# ?", "", text.partition("PowerShell.\n")[2])
    assert replay.run(IMPORT + example, "-y").code == 0
    assert pc.changes[0].startswith("powercfg") and pc.changes[-1].startswith("New-Item")


def test_with_no_wait_branches_run_side_by_side_and_a_failure_still_counts(replay):
    first, second, begun = replay.add_played("first"), replay.add_played("second"), threading.Event()
    first.commands["wait"] = lambda: first.log.append(f"waited: {begun.wait(20)}")
    second.watch = lambda _: begun.set()
    deploy = """
if host.name == "first":
    server.shell(commands=["wait", "exit 3"])
else:
    gpu_torch()
"""
    ran = replay.run(IMPORT + deploy, "-y", "--no-wait")
    assert (ran.code, "waited: True" in first.log, "Traceback" in ran.stderr) == (1, True, False)


@pytest.mark.parametrize("flags", [("--dry",), ("--dry", "-y"), ("-y",)])
def test_the_files_own_exit_ends_the_run_with_its_message(replay, flags):
    pc = replay.add_played("pc01")
    ran = replay.run(IMPORT + 'gpu_torch()\nimport sys\nsys.exit("no data folder")', *flags)
    assert (ran.code, pc.log) == (1, []) and "no data folder" in ran.stderr

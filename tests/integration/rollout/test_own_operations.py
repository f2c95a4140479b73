"""A lab's own operations beside gpu_torch(), in real runs of pyinfra on played PCs."""

import json
import socket
import threading

import pytest
from support.recorded_pc import failure

IMPORT = "from gpulab.deploys import gpu_torch, remove\n"
HIDE = 'server.shell(name="Hide the card", commands="hide")\n'
FAIL = 'server.shell(name="Copy the data", commands="exit 3")\n'
IN_THE_LANE = """
def first():
    server.shell(name="First", commands="first")
def last():
    server.shell(name="Last", commands="last")
gpu_torch(before=first, after=last, name="Our lab")
"""
WITH_A_FACT = """
from pyinfra.api import operation
from pyinfra.facts.server import Command
@operation()
def mend(probe="probe"):
    if host.get_fact(Command, probe) != "sound":
        yield "mend"
"""
ASKED_OR_NOT = pytest.mark.parametrize("answer", [(), ("-y",)], ids=["asked", "yes"])


def in_after(operation):
    return f"def ours():\n    {operation}gpu_torch(after=ours)\n"


PLACES = {
    "before": lambda operation: f"{operation}gpu_torch()\n",
    "after": lambda operation: f"gpu_torch()\n{operation}",
    "after=": in_after,
}


@pytest.mark.parametrize("place", PLACES)
def test_a_pc_is_not_ready_after_an_operation_has_hidden_its_card(replay, place):
    pc = replay.add_played("pc01")
    pc.commands["hide"] = pc.hide_the_card
    ran = replay.run(IMPORT + PLACES[place](HIDE), typed="\n")
    assert (ran.code, replay.results()) == (1, {"pc01": ("failed", "cards-hidden")})


def test_the_verdict_is_not_as_old_as_the_question(replay):
    hidden, same = replay.add_played("hidden"), replay.add_played("same")
    replay.run(IMPORT + "gpu_torch()", typed="\n", at_the_question=hidden.hide_the_card)
    assert replay.results() == {"hidden": ("failed", "cards-hidden"), "same": ("ready",)}
    assert same.log == ["survey", "run", "survey"]


@pytest.mark.parametrize("place", PLACES)
def test_damage_that_only_the_gpu_check_sees_is_found_after_an_operation(replay, place):
    pc = replay.add_played("pc01")
    pc.commands["hide"] = lambda: pc.check.update(failures=failure("matmul", "ArithmeticError", "off by 0.5"))
    replay.run(IMPORT + PLACES[place](HIDE), typed="\n")
    assert replay.results() == {"pc01": ("failed", "wrong-numbers")}


@pytest.mark.parametrize("place", PLACES)
def test_a_failed_operation_is_shown_and_reported_by_its_name(replay, place):
    replay.add_played("good"), replay.add_played("bad")
    operation = FAIL.replace('"exit 3"', '"exit 3" if host.name == "bad" else "exit 0"')
    ran = replay.run(IMPORT + PLACES[place](operation), "-y")
    assert (ran.code, replay.results()) == (1, {"good": ("ready",), "bad": ("failed", "operation-failed")})
    assert "it went wrong" in ran.stderr and "Traceback" not in ran.stderr
    assert "error: bad: the operation `Copy the data` failed with exit code 3" in ran.stderr


def test_a_pc_that_is_off_is_unreachable_whichever_operation_meets_it_first(replay):
    replay.add_played("on"), replay.add_played("off").server.close_port()
    ran = replay.run(IMPORT + 'server.shell(name="Greet", commands="1")\ngpu_torch()', typed="\n")
    assert replay.results() == {"on": ("ready",), "off": ("unreachable", "port-closed")}
    assert "`Greet` failed" in ran.stderr and ran.stderr.count("Press enter") == 1


def test_the_plan_does_not_say_nothing_to_change_before_an_operation_runs(replay):
    replay.add_played("pc01")
    plan = replay.run(IMPORT + PLACES["after"](HIDE), "--dry").stderr
    assert "nothing to change" not in plan and "change: your operation: Hide the card" in plan


@pytest.mark.parametrize("flags", [("--dry",), ("--dry", "-y"), ()])
def test_the_plan_lists_the_operations_in_their_order_and_runs_none(replay, flags):
    pc = replay.add_played("pc01")
    ran = replay.run(IMPORT + HIDE + IN_THE_LANE + 'server.shell(commands="end")', *flags, typed="no\n")
    names = [line.rpartition(": ")[2] for line in ran.stderr.splitlines() if "change: your operation" in line]
    assert names == ["Hide the card", "First", "Last", "server.shell"]
    assert "nothing to change" not in ran.stderr
    assert (ran.code, pc.changes, replay.results()) == (0 if flags else 1, [], {})


@ASKED_OR_NOT
def test_before_and_after_stand_around_the_steps_and_the_check_is_last(replay, answer):
    pc = replay.add_played("pc01").needs_a_quick_repair()
    ran = replay.run(IMPORT + IN_THE_LANE, *answer, typed="\n")
    assert (ran.code, pc.changes, pc.log[-2:]) == (0, ["first", "apply", "last"], ["survey", "run"])
    assert [step.name for step in replay.reports()["pc01"].steps if step.changed] == ["First", "prerequisites", "Last"]


def test_a_slow_pc_does_not_hold_up_anothers_operations(replay):
    quick, slow, done = replay.add_played("quick"), replay.add_played("slow"), threading.Event()
    quick.commands["last"] = done.set
    slow.commands["first"] = lambda: slow.log.append(f"waited: {done.wait(20)}")
    assert replay.run(IMPORT + IN_THE_LANE, "-y").code == 0
    assert "waited: True" in slow.log


def test_a_pc_that_gpulab_refuses_or_cannot_finish_gets_less(replay):
    names = ("cardless", "frozen", "busy")
    cardless, frozen, busy = (replay.add_played(name) for name in names)
    cardless.data["devices"] = []
    frozen.data["write_filter"] = True
    busy.set_driver("451.67")
    busy.log_on("student")
    plan = replay.run(IMPORT + IN_THE_LANE, "--dry").stderr
    assert "frozen: frozen, so gpulab will change nothing" in plan and "later: your operation: Last" in plan
    replay.run(IMPORT + IN_THE_LANE, "-y")
    assert [replay.results()[name][0] for name in names] == ["unsupported", "frozen", "in-use"]
    assert (cardless.changes, frozen.changes, busy.changes) == ([], [], ["first"])


def test_after_runs_again_when_the_check_has_had_the_env_rebuilt(replay):
    pc = replay.add_played("pc01")
    pc.check = {"failures": failure("import", "ImportError", "no"), "damaged": {"libffi": "ffi-8.dll"}}
    assert replay.run(IMPORT + IN_THE_LANE, "-y").code == 0
    assert pc.changes == ["first", "last", "job env-pytorch", "clean_up", "last"]


def test_an_operation_that_undoes_a_step_is_blamed(replay):
    pc = replay.add_played("pc01")
    pc.commands["last"] = pc.needs_a_quick_repair
    ran = replay.run(IMPORT + IN_THE_LANE, "-y")
    assert replay.results() == {"pc01": ("failed", "step-undone")} and "after the lab's own operations" in ran.stderr


def test_an_exception_in_the_labs_code_fails_only_its_pc(replay):
    for name in ("good", "function", "callback"):
        replay.add_played(name)
    deploy = """
def boom():
    raise ValueError("no such course")
def ours():
    if host.name == "function":
        boom()
    if host.name == "callback":
        python.call(name="Look it up", function=boom)
gpu_torch(after=ours)
"""
    assert replay.run(IMPORT + deploy, "--dry").code == 1
    replay.run(IMPORT + deploy, "-y")
    messages = {name: pc.findings[0].message for name, pc in replay.reports().items() if pc.status == "failed"}
    assert messages == {
        "function": "the function given as `after` failed: ValueError: no such course",
        "callback": "the operation `Look it up` failed",
    }


def test_pyinfras_own_arguments_and_the_files_own_messages_work(replay):
    pc = replay.add_played("pc01")
    deploy = """
from pyinfra import logger
def ours():
    logger.info("a word of our own")
    tried = server.shell(commands="exit 1", _ignore_errors=True)
    server.shell(commands="second try", _if=tried.did_error)
    server.shell(commands="never", _if=tried.did_change)
gpu_torch(after=ours)
"""
    ran = replay.run(IMPORT + deploy, typed="\n")
    assert (ran.code, pc.changes) == (0, ["exit 1", "second try"])
    assert "a word of our own" in ran.stderr and "(if its condition holds)" in ran.stderr


def test_json_tells_a_pc_that_changed_from_one_that_did_not(replay):
    replay.add_played("changed").needs_a_quick_repair(), replay.add_played("same")
    replay.add_played("failed").hide_the_card()
    deploy = IMPORT + 'gpu_torch(name="Our lab")'
    (planned,) = json.loads(replay.run(deploy, "--json").stdout)["plan"]
    assert (planned["name"], planned["hosts_with_change"]) == ("Our lab", ["changed"])
    whole, step = json.loads(replay.run(deploy, "--json", "-y").stdout)["results"]["operations"]
    assert (whole["success"], whole["no_change"], whole["error"]) == (["changed"], ["same"], ["failed"])
    assert (step["name"], step["success"]) == ("prerequisites", ["changed"])


@pytest.mark.parametrize("place", ["before", "after", "after="])
def test_a_pc_loses_ready_on_disk_before_an_operation_changes_it(replay, place):
    pc, on_disk = replay.add_played("pc01"), []
    replay.run(IMPORT + "gpu_torch()", "-y")
    pc.commands["hide"] = lambda: on_disk.append(replay.results()["pc01"][0])
    assert replay.run(IMPORT + PLACES[place](HIDE), "-y").code == 0
    assert (on_disk, replay.results()) == (["interrupted"], {"pc01": ("ready",)})


@pytest.mark.parametrize(
    ("deploy", "flags"),
    [
        ("{put}", ()),
        ("{put}", ("-y",)),
        (IMPORT + "gpu_torch()\n{put}", ("-y",)),
        (IMPORT + in_after("{put}"), ()),
        (IMPORT + in_after("{put}"), ("--dry", "-y")),
        ('files.directory(path="C:/course")', ("-y",)),
        ('files.rsync(src=".", dest="C:/course")', ("-y",)),
    ],
)
def test_pyinfras_file_operations_end_in_an_error_and_a_hint(replay, deploy, flags):
    pc = replay.add_played("pc01")
    ran = replay.run(deploy.format(put='files.put(src="password.txt", dest="C:/course/a.txt")\n'), *flags, typed="\n")
    assert ran.code and "Traceback" not in ran.stderr and pc.changes == []
    assert "need a POSIX shell" in ran.stderr and "hint: use `server.shell`" in ran.stderr


@pytest.mark.parametrize(
    ("deploy", "code"),
    [
        (IMPORT + "remove()\n" + HIDE, "nothing-to-remove"),
        (IMPORT + 'if host.name == "other":\n    gpu_torch()\n' + HIDE, "not-checked"),
        ("from gpulab.operations import prerequisites\nprerequisites.present()", "not-checked"),
    ],
    ids=["remove", "for-others", "single-step"],
)
def test_a_pc_that_is_changed_and_not_checked_loses_ready(replay, deploy, code):
    pc, on_disk = replay.add_played("pc01"), []
    replay.add_played("other")
    replay.run(IMPORT + "gpu_torch()", "-y")
    pc.needs_a_quick_repair().watch = lambda name: name == "apply" and on_disk.append(replay.results()["pc01"][0])
    pc.commands["hide"] = lambda: on_disk.append(replay.results()["pc01"][0])
    assert replay.run(deploy, "-y", "--data", "remove=spring").code == 0
    assert replay.results()["pc01"] == ("needs-changes", code) and len(on_disk) == 1 and on_disk != ["ready"]


@pytest.mark.parametrize("place", ["before", "after"])
def test_an_operation_with_a_fact_does_not_keep_a_pc_from_being_woken(replay, place):
    pc = replay.add_played("pc01", room="attic")
    pc.data["macs"] = ["aa:bb:cc:dd:ee:01"]
    pc.server.go_silent()
    with socket.socket(type=socket.SOCK_DGRAM) as card:
        card.bind(("127.0.0.1", 0))
        replay.set(wake_address=f"127.0.0.1:{card.getsockname()[1]}", winrm_connect_timeout=0.5)
        replay.set("attic", mac=pc.data["macs"][0])
        threading.Thread(target=lambda: card.recv(200) and pc.server.start(), daemon=True).start()
        ran = replay.run(IMPORT + WITH_A_FACT + PLACES[place]("mend()\n"), typed="\n")
    assert (ran.code, ran.stderr.count("Press enter"), replay.results()) == (0, 1, {"pc01": ("ready",)})
    assert pc.changes == ["probe", "mend"] and "error:" not in ran.stderr


def test_a_pc_that_is_off_fails_a_plan_with_a_fact_whether_or_not_it_calls_gpulab(replay):
    replay.add_played("off").server.close_port()
    assert [replay.run(IMPORT + WITH_A_FACT + "mend()\n" + call, "--dry").code for call in ("", "gpu_torch()")] == [
        1,
        1,
    ]


def test_a_fact_of_the_file_itself_that_fails_is_reported(replay):
    replay.add_played("good"), replay.add_played("bad")
    fact = 'host.get_fact(Command, "exit 3" if host.name == "bad" else "probe")\n'
    replay.run(IMPORT + WITH_A_FACT + "gpu_torch()\n" + fact, "-y")
    assert replay.reports()["bad"].findings[0].message == "a fact that the deploy file asks for could not be read"


def test_a_fact_that_cannot_be_read_yet_does_not_spoil_the_plan_of_a_single_pc(replay):
    replay.add_played("pc01")
    ran = replay.run(IMPORT + WITH_A_FACT + 'gpu_torch(after=lambda: mend("exit 1", name="Mend"))', "--dry")
    assert ran.code == 0 and "change: your operation: Mend" in ran.stderr


def test_the_plan_says_later_for_operations_that_the_run_will_not_reach(replay):
    replay.add_played("hidden").hide_the_card()
    busy = replay.add_played("busy")
    busy.set_driver("451.67"), busy.log_on("student")
    plan = replay.run(IMPORT + PLACES["after"](HIDE), "--dry").stderr
    assert (plan.count("later: your operation: Hide the card"), "change: your operation" in plan) == (2, False)


@ASKED_OR_NOT
def test_an_operation_whose_condition_fails_leaves_a_frozen_pc_ready(replay, answer):
    replay.add_played("pc01")
    deploy = IMPORT + in_after('server.shell(commands="never", _if=lambda: False)\n')
    assert replay.run(deploy, *answer, "--data", "frozen=true", typed="\n").code == 0


@pytest.mark.parametrize("place", PLACES)
def test_each_pc_has_its_own_name_for_an_operation_and_a_failed_one_is_no_change(replay, place):
    for number in range(5):
        replay.add_played(f"pc{number}")
    replay.run(IMPORT + PLACES[place](FAIL.replace('"Copy the data"', 'f"Copy to {host.name}"')), "-y")
    pc = replay.reports()["pc4"]
    assert pc.findings[0].message == "the operation `Copy to pc4` failed with exit code 3"
    assert [(step.name, step.changed) for step in pc.steps if "Copy" in step.name] == [("Copy to pc4", False)]


def test_the_data_of_an_included_file_reaches_every_operation(replay):
    pc = replay.add_played("pc01").needs_a_quick_repair()
    operation = "server.shell(commands=host.data.course)\n"
    imports = "from pyinfra import host\nfrom pyinfra.operations import server\n" + IMPORT
    replay.write("course.py", imports + in_after(f"{operation}    {operation}"))
    ran = replay.run('from pyinfra import local\nlocal.include("course.py", data={"course": "vision"})', typed="\n")
    assert (ran.code, pc.changes) == (0, ["apply", "vision", "vision"])

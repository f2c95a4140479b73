"""Check, act, check again, on a played PC."""

import pkgutil
import runpy
from importlib import import_module
from pathlib import Path

import pytest
from support.in_process import managed
from support.played_pc import PlayedPc
from support.reports import pc as report

from gpulab import diagnosis, operations
from gpulab.deploys import STEPS
from gpulab.diagnosis.finding import Stop, repairs
from gpulab.diagnosis.judge import JUDGES
from gpulab.operations import cudnn, driver, env, prerequisites, reboot
from gpulab.operations.step import Step, converge
from gpulab.pc.delivery import files_for
from gpulab.pc.observation import observe


def run(played, *steps, **how):
    pc = managed(played, **how)
    seen = observe(pc)
    for step in steps:
        seen = converge(pc, seen, step)
    return seen


def stopped(played, *steps, **how):
    with pytest.raises(Stop) as raised:
        run(played, *steps, **how)
    return raised.value.finding


@pytest.fixture
def pc():
    return PlayedPc()


@pytest.fixture
def no_cudnn(pc):
    pc.toolkit["cudnn_files"] = []
    return pc


@pytest.fixture(autouse=True)
def no_countdown(monkeypatch):
    monkeypatch.setattr(reboot.time, "sleep", lambda _: None)


def test_a_ready_pc_gets_one_survey_and_no_step_acts(pc):
    assert (run(pc, *STEPS).findings, pc.log) == ([], ["survey"])


def test_the_steps_in_their_order_leave_nothing_wrong_on_a_bare_pc():
    pc = PlayedPc("bare")
    assert run(pc, *STEPS).findings == []
    jobs = [name.removeprefix("job ") for name in pc.changes if name.startswith(("job", "reboot"))]
    assert jobs == ["vc-runtime", "driver", "reboot", "cuda-toolkit", "cudnn", "conda", "env-pytorch"]


def modules_of(package):
    return [import_module(f"{package.__name__}.{each.name}") for each in pkgutil.iter_modules(package.__path__)]


def test_no_step_and_no_judge_has_been_left_out_of_its_list():
    steps = {each for module in modules_of(operations) for each in vars(module).values() if isinstance(each, Step)}
    assert steps == set(STEPS)
    judges = {
        each for module in modules_of(diagnosis) for name, each in vars(module).items() if name.startswith("judge_")
    }
    # These have another signature, and are called by the others or by the check and the removal.
    apart = {"judge_machine", "judge_cards", "judge_disk", "judge_check", "judge_demo", "judge_removal"}
    assert {judge.__name__ for judge in judges - {each.judge for each in JUDGES}} == apart


def test_the_deploy_file_shows_the_steps():
    script = runpy.run_path(str(Path(__file__).parents[3] / "scripts/generate_deploy_file.py"))
    assert script["FILE"].read_text(encoding="utf-8") == script["generated"](), "run scripts/generate_deploy_file.py"


def test_each_steps_name_is_one_that_a_judge_gives():
    names = {each for module in modules_of(diagnosis) for each in vars(module).values() if isinstance(each, str)}
    assert {step.name for step in STEPS} <= names


def test_the_repairs_of_a_bare_pc_ask_for_every_locked_file_and_name_each_installers_licence():
    seen = run(PlayedPc("bare"))
    assert files_for(seen.due, seen.target) == seen.target.locked.files
    installers = [each.install for each in seen.due if each.install and each.env is None]
    assert all(install.licence and install.space.installed for install in installers)


def test_a_setting_that_is_put_back_fails_the_pc_after_one_try(pc):
    pc.needs_a_quick_repair().instead["apply"] = lambda: {"overtaken": False}
    assert (stopped(pc, prerequisites.STEP).code, pc.changes) == ("step-undone", ["apply"])


@pytest.mark.parametrize(
    ("exit_code", "code"), [(0, "installer-failed"), (5, "installer-failed"), (None, "installer-hung")]
)
def test_a_job_that_did_not_help_is_not_run_again(no_cudnn, exit_code, code):
    no_cudnn.instead["job cudnn"] = lambda: {"programs": [{"label": "the copy", "exit_code": exit_code}]}
    failure = stopped(no_cudnn, cudnn.STEP)
    assert (failure.code, no_cudnn.changes) == (code, ["job cudnn"])
    assert failure.message.startswith("the copy") and r"logs\cudnn" in failure.hint


def test_a_failed_job_that_leaves_another_fault_is_not_run_again(no_cudnn):
    def half():
        no_cudnn.install("cudnn")
        no_cudnn.toolkit["cudnn_files"].pop()
        return {"programs": [{"exit_code": 1}]}

    no_cudnn.instead["job cudnn"] = half
    assert (stopped(no_cudnn, cudnn.STEP).code, no_cudnn.changes) == ("installer-failed", ["job cudnn"])


def test_a_bad_exit_code_is_no_failure_if_the_thing_is_there(no_cudnn):
    no_cudnn.instead["job cudnn"] = lambda: no_cudnn.install("cudnn") or {"programs": [{"exit_code": 1}]}
    assert repairs(run(no_cudnn, cudnn.STEP).findings, cudnn.STEP.name) == []


def test_a_job_that_is_lost_is_tried_once_more(no_cudnn):
    no_cudnn.instead["job cudnn"] = lambda: no_cudnn.instead.clear() or {"finished": False}
    run(no_cudnn, cudnn.STEP)
    assert no_cudnn.changes == ["job cudnn"] * 2


def test_a_job_that_is_lost_twice_fails_the_pc(no_cudnn):
    no_cudnn.instead["job cudnn"] = lambda: {"finished": False}
    assert (stopped(no_cudnn, cudnn.STEP).code, len(no_cudnn.changes)) == ("job-lost", 2)


def test_work_that_another_controller_has_done_meanwhile_is_not_repeated(no_cudnn):
    no_cudnn.instead["job_control"] = lambda: no_cudnn.install("cudnn") or {"running": False}
    assert (run(no_cudnn, cudnn.STEP).findings, no_cudnn.changes) == ([], ["job cudnn"])


def test_a_pc_that_others_keep_changing_is_given_up(pc):
    pc.needs_a_quick_repair().instead["apply"] = lambda: {"overtaken": True}
    assert stopped(pc, prerequisites.STEP).code == "overtaken"


def test_a_running_job_is_waited_for_before_anything_is_judged(no_cudnn):
    no_cudnn.data["ours"]["job_running"] = True
    no_cudnn.watch = lambda name: name == "job job" and no_cudnn.install("cudnn")
    assert (run(no_cudnn, cudnn.STEP).findings, no_cudnn.changes) == ([], ["job job"])


def test_a_failed_build_is_the_envs_fault(pc):
    pc.data["conda"]["envs"] = []
    pc.instead["job env-pytorch"] = lambda: {"programs": [{"label": "pip install", "exit_code": 1}]}
    assert stopped(pc, env.STEP).code == "env-build-failed"


def test_someone_who_logs_on_during_the_install_is_not_restarted(pc):
    pc.set_driver("451.67")
    pc.watch = lambda name: name == "job driver" and pc.log_on("student")
    seen = run(pc, driver.STEP, reboot.STEP)
    assert (pc.changes, seen.held_back(seen.findings[0]).status) == (["job driver"], "needs-reboot")


def test_a_reboot_that_loses_the_work_shows_a_frozen_pc(pc):
    pc.set_driver("451.67")
    pc.watch = lambda name: name == "boot_time" and pc.data["ours"].update(jobs=[])
    assert stopped(pc, driver.STEP, reboot.STEP).code == "work-undone"


@pytest.mark.parametrize("how", [{"frozen": True}, {"history": [report("pc01", "frozen", ("work-undone", "", ""))]}])
def test_no_step_changes_a_frozen_pc(pc, how):
    assert run(pc, *STEPS, **how).findings == []
    pc.needs_a_quick_repair()
    assert (stopped(pc, *STEPS, **how).status, pc.changes) == ("frozen", [])


def test_a_full_disk_stops_every_step_before_its_first_change(no_cudnn):
    no_cudnn.needs_a_quick_repair().data["disks"][0]["free"] = 10**9
    assert (stopped(no_cudnn, *STEPS).code, no_cudnn.changes) == ("low-disk", [])

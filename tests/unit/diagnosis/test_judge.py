"""The judge as a whole, on recorded surveys."""

import dataclasses
import json

import pytest
from support.recorded_pc import ENV, INHERITED_FROM_PROGRAM_DATA, THEIRS, RecordedPc, Step, failure, only

from gpulab.diagnosis.activity import held_back, why_in_use
from gpulab.diagnosis.check import ProgramOutput, judge_demo
from gpulab.diagnosis.machine import restores_itself
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.target import env_digest, packages_by_digest
from gpulab.diagnosis.wanted_files import student_files
from gpulab.settings import Settings


@pytest.fixture
def pc():
    return RecordedPc()


def test_a_healthy_pc_has_no_finding(pc):
    assert (pc.findings, pc.checked(), pc.status) == ([], [], "ready")
    pc.target = dataclasses.replace(pc.target, locked=None)
    assert pc.findings == []


def test_a_fitting_driver_and_someones_working_env_are_no_finding(pc):
    pc.set_driver("582.99")
    pc.add_own_env("2.8.0+cu126", "12.6", torch_cudnn=["cudnn64_9.dll"])
    assert pc.findings == []


def test_a_bare_pc_needs_every_step_and_shows_only_causes():
    pc = RecordedPc("bare")
    shown = ["driver-missing", "vc-runtime", "long-paths-off", "conda-missing", "toolkit-missing"]
    assert [finding.code for finding in pc.shown] == shown
    machine = {Step.PREREQUISITES, Step.DRIVER, Step.TOOLKIT, Step.CUDNN, Step.PATH}
    assert {finding.step for finding in pc.findings} == machine | {Step.CONDA, Step.CHANNELS, Step.ENV, Step.STUDENTS}


def test_someones_own_env_leads_where_gpulab_has_never_been_and_the_repairs_stay_the_same():
    pc = RecordedPc("bare")
    pc.set_driver("566.36")
    repairs = pc.findings
    pc.add_own_env("2.5.1+cpu", None)
    only(pc.shown[:1], "cpu-build", None, THEIRS, "torch==2.5.1 torchvision==0.20.1")
    assert (pc.findings[1:], pc.status) == (repairs, "needs-changes")
    pc.set_driver(None, 28)
    assert pc.shown[0].code == "driver-missing"


def test_the_labs_env_comes_first_where_gpulab_has_been(pc):
    pc.add_own_env("2.5.1+cpu", None)
    pc.toolkit["cudnn_files"].pop()
    assert [finding.code for finding in pc.shown] == ["cudnn-broken", "cpu-build"]


def test_a_tutorials_env_in_the_labs_place_is_blamed_for_its_torch_before_its_rights(pc):
    pc.data["ours"] |= {"present": False, "jobs": [], "records": []}
    pc.set_acl(ENV, INHERITED_FROM_PROGRAM_DATA)
    pc.pip_install("torch", "2.7.1+cpu")
    assert only(pc.shown[:1], "cpu-build", Step.ENV).wheels == ()


def test_the_command_for_someones_env_fits_its_python(pc):
    pc.add_own_env("2.9.0+cu128", "12.8", python="3.8")
    only(pc.shown, "card-too-old", None, "torch==2.4.1 ")


def test_an_env_whose_earlier_packages_cannot_be_told_is_rebuilt_with_a_way_back(pc):
    next(record for record in pc.data["ours"]["records"] if record["kind"] == "env")["version"] = "other"
    pc.pip_install("pillow", "9.0.0")
    assert only(pc.shown, "env-differs", Step.ENV).wheels == ()


def test_an_env_matches_its_record_though_a_wheel_has_a_conda_packages_name(pc):
    locked = pc.target.locked_env("pytorch")
    assert "tzdata" in pc.survey.env("pytorch").conda_packages
    with_it = locked.model_copy(
        update={"wheels": [*locked.wheels, locked.wheels[0].model_copy(update={"name": "tzdata", "version": "2025.2"})]}
    )
    assert packages_by_digest(pc.survey.env("pytorch"), env_digest(locked))
    assert not packages_by_digest(pc.survey.env("pytorch"), env_digest(with_it))
    pc.pip_install("tzdata", "2025.2")
    assert packages_by_digest(pc.survey.env("pytorch"), env_digest(with_it))


def test_many_equal_remarks_become_one_with_a_count(pc):
    profiles = [rf"C:\Users\s{number}" for number in range(500)]
    pc.data["others"]["user_site_torches"] = [rf"{each}\Python311\site-packages\torch" for each in profiles]
    dead = "channels: [https://mirror.invalid/anaconda/pkgs/r]"
    pc.data["others"]["condarcs"] = [{"path": rf"{each}\.condarc", "text": dead} for each in profiles]
    assert [each.code for each in pc.shown] == ["dead-channel", "user-site-torch"]
    assert all(r"Users\s0" in each.message and "499 more" in each.message for each in pc.shown)


def test_a_teachers_extra_package_is_only_remarked_on(pc):
    pc.pip_install("tqdm", "4.67.1")
    only(pc.shown, "env-extra-packages", None, "tqdm")
    assert pc.status == "ready"


@pytest.mark.parametrize("section", sorted(set(Survey.model_fields) - {"folders", "unknown"}))
def test_a_failed_section_is_never_taken_for_something_to_install(pc, section):
    pc.data.pop(section, None)
    pc.data["unknown"][section] = "拒绝访问"
    assert {finding.code for finding in pc.findings} <= {"survey-incomplete"}
    vital = {"system", "elevated", "devices", "registry", "variables", "toolkits", "conda", "acls", "files", "ours"}
    assert (pc.status == "failed") == (section in {*vital, "python_path"})


@pytest.mark.parametrize("section", ["others", "services", "path_folders"])
def test_a_failed_section_that_a_ready_pc_can_do_without_is_mentioned(pc, section):
    pc.data.pop(section, None)
    pc.data["unknown"][section] = "拒绝访问"
    only(pc.shown, "survey-incomplete", None, "拒绝访问")


@pytest.mark.parametrize(
    ("section", "change", "why"),
    [
        ("activity", {"users": ["张三"]}, "张三 is logged on"),
        ("activity", {"users": ["Kiosk"]}, None),
        ("activity", {"programs": [rf"{ENV}\python.exe"]}, rf"{ENV}\python.exe is running"),
        ("nvidia_smi", {"processes": "4312, D:\\lab\\train.exe\r\n"}, "train.exe is using the GPU"),
        ("nvidia_smi", {"processes": "9, C:\\Windows\\explorer.exe\r\n8, [Insufficient Permissions]\r\n"}, None),
        ("unknown", {"activity": "timed out"}, "it is unknown who is logged on"),
    ],
)
def test_who_uses_the_pc(pc, section, change, why):
    settings = Settings(idle_accounts=[r"LAB\kiosk"])
    pc.data[section] |= change
    pc.set_driver("451.67")
    assert str(why_in_use(pc.survey, settings)) == str(why)
    assert bool(held_back(pc.findings[0], pc.findings, pc.survey, settings)) == bool(why)


def test_a_pc_that_restores_its_disk(pc):
    assert restores_itself(pc.survey, Settings(), was_set_up=True) is None
    assert restores_itself(RecordedPc("bare").survey, Settings(), was_set_up=True).status == "frozen"
    pc.data["services"].append("DFServ")
    assert "Deep Freeze" in restores_itself(pc.survey, Settings(), was_set_up=False).message
    assert restores_itself(pc.survey, Settings(frozen=False), was_set_up=False) is None


def test_a_newer_gpulabs_pc_is_left_alone(pc):
    pc.data["ours"]["records"][0]["format_version"] = 2
    assert only(pc.findings, "newer-format").refuses


@pytest.mark.parametrize(("gpu", "two_gpus"), [("10de:1c81", False), ("10de:1c8d", True)])
def test_only_a_notebook_gets_the_gpu_preference(gpu, two_gpus):
    pc = RecordedPc(gpu=gpu)
    files = student_files(pc.survey, pc.target, "pytorch")
    assert json.loads(files[rf"{ENV}\gpulab\personal_env.json"])["two_gpus"] is two_gpus


WRONG = failure("matmul", "ArithmeticError", "the card's result differs from the CPU's by 0.5 of its size")
NO_MODULE = failure("import", "ModuleNotFoundError", "No module named 'torch.nn'")


@pytest.mark.parametrize(
    ("report", "code", "step", "word"),
    [
        ({"failures": WRONG}, "wrong-numbers", None, "0.5"),
        ({"failures": WRONG, "damaged": {"opencv_python": "cv2/cv2.pyd"}}, "wrong-numbers", None, "matmul"),
        ({"failures": NO_MODULE, "damaged": {"torch": "torch/nn/a.py"}}, "env-damaged", Step.ENV, "reinstall torch"),
        ({"failures": NO_MODULE, "damaged": {"python": "python312.dll"}}, "env-damaged", Step.ENV, "rebuild"),
        ({"failures": NO_MODULE}, "check-failed", None, "torch.nn"),
        ({"failures": failure("nvml", "ModuleNotFoundError", "pynvml")}, "check-failed", None, "pynvml"),
        ({"failures": failure("nvml", "NVMLError_GpuIsLost", "GPU is lost")}, "gpu-unavailable", None, "582.78"),
        ({"failures": failure("nms", "RuntimeError", "CUDA error: out of memory")}, "gpu-busy", None, "no room"),
        ({"failures": failure("import", "OSError", "%1 不是有效的", 193)}, "dll-load-failed", None, "32-bit"),
        ({"torch_file": r"D:\course\torch\__init__.py"}, "torch-shadowed", None, r"D:\course"),
        ({"torch_file": rf"{ENV}2\torch\__init__.py"}, "torch-shadowed", None, "pytorch2"),
        ({"torch_cuda": "11.8"}, "env-differs", Step.ENV, "11.8"),
        ({"cards": []}, "check-failed", None, "0 of 1"),
        ({"exit_code": -1073741819}, "check-failed", None, "0xC0000005"),
        ({"output": "", "exit_code": -1073741819}, "check-crashed", None, "0xC0000005"),
        ({"output": "", "exit_code": -1073741515}, "env-damaged", Step.ENV, "0xC0000135"),
        ({"output": "", "exit_code": None}, "check-crashed", None, "deadline"),
        ({"output": 'GPULAB-CHECK {"passed": tr', "exit_code": 0}, "check-crashed", None, "exit code 0"),
    ],
)
def test_what_the_gpu_check_said(pc, report, code, step, word):
    only(pc.checked(**report), code, step, word)


def test_a_python_that_pythonhome_misleads_is_not_rebuilt(pc):
    crash = "Fatal Python error: init_fs_encoding: failed to get the Python codec of the filesystem encoding"
    only(pc.checked(crash, 1), "env-damaged", Step.ENV)
    pc.set_variable("PYTHONHOME", r"C:\Python27")
    only(pc.checked(crash, 1), "check-crashed", None, "PYTHONHOME")


def test_the_toolkits_own_tests():
    passed = "33554432\t6116.2\r\n\r\nResult = PASS\r\n\r\nNOTE: The CUDA Samples are not meant for performance\r\n"
    assert list(judge_demo("bandwidthTest", ProgramOutput(exit_code=0, output=passed))) == []
    failed = ProgramOutput(exit_code=1, output="cudaGetDeviceCount returned 35\r\nResult = FAIL\r\n")
    only(list(judge_demo("deviceQuery", failed)), "toolkit-test-failed", None, "returned 35")

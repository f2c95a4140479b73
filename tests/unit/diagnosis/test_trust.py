"""Nothing that a student could have written is run, loaded or moved, and the findings still tell what students get."""

import pytest
from support.played_pc import arguments_of
from support.recorded_pc import CONDA, ENV, INHERITED_FROM_PROGRAM_DATA, RecordedPc, Step, only

from gpulab.diagnosis.acl import PROTECTED_FILE, PROTECTED_FOLDER
from gpulab.diagnosis.check import lab_env
from gpulab.facts.gpu import GpuCheck

CONFIG = r"C:\ProgramData\conda"
A_STUDENTS = PROTECTED_FILE.replace("O:BA", "O:S-1-5-21-1-2-3-1002")
OPEN = PROTECTED_FILE + "(A;;0x1301bf;;;AU)"


@pytest.fixture
def pc():
    return RecordedPc()


@pytest.mark.parametrize("below", ["", r"\envs", r"\python.exe", r"\Lib\site-packages", r"\gpulab-previous"])
def test_a_conda_that_users_could_write_is_refused(pc, below):
    pc.set_acl(CONDA + below, INHERITED_FROM_PROGRAM_DATA)
    assert only(pc.shown[:1], "acl-unsafe", None, CONDA + below, "rename").refuses


def test_an_empty_folder_only_gets_a_new_acl(pc):
    pc.set_acl(rf"{CONDA}\envs", INHERITED_FROM_PROGRAM_DATA)
    pc.data["acls"][-1]["empty"] = True
    only(pc.shown, "acl-unsafe", Step.CONDA)


@pytest.mark.parametrize(
    "path",
    [rf"{CONDA}\Lib\site-packages\a.pth", rf"{CONFIG}\.condarc", rf"{CONFIG}\condarc", rf"{CONFIG}\condarc.d\a.yml"],
)
@pytest.mark.parametrize(("sddl", "code"), [(A_STUDENTS, "folder-not-ours"), (OPEN, "acl-unsafe")])
def test_a_planted_file_is_refused_though_its_folder_is_protected(pc, path, sddl, code):
    pc.set_acl(path, sddl)
    assert only(pc.shown[:1], code, None, path).refuses


def test_an_admins_other_condarc_is_a_remark(pc):
    pc.set_acl(CONFIG, INHERITED_FROM_PROGRAM_DATA)
    pc.set_acl(rf"{CONFIG}\condarc", PROTECTED_FILE)
    only(pc.shown[:1], "acl-unsafe", Step.CONDA)
    assert only(pc.shown[1:], "other-condarc").status is None


@pytest.mark.parametrize("sddl", [A_STUDENTS, OPEN, "O:BAG:SYD:P(A;;FW;;;BU)"])
def test_an_env_with_a_students_file_is_rebuilt_and_never_given_a_new_acl(pc, sddl):
    pc.set_acl(rf"{ENV}\Lib\site-packages\a.pth", sddl)
    assert only(pc.shown, "env-writable", Step.ENV, "a.pth").wheels == ()


def test_a_filled_work_folder_and_a_toolkit_that_users_could_write_are_refused(pc):
    pc.set_acl(pc.survey.folders.work, OPEN)
    assert only(pc.shown[:1], "acl-unsafe", None, "work").refuses
    pc.set_acl(pc.survey.folders.work, PROTECTED_FOLDER)
    pc.toolkit["trusted"] = False
    assert only(pc.shown[:1], "acl-unsafe", None, "v12.6").refuses


def test_the_check_gets_nothing_that_leads_to_a_students_folder(pc):
    for name in ("PYTHONPATH", "CUDA_PATH"):
        pc.set_variable(name, r"C:\Open")
    pc.data["path_folders"].insert(0, {"path": r"C:\Open", "trusted": False})
    check = GpuCheck(pc.survey, [lab_env("pytorch", pc.survey, pc.target)])
    (program,) = arguments_of(check.script(1))["programs"]
    assert program["arguments"].startswith("-I ") and "Open" not in str(program)
    assert "condabin" in str(program["variables"])


def test_a_path_folder_that_users_can_write_is_only_a_remark(pc):
    pc.data["path_folders"].append({"path": r"C:\Open", "trusted": False})
    only(pc.shown, "path-writable", None, r"C:\Open")
    assert pc.status == "ready"


@pytest.mark.parametrize(
    ("modules", "code"),
    [(["torch"], "torch-shadowed"), (["numpy"], "torch-shadowed"), (["encodings"], "check-crashed")],
)
def test_pythonpath_is_judged_by_reading(pc, modules, code):
    pc.data["python_path"] = [{"path": r"C:\Course", "modules": modules}]
    assert only(pc.checked(), code, None, r"C:\Course", "PYTHONPATH").status == "failed"


def test_a_harmless_pythonpath_is_a_remark_and_pythonhome_a_fault(pc):
    pc.data["python_path"] = [{"path": r"C:\Course"}]
    assert (only(pc.shown, "python-path").status, pc.checked()) == (None, [])
    pc.set_variable("PYTHONHOME", r"C:\Python27")
    only(pc.checked(), "check-crashed", None, "PYTHONHOME")

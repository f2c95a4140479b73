import pytest

from gpulab.diagnosis.acl import PROTECTED_FOLDER
from gpulab.diagnosis.own_files import Stored
from gpulab.diagnosis.removal import judge_removal
from gpulab.diagnosis.removal_survey import FoundPath, FoundValue, InstalledProgram, Traces
from gpulab.diagnosis.survey import (
    ENVIRONMENT_KEY,
    Folders,
    InstalledConda,
    InstalledEnv,
    InstalledToolkit,
    Ours,
    Survey,
    Variable,
)
from gpulab.diagnosis.target import new_record

HOME, CONDA = r"C:\Program Files\gpulab", r"C:\ProgramData\miniconda3"
CUDA = r"C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA"
OURS, THEIRS = rf"{CUDA}\v12.6", rf"{CUDA}\v11.8"
CONDARC = r"C:\ProgramData\conda\.condarc"
FOLDERS = Folders(
    windows=r"C:\Windows",
    program_files=r"C:\Program Files",
    program_data=r"C:\ProgramData",
    home=HOME,
    work=rf"{HOME}\work",
    conda=CONDA,
    start_menu=r"C:\Menu\gpulab",
)


def text(value, kind="String"):
    return Stored(value=value, kind=kind)


def folder(path, **more):
    return FoundPath(path=path, **{"sddl": PROTECTED_FOLDER} | more)


def judge(records, names=("everything",), paths=(), variables=None, programs=(), journals=(), **sections):
    variables = variables or {}
    survey = Survey.model_construct(
        folders=FOLDERS,
        ours=Ours.model_construct(present=True, records=list(records), journals=list(journals)),
        variables=[Variable(name=name, stored=stored) for name, stored in variables.items()],
        **sections,
    )
    values = [FoundValue(key=ENVIRONMENT_KEY, name=name, stored=stored) for name, stored in variables.items()]
    return judge_removal(survey, Traces(paths=paths, values=values, programs=programs), list(names), "ours", 60)


def actions(found, verb):
    every = (action for removal in found.due for action in removal.actions)
    return [each for each in every if each["do"] == verb]


def deleted(found):
    return [action["claim"]["path"] for verb in ("remove", "remove-own") for action in actions(found, verb)]


def values_set(found):
    return {action["name"]: action["stored"] and action["stored"]["value"] for action in actions(found, "set")}


def test_a_named_env_goes_alone_in_any_case_and_its_record_last():
    records = [new_record("env", rf"{CONDA}\envs\{name}") for name in ("term1", "term10")]
    found = judge([*records, new_record("conda", CONDA)], ["Term1"])
    assert deleted(found) == [rf"{CONDA}\envs\term1"]
    assert found.due[0].actions[-1]["path"] == rf"{HOME}\records\{records[0].key}.json"
    assert found.last == []


def test_one_foreign_env_refuses_the_whole_request():
    conda = InstalledConda(envs=[InstalledEnv(prefix=rf"{CONDA}\envs\thesis")])
    found = judge([new_record("env", rf"{CONDA}\envs\ours")], ["ours", "thesis"], conda=conda)
    assert (found.refusal.code, found.changes) == ("env-not-ours", [])


def test_a_half_built_env_has_no_record_and_is_still_ours():
    conda = InstalledConda(envs=[InstalledEnv(prefix=rf"{CONDA}\envs\new")])
    found = judge([], ["new"], journals=["new.json", "other.json"], conda=conda)
    assert (found.refusal, found.interrupted_builds) == (None, ["new"])


@pytest.mark.parametrize("below", ["envs", "gpulab-replaced"])
def test_a_foreign_env_keeps_conda_and_its_record(below):
    paths = [folder(CONDA), folder(rf"{CONDA}\{below}", folders=[rf"{CONDA}\{below}\thesis"])]
    found = judge([new_record("conda", CONDA)], paths=paths)
    assert found.due == [] and HOME not in [claim.path for claim in found.last]
    assert "thesis" in str(found.left[0])


def test_a_conda_and_a_toolkit_that_gpulab_only_used_stay():
    found = judge([new_record("env", rf"{CONDA}\envs\a"), new_record("cudnn", THEIRS)])
    assert deleted(found) == [rf"{CONDA}\envs\a", THEIRS]
    assert "cudnn" in actions(found, "remove-own")[0]["claim"]["only"] and found.last[-1].path == HOME


@pytest.mark.parametrize("unsafe", [{"link": True}, {"sddl": "O:S-1-5-21-1-2-3-1005D:(A;;FA;;;BA)"}])
def test_nothing_is_done_in_a_folder_that_a_student_made(unsafe):
    assert judge([new_record("conda", CONDA)], paths=[folder(CONDA, **unsafe)]).refusal.code == "folder-not-ours"


@pytest.mark.parametrize(("sddl", "runs"), [(PROTECTED_FOLDER, 1), (PROTECTED_FOLDER + "(A;;FA;;;BU)", 0)])
def test_an_uninstaller_that_students_could_replace_is_not_run(sddl, runs):
    paths = [folder(CONDA, sddl=sddl, files=[rf"{CONDA}\Uninstall-Miniforge3.exe"])]
    found = judge([new_record("conda", CONDA)], paths=paths)
    assert (len(actions(found, "uninstall")), deleted(found)) == (runs, [CONDA])


def test_an_unreadable_record_refuses_everything():
    assert judge(["{half"]).refusal.code == "bad-record"


def test_lists_lose_only_what_gpulab_added():
    records = [
        new_record("list-entries", ENVIRONMENT_KEY, name, items=[r"C:\ours"]) for name in ("Path", "JUPYTER_PATH")
    ]
    variables = {"Path": text(r'%A%;c:\OURS\;;"C:\x;y";', "ExpandString"), "JUPYTER_PATH": text(r"C:\ours")}
    assert values_set(judge(records, variables=variables)) == {"Path": r'%A%;;"C:\x;y";', "JUPYTER_PATH": None}


@pytest.mark.parametrize(
    ("recorded", "now", "others", "after"),
    [
        (None, OURS, [], {"CUDA_PATH": None}),
        (None, OURS, [THEIRS], {"CUDA_PATH": THEIRS}),
        (None, THEIRS, [THEIRS], {}),
        (r"D:\cuda", OURS, [THEIRS], {"CUDA_PATH": r"D:\cuda"}),
        (r"D:\cuda", THEIRS, [THEIRS], {}),
    ],
)
def test_cuda_path(recorded, now, others, after):
    records = [new_record("toolkit", OURS)]
    records += [new_record("value", ENVIRONMENT_KEY, "CUDA_PATH", previous=text(recorded))] if recorded else []
    toolkits = [InstalledToolkit(root=root, nvcc="release 11.8, V11.8.89") for root in (OURS, *others)]
    assert values_set(judge(records, variables={"CUDA_PATH": text(now)}, toolkits=toolkits)) == after


@pytest.mark.parametrize(("now", "written"), [("ours", ["before"]), ("edited", []), ("before", [])])
def test_a_condarc_goes_back_unless_someone_has_changed_it(now, written):
    found = judge([new_record("file", CONDARC, previous=text("before"))], paths=[FoundPath(path=CONDARC, text=now)])
    assert [action["file"]["original_text"] for action in actions(found, "restore")] == written
    assert (CONDARC in str(found.left[0])) == (now == "edited")


def test_only_this_toolkits_packages_are_uninstalled():
    def package(name):
        command = rf'"C:\Windows\SysWOW64\RunDll32.EXE" "C:\N\NVI2.DLL",UninstallPackage {name}'
        return InstalledProgram(key=rf"Uninstall\{{B2FE1952-0186-46C3-BAEC-A80AA35AC5B8}}_{name}", command=command)

    names = ["Display.Driver", "CUDAToolkit_11.8", "CUDADevelopment_12.6", "CUDAToolkit_12.6"]
    paths = [FoundPath(path=rf"{OURS}\bin\nvcc.exe")]
    found = judge([new_record("toolkit", OURS)], paths=paths, programs=[package(name) for name in names])
    assert [action["program"]["arguments"] for action in actions(found, "uninstall")] == [
        rf'"C:\N\NVI2.DLL",UninstallPackage {name} -silent -n' for name in names[2:]
    ]
    assert deleted(found) == []

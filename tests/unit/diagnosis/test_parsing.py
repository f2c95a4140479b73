"""PATH editing, SDDL, versions and the survey's parser, on hard and on random input."""

import base64
import json

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.recorded_pc import INHERITED_FROM_PROGRAM_DATA, TOOLKITS, RecordedPc, version_py

from gpulab.base.windows_paths import path_key
from gpulab.diagnosis import acl
from gpulab.diagnosis.own_files import Stored
from gpulab.diagnosis.survey import InstalledEnv, NvidiaSmi, Survey, nvidia_version
from gpulab.diagnosis.variables import put_first, restored_path, split_list
from gpulab.errors import GpulabError
from gpulab.on_pc import scripts

quick = settings(max_examples=30, derandomize=True, deadline=None, database=None)
OURS = [r"C:\CUDA\v12.6\bin", r"C:\conda\condabin"]
ENTRIES = st.sampled_from(
    ["", " ", r"%SystemRoot%\system32", r'"C:\a;b"', "D:\\教学 软件\\", r"C:\CUDA\v12.6\bin2", r"%CUDA_PATH%\bin"]
) | st.sampled_from([*OURS, "c:/cuda/V12.6/BIN/", r'"C:\conda\condabin"'])


@quick
@given(st.lists(ENTRIES, min_size=2, max_size=8))
def test_other_entries_of_path_stay_byte_for_byte(entries):
    def foreign(listed):
        return [entry for entry in listed if path_key(entry) not in map(path_key, OURS)]

    edited = split_list(put_first(";".join(entries), OURS))
    assert list(map(path_key, edited[:2])) == list(map(path_key, OURS))
    assert foreign(edited) == foreign(entries)


@quick
@given(st.text(';"a\\% 软', max_size=20))
def test_any_path_is_split_without_loss_and_edited_once(value):
    assert ";".join(split_list(value)) == value
    edited = put_first(value, OURS)
    assert edited.endswith(value)
    assert put_first(edited, OURS) == edited


@quick
@given(st.lists(ENTRIES, min_size=2, max_size=8), st.integers(0, 200), st.booleans())
def test_a_path_that_an_installer_expanded_and_cut_short_comes_back(entries, length, someone_adds):
    pc, before, added = RecordedPc(), ";".join(entries), [r"E:\new tool"] * someone_adds
    mangled = before.replace("%SystemRoot%", pc.survey.folders.windows)[:length]
    assume(mangled.count('"') % 2 == 0)
    pc.set_variable("Path", ";".join([rf"{TOOLKITS}\v12.6\libnvvp", *added, mangled]), "String")
    restored = restored_path(pc.survey, Stored(value=before, kind="ExpandString"))
    assert restored == Stored(value=";".join([before, *added]), kind="ExpandString")


@quick
@given(st.integers(300, 999), st.integers(0, 99))
def test_windows_driver_versions_give_nvidias(major, minor):
    digits = f"{major}{minor:02}"
    assert nvidia_version(f"32.0.1{digits[0]}.{int(digits[1:])}") == f"{major}.{minor:02}"


@pytest.mark.parametrize(
    ("text", "driver", "capability"),
    [
        ("0x1E8110DE, 610.62, 7.5\r\n", "610.62", "7.5"),
        ("0x1E8110DE, 441.66\r\n", "441.66", None),
        ("0x1E8110DE, 582.28, [N/A]\r\n", "582.28", None),
        ("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.", None, None),
    ],
)
def test_nvidia_smi(text, driver, capability):
    smi = NvidiaSmi(cards=text)
    assert (smi.driver, smi.capability("10de:1e81")) == (driver, capability)


@pytest.mark.parametrize(
    ("text", "torch", "cuda"),
    [
        (version_py("2.7.1+cu126", "12.6"), "2.7.1+cu126", "12.6"),
        (version_py("2.7.1+cpu", None) + "hip = '6.3'\n", "2.7.1+cpu", None),
        ("__version__ = '1.2.0'\r\ndebug = False\r\ncuda = '10.0.130'\r\n", "1.2.0", "10.0"),
        ("__all__ = ['__version__', 'cuda']\n", None, None),
    ],
)
def test_torchs_version_file(text, torch, cuda):
    env = InstalledEnv(prefix="", torch_version=text)
    assert (env.torch, env.torch_cuda) == (torch, cuda)


VERSIONS = st.text("0123456789.+cu_٣x", max_size=12) | st.sampled_from(["2.3.1", "12.1", "1e999", "9" * 5000])


@quick
@given(VERSIONS, VERSIONS, VERSIONS)
def test_no_version_in_a_students_env_stops_the_judge(torch, cuda, other):
    pc = RecordedPc("bare")
    repairs = pc.findings
    env = pc.add_own_env(torch, cuda, python=other)
    for package in ("numpy", "torchvision"):
        pc.pip_install(package, other, env=env)
    assert [finding for finding in pc.findings if finding.status] == repairs


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "{", "\ud800", '{"format_version": []}']),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["id", "value", "path", "jobs", "records", "envs"]), inner, max_size=2)
    ),
    max_leaves=4,
)


def parsed(reply):
    return scripts.result(Survey, "GPULAB-RESULT " + base64.b64encode(json.dumps(reply).encode()).decode())


@quick
@given(st.sampled_from(sorted(set(Survey.model_fields) - {"folders", "unknown"})), JSON)
def test_garbage_in_one_section_spoils_no_other(section, garbage):
    pc = RecordedPc("bare")
    survey = parsed({"result": pc.data | {section: garbage}})
    spared = {"exclude": {section, "unknown"}}
    assert survey.model_dump(**spared) == pc.survey.model_dump(**spared)


@quick
@given(JSON, st.sampled_from(["result", "error", "number"]))
def test_garbage_for_a_survey_is_a_plain_error(garbage, key):
    for reply in (garbage, {key: garbage}, {"error": "x", key: garbage}, {"result": {"folders": garbage}}):
        with pytest.raises(GpulabError):
            parsed(reply)


def test_a_section_of_the_wrong_shape_is_unknown():
    survey = parsed({"result": RecordedPc("bare").data | {"toolkits": {"value": [], "Count": 0}}})
    assert "toolkits" in survey.unknown
    assert "conda" not in survey.unknown


INSTALLER = "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464"
PROGRAM_FILES = (
    f"O:{INSTALLER}G:{INSTALLER}D:PAI(A;OICIIO;GA;;;CO)(A;OICIIO;GA;;;SY)(A;;0x1301bf;;;SY)(A;OICIIO;GA;;;BA)"
    f"(A;;0x1301bf;;;BA)(A;OICIIO;GXGR;;;BU)(A;;0x1200a9;;;BU)(A;CIIO;GA;;;{INSTALLER})(A;;FA;;;{INSTALLER})"
    "(A;;0x1200a9;;;AC)(A;OICIIO;GXGR;;;AC)(A;;0x1200a9;;;S-1-15-2-2)(A;OICIIO;GXGR;;;S-1-15-2-2)"
)
BELOW_A_DRIVES_ROOT = (
    "O:BAG:SYD:AI(A;OICIID;FA;;;BA)(A;OICIID;FA;;;SY)(A;OICIID;0x1200a9;;;BU)(A;ID;0x1301bf;;;AU)"
    "(A;OICIIOID;SDGXGWGR;;;AU)"
)
STUDENT = "S-1-5-21-1004336348-1177238915-682003330-1500"


@pytest.mark.parametrize(
    ("sddl", "owner", "write", "run"),
    [
        (acl.PROTECTED_FOLDER, None, False, True),
        (acl.PROTECTED_FILE, None, False, True),
        (PROGRAM_FILES, None, False, True),
        (INHERITED_FROM_PROGRAM_DATA, None, True, True),
        (BELOW_A_DRIVES_ROOT, None, True, True),
        (f"O:{STUDENT}G:SYD:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;{STUDENT})", STUDENT, True, False),
        (f"O:{STUDENT[:-4]}500G:DUD:(A;;FA;;;BA)(A;;0xa0000000;;;S-1-5-32-545)S:(AU;SA;FA;;;WD)", None, False, True),
        ("O:BAG:SYD:(D;;FX;;;BU)(A;;0x1200a9;;;BU)", None, False, False),
        ("O:BAG:SYD:(A;;FR;;;BU)", None, False, False),
        ("O:BAG:SYD:(A;OICIIO;GXGR;;;BU)", None, False, False),
        ("O:BAG:SYD:(A;;0x1200a9;;;BU)(A;;WD;;;AU)", None, True, True),
        ("O:BAG:SYD:NO_ACCESS_CONTROL", None, True, False),
        ("", "unknown", True, False),
    ],
)
def test_what_a_standard_user_may_do(sddl, owner, write, run):
    assert (acl.foreign_owner(sddl), acl.users_can_write(sddl), acl.users_can_run(sddl)) == (owner, write, run)

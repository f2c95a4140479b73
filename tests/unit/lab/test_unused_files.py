from pathlib import Path

import pytest

from gpulab.lab.unused_files import unused_files

GROUPS = {"lab", "a101", "一机房"}


@pytest.fixture
def said(tmp_path, monkeypatch):
    def said(name, groups=GROUPS):
        (tmp_path / "group_data" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "group_data" / name).touch()
        return "\n".join(unused_files(Path("group_data"), groups, pcs={"pc01"}))

    monkeypatch.chdir(tmp_path)
    return said


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("a101.py.txt", "rename it to a101.py"),
        ("b202.py.txt", "rename it to b202.py"),
        ("all.PY", "rename it to all.py"),
        ("all.txt", "rename it to all.py"),
        ("一机房", "rename it to 一机房.py"),
        ("gpu_gtx_1050.txt", "rename it to gpu_gtx_1050.py"),
        ("all.yml", "as Python in all.py"),
        ("rooms/a101.py", "folder"),
        ("a101.py.py", "did you mean a101.py?"),
        ("a1O1.py", "did you mean a101.py?"),
        ("All.py", "did you mean all.py?"),
        ("all - 副本.py", "names no room"),
        ("RTX_3060.py", "gpu_rtx_3060.py"),
        ("PC01.py", "its row"),
    ],
)
def test_a_file_that_can_never_apply_is_named_with_the_remedy(said, name, words):
    assert said(name).startswith(f"group_data/{name} is not used") and words in said(name)


@pytest.mark.parametrize(
    "name",
    [
        *("all.py", "lab.py", "一机房.py", "gpu_gtx_1050.py", "_shared.py", "__pycache__/all.pyc"),
        *(".all.py.swp", "all.py~", "all.py.bak", "README.md", "requirements.txt", "environment.yml"),
    ],
)
def test_a_file_that_applies_or_is_not_meant_to_is_passed_over(said, name):
    assert said(name) == ""


def test_without_a_pc_list_any_name_may_be_a_rooms(said):
    assert said("b202.py", groups=None) == ""
    assert "all.py.txt" in said("all.py.txt", groups=None)

import json
import os
from pathlib import Path

import pytest

from gpulab.errors import GpulabError
from gpulab.own_pc.condas import Place, choose_place, find_condas
from gpulab.own_pc.windows import Account


@pytest.fixture
def account(tmp_path):
    profile = tmp_path / "Users" / "li"
    profile.mkdir(parents=True)
    return Account(profile, profile / "gpulab", tmp_path, [tmp_path / "ProgramData"], {}, [], elevated=False)


def conda(folder, version="24.1.2", without=None):
    for part in ("python.exe", "Scripts/conda.exe", "condabin/conda.bat", f"conda-meta/conda-{version}-py_0.json"):
        if part != without:
            (folder / part).parent.mkdir(parents=True, exist_ok=True)
            (folder / part).touch()
    return folder


def place(account, asked=None):
    return choose_place(account, "miniconda", asked, ["pytorch"])


def test_condas_are_found_in_any_path_and_the_active_one_comes_first(account):
    active, on_path, registered, listed = (conda(account.drive / "软 件" / name) for name in "abcd")
    usual, strangers = conda(account.profile / "anaconda3"), conda(account.drive / "Users" / "wang" / "anaconda3")
    (account.profile / ".conda").mkdir()
    (account.profile / ".conda" / "environments.txt").write_text(f"{listed}/envs/x\n\n{strangers}\n", encoding="utf-8")
    variables = {"CONDA_EXE": str(active / "Scripts" / "conda.exe"), "PATH": f'{os.pathsep}"{on_path}/condabin"'}
    account = account._replace(variables=variables, registered_condas=[registered, account.drive / "gone"])

    assert find_condas(account) == [active, on_path, registered, listed, usual]
    before = sorted(active.rglob("*"))
    assert place(account) == Place(active, active, found=True)
    assert sorted(active.rglob("*")) == before


@pytest.mark.parametrize(("flaw", "said"), [({"version": "4.5.11"}, "4.5"), ({"without": "python.exe"}, "python.exe")])
def test_an_unusable_conda_is_passed_over_and_its_folder_is_not_taken(account, flaw, said):
    old = conda(account.profile / "miniconda3", **flaw)

    chosen = place(account)
    assert (chosen.conda, chosen.found) == (account.profile / "miniconda3-gpulab", False)
    assert said in chosen.notes[0]
    with pytest.raises(GpulabError, match=said):
        place(account, old)


def test_only_a_conda_that_gpulab_began_may_be_redone(account):
    half = conda(account.profile / "miniconda3", without="python.exe")
    (account.home / "records").mkdir(parents=True)
    (account.home / "records" / "a.json").write_text("[cut", encoding="utf-8")
    (account.home / "records" / "b.json").write_text(json.dumps({"kind": "conda", "path": str(half)}), encoding="utf-8")

    assert place(account) == place(account, half) == Place(half, half, found=False)


def test_the_env_of_a_conda_that_cannot_be_written_goes_in_the_profile(account, monkeypatch):
    shared = conda(account.drive / "ProgramData" / "anaconda3")
    expected = Place(shared, account.profile / ".conda", found=True)
    assert place(account._replace(elevated=True)) == expected

    def denied(*_, **__):
        raise PermissionError

    monkeypatch.setattr(Path, "touch", denied)
    assert place(account) == expected


def test_an_env_stays_where_an_earlier_run_put_it(account):
    conda(account.drive / "ProgramData" / "anaconda3")
    (account.profile / ".conda" / "envs" / "pytorch" / "conda-meta").mkdir(parents=True)
    assert place(account).env_root == account.profile / ".conda"


@pytest.mark.parametrize("name", ["张三", "Li Lei"])
def test_a_new_conda_avoids_paths_that_its_installer_refuses(account, name):
    account = account._replace(profile=account.profile.with_name(name))
    assert place(account).conda == account.drive / "miniconda3"
    with pytest.raises(GpulabError, match="installer cannot use"):
        place(account, account.profile / "conda")

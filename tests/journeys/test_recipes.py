"""The four recipes of docs/guide/recipes.md, exactly as they stand there."""

import re
import shutil
import socket
from pathlib import Path

import pytest
import yaml
from support.journey import (
    ENVS,
    GEFORCE_940M,
    GTX_1050,
    HOME,
    TOOLKITS,
    changed,
    installers_run,
    variable,
)

from gpulab_practice.vendors.files import stand_in_file

pytestmark = pytest.mark.long

PAGE = (Path(__file__).parents[2] / "docs/guide/recipes.md").read_text(encoding="utf-8")
A, B, C, D = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
TUNA = "https://mirrors.tuna.tsinghua.edu.cn/anaconda/cloud"
LOCAL = {
    "packages": [
        "pytorch-1.4.0-py3.7_cuda92_cudnn7_0.tar.bz2",
        "pytorch-1.4.0-py3.7_cpu_0.tar.bz2",
        "torchvision-0.5.0-py37_cu92.tar.bz2",
    ],
    "wheels": ["torch-1.4.0-cp36-cp36m-win_amd64.whl", "torchvision-0.5.0-cp36-cp36m-win_amd64.whl"],
}


def give_rooms(lab, **recipes):
    """Puts each PC in a room of its own, whose group_data file is its recipe."""
    sheet = lab.directory / "inventories" / "lab.csv"
    rows = [f"{pc.name},127.0.0.1,{pc.port},room_{pc.name}" for pc in lab.pcs.values()]
    sheet.write_text("\n".join(["name,address,winrm_port,room", *rows, ""]), encoding="utf-8")
    for name, recipe in recipes.items():
        (lab.directory / "group_data" / f"room_{name}.py").write_text(recipe, encoding="utf-8")


@pytest.fixture(scope="module")
def cooked(new_lab):
    cards = {"a": [GEFORCE_940M], "a2": [GEFORCE_940M], "b": [GTX_1050], "d": [GTX_1050]}
    with new_lab(cards) as lab, socket.socket() as dead_end:
        # Should anything reach for TUNA itself, it ends here.
        dead_end.bind(("127.0.0.1", 0))
        offline = {"https_proxy": f"http://127.0.0.1:{dead_end.getsockname()[1]}", "no_proxy": "127.0.0.1"}
        for folder, names in LOCAL.items():
            shutil.copytree(lab.directory / "files", lab.directory / folder)
            for name in names:
                shutil.copy(stand_in_file(name), lab.directory / folder)
        for gone in ("1.4.0-", "0.5.0-"):
            lab.site.set_fault(gone, "404")
        lab.pc("b").set_driver("425.31")
        lab.pc("d").set_driver("461.33")
        lab.pc("d").set_fault("cuda", "remove-driver")
        without_toolkit = A.replace('cuda_toolkit = "10.1"', 'cuda_toolkit = "none"').replace('cudnn = "7.6.5"', "")
        fewer_channels = B.replace(', "pytorch"]', "]")
        for recipe in (fewer_channels, B):
            give_rooms(lab, a=A, a2=without_toolkit, b=recipe.replace('mirrors = ["tuna"]', ""), d=D)
            assert lab.run("gpulab", "fetch", "--limit", "b").code == 0
        give_rooms(lab, b=B)
        lab.deploy(env=offline)
        lab.first = lab.report()
        lab.b_condarc = yaml.safe_load(lab.pc("b").path(r"C:\ProgramData\conda\.condarc").read_text())

        existing = lab.add("c", like=lab.pc("a2"))
        shutil.rmtree(existing.path(HOME))
        existing.path(rf"{ENVS}\pytorch_gpu\.gpulab-seal").unlink()
        give_rooms(lab, b=fewer_channels, c=C)
        lab.deploy("--limit", "b", "--limit", "c", env=offline)
        lab.then = lab.report()
        lab.deploy(env=offline)
        yield lab


def records(pc, env):
    return " ".join(file.name for file in pc.path(rf"{ENVS}\{env}\conda-meta").iterdir())


def found(report):
    return {pair["part"]: pair["found"] for pair in report["versions"]}


@pytest.mark.parametrize("name", ["a", "a2", "b", "c", "d"])
def test_each_ends_ready_and_its_second_run_changes_nothing(cooked, name):
    assert (cooked.then if name == "c" else cooked.first)[name]["status"] == "ready"
    assert cooked.report()[name]["status"] == "ready"
    assert changed(cooked.report()[name]) == []


def test_a_takes_the_cuda_build_from_conda_with_or_without_a_toolkit(cooked):
    for name in ("a", "a2"):
        for package in ("python-3.7.", "pytorch-1.5.0-py3.7_cuda101", "torchvision-0.6.0-", "cudatoolkit-10.1."):
            assert package in records(cooked.pc(name), "pytorch_gpu")
    assert found(cooked.first["a"])["cuDNN"] == "7.6.5"
    assert cooked.pc("a").path(rf"{TOOLKITS}\v10.1\bin\cudnn64_7.dll").exists()
    assert not cooked.pc("a2").path(TOOLKITS).exists()


def test_b_keeps_its_driver_and_follows_the_channels(cooked):
    pc, root = cooked.pc("b"), rf"{TOOLKITS}\v10.1"
    assert found(cooked.first["b"])["driver"] == "425.31"
    assert found(cooked.first["b"])["nvcc"] == "10.1.105"
    assert variable(pc, "Path")[1].split(";")[:3] == [rf"{root}\bin", root, rf"{root}\lib\x64"]
    assert cooked.b_condarc["channels"] == [f"{TUNA}/conda-forge", f"{TUNA}/pytorch"]
    assert cooked.b_condarc["show_channel_urls"] is True
    assert changed(cooked.then["b"]) == ["channels"]
    assert yaml.safe_load(pc.path(r"C:\ProgramData\conda\.condarc").read_text())["channels"] == [f"{TUNA}/conda-forge"]


def test_c_replaces_a_foreign_env_from_local_packages_and_keeps_the_old_one(cooked):
    pc = cooked.pc("c")
    assert "pytorch-1.4.0-py3.7_cuda92" in records(pc, "pytorch_gpu")
    assert "cudatoolkit-9.2." in records(pc, "pytorch_gpu")
    assert pc.path(rf"{TOOLKITS}\v9.2\extras\visual_studio_integration").exists()
    assert list(
        pc.path(r"C:\ProgramData\miniconda3\gpulab-replaced").glob("pytorch_gpu-*/conda-meta/cudatoolkit-10.1*")
    )


def test_d_gets_a_driver_back_after_the_toolkit_took_it(cooked):
    versions, pc = found(cooked.first["d"]), cooked.pc("d")
    assert (versions["with_gpu: Python"], versions["with_gpu: torch"]) == ("3.6", "1.4.0")
    assert versions["nvcc"].startswith("10.1.")
    order = [line.split()[0] for line in installers_run(pc) if "cuda_" in line or "-desktop-" in line]
    assert ["cuda_" in name for name in order] == [True, False]
    assert "reboot" in changed(cooked.first["d"])

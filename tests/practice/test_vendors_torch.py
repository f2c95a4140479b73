"""The stand-in builds of torch, installed as gpulab installs them and judged by its GPU check."""

import pytest
from support.vendors_pc import CONDA, MINICONDA, bare_pc, solve_conda, solve_wheels

from gpulab_practice import vendors
from gpulab_practice.vendors.cache import cache_dir
from gpulab_practice.vendors.site import DownloadSite

pytestmark = pytest.mark.long

GTX_1050, KEPLER, RTX_5070 = "10de:1c81", "10de:1287", "10de:2f04"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("vendors")


@pytest.fixture(scope="module")
def site(folder):
    site = DownloadSite(cache_dir(), folder / "site.log")
    site.start()
    yield site
    site.stop()


@pytest.fixture(scope="module")
def pc(folder):
    with bare_pc(folder / "pc01") as pc:
        assert pc.install(MINICONDA, f"/S /InstallationType=AllUsers /D={CONDA}") == 0
        yield pc


def failures(report):
    return {failure["stage"]: failure["message"] for failure in report["failures"]}


def assert_plays_the_card(pc, env, card_without_code=KEPLER, driver="472.12"):
    pc.fit([GTX_1050], "582.28")
    report = pc.gpu_check(env)
    assert report["passed"], report
    assert report["nvml_cards"] == ["NVIDIA GeForce GTX 1050 (simulated)"]
    assert [f"{env}\\lib\\site-packages\\torch\\lib" in file.lower() for file in report["cudnn_files"]] == [True]
    vendors.set_fault(pc.drive_c, "gpu", "wrong-numbers")
    assert set(failures(pc.gpu_check(env))) == {"matmul", "convolution"}
    vendors.set_fault(pc.drive_c, "gpu", None)
    pc.fit([card_without_code], driver)
    assert "no kernel image" in failures(pc.gpu_check(env))["matmul"]


def test_miniconda_asks_for_its_terms(pc):
    command = rf"{CONDA}\Scripts\conda.exe create -y -q --offline -n empty"
    assert "CondaToSNonInteractiveError" in pc.run(command).text
    pc.must(rf"{CONDA}\Scripts\conda.exe tos accept")
    pc.must(command)


def test_real_torch(pc, site, folder):
    pc.create_env("real", solve_conda(site, folder, ["python=3.12", "pip"]))
    wanted = ["torch==2.14.1+cu126", "torchvision==0.29.1+cu126", "nvidia-ml-py"]
    pc.pip_install("real", solve_wheels(site, folder, "3.12.9", "cu126", wanted))
    assert_plays_the_card(pc, "real", RTX_5070, "610.88")

    pc.fit([GTX_1050], "582.28")
    pc.pip_install("real", [f"{site.mirrors['pypi']}/../packages/torchvision-0.29.1-cp312-cp312-win_amd64.whl"])
    assert set(failures(pc.gpu_check("real"))) == {"nms"}


def test_light_torch_from_the_pytorch_channel(pc, site, folder):
    specs = ["python=3.7", "pip", "pytorch ==1.5.0 *cuda*", "torchvision * *cu101", "cudatoolkit=10.1", "mkl<2024.1"]
    pc.create_env("old", solve_conda(site, folder, specs, ["pytorch", "conda-forge"]))
    pc.pip_install("old", solve_wheels(site, folder, "3.7.12", "cpu", ["nvidia-ml-py"]))
    assert_plays_the_card(pc, "old")
    pc.fit([GTX_1050], "398.82")
    assert set(failures(pc.gpu_check("old"))) == {"cuda"}
    pc.fit([GTX_1050], "425.31")
    assert set(failures(pc.gpu_check("old", CUDA_VISIBLE_DEVICES="-1"))) == {"cuda"}


def test_light_torch_from_wheels_on_python_3_6(pc, site, folder):
    pc.create_env("oldest", solve_conda(site, folder, ["python=3.6", "pip"]))
    wanted = ["torch==1.4.0", "torchvision==0.5.0", "nvidia-ml-py"]
    pc.pip_install("oldest", solve_wheels(site, folder, "3.6.15", "cu101", wanted))
    assert_plays_the_card(pc, "oldest")

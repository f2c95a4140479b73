"""The real solvers, against tiny channels and indexes on loopback."""

import shutil
from concurrent.futures import ThreadPoolExecutor

from support import depot_lab
from support.depot_lab import failure
from support.tiny_world import (
    CONDA_ENV,
    PIP_ENV,
    add_to_channel,
    add_to_pypi,
    conda_package,
    settings_for,
    source_archive,
    stack,
    wheel,
)

from gpulab.settings import Settings

lab = depot_lab.lab


def solve(lab, settings, env=PIP_ENV, **options):
    return lab.depot.lock(stack(lab.files, {"pytorch": env}), settings, **options).envs["pytorch"]


def versions(packages):
    return {package.name: package.version for package in packages}


def test_a_course_gets_cuda_torch_and_windows_wheels_whatever_the_users_configuration(lab, monkeypatch):
    site, other = lab.site(), lab.site()
    (lab.folder / "r.txt").write_text(f"--index-url {other.url}\ntorch==2.16.0\ntimm\n")
    (lab.folder / "uv.toml").write_text(f'index-url = "{other.url}"\n')
    for name in ("UV_INDEX", "UV_EXTRA_INDEX_URL", "PIP_INDEX_URL"):
        monkeypatch.setenv(name, other.url)
    monkeypatch.setenv("UV_CONFIG_FILE", str(lab.folder / "uv.toml"))
    env = solve(lab, settings_for(site, packages_file="r.txt"), PIP_ENV.model_copy(update={"constraints": ["numpy<2"]}))
    assert versions(env.wheels) == {
        "ipykernel": "6.0", "numpy": "1.26.4", "nvidia-ml-py": "12.0", "pywin32": "308", "sympy": "1.13",
        "timm": "1.0", "torch": "2.14.1+cu126", "torchvision": "0.29.1+cu126",
    }  # fmt: skip
    assert "cu126/torch-2.14.1+cu126-cp312-cp312-win_amd64.whl" in [file.path for file in env.files]
    # In link order, and with a setuptools that torch accepts.
    assert list(versions(env.conda).items()) == [
        ("vc", "14.3"), ("python", "3.12.7"), ("setuptools", "80.0"), ("pip", "21.3"),
    ]  # fmt: skip
    assert other.requests == [path for path in site.requests if path.startswith("/pypi/torch")] == []
    assert "127.0.0.1" not in (lab.folder / "gpulab.lock").read_text(encoding="utf-8")


def test_conda_torch_is_the_cuda_build_and_pip_installs_nothing_that_conda_has(lab):
    env = solve(lab, settings_for(lab.site(), packages="timm"), CONDA_ENV)
    builds = {package.name: package.build for package in env.conda}
    assert (builds["pytorch"], builds["torchvision"]) == ("py3.7_cuda101_cudnn7_0", "py37_cu101")
    assert (versions(env.conda)["numpy"], versions(env.conda)["cudatoolkit"]) == ("1.21.6", "10.1.243")
    assert list(versions(env.wheels)) == ["ipykernel", "nvidia-ml-py", "pywin32", "timm"]
    assert all(file.sha256 for file in env.files)  # the `pytorch` channel gave only MD5s


def test_pip_installs_nothing_that_conda_has_under_another_name(lab):
    on_pypi = {"pysoundfile": "soundfile", "python-duckdb": "duckdb", "py-opencv": "opencv-python-headless"}
    for in_conda, name in on_pypi.items():
        add_to_channel(lab.files, "conda-forge", *conda_package(in_conda, "1.0", "py_0", "python"))
        add_to_pypi(lab.files, *wheel(name, "1.0"))
    add_to_pypi(lab.files, *wheel("listening", "1", *on_pypi.values()))
    env = solve(lab, settings_for(lab.site(), packages="listening", conda_packages=list(on_pypi)))
    assert on_pypi.keys() <= versions(env.conda).keys()
    assert versions(env.wheels).keys() & {"listening", *on_pypi.values()} == {"listening"}


def test_no_way_leads_to_a_cpu_torch(lab):
    add_to_pypi(lab.files, *wheel("future-models", "1", "torch>=2.16"))
    add_to_pypi(lab.files, *wheel("speech", "1", "torchaudio"))
    site = lab.site()
    cases = [
        (PIP_ENV, {"packages": "future-models"}, "torch>=2.16"),
        (PIP_ENV, {"packages": "speech"}, "torchaudio = True"),
        (PIP_ENV, {"conda_packages": "timm"}, "would bring pytorch from conda"),
        (CONDA_ENV.model_copy(update={"torch_cuda": "11.3", "conda_specs": []}), {}, "pytorch"),
        (PIP_ENV.model_copy(update={"torch": "2.16.0"}), {}, f"{site.host} does not list it"),
    ]
    with ThreadPoolExecutor(2) as pool:
        errors = list(pool.map(lambda case: failure(solve, lab, settings_for(site, **case[1]), case[0]), cases))
    for error, (_, _, shown) in zip(errors, cases, strict=True):
        assert error.code == "lock-failed" and shown in error.render()
    assert not (lab.folder / "gpulab.lock").exists()


def test_a_pure_source_archive_is_built_and_a_compiled_one_is_passed_over(lab):
    add_to_pypi(lab.files, *source_archive("jieba", "0.42"))
    add_to_pypi(lab.files, *wheel("words", "1"))
    add_to_pypi(lab.files, *wheel("words", "2", "jieba", "fast", "setuptools<81"))
    add_to_pypi(lab.files, *source_archive("fast", "2", tag="cp311-cp311-linux_x86_64"))
    add_to_pypi(lab.files, *wheel("fast", "1"))
    settings = settings_for(lab.site(), packages="words")
    env = solve(lab, settings, CONDA_ENV)
    assert versions(env.wheels).items() >= {"jieba": "0.42", "words": "2", "fast": "1"}.items()
    assert versions(env.conda)["setuptools"] == "80.0"  # a wheel's deeper need has moved conda's choice
    shutil.rmtree(lab.folder / "depot")
    lab.another_run().wait_for(env.files, settings)
    assert "jieba-0.42-py3-none-any.whl" in lab.stored_names()


def test_local_conda_packages_stand_in_for_torchs_channel(lab):
    folder = lab.folder / "usb"
    folder.mkdir()
    for path in [path for path in lab.files if path.startswith("conda/pytorch/")]:
        (folder / f"copy of {path.rpartition('/')[2]}").write_bytes(lab.files.pop(path))
    name, content, _ = conda_package("numpy", "1.19.5", "py36_0", "python 3.6.*")
    (folder / name).write_bytes(content)
    (folder / "cut-1-0.tar.bz2").write_bytes(content[:50])
    settings = settings_for(lab.site(), local_files="usb")
    env = solve(lab, settings, CONDA_ENV)
    stored = {each.name: each for each in lab.depot.wait_for(env.files, settings)}
    name = "pytorch-1.5.0-py3.7_cuda101_cudnn7_0.tar.bz2"
    assert stored[name].relative.endswith(f"/local/win-64/{name}")
    assert "numpy-1.21.6-py37_0.tar.bz2" in stored
    assert "cut-1-0.tar.bz2" in lab.depot.warnings[0]


def test_local_wheels_go_by_their_own_metadata(lab):
    folder = lab.folder / "usb"
    folder.mkdir()
    tag = "cp36-cp36m-win_amd64"
    for name, package, cuda in (
        ("a-cpu.whl", ("torch", "1.4.0"), "None"),
        ("b (1).whl", ("torch", "1.4.0"), "'10.1'"),
        ("c.whl", ("torchvision", "0.5.0", "torch==1.4.0"), None),
        ("d.whl", ("numpy", "1.19.5"), None),
    ):
        contents = {"torch/version.py": f"cuda = {cuda}\n"} if cuda else None
        (folder / name).write_bytes(wheel(*package, tag=tag, contents=contents)[1])
    old = {"python": "3.6", "torch": "1.4.0", "torchvision": "0.5.0", "torch_cuda": "10.1", "wheel_tag": ""}
    settings = settings_for(lab.site(), local_files="usb")
    env = solve(lab, settings, PIP_ENV.model_copy(update=old))
    stored = {each.name: each.path for each in lab.depot.wait_for(env.files, settings)}
    assert stored[f"torch-1.4.0-{tag}.whl"].read_bytes() == (folder / "b (1).whl").read_bytes()
    assert versions(env.wheels)["numpy"] == "1.19.5"


def test_locking_gets_past_bad_mirrors_and_another_mirror_serves_the_lock(lab):
    blocking, portal = lab.site(status=403), lab.site(web_page=True)
    # Like Aliyun's torch folder: no project pages, no hashes.
    plain = lab.site(lists_hashes=False, ignores_ranges=True)
    env = solve(lab, settings_for(blocking, portal, plain))
    assert all(file.sha256 for file in env.files)
    assert f"{blocking.host} is blocking this network (HTTP 403)" in lab.depot.warnings
    shutil.rmtree(lab.folder / "depot")
    elsewhere = lab.site()
    assert len(lab.another_run().wait_for(env.files, settings_for(elsewhere))) == len(env.files)
    assert lab.depot.upstream_urls(env.wheels[0].file, settings_for(blocking, elsewhere)) == [
        f"{elsewhere.url}/pypi/ipykernel/ipykernel-6.0-py3-none-any.whl"
    ]


def test_new_releases_come_only_with_an_upgrade_and_a_dry_lock_leaves_no_trace(lab):
    site = lab.site(cut_after=300, only="torch/")
    before = solve(lab, settings_for(site), write=False)
    assert list(lab.folder.iterdir()) == []
    assert solve(lab, settings_for(site)) == before
    add_to_pypi(lab.files, *wheel("sympy", "1.14"))
    lab.depot = lab.another_run()
    assert versions(solve(lab, settings_for(site, packages="timm")).wheels)["sympy"] == "1.13"
    assert versions(solve(lab, settings_for(site), upgrade=True).wheels)["sympy"] == "1.14"


def test_with_no_source_the_error_says_which_is_missing(lab):
    assert "`official_sites` is off" in failure(solve, lab, Settings(official_sites=False)).message

import pytest

from gpulab.base.sites import SITES, without_secrets
from gpulab.depot.firewall import firewall_command
from gpulab.download import mirrors
from gpulab.download.referer import referer_for
from gpulab.errors import GpulabError
from gpulab.lock.checks import check_settings
from gpulab.settings import Settings

TUNA = "https://mirrors.tuna.tsinghua.edu.cn"


def refusal(lab, **settings):
    with pytest.raises(GpulabError) as caught:
        check_settings(Settings(**settings), lab)
    return caught.value


def test_a_mirror_is_asked_only_for_what_it_carries():
    settings = Settings(mirrors="tuna")
    assert mirrors.urls("conda", "pytorch/win-64/a.conda", settings) == [
        f"{TUNA}/anaconda/cloud/pytorch/win-64/a.conda",
        "https://conda.anaconda.org/pytorch/win-64/a.conda",
    ]
    for source, path in (("torch", "cu126/a.whl"), ("conda", "nvidia/a"), ("conda", "pytorch-lts/a")):
        assert mirrors.urls(source, path, settings) == [f"{SITES[source].url}/{path}"]


@pytest.mark.parametrize(
    "wanted",
    [
        "conda/conda-forge",
        "conda/pytorch",
        "conda/nvidia",
        "anaconda/pkgs/main",
        "pypi/numpy/",
        "torch/cu126",
        "miniconda/a.exe",
        "miniforge/1/a.exe",
        "nvidia-drivers/a.exe",
        "nvidia-compute/a.exe",
    ],
)
def test_china_has_a_mirror_for_each_kind_of_file(wanted):
    assert mirrors.urls(*wanted.split("/", 1), Settings(mirrors="china", official_sites=False))


def test_mirrors_by_url_come_in_order_and_a_plus_is_quoted():
    settings = Settings(mirrors=[{"torch": "http://a/whl/"}, {"pypi": "http://b"}, {"torch": "http://c"}])
    assert mirrors.urls("torch", "cu1/t-1+cu1.whl", settings) == [
        f"{base}/cu1/t-1%2Bcu1.whl" for base in ("http://a/whl", "http://c", SITES["torch"].url)
    ]


def test_what_a_pc_is_told():
    channels = ["defaults", "conda-forge", "nvidia", "pkgs/r", "https://example.edu/ours"]
    assert mirrors.channel_urls(Settings(mirrors="tuna", channels=channels)) == [
        f"{TUNA}/anaconda/pkgs/main",
        f"{TUNA}/anaconda/cloud/conda-forge",
        "nvidia",
        "https://repo.anaconda.com/pkgs/r",
        "https://example.edu/ours",
    ]
    assert mirrors.channel_urls(Settings(channels=["defaults", "conda-forge"])) == ["defaults", "conda-forge"]
    assert mirrors.pypi_index(Settings(mirrors=["sjtu", "tuna"])) == f"{TUNA}/pypi/web/simple"
    assert mirrors.pypi_index(Settings(mirrors="sjtu")) is None


@pytest.mark.parametrize(
    "channel", ["defaults", "pkgs/main", "anaconda", "https://repo.anaconda.com/pkgs/r", f"{TUNA}/anaconda/pkgs/free/"]
)
def test_anacondas_channels_need_consent_wherever_they_lie(tmp_path, channel):
    assert refusal(tmp_path, channels=[channel]).code == "terms-not-accepted"
    check_settings(Settings(channels=[channel], accept_anaconda_terms=True), tmp_path)


def test_bad_settings_are_explained(tmp_path):
    assert refusal(tmp_path, mirrors="tunna").hint == "did you mean `tuna`?"
    assert '{"pypi"' in refusal(tmp_path, mirrors="https://example.edu").hint
    assert "下载" in refusal(tmp_path, local_files="下载").message
    assert "course.txt" in refusal(tmp_path, envs={"a": {}, "b": {"packages_file": "course.txt"}}).message
    for channel in ("https://me:secret@example.edu/c", "https://conda.anaconda.org/t/secret/c", "../up"):
        assert "secret" not in refusal(tmp_path, channels=[channel]).render()


def test_the_firewall_command_names_the_port():
    assert firewall_command(8765, "win32").endswith("dir=in action=allow protocol=TCP localport=8765")
    assert "8765" in firewall_command(8765, "linux")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("via http://me:se/cr@et@proxy:3128 now", "via http://***@proxy:3128 now"),
        ("https://token@mirror/t/secret/main", "https://***@mirror/t/***/main"),
        ("git+https://example.org/course@v1", "git+https://example.org/course@v1"),
    ],
)
def test_a_login_in_a_url_is_hidden(text, shown):
    assert without_secrets(text) == shown


@pytest.mark.parametrize(
    ("url", "is_sent"),
    [
        ("https://us.download.nvidia.com/Windows/a.exe", True),
        ("https://US.download.nvidia.cn:443/Windows/a.exe", True),
        ("https://files.example.edu/nvidia/Windows/a.exe", True),
        ("https://files.example.edu/nvidia-notes/a.exe", False),
        ("https://files.example.edu/conda/nvidia/a.conda", False),
        ("https://notnvidia.com/a.exe", False),
        ("https://nvidia.com.example.org/a.exe", False),
        ("https://nvidia.com:1@example.org/a.exe", False),
        ("https://example.org/?from=https://www.nvidia.com/", False),
    ],
)
def test_the_referer_is_only_for_nvidia_and_the_labs_mirror_of_it(url, is_sent):
    own = {"nvidia": "https://files.example.edu/nvidia/", "conda": "https://files.example.edu/conda"}
    assert bool(referer_for(Settings(mirrors=["china", own])).header_for(url)) == is_sent


def test_the_pcs_pip_and_conda_get_the_first_mirror_that_has_their_kind():
    settings = Settings(mirrors=["ustc", "china"])
    named = [mirrors.pypi_index(settings), *mirrors.channel_urls(settings)]
    assert [mirrors.site_of(url) for url in named] == ["mirrors.ustc.edu.cn"] * 2

import pytest
import yaml
from support.recorded_pc import RecordedPc

from gpulab.diagnosis.condarc import merged
from gpulab.diagnosis.wanted_files import condarc
from gpulab.settings import Settings


def ours(**settings):
    return condarc(RecordedPc().survey, Settings(**settings), ["conda-forge"]).encode()


@pytest.mark.parametrize(
    "theirs",
    [
        "# 机房代理，勿删\r\nssl_verify: D:/证书/campus.pem\r\n".encode("gbk"),
        "\ufeffssl_verify: false # 注\n".encode(),
        b"---\ncustom_channels:\n\n  # ours\n  pytorch: https://mirror.invalid\n",
        b"envs_dirs:\n- D:/envs\npkgs_dirs: [D:/pkgs]\n",
        b"proxy_servers:\n  http: http://proxy.invalid:80\n",
    ],
)
@pytest.mark.parametrize("channels", [b"", b"channels:\n- defaults\n", b'"channels": [a,\n  b]', b"channel: [a]\n"])
def test_other_lines_stay_as_their_bytes_are(theirs, channels):
    result = merged(theirs + channels, ours())
    assert result.content.startswith(theirs) and len(result.replaced) == bool(channels)
    settings = yaml.safe_load(result.content.decode("utf-8-sig", "replace"))
    assert settings["channels"] == ["conda-forge"] and "channel" not in settings
    assert result.content.count(b"envs_dirs") == 1
    again = merged(result.content, ours())
    assert (again.differs, again.content) == (False, result.content)


@pytest.mark.parametrize("theirs", ["a: b".encode("utf-16"), b"channels: [", b"- a list", b"{ssl_verify: false}"])
def test_a_file_that_cannot_be_merged_is_said_to_be_replaced_whole(theirs):
    assert merged(theirs, ours()) == (ours(), True, (), True)


def test_a_proxy_that_gpulab_wrote_goes_with_its_setting():
    assert merged(ours(proxy="http://proxy.invalid:80"), ours()) == (ours(), True, ("proxy_servers",), False)

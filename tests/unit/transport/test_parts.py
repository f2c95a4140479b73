import getpass
import io
import os
import socket
import sys
import types

import pytest

from gpulab.errors import GpulabError
from gpulab.settings import Settings
from gpulab.transport import bootstrap, lockout, passwords
from gpulab.transport.base import TransportError
from gpulab.transport.passwords import password_for
from gpulab.transport.wake import wake


@pytest.fixture(autouse=True)
def keyring(monkeypatch):
    stored = {}
    monkeypatch.setitem(sys.modules, "keyring", types.SimpleNamespace(get_password=lambda *key: stored.get(key)))
    monkeypatch.setattr(passwords, "_from_environment", {})
    monkeypatch.setattr(passwords, "_asked", {})
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    monkeypatch.delenv("GPULAB_PASSWORD", raising=False)
    return stored


def test_passwords_leave_the_environment_and_are_still_known(monkeypatch, tmp_path):
    monkeypatch.setenv("GPULAB_PASSWORD", "all")
    monkeypatch.setenv("GPULAB_PASSWORD_B", "room b")
    assert password_for(Settings(), tmp_path) == "all"
    assert not [name for name in os.environ if name.startswith("GPULAB_PASSWORD")]
    assert password_for(Settings(), tmp_path) == "all"
    assert password_for(Settings(winrm_password_env="GPULAB_PASSWORD_B"), tmp_path) == "room b"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_rooms_file_comes_before_the_usual_variable(monkeypatch, tmp_path, encoding):
    monkeypatch.setenv("GPULAB_PASSWORD", "all")
    (tmp_path / "密码.txt").write_bytes(" 密 x \r\nnote".encode(encoding))
    assert password_for(Settings(winrm_password_file="密码.txt"), tmp_path) == " 密 x "


@pytest.mark.parametrize("password", ["}{#~^|\\$%", "ä§密Ж€\x7f", "a"])
def test_an_odd_password_is_taken_as_it_is(tmp_path, password):
    (tmp_path / "p").write_text(password, encoding="utf-8")
    assert password_for(Settings(winrm_password_file="p"), tmp_path) == password


@pytest.mark.parametrize("content", [None, b"", b"\nsecret", "secret密码".encode("gbk")])
def test_a_bad_password_file_is_explained(tmp_path, content):
    if content is not None:
        (tmp_path / "p").write_bytes(content)
    with pytest.raises(GpulabError) as raised:
        password_for(Settings(winrm_password_file="p"), tmp_path)
    assert raised.value.code == "no-password"
    assert "secret" not in raised.value.render().replace(str(tmp_path), "")


def test_keyring_then_one_prompt_for_each_account(monkeypatch, tmp_path, keyring):
    keyring["gpulab", "kept"] = "from keyring"
    prompts = []
    monkeypatch.setattr(sys, "stdin", types.SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr(getpass, "getpass", lambda prompt: prompts.append(prompt) or f"typed {len(prompts)}")
    found = [password_for(Settings(winrm_user=user), tmp_path) for user in ("kept", "a", "b", "a")]
    assert found == ["from keyring", "typed 1", "typed 2", "typed 1"]


def test_no_password_and_no_terminal(tmp_path):
    with pytest.raises(GpulabError) as raised:
        password_for(Settings(), tmp_path)
    assert raised.value.code == "no-password"


def test_a_password_that_changes_during_a_run_is_sent_four_times_with_pauses(monkeypatch):
    now, sent, errors = [0.0], [], []
    monkeypatch.setattr(lockout, "time", types.SimpleNamespace(monotonic=lambda: now[0]))
    account = lockout.Account("LAB\\a", is_local=False)
    for pc in range(100):
        account.log_in(str(pc), lambda: "keys")
    for pc in range(100):
        now[0] += 10
        with pytest.raises(TransportError) as raised:
            account.log_in(str(pc), lambda: sent.append(now[0]))
        errors.append(raised.value)
    assert sent == [10, 40, 70, 100]
    assert (errors[0].passing, errors[-1].passing) == (True, False)


def test_logins_that_get_no_answer_count_too():
    sent = []

    def unanswered():
        sent.append(1)
        raise TransportError("lost", "", code="connection-lost")

    account = lockout.Account("LAB\\a", is_local=False)
    for pc in range(20):
        with pytest.raises(TransportError):
            account.log_in(str(pc), unanswered)
    assert len(sent) == 4


def test_the_command_line_fits_cmd():
    assert len(" ".join(bootstrap.arguments())) < 8000


def test_clixml_becomes_text_and_other_lines_stay():
    stderr = (
        '#< CLIXML\r\nnative\r\n<Objs Version="1.1.0.1"><Obj S="progress" RefId="0"><AV>Preparing</AV></Obj>'
        '<S S="Error">a &lt;错&gt; _xD83D__xDE00_ _x005F_x0041__x000D__x000A_</S><S S="warning">w</S></Objs>last'
    )
    output = bootstrap.decode_output(4294967291, b"\xef\xbb\xbfa\r\n\xff", stderr.encode())
    assert (output.exit_code, output.stdout) == (-5, "a\n\ufffd")
    assert output.stderr == "native\na <错> 😀 _x0041_\nWARNING: w\nlast"


def test_wake_sends_the_magic_packet_for_each_mac():
    with socket.socket(type=socket.SOCK_DGRAM) as card:
        card.bind(("127.0.0.1", 0))
        card.settimeout(5)
        address = f"127.0.0.1:{card.getsockname()[1]}"
        wake(Settings(mac=["00-1B-21-3C-4D-5E", "aa:bb:cc:dd:ee:ff"], wake_address=address))
        for mac in ("001b213c4d5e", "aabbccddeeff"):
            assert card.recv(200).hex() == "ff" * 6 + mac * 16

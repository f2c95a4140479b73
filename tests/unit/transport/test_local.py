import sys

import pytest

from gpulab.transport import local
from gpulab.transport.base import TransportError
from gpulab.transport.local import LocalTransport

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="on Windows these would show a real prompt")


def test_a_declined_prompt_is_not_shown_again(monkeypatch):
    prompts = []
    real = local._start_elevated
    monkeypatch.setattr(local, "_powershell", lambda: "powershell.exe")
    monkeypatch.setattr(local, "_start_elevated", lambda *arguments: prompts.append(1) or real(*arguments))
    monkeypatch.setattr(LocalTransport, "_relay", None)
    for _ in range(2):
        with pytest.raises(TransportError) as raised:
            LocalTransport(elevated=True).run("1", timeout=5)
        assert (raised.value.code, raised.value.may_have_run, raised.value.passing) == ("not-admin", False, False)
    assert prompts == [1]


def test_elsewhere_than_windows_is_a_clear_error():
    with pytest.raises(TransportError, match="does not run Windows"):
        LocalTransport()

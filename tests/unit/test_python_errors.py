from pathlib import Path

import pytest

from gpulab.python_errors import explain


@pytest.fixture
def said(tmp_path, monkeypatch):
    def said(content):
        file = tmp_path / "all.py"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        with pytest.raises(Exception) as caught:
            exec(compile(file.read_text(encoding="utf-8"), str(file), "exec"), {})  # as pyinfra does
        return explain(file, caught.value).render()

    monkeypatch.chdir(tmp_path)
    return said


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("reboot = False".encode("utf-8-sig"), 1, "byte-order mark"),
        ("reboot = False".encode("utf-16"), 1, "not UTF-8"),
        ("reboot = False".encode("utf-16-le"), 1, "not UTF-8"),
        (("# a\r\n" * 9000 + "# 机房\r\n").encode("gbk"), 9001, "not UTF-8"),
        ("\n# Zürich".encode("cp1252"), 2, "not UTF-8"),
        ("\nreboot = false", 2, "write `False`"),
        ("reboot = yes", 1, "write `True`"),
        ("proxy = null", 1, "write `None`"),
        ("conda = miniforge", 1, "in quotes"),
        ("torch = 2.7.1", 1, "in quotes"),
        ("torch = “2.7.1”", 1, "plain ASCII"),
        ('packages = ["a"，"b"]', 1, "plain ASCII"),
        ('\nwork_dir = "C:\\Users\\lab"', 2, 'r"D:\\'),
        ('\n torch = "2.7.1"', 2, "space"),
        ('packages = ["a",\n\nreboot = False', 1, "never closed"),
        ("<<<<<<< HEAD\n", 1, "syntax"),
        ("import no_such_module", 1, "no_such_module"),
        ("import json\njson.loads('')", 2, "JSONDecodeError"),
        ("def read():\n    open('gone.txt')\nread()", 2, "No such file"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_the_line_and_the_cause_are_named(said, content, line, words):
    assert said(content).startswith(f"error: all.py, line {line}: ")
    assert words in said(content)


@pytest.mark.parametrize(
    "content",
    [
        'proxy = "http://me:hunter2@proxy',
        "proxy = http://me:hunter2@proxy",
        'proxy = "http://me:hunter2@proxy" # 代理'.encode("gbk"),
        'proxy = "http://LAB\\user:hunter2@proxy"',
        'proxy = f"http://me:{hunter2}@proxy"',
        "winrm_password = hunter2",
        'winrm_port = int("hunter2")',
        'proxy = {}["http://me:hunter2@proxy"]',
        'proxy = open("http://me:hunter2@proxy")',
        "print(hunter2=1, hunter2=2)",
    ],
)
def test_nothing_of_the_file_is_quoted(said, content):
    assert "line 1" in said(content) and "hunter2" not in said(content)


def test_a_file_that_cannot_be_opened_has_no_line():
    error = explain(Path("all.py"), PermissionError(13, "Permission denied"))
    assert error.message == "all.py: Permission denied"

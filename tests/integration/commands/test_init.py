"""What a real `git add -A` takes from a lab folder."""

import os
import subprocess

import pytest
from click.testing import CliRunner

from gpulab.commands.init import command


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    return tmp_path


def init(folder):
    result = CliRunner().invoke(command, [str(folder)])
    assert result.exit_code == 0, result.output
    return result.stderr


def write(lab, *names, text="x"):
    for name in names:
        (lab / name).parent.mkdir(parents=True, exist_ok=True)
        (lab / name).write_text(text, encoding="utf-8")
    return set(names)


def staged(lab):
    subprocess.run(["git", "add", "-A"], cwd=lab, check=True)
    return set(subprocess.check_output(["git", "ls-files", "-z"], cwd=lab, encoding="utf-8").split("\0"))


def test_password_files_with_usual_names_stay_out_and_the_labs_work_goes_in(lab):
    init(lab)
    secret = write(lab, "password.txt", "a101/Admin-Password.txt", "passwords/a101", "secret.txt", "机房密码.txt")
    secret |= write(lab, ".practice/password", "pw.txt", "lab.pwd", "pyinfra-debug.log")
    work = write(lab, "gpulab.lock", "deploys/change_password.py", "requirements.txt") | {"group_data/all.py"}
    assert (staged(lab) & secret, work - staged(lab)) == (set(), set())


def test_each_file_that_the_settings_name_stays_out(lab):
    folder = lab / "our lab"
    write(folder, "group_data/a101.py", text='\ufeffwinrm_password_file = "keys/a[1] "')
    write(folder, "group_data/b202.py", text='winrm_password_file = "../outside"')
    write(folder, "group_data/c303.py", text='winrm_password_file: str = "c303.dat"')
    write(folder, "group_data/broken.py", text='proxy = "')
    write(folder, "inventories/lab.csv", text="name,winrm_password_file\npc01,./#一.dat\npc02,\n")
    secret = write(lab, "our lab/keys/a[1] ", "our lab/#一.dat", "our lab/c303.dat")
    others = write(lab, "our lab/keys/a1", "our lab/data/#一.dat")
    said = init(folder)
    assert staged(lab) & (secret | others) == others
    assert "warning: " in said and "broken.py" in said


@pytest.mark.parametrize(
    "theirs", [b"*.bak", "# 备份\r\n*.bak\r\n".encode("gbk"), b"\xef\xbb\xbf*.bak\n!*.txt\n", "x\r\n".encode("utf-16")]
)
def test_a_gitignore_that_is_there_keeps_every_byte_and_grows_once(lab, theirs):
    (lab / ".gitignore").write_bytes(theirs)
    init(lab)
    grown = (lab / ".gitignore").read_bytes()
    init(lab)
    assert grown.startswith(theirs) and (lab / ".gitignore").read_bytes() == grown
    unwanted = write(lab, "password.txt", "depot/file", "__pycache__/a.pyc", *["old.bak"] * (b"bak" in theirs))
    assert staged(lab) & unwanted == set()


def test_a_password_file_that_git_has_already_is_named(lab):
    write(lab, "group_data/all.py", text='winrm_password_file = "admin"')
    write(lab, "admin")
    assert "admin" in staged(lab)
    assert "git rm --cached admin" in init(lab)

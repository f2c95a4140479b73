import json
import shutil
import subprocess
import sys

import pytest

from gpulab.base.shipped import shipped


@pytest.fixture
def lab(tmp_path):
    shutil.copytree(shipped("inventories"), tmp_path / "机房" / "inventories")
    return tmp_path / "机房"


def pyinfra(lab, *arguments):
    command = [sys.executable, "-X", "utf8", "-m", "pyinfra", "inventories/lab.py", "debug-inventory", *arguments]
    return subprocess.run(command, cwd=lab, capture_output=True, encoding="utf-8", check=False)


def test_the_shipped_list_says_how_to_start(lab):
    result = pyinfra(lab)
    assert result.returncode == 2
    assert "lab.csv lists no PCs\nhint: add a row" in result.stderr
    assert "gpulab-practice demo" in result.stderr
    assert "Traceback" not in result.stderr


def test_rows_and_rooms_reach_pyinfra_hosts(lab):
    rows = "name,ip,room,python\npc09,127.0.0.9,一机房,3.10\npc07,127.0.0.7,A101,\npc08,127.0.0.8,class,\npc01,,all,"
    (lab / "inventories/lab.csv").write_text(rows, encoding="utf-8")
    (lab / "group_data").mkdir()
    for group, python in {"all": "3.12", "一机房": "3.9", "A101": "3.11", "class": "3.13"}.items():
        (lab / "group_data" / f"{group}.py").write_text(f"python = {python!r}", encoding="utf-8")
    result = pyinfra(lab, "--json")
    assert result.returncode == 0, result.stderr
    assert [
        (host["name"], host["data"]["winrm_host"], host["data"]["python"]) for host in json.loads(result.stdout)
    ] == [
        ("pc09", "127.0.0.9", "3.10"),
        ("pc07", "127.0.0.7", "3.11"),
        ("pc08", "127.0.0.8", "3.13"),
        ("pc01", "pc01", "3.12"),
    ]
    # debug-inventory lists every host whatever --limit says, so this asks the function behind that option.
    code = """
from pyinfra_cli.cli import _apply_inventory_limit, make_inventory
from pyinfra.api import State
from pyinfra.context import ctx_state
ctx_state.set(State())
print(*sorted(host.name for host in _apply_inventory_limit(make_inventory("inventories/lab.py"), ["pc07", "一机房"])))
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=lab).split() == [b"pc07", b"pc09"]


def test_an_ansible_inventory_reaches_pyinfra_without_its_password(lab):
    text = "[Site:children]\na101\nb202\n[a101]\npc01 ansible_host=127.0.0.7\n[b202]\npc02\n"
    (lab / "inventories/lab.ini").write_text(f"{text}[Site:vars]\nansible_password=hunter2\n", encoding="utf-8")
    (lab / "group_data").mkdir()
    for group, python in {"Site": "3.12", "a101": "3.11"}.items():
        (lab / "group_data" / f"{group}.py").write_text(f"python = {python!r}", encoding="utf-8")
    result = pyinfra(lab, "--json", "--debug")
    found = [(host["data"]["winrm_host"], host["data"]["python"]) for host in json.loads(result.stdout)]
    assert found == [("127.0.0.7", "3.11"), ("pc02", "3.12")]
    assert "hunter2" not in result.stdout + result.stderr

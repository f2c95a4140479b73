import json
from pathlib import Path

from click.testing import CliRunner

from gpulab.commands.hosts import command

LIST = (
    "name,ip,room,mac,proxy,owner\npc07,127.0.1.7,A,,,x\n教师机,127.0.1.8,,02-00-00-00-00-01,http://u:hunter2@proxy,\n"
)


def hosts(tmp_path, monkeypatch, *arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inventories").mkdir()
    (tmp_path / "inventories/lab.csv").write_text(LIST, encoding="utf-8")
    result = CliRunner().invoke(command, arguments, catch_exceptions=False)
    assert "hunter2" not in result.output
    return result


def test_json(tmp_path, monkeypatch):
    first, second = json.loads(hosts(tmp_path, monkeypatch, "--json").stdout)["pcs"]
    assert first.items() >= {"name": "pc07", "address": "127.0.1.7", "groups": ["a"], "mac": None}.items()
    assert (second["name"], second["mac"]) == ("教师机", "02:00:00:00:00:01")


def test_the_table_names_what_was_ignored(tmp_path, monkeypatch):
    result = hosts(tmp_path, monkeypatch, "inventories/lab.csv")
    assert result.stdout.splitlines()[1] == "pc07    127.0.1.7  A     a"
    assert "Ignored columns: owner" in result.stderr


def test_valid_utf_8_is_never_taken_for_gbk():
    sheet = Path(__file__).parents[2] / "support/inputs/pc-lists/utf8-dot.csv"
    assert "Lab·2" in CliRunner().invoke(command, [str(sheet)]).stdout


def test_the_encoding_can_be_named(tmp_path):
    (tmp_path / "lab.csv").write_text("name,room\npc01,模式\n", encoding="gbk")
    assert "模式" in CliRunner().invoke(command, [str(tmp_path / "lab.csv"), "--encoding", "gbk"]).stdout


def test_the_rows_that_gave_no_pc_are_named(tmp_path):
    (tmp_path / "lab.csv").write_text("Our PCs\nname\npc01\n#pc02\nTotal: 1\n", encoding="utf-8")
    assert "lab.csv, rows 1, 4, 5" in CliRunner().invoke(command, [str(tmp_path / "lab.csv")]).stderr

"""A row with a PC in it is read, or a message names it."""

from pathlib import Path

import pytest

from gpulab.errors import GpulabError
from gpulab.inventory.pcs import read_list

INPUTS = Path(__file__).parents[2] / "support/inputs/pc-lists"


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "lab.csv").write_text(text, encoding="utf-8")
        return read_list(tmp_path / "lab.csv")

    return run


def names(listed):
    return " ".join(pc.name for pc in listed.pcs)


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("seat-hash.csv", [(f"pc0{n}", f"127.0.1.{n}", None) for n in range(1, 5)]),
        ("remark-first.csv", [("pc01", "127.0.1.1", None), ("pc02", "127.0.1.2", None)]),
        ("total-room.csv", [("localhost", "localhost", "Total Lab"), ("pc02", "pc02", "A")]),
        ("utf8-dot.csv", [("pc01", "pc01", "Lab·2"), ("pc02", "pc02", "Lab·2")]),
    ],
)
def test_ordinary_lists(file, expected):
    assert [(pc.name, pc.address, pc.room) for pc in read_list(INPUTS / file).pcs] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("room,name\n共1号机房,pc01\n合计,1台\n总计,一台", "pc01"),
        ("notes,name\ntotal rebuild in May,pc01\nTotal,1 PC", "pc01"),
        ("name,host\nTotal,pc01", "Total"),
        ("name,ip,room\npc01,10.0.0.1,Lab\nworkstation,10.0.0.2,Lab", "pc01 workstation"),
        ("name,room,mac\npc01,Lab,\nhost,Lab,02:00:00:00:00:01", "pc01 host"),
        ("ip,type,notes\n10.0.0.1,PC,lab\n10.0.0.2,PC,", "10.0.0.1 10.0.0.2"),
        ("seat,name\n#1,pc01\n2,#pc02\n# a remark", "pc01"),
        ("name,ip\n#pc01,10.0.0.1\n# pc02 is away\npc03,10.0.0.3", "pc03"),
        ("Subnet 10.0.0.0/24\nname,ip\npc01,10.0.0.1\npc02,", "pc01 pc02"),
        ("name,ip,gateway\npc01,10.0.0.1,10.0.0.254\npc02,10.0.0.2,10.0.0.254", "pc01 pc02"),
        ("机号,IP,计算机名,IPv6\n1,10.0.0.1,pc01,fd00::1", "pc01"),
        ("设备名称,位置,计算机名,机房\n台式机,东楼,pc01,A101", "pc01"),
        ("name,ip,host,IPv4 address\npc01,10.0.0.1,pc01.example,10.0.0.1", "pc01"),
        ("name,ip,#computer,#address\npc01,10.0.0.1,pc21,10.0.0.21", "pc01"),
        ('name,notes\npc01,"swapped with\npc02"\npc02,', "pc01 pc02"),
    ],
)
def test_what_is_clear_is_read_without_a_warning(read, text, expected):
    listed = read(text)
    assert (names(listed), listed.warnings) == (expected, [])


@pytest.mark.parametrize(
    ("text", "expected", "words"),
    [
        ("notes,name\n#new card,pc01", "pc01", "row 2: `pc01` is read although"),
        ("seat,name\n1,pc01\n# bought in May, all of them", "pc01", "row 3: the row is left out"),
        ("room,name\nA,pc01\n#2 Lab,pc02", "pc01", "row 3: the row is left out"),
        ("name,ip\npc01,10.0.0.1\n#2,10.0.0.2", "pc01", "row 3: `#2` is left out"),
        ("name,room\npc01,Lab\nworkstation,Lab", "pc01", "row 3: `workstation` is taken for a header"),
        ("a01,10.0.0.1\nname,ip\npc02,10.0.0.2", "pc02", "row 1: `10.0.0.1` is left out"),
        ("Computer\npc01\nname,ip\npc02,10.0.0.2", "pc02", "row 2: `pc01` is left out"),
        ("seat,name\n1,pc01\npc02", "pc01", "row 3: `pc02` is left out"),
        ("seat,name,ip\n1,pc01,10.0.0.1\n2;teacher;10.0.0.2", "pc01", "row 3: `10.0.0.2` is left out"),
        ('name,notes\npc01,"\npc02,"\npc03,', "pc01 pc03", "row 2, column B: `pc02` is inside this cell"),
        ("name,ip,name.1,ip.1\npc01,10.0.0.1,pc21,10.0.0.21", "pc01", "row 2, column C: `pc21` is in a column"),
        ("name,,\npc01,,pc21", "pc01", "row 2, column C: `pc21` is in a column"),
        ("name,ip,x,y\na,10.0.0.1,c,10.0.0.3\nb,10.0.0.2,d,10.0.0.4", "a b", "column D: `10.0.0.3` is in a column"),
        ("name,room,ip\npc01,A,10.0.0.1\npc02,10.0.0.2", "pc01 pc02", "row 3: `pc02` seems to have its cells"),
        ("name,ip,room\npc01,10.0.0.1,A\npc02,A", "pc01 pc02", "row 3: `pc02` seems to have its cells"),
        ("name,ip\npc01,10.0.0.1\n10.0.0.2,pc02", "pc01 10.0.0.2", "row 3: `10.0.0.2` seems to have its cells"),
        ("name\npc01-pc40", "pc01-pc40", "row 2: `pc01-pc40` is read as one PC"),
        ("name,ip\n机房1,\npc01,10.0.0.1", "机房1 pc01", "row 2: `机房1` is taken for a PC"),
        ("room,name\nA,pc01\n,pc02\nB,pc03\n,pc04", "pc01 pc02 pc03 pc04", "row 3: `pc02` has no room"),
    ],
)
def test_what_is_doubtful_draws_one_warning(read, text, expected, words):
    listed = read(text)
    (warning,) = listed.warnings
    assert names(listed) == expected
    assert words in warning


def test_equal_warnings_become_one_with_a_count(read):
    (warning,) = read("notes,name\n" + "".join(f"#new card,pc{n}\n" for n in range(40))).warnings
    assert "39 more" in warning


@pytest.mark.parametrize(
    "text",
    [
        (INPUTS / "side-by-side.csv").read_text(encoding="utf-8"),
        "name,ip,computer,address\nada,10.0.0.1,bob,10.0.0.2",
        "ip,name,IP address,host\n10.0.0.1,ada,10.0.0.2,bob",
        "name,room,computer,lab\npc01,A,pc21,B",
        "name,,computer\nada,,bob",
        "name,ip,name,ip\npc01,10.0.0.1,pc21,10.0.0.21",
    ],
)
def test_tables_side_by_side_are_refused(read, text):
    with pytest.raises(GpulabError, match="side by side"):
        read(text)


@pytest.mark.parametrize("file", ["seat-hash.csv", "remark-first.csv", "total-room.csv"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_the_way_of_saving_and_a_title_change_nothing(tmp_path, file, separator, encoding):
    text = "Our PCs,\n\n" + (INPUTS / file).read_text(encoding="utf-8")
    (tmp_path / file).write_bytes(text.replace(",", separator).replace("\n", "\r\n").encode(encoding))
    assert read_list(tmp_path / file).pcs == read_list(INPUTS / file).pcs


def test_a_login_in_the_wrong_column_is_not_shown(read):
    with pytest.raises(GpulabError) as refused:
        read("name,address\npc01,http://lab:s3cret@proxy.invalid:8080\n")
    assert "proxy.invalid" in refused.value.render() and "s3cret" not in refused.value.render()

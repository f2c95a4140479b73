import csv
import datetime
import io
import zipfile

import openpyxl
import pytest

from gpulab.errors import GpulabError
from gpulab.inventory import Pc, pyinfra_groups, read_pcs
from gpulab.inventory.pcs import read_list
from gpulab.settings import Settings

MAC = "00:1a:2b:3c:4d:5e"


@pytest.fixture
def sheet(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "lab.csv").write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
        return tmp_path / "lab.csv"

    return write


def workbook(path, *sheets, change=lambda book: None):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        page = book.create_sheet(f"S{number}") if number else book.active
        for row in rows:
            page.append(row)
    change(book)
    book.save(path)
    return path


def refusal(path):
    with pytest.raises(GpulabError) as caught:
        read_pcs(path)
    return caught.value.render()


def one_setting(sheet, name, text):
    out = io.StringIO()
    csv.writer(out).writerows([["name", name], ["pc01", text]])
    return sheet(out.getvalue())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gbk"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t", "，"])
def test_a_messy_chinese_sheet(sheet, encoding, delimiter):
    text = (
        "机房电脑清单\r\n\r\n序号|计算机名 (必填)| IP 地址|机房|MAC地址|frozen|备注\r\n"
        "1| pc01 |１０.０.０.１|一机房|00-1A-2B-3C-4D-5E|是|靠窗\r\n||||||\r\n"
        "2|教师机|10。0。0。002|一机房|无|否|\r\n合计|2|||||\r\n"
    )
    assert read_pcs(sheet(text.replace("|", delimiter), encoding)) == [
        Pc("pc01", "10.0.0.1", "一机房", [MAC], {"frozen": True}),
        Pc("教师机", "10.0.0.2", "一机房", [], {"frozen": False}),
    ]


@pytest.mark.parametrize(
    ("room", "encoding"),
    [
        ("Größe", "cp1252"),
        ("机房1", "gbk"),
        *((room, "utf-8") for room in ("Lab·2", "Sala Ż", "Lab §2")),
        ("Plzeň", "utf-8"),
        ("一机房", "gbk"),
        ("Büro", "utf-8"),
    ],
)
def test_the_encoding_of_a_very_short_list(sheet, room, encoding):
    assert read_pcs(sheet(f"name,room\r\npc0,{room}\r\n", encoding))[0].room == room


@pytest.mark.parametrize(
    ("room", "encoding"),
    [("α1", "utf-8"), ("Lab·2", "utf-8"), ("Büro", "cp1252"), *((room, "gbk") for room in ("一机房", "机房1", "A楼"))],
)
def test_the_encoding_of_a_rooms_list_whose_only_foreign_word_is_the_rooms_name(sheet, room, encoding):
    rows = "".join(f"pc{n:02},192.168.1.{n},{room},00-1A-2B-3C-4D-{n:02X}\r\n" for n in range(1, 31))
    assert {pc.room for pc in read_pcs(sheet(f"name,ip,room,mac\r\n{rows}", encoding))} == {room}


@pytest.mark.parametrize(("room", "encoding"), [("模式", "gbk"), ("A楼", "gbk"), ("Büro", "cp1252"), ("機房", "big5")])
def test_a_named_encoding_is_used(sheet, room, encoding):
    path = sheet(f"name,room\r\npc0,{room}\r\n", encoding)
    assert read_pcs(path, encoding=encoding)[0].room == room
    assert pyinfra_groups(path.with_suffix(".py"), encoding=encoding)[room] == ["@winrm/pc0"]


@pytest.mark.parametrize(("encoding", "said"), [("utf-8", "not text in utf-8"), ("rot13", "not an encoding")])
def test_a_named_encoding_that_does_not_fit_is_refused(sheet, encoding, said):
    with pytest.raises(GpulabError, match=said):
        read_pcs(sheet("name,room\npc0,机房", "gbk"), encoding=encoding)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hostname\npc01\n", [("pc01", "pc01")]),
        ("ip\n10.0.0.1\n", [("10.0.0.1", "10.0.0.1")]),
        ("name,host\npc01,a.example\n", [("pc01", "a.example")]),
        ("host,IPv4 Address\npc01,10.0.0.1\npc02,DHCP", [("pc01", "10.0.0.1"), ("pc02", "pc02")]),
        ('#TYPE Selected.ADComputer\n"Name","DNSHostName"\n"PC1","pc1.example"', [("PC1", "pc1.example")]),
        ("sep=;\nname;ip\npc01;fd00::1", [("pc01", "fd00::1")]),
        ("Computer\nname,notes\npc01,old", [("pc01", "pc01")]),
        ("name,ip\n计算机名,IP地址\na1,10.0.0.1\n\ufeffname,ip\n#a2,10.0.0.2", [("a1", "10.0.0.1")]),
        ("seat,name\n#1,pc01\n", [("pc01", "pc01")]),
        ("name,ip\npc[09-10],10.0.0.[9-10]", [("pc09", "10.0.0.9"), ("pc10", "10.0.0.10")]),
        ("name\nr[1-2]-[1:1]", [("r1-1", "r1-1"), ("r2-1", "r2-1")]),
        ("name\ntotal-1\nTotal: 1", [("total-1", "total-1")]),
        ("name,address\n", []),
        ("", []),
    ],
)
def test_names_and_addresses(sheet, text, expected):
    assert [(pc.name, pc.address) for pc in read_pcs(sheet(text))] == expected


@pytest.mark.parametrize("text", ["00-1A-2B-3C-4D-5E", "001a.2b3c.4d5e", "001A2B3C4D5E", "00 1a 2b 3c 4d 5e"])
def test_mac_spellings(sheet, text):
    assert read_pcs(sheet(f"name,mac,Wireless MAC\npc01,{text} 02:00:00:00:00:01,02:00:00:00:00:02"))[0].macs == [
        MAC,
        "02:00:00:00:00:01",
        "02:00:00:00:00:02",
    ]


def test_pcs_share_an_address_on_different_ports(sheet):
    pcs = read_pcs(sheet("name,address,winrm_port\na,127.0.0.1,15985\nb,127.0.0.1:15986,"))
    assert [(pc.address, pc.settings["winrm_port"]) for pc in pcs] == [("127.0.0.1", 15985), ("127.0.0.1", 15986)]


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("python", "3.10", "3.10"),
        ("python", '="3.10"', "3.10"),
        ("torch", "v2.1", "2.1"),
        ("CUDA Toolkit", "None", "none"),
        ("conda", "Miniforge", "miniforge"),
        ("max_changing", "５", 5),
        ("winrm_https", "True", True),
        ("winrm_user", r"LAB\admin", r"LAB\admin"),
        ("winrm_certificate", "0" * 64, "0" * 64),
        (
            "packages",
            "numpy >= 1.26, <2, ray[data,train] tqdm；a",
            ["numpy >= 1.26, <2", "ray[data,train]", "tqdm", "a"],
        ),
        ("packages", """["a; python_version<'4'"]""", ["a; python_version<'4'"]),
        ("idle_accounts", "Lab User, kiosk", ["Lab User", "kiosk"]),
        ("winrm_allow_from", "10.0.0.0/24 10.1.0.1", ["10.0.0.0/24", "10.1.0.1"]),
        ("envs", "ml; dl", {"ml": {}, "dl": {}}),
    ],
)
def test_a_column_sets_its_setting(sheet, name, text, value):
    assert list(read_pcs(one_setting(sheet, name, text))[0].settings.values()) == [value]


def test_every_yes_or_no_setting_takes_chinese(sheet):
    names = [name for name, field in Settings.model_fields.items() if "bool" in str(field.annotation)]
    path = sheet(",".join(["name", *names]) + "\npc01" + ",是" * len(names))
    assert read_pcs(path)[0].settings == dict.fromkeys(names, True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name\npc01\n\nPC01", "row 4, column A: the name `PC01` is already that of pc01 in row 2"),
        ("name,ip\na,10.0.0.1\nb,10.0.0.01", "row 3, column B: the address `10.0.0.1` is already"),
        (f"name,mac\npc[1-2],{MAC}", "column B: the MAC"),
        ("name,ip\na,10.0.0.256", "row 2, column B (ip): `10.0.0.256` is not an IP address"),
        ("name,ip\na,10.0.0", "is not an IP address"),
        ("name,ip\na,10.0.0.1O", "is not an IP address"),
        ("name,ip\na,#N/A", "the formula has no result"),
        ("name,ip\npc[1-3],10.0.0.[1-2]", "3 names do not match 2 addresses"),
        ("name\npc[9-1]", "runs backwards"),
        ("name,ip\n$(calc),10.0.0.1", "is not a PC's name"),
        ("name\nall", "cannot be named `all`"),
        ("name,mac\na,1.12233E+11", "is not a MAC address"),
        (f"name,mac\n,{MAC}", "row 2: the PC has no name and no address"),
        ("name,python\na,3.1", "row 2, column B (python): `python` 3.1 may be 3.10"),
        ("name,driver\na,576.8", "may be 576.80"),
        ("name,torch\na,2002/5/1", "number or date"),
        ("name;python\na;3,12", "number or date"),
        ("name,reboot\na,maybe", "neither yes nor no"),
        ("name,winrm_port\na,70000", "less than or equal to 65535"),
        ("""name,envs\na,{'ml': {'trch': '2.5'}}""", "is not a value for `envs`"),
        ("name,PyTorch\na,2.5.1", "did you mean `torch`?"),
        ("name,winrm prot\na,1", "did you mean `winrm_port`?"),
        ("name,CUDA版本\na,12.6", "did you mean `cuda_toolkit`?"),
        ("name,ip,name,ip\n", "column C: a second column is named `name`"),
        ("name,ip\na,10.0.0.1\nname,mac,ip\n", "row 3: this header has other columns"),
        ("name,packages\na,numpy,pandas", "row 2, column C: the row has more cells"),
        ('name,notes\na,"open\nb,fine', 'row 2, column B: a `"` is never closed'),
        ("pc01,10.0.0.1", "no header row"),
        ("name\npc[1-999999999]", "5,000 PCs"),
        ("name\na[1-3000]\nb[1-3000]", "at most 5,000 PCs"),
        pytest.param("name\n" + "x" * 2_000_000, "at most 2 MB", id="huge"),
        (b"\xd0\xcf\x11\xe0rest", "old .xls"),
        (b"PK\x03\x04rest", "damaged"),
    ],
)
def test_a_mistake_is_named(sheet, text, words):
    assert words in refusal(sheet(text))


@pytest.mark.parametrize("header", ["Password", "winrm_password", "管理员密码", "# pwd", "winrm_password_env", "proxy"])
def test_a_password_is_refused_and_not_shown(sheet, header):
    message = refusal(one_setting(sheet, header, "hunter2!"))
    assert "column B" in message
    assert "hunter2" not in message


def test_doubtful_columns_and_rows_draw_a_warning(sheet):
    listed = read_list(sheet("name,ip,Port,Notes,#torch\npc01,10.0.0.1,1,2,3\nWritten-by-me"))
    assert listed.ignored_columns == ["Port", "Notes", "#torch"]
    assert listed.pcs[0].settings == {}
    port, signature = listed.warnings
    assert "rename it to `winrm_port`" in port
    assert "row 3: `Written-by-me` is taken for a PC" in signature


def test_a_workbook_with_merged_rooms_and_several_sheets(tmp_path):
    def change(book):
        book.active.merge_cells("B3:B4")
        book["S2"].sheet_state = "hidden"

    first = [["Title"], ["name", "room", "reboot", "winrm_port"], ["a", 301, False, 5985.0], ["b"]]
    path = workbook(tmp_path / "lab.xlsx", first, [["host"], ["c"]], [["host"], ["retired"]], change=change)
    assert read_pcs(path) == [
        Pc("a", "a", "301", [], {"reboot": False, "winrm_port": 5985}),
        Pc("b", "b", "301"),
        Pc("c", "c"),
    ]
    assert f"{path}, sheet S2, which is hidden" in read_list(path).skipped


@pytest.mark.parametrize(
    ("value", "words"), [(3.12, "into the number"), (datetime.date(2026, 3, 10), "into the date"), ("=C1", "no result")]
)
def test_a_version_that_a_workbook_has_changed(tmp_path, value, words):
    message = refusal(workbook(tmp_path / "lab.xlsx", [["name", "python"], ["a", value]]))
    assert "row 2, column B" in message
    assert words in message


def test_a_workbook_that_unpacks_to_too_much(tmp_path):
    with zipfile.ZipFile(tmp_path / "lab.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 20_000_001)
    assert "20 MB when unpacked" in refusal(tmp_path / "lab.xlsx")


def test_rooms_become_groups_that_mean_nothing_else(sheet):
    path = sheet("name,room\np1,A 101\np2,a 101\np3,all\np4,p1\np5,GPU Lab\np6,class\np7,_x\np8,self\np9,room all")
    groups = pyinfra_groups(path.with_suffix(".py"))
    assert groups.pop("all")[0] == ("@winrm/p1", {"winrm_host": "p1", "room": "A 101"})
    assert {name: "".join(host[-1] for host in hosts) for name, hosts in groups.items()} == {
        **{"a_101": "12", "A 101": "12", "a 101": "12", "room_room_all": "3", "room_p1": "4", "room_gpu_lab": "5"},
        **{"GPU Lab": "5", "class": "6", "x": "7", "room_self": "8", "room_all": "9", "room all": "9"},
    }


def test_only_one_file_may_list_pcs(sheet, tmp_path, capsys):
    workbook(tmp_path / "lab.xlsx", [["name"], ["a"]])
    sheet("name\n")
    assert pyinfra_groups(tmp_path / "lab.py") == {"all": [("@winrm/a", {"winrm_host": "a"})]}
    sheet("name\nb")
    with pytest.raises(SystemExit, match="2"):
        pyinfra_groups(tmp_path / "lab.py")
    assert "error: both" in capsys.readouterr().err

"""Ansible's INI inventories."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from gpulab.commands.hosts import command
from gpulab.errors import GpulabError
from gpulab.inventory import Pc, pyinfra_groups, read_pcs
from gpulab.inventory.pcs import read_list

INPUTS = Path(__file__).parents[2] / "support/inputs/pc-lists"
CAMPUS = """\
; the east building
spare ansible_host=127.0.0.9

[East:children]
a101  # ground floor
b202

[a101]
pc[01:02]
teacher:5986 ansible_host=127.0.0.3 ansible_user='LAB\\ada' mac=02-00-00-00-00-03

[b202]
pc21

[teachers]
teacher

[a101:vars]
ansible_user = "first floor"

[East:vars]
ansible_user=east

[all:vars]
ansible_user=anyone
"""


@pytest.fixture
def write(tmp_path):
    def run(text, name="lab.ini", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return run


def test_a_university_labs_inventory():
    http = {"winrm_port": 5985, "winrm_https": False}
    assert read_pcs(INPUTS / "ansible.ini") == [
        Pc("127.0.7.30", "127.0.7.30", "room1", settings=http),
        Pc("127.0.7.31", "127.0.7.31", "room1", settings=http),
        Pc("127.0.7.58", "127.0.7.58", "room2"),
    ]


@pytest.mark.parametrize("name", ["lab.ini", "hosts", "hosts.txt", "lab.csv"])
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_the_nearest_variable_wins_however_the_file_is_saved(write, name, encoding, line_end):
    own = {"winrm_port": 5986, "winrm_https": True, "winrm_user": "LAB\\ada"}
    listed = read_list(write(CAMPUS.replace("\n", line_end), name, encoding))
    assert listed.warnings == []
    assert listed.pcs == [
        Pc("spare", "127.0.0.9", settings={"winrm_user": "anyone"}),
        Pc("pc01", "pc01", "a101", settings={"winrm_user": "first floor"}),
        Pc("pc02", "pc02", "a101", settings={"winrm_user": "first floor"}),
        Pc("teacher", "127.0.0.3", "a101", ["02:00:00:00:00:03"], own),
        Pc("pc21", "pc21", "b202", settings={"winrm_user": "east"}),
    ]


def test_every_section_is_a_group_and_parents_come_first(write):
    groups = pyinfra_groups(write(CAMPUS).with_suffix(".py"))
    assert list(groups) == ["all", "east", "East", "teachers", "a101", "b202"]
    assert groups["east"] == [f"@winrm/{name}" for name in ("pc01", "pc02", "teacher", "pc21")]
    shown = json.loads(CliRunner().invoke(command, [str(write(CAMPUS)), "--json"]).stdout)
    assert shown["pcs"][3]["groups"] == ["east", "teachers", "a101"]


def test_a_second_list_with_pcs_is_named(write):
    write("name\npc01", "lab.csv")
    result = CliRunner().invoke(command, [str(write("pc02").with_suffix(".py"))])
    assert "lab.csv and" in str(result.exception)
    assert "lab.ini list PCs" in str(result.exception)


@pytest.mark.parametrize(
    ("text", "rooms"),
    [
        ("[windows]\npc[1:2]\n[a]\npc1\n[b]\npc1", ["a", "windows"]),
        ("[all]\npc1\n[ungrouped]\npc2", [None, None]),
        ("[a]\npc1 room=A-101\n[一机房]\npc2", ["A-101", "一机房"]),
    ],
)
def test_rooms(write, text, rooms):
    assert [pc.room for pc in read_pcs(write(text))] == rooms


@pytest.mark.parametrize(("priority", "user"), [("", "bob"), ("ansible_group_priority=2", "ada")])
def test_of_two_equal_sections_the_later_name_or_the_priority_wins(write, priority, user):
    text = f"[b]\npc1\n[a]\npc1\n[b:vars]\nansible_user=bob\n[a:vars]\nansible_user=ada\n{priority}"
    assert read_pcs(write(text))[0].settings == {"winrm_user": user}


@pytest.mark.parametrize(
    ("line", "addresses"),
    [
        ("pc[08:10]", "pc08 pc09 pc10"),
        ("pc[9:10].lab", "pc9.lab pc10.lab"),
        ("pc[01:06:2]", "pc01 pc03 pc05"),
        ("pc[:1]", "pc0 pc1"),
        ("[a:b]-[1:2]x", "a-1x a-2x b-1x b-2x"),
        ("127.0.0.[1:2]:5985", "127.0.0.1 127.0.0.2"),
        ("[::1]:5985", "::1"),
        ('pc[1:2] ansible_host="{{ inventory_hostname }}.lab"', "pc1.lab pc2.lab"),
        ("pc1 ansible_host=127.0.0.1 ansible_winrm_host=127.0.0.2", "127.0.0.2"),
        ("pc1\tansible_ssh_host=127.0.0.1 ; Ada's", "127.0.0.1"),
    ],
)
def test_ranges_and_addresses(write, line, addresses):
    assert [pc.address for pc in read_pcs(write(f"[a]\n{line}"))] == addresses.split()


@pytest.mark.parametrize(
    ("variables", "settings"),
    [
        ("python=/usr/bin/python3", {}),
        ("ansible_connection=winrm", {"winrm_https": True}),
        ("Ansible_Connection=WinRM", {"winrm_https": True}),
        ("ansible_port=5986", {"winrm_port": 5986, "winrm_https": True}),
        ("ansible_winrm_port=80 ansible_winrm_scheme=http", {"winrm_port": 80, "winrm_https": False}),
        ("ansible_connection=psrp ansible_psrp_protocol=http", {"winrm_https": False}),
        ("ansible_winrm_transport=credssp,kerberos", {"winrm_auth": "kerberos"}),
        ("ansible_winrm_ca_trust_path=ca.pem", {"winrm_ca_file": "ca.pem"}),
        (r"ansible_user=LAB\nina", {"winrm_user": r"LAB\nina"}),
        (r"ansible_user=LAB\\nina", {"winrm_user": r"LAB\nina"}),
        ("winrm_password_env=GPULAB_PASSWORD_A", {"winrm_password_env": "GPULAB_PASSWORD_A"}),
    ],
)
def test_connection_variables(write, variables, settings):
    listed = read_list(write(f"pc1 {variables}"))
    assert (listed.pcs[0].settings, listed.warnings) == (settings, [])


@pytest.mark.parametrize(
    ("variables", "pcs", "words"),
    [
        ("ansible_connection=local", 0, "is left out"),
        ("ansible_connection=ssh ansible_port=2222", 2, "its port is not used"),
        ("ansible_port=22", 2, "its port is not used"),
        ("ansible_user='{{ vault_user }}'", 2, "`ansible_user` is ignored"),
    ],
)
def test_what_gpulab_cannot_follow_draws_one_warning(write, variables, pcs, words):
    listed = read_list(write(f"pc[1:2] {variables}"))
    (warning,) = listed.warnings
    assert [pc.settings for pc in listed.pcs] == [{}] * pcs
    assert words in warning


def test_certificates_are_never_ignored(write):
    (warning,) = read_list(write("pc1:5986 ansible_winrm_server_cert_validation=ignore")).warnings
    assert "certificate checked all the same" in warning


def test_what_is_not_read_is_named(write, tmp_path):
    (tmp_path / "host_vars").mkdir()
    path = write("pc1\npc2 seat=2")
    assert read_list(path).skipped == [f"{path}, variables in line 2", str(tmp_path / "host_vars")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[a]\npc1\n[a:vars]\npc2 ansible_host=127.0.0.2", "line 4: a variable is not"),
        ("[a]\npc1\n[a:vars]\npc2", "line 4: a variable is not"),
        ("[a]\npc1 pc2", "line 2: a variable is not"),
        ("[a]\npc1\n[b:children]\npc2", "line 4: the file has no such section"),
        ("[a]\npc1\n[A:vars]\nansible_port=5985", "line 3: the file has no such section"),
        ("[a]\npc1\n[a:var]", "line 3: this is no known kind"),
        ("[a:children]\nb\n[b:children]\na", "line 2: this section is inside itself"),
        ("[a\npc1", "line 1: the line does not start"),
        ("pc[9:1]", "line 1: the line does not start"),
        ("pc[1:9:0]", "line 1: the line does not start"),
        ("pc[a:9]", "line 1: the line does not start"),
        ("pc[1:999999999]", "line 1: the line does not start"),
        ("a[1:4000]\nb[1:4000]", "too large"),
        ("7.59", "line 1: this is not an IP address"),
        ("pc1 ansible_port=many", "line 1: the value of `ansible_port`"),
        ("pc1 ansible_host='{{ ip }}'", "line 1: `ansible_host` is a template"),
        ("pc[1:2] ansible_host=127.0.0.1", "the address `127.0.0.1` is already that of pc1"),
        ("pc1\nPC1", "line 2: the name `PC1` is already"),
    ],
)
def test_a_mistake_is_refused_with_its_line(write, text, words):
    with pytest.raises(GpulabError, match=words):
        read_pcs(write(text))


@pytest.mark.parametrize("name", ["lab.ini", "lab.csv"])
@pytest.mark.parametrize(
    "lines",
    [
        "pc2 ansible_password=hunter2",
        "pc2 seat=2 ansible_password=hunter2",
        "pc2 ansible_password=my hunter2",
        "pc2 ansible_password=my hunter2=",
        "pc2 ansible_password='hunter2",
        "pc2 ansible_user='ada ansible_password='hunter2",
        "pc2 ansible_user=ada,ansible_password=hunter2",
        "pc2 ansible_user=ada:hunter2",
        "pc2 ansible_host=ada:hunter2@pc2",
        "pc2,ansible_password=hunter2",
        "ansible_password=hunter2",
        "ansible_password = hunter2",
        "[pc:vars]\nansible_winrm_pass=hunter2",
        "[pc:vars]\nansible_password: hunter2",
        "[pc:vars]\nansible_user=ada ansible_password=hunter2",
        "[pc:vars]\nansible_user=ada # hunter2",
        "[pc:vars]\nwinrm_password=hunter2",
        "[pc:vars] ansible_password=hunter2",
        "[site:children]\nansible_password=hunter2",
    ],
)
def test_a_password_is_never_shown_or_kept(write, name, lines):
    try:
        shown = repr(read_list(write(f"[pc]\npc1\n{lines}", name)))
    except GpulabError as error:
        shown = error.render()
        assert ", line " in shown
    assert "hunter2" not in shown


def test_unused_passwords_draw_one_warning(write):
    (warning,) = read_list(write("pc1 ansible_password=a\npc2 ansible_ssh_pass=b")).warnings
    assert "line 1: gpulab does not use the password" in warning


@pytest.mark.parametrize(
    "text",
    ["[Lab 1]\nname,ip\npc1,", "name,notes\npc1,ansible_host=x", "name\tnotes\npc1\tansible_host=x", "[name]\npc1"],
)
def test_a_table_is_not_taken_for_an_inventory(write, text):
    assert read_pcs(write(text, "lab.csv")) == [Pc("pc1", "pc1")]


def test_yaml_is_refused_by_name(write):
    with pytest.raises(GpulabError, match="is YAML"):
        read_pcs(write("all:\n  hosts:\n    pc1:", "hosts.yml"))


def test_a_port_after_the_name_counts_only_where_the_pc_is_first_listed(write):
    assert read_pcs(write("[a]\npc1:5985\n[b]\npc1:5986"))[0].settings["winrm_port"] == 5985

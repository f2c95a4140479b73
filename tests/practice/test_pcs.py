"""The practice PCs behave like Windows where gpulab depends on it. Stock pywinrm is the client."""

import contextlib
import hashlib
import json
import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
import winrm
from support.waiting import wait_until
from winrm.exceptions import InvalidCredentialsError

from gpulab_practice.clone import unshare
from gpulab_practice.folder import command
from gpulab_practice.lab import PracticeLab
from gpulab_practice.wine import POWERSHELL

ENVIRONMENT = r"HKLM:\System\CurrentControlSet\Control\Session Manager\Environment"
HELPERS = """
$ErrorActionPreference = 'Stop'
function Refusal($Action) { try { $null = & $Action; 'accepted' } catch { $_.FullyQualifiedErrorId } }
function Add-Task($Name, $Arguments, [switch]$AnyPower) {
    $action = New-ScheduledTaskAction -Execute powershell.exe -Argument "-NoProfile $Arguments"
    $principal = New-ScheduledTaskPrincipal -UserId S-1-5-18 -LogonType ServiceAccount -RunLevel Highest
    $settings = New-ScheduledTaskSettingsSet -AllowStartIfOnBatteries:$AnyPower
    $null = Register-ScheduledTask -TaskName $Name -Action $action -Principal $principal -Settings $settings
    Start-ScheduledTask -TaskName $Name
}
function State($Name) { [string](Get-ScheduledTask -TaskName $Name).State }
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with PracticeLab(tmp_path_factory.mktemp("practice") / "机房 1").up() as running:
        yield running


@pytest.fixture
def pc(lab):
    yield lab.add("pc01", ["10de:1347", "10de:2503"])
    lab.remove("pc01")


def session(pc):
    return winrm.Session(pc.server.url, (pc.user, pc.password), transport="ntlm", proxy=None)


def ask(pc, expression, first=""):
    code, text = pc.powershell(f"{HELPERS}\n{first}\nConvertTo-Json -Depth 4 -InputObject ({expression})")
    assert code == 0, text
    return json.loads(text)


@pytest.mark.long
def test_commands_get_input_exit_codes_and_the_machine_environment(pc):
    path = ask(pc, f"(Get-Item '{ENVIRONMENT}').GetValue('Path', $null, 'DoNotExpandEnvironmentNames')")
    assert path.startswith("%SystemRoot%\\system32;")
    longer = path + ";C:\\实验" * 1000
    assert pc.powershell(f"Set-ItemProperty '{ENVIRONMENT}' Path '{longer}' -Type ExpandString") == (0, "")

    protocol = session(pc).protocol
    shell = protocol.open_shell(codepage=65001)
    script = '-NoProfile -Command "[Console]::Write([Console]::In.ReadToEnd() + $env:Path); exit 3010"'
    started = protocol.run_command(shell, POWERSHELL, [script])
    protocol.send_command_input(shell, started, "你好".encode(), end=True)
    stdout, _, code = protocol.get_command_output(shell, started)
    assert code == 3010
    assert stdout.decode().startswith("你好C:\\windows\\")
    assert stdout.decode().endswith(";C:\\实验" * 1000)


@pytest.mark.long
def test_wmi_shows_the_hardware_and_refuses_bad_queries(pc):
    devices = r"""@(Get-CimInstance -ClassName Win32_PnPEntity -Filter "PNPDeviceID LIKE 'PCI\\VEN_10DE%'")"""
    video = "@(Get-CimInstance -ClassName Win32_VideoController | Where-Object PNPDeviceID -like '*10DE*')"
    pc.log_on("学生")
    bare = ask(
        pc,
        f"""@{{ devices = {devices}; video = {video}; arguments = [string]$PSNativeCommandArgumentPassing
            owners = @(Get-CimInstance Win32_Process -Filter "Name = 'explorer.exe'" |
                ForEach-Object {{ (Invoke-CimMethod -InputObject $_ -MethodName GetOwner).User }})
            me = (Get-CimInstance Win32_Process -Filter "ProcessId = $PID").ExecutablePath
            refusals = (Refusal {{ Get-CimInstance Win32_Nothing }}),
                (Refusal {{ Get-CimInstance Win32_PnPEntity -Filter "PNPDeviceID LIKE 'PCI\\VEN%'" }}),
                (Refusal {{ Get-CimInstance Win32_Service -Filter "Colour = 'red'" }}),
                (Refusal {{ Get-CimInstance -Namespace root/standardcimv2/embedded -ClassName UWF_Filter }}) }}""",
    )
    problems = {device["CompatibleID"][3][-4:]: device["ConfigManagerErrorCode"] for device in bare["devices"]}
    assert problems == {"0302": 28, "0403": 0, "0300": 28}
    assert [card["Name"] for card in bare["video"]] == ["Microsoft 基本显示适配器"]
    assert (bare["owners"], bare["me"].lower(), bare["arguments"]) == (["学生"], POWERSHELL.lower(), "Legacy")
    assert [text[8:18] for text in bare["refusals"]] == ["0x80041010", "0x80041017", "0x80041017", "0x8004100e"]

    pc.set_driver("582.28")
    assert [card["DriverVersion"] for card in ask(pc, video)] == ["32.0.15.8228"] * 2


@pytest.mark.long
def test_acls_are_inherited_until_protected_and_signatures_cover_the_file(pc):
    body = b"MZ program"
    trailer = f"\nPRACTICE-SIGNATURE {hashlib.sha256(body).hexdigest()} CN=Maker, O=Maker Inc\n".encode()
    folder = pc.path(r"C:\ProgramData\app")
    folder.mkdir()
    for name, content in {"a": body + trailer, "b": b"x" + body + trailer, "c": body}.items():
        (folder / name).write_bytes(content)
    before, after, signatures = ask(
        pc,
        r"""$before, (Get-Acl -LiteralPath C:\ProgramData\app\a).Sddl, @('a', 'b', 'c' | ForEach-Object {
            $signature = Get-AuthenticodeSignature -LiteralPath C:\ProgramData\app\$_
            "$($signature.Status) $($signature.SignerCertificate.Subject)" })""",
        first=r"""$acl = Get-Acl -LiteralPath C:\ProgramData\app
            $before = $acl.Sddl
            $acl.SetSecurityDescriptorSddlForm('O:BAD:P(A;OICI;FA;;;BA)(A;OICI;0x1200a9;;;S-1-5-32-545)')
            Set-Acl -LiteralPath C:\ProgramData\app -AclObject $acl""",
    )
    assert "(A;CIID;DCLCRPCR;;;BU)" in before
    assert after.endswith("D:AI(A;ID;FA;;;BA)(A;ID;0x1200a9;;;BU)")
    assert signatures == ["Valid CN=Maker, O=Maker Inc", "HashMismatch CN=Maker, O=Maker Inc", "NotSigned "]


@pytest.mark.long
@pytest.mark.parametrize(
    "work",
    [
        r"Set-Acl -LiteralPath C:\ProgramData -AclObject (Get-Acl -LiteralPath C:\ProgramData)",
        "Register-ScheduledTask same -Action (New-ScheduledTaskAction whoami.exe) -Force"
        " -Principal (New-ScheduledTaskPrincipal SYSTEM); Start-ScheduledTask same",
        "try { New-NetFirewallRule -Name same -DisplayName same; Remove-NetFirewallRule -Name same }"
        " catch { if ($_.CategoryInfo.Category -notin 'ResourceExists', 'ObjectNotFound') { throw } }",
    ],
    ids=["acl", "task", "rule"],
)
def test_two_scripts_may_change_the_same_thing_at_once(pc, work):
    def repeat(me, other):
        meet = rf"Set-Content C:\{me} ''; while (-not (Test-Path C:\{other})) {{ Start-Sleep -Milliseconds 10 }}"
        return ask(pc, f"@(1..300 | ForEach-Object {{ Refusal {{ {work} }} }} | Sort-Object -Unique)", first=meet)

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(repeat, "ab", "ba")) == [["accepted"]] * 2


@pytest.mark.long
def test_a_task_outlives_its_shell_but_not_a_reboot(pc):
    pc.path(r"C:\job.ps1").write_text("Add-Content $args[0] $env:USERNAME; Start-Sleep 600", encoding="ascii")
    pc.set(on_battery=True)
    started = session(pc).run_ps(
        HELPERS
        + r"""Add-Task good '-ExecutionPolicy Bypass -File C:\job.ps1 C:\good' -AnyPower
        Start-ScheduledTask -TaskName good
        Add-Task restricted '-File C:\job.ps1 C:\restricted' -AnyPower
        Add-Task mains '-ExecutionPolicy Bypass -File C:\job.ps1 C:\mains'"""
    )
    assert started.status_code == 0, started.std_err
    wait_until(pc.path(r"C:\good").exists)
    wait_until(lambda: ask(pc, "(State good), (State restricted), (State mains)") == ["Running", "Ready", "Ready"])
    assert pc.path(r"C:\good").read_text(encoding="ascii").split() == ["PC01$"]
    assert not pc.path(r"C:\restricted").exists()
    assert not pc.path(r"C:\mains").exists()
    stop_and_start = "Stop-ScheduledTask good; $stopped = State good; Start-ScheduledTask good"
    assert ask(pc, "$stopped, (State good)", stop_and_start) == ["Ready", "Running"]
    pc.reboot()
    assert ask(pc, "State good") == "Ready"


@pytest.mark.long
def test_taskkill_ends_the_whole_tree(pc):
    counts = ask(
        pc,
        "$before, (Count)",
        first="""function Count { @(Get-CimInstance Win32_Process -Filter "Name = 'cmd.exe'").Count }
            $info = New-Object Diagnostics.ProcessStartInfo cmd.exe, '/c cmd.exe /q /k'
            $info.RedirectStandardInput = $info.RedirectStandardOutput = $true
            $process = [Diagnostics.Process]::Start($info)
            while (($before = Count) -lt 2) { Start-Sleep -Milliseconds 100 }
            $null = taskkill.exe /T /F /PID $process.Id
            Start-Sleep -Milliseconds 500""",
    )
    assert counts == [2, 0]


@pytest.mark.long
def test_shutdown_reboots_and_pending_work_is_done(pc):
    facts = r"""[string](Get-CimInstance Win32_OperatingSystem).LastBootUpTime.ToFileTimeUtc(),
        (Test-Path 'HKLM:\SOFTWARE\Microsoft\Windows NT\CurrentVersion\Winlogon\AutoLogonChecked')"""
    pc.path(r"C:\old.dll").touch()
    delete_at_boot = r"""Set-ItemProperty 'HKLM:\System\CurrentControlSet\Control\Session Manager' `
        PendingFileRenameOperations '\??\C:\old.dll', '' -Type MultiString"""
    booted, _ = ask(pc, facts, delete_at_boot)
    switches = ["/r /now", "/r /s", "/a", '/r /t 60 /c "a b" /d p:4:2', "/r /t 0", "/a", "/r /f /t 2"]
    assert [session(pc).run_cmd(f"shutdown {each}").status_code for each in switches] == [1, 1, 1116, 0, 1190, 0, 0]
    session(pc).protocol.open_shell()
    wait_until(lambda: pc.boots == 2)
    booted_again, logon_screen = ask(pc, facts)
    assert int(booted_again) > int(booted)
    assert logon_screen
    assert pc.open_shells == 0
    assert not pc.path(r"C:\old.dll").exists()


@pytest.mark.long
def test_rights(pc):
    whoami = "whoami /groups /fo csv /nh"
    assert b"S-1-16-12288" in session(pc).run_cmd(whoami).std_out
    pc.set(elevated=False)
    assert b"S-1-16-8192" in session(pc).run_cmd(whoami).std_out
    assert session(pc).run_cmd("shutdown /r").status_code == 5
    pc.set(rights="filtered")
    with pytest.raises(InvalidCredentialsError):
        session(pc).run_cmd(whoami)
    assert pc.rejected_logins == 1


@pytest.mark.long
def test_a_dead_pc_is_silent_until_it_is_woken(lab, pc):
    pc.at_command(1, "cut-power")
    impatient = winrm.Session(
        pc.server.url, (pc.user, pc.password), transport="ntlm", proxy=None, operation_timeout_sec=1, read_timeout_sec=2
    )
    with pytest.raises(requests.ReadTimeout):
        impatient.run_cmd("echo hi")
    wait_until(lambda: not pc.is_on)
    with pytest.raises(TimeoutError):
        socket.create_connection(("127.0.0.1", pc.port), timeout=0.3)

    settings = {}
    exec((lab.directory / "group_data" / "all.py").read_text(encoding="utf-8"), settings)
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        packet = b"\xff" * 6 + bytes.fromhex(pc.state.mac.replace(":", "")) * 16
        sender.sendto(packet, ("127.0.0.1", int(settings["wake_address"].removeprefix("127.0.0.1:"))))
    wait_until(lambda: pc.boots == 2)
    assert session(pc).run_cmd("echo hi").std_out == b"hi\r\n"


@pytest.mark.long
def test_clones_are_independent_and_a_frozen_pc_forgets(lab, pc):
    def run(target, line):
        return session(target).run_cmd(line).std_out.decode().strip()

    run(pc, rf'reg add "{ENVIRONMENT.replace(":", "")}" /v COURSE /d first /f & echo first> C:\note.txt')
    twin = lab.add("twin", like=pc)
    assert (twin.cards, run(twin, "echo %COURSE% %COMPUTERNAME%")) == (pc.cards, "first TWIN")
    twin.freeze()
    run(twin, rf'reg add "{ENVIRONMENT.replace(":", "")}" /v COURSE /d second /f & echo second> C:\note.txt')
    unshare(twin.path(r"C:\Windows\notepad.exe")).write_bytes(b"")
    state = r"echo %COURSE%& type C:\note.txt"
    assert (run(pc, state), run(twin, state)) == ("first\r\nfirst", "second\r\nsecond")
    assert pc.path(r"C:\Windows\notepad.exe").stat().st_size
    twin.reboot()
    assert run(twin, state) == "first\r\nfirst"
    lab.remove("twin")


def practice(*arguments):
    environment = os.environ | {"PYTHONUTF8": "1"}
    argv = [command("gpulab-practice"), *arguments]
    return subprocess.run(argv, capture_output=True, encoding="utf-8", env=environment, timeout=900)


def test_up_and_down_keep_disks_ports_and_edits(tmp_path):
    def described():
        return json.loads((tmp_path / "practice.json").read_bytes())["pcs"]

    def run(pc, line):
        url = f"http://127.0.0.1:{pc['port']}/wsman"
        return winrm.Session(url, (pc["user"], pc["password"]), transport="ntlm", proxy=None).run_cmd(line).std_out

    settings = tmp_path / "group_data" / "all.py"
    try:
        assert practice("up", tmp_path, "--pc", "pc01=10de:1c81").returncode == 0
        [first] = described()
        run(first, r"echo kept> C:\note.txt")
        edited = settings.read_text(encoding="utf-8") + "reboot = False\n"
        settings.write_text(edited, encoding="utf-8")
        assert "already up" in practice("up", tmp_path, "--pc", "pc02=10de:2503").stderr
        assert practice("down", tmp_path).returncode == 0
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", first["port"]))

        assert practice("up", tmp_path).returncode == 0
        assert (described(), settings.read_text(encoding="utf-8")) == ([first], edited)
        assert practice("down", tmp_path).returncode == 0

        with socket.create_server(("127.0.0.1", first["port"])):
            assert practice("up", tmp_path).returncode == 0
        [moved] = described()
        assert run(moved, r"type C:\note.txt") == b"kept\r\n"
        assert f"pc01,127.0.0.1,{moved['port']}," in (tmp_path / "inventories" / "lab.csv").read_text(encoding="utf-8")
    finally:
        practice("down", tmp_path)


def test_the_demo_deploys_twice_and_exits_with_the_status_of_the_deploy(tmp_path):
    PracticeLab(tmp_path).up().down()
    deploy = "import os\nagain = os.path.exists('ran')\nopen('ran', 'a').write('x')\nos._exit(3 if again else 0)\n"
    (tmp_path / "deploys" / "gpu_torch.py").write_text(deploy, encoding="utf-8")
    done = practice("demo", tmp_path)
    assert done.returncode == 3, done.stderr
    assert not processes_of(tmp_path)


def processes_of(directory):
    found = []
    for file in Path("/proc").glob("*/environ"):
        with contextlib.suppress(OSError):
            if f"WINEPREFIX={directory}/".encode() in file.read_bytes():
                found.append(file.parent.name)
    return found


@pytest.mark.long
def test_deleting_a_running_lab_ends_its_processes(tmp_path):
    assert practice("up", tmp_path / "lab", "--pc", "pc01=").returncode == 0
    assert processes_of(tmp_path)
    shutil.rmtree(tmp_path / "lab")
    wait_until(lambda: not processes_of(tmp_path), 30)


@pytest.mark.parametrize(
    "arguments",
    [
        ["up"],
        ["down"],
        ["up", "--pc", "pc01"],
        ["up", "--pc", "pc01=10de:0000"],
        ["up", "--pc", "../pc01=10de:1c81"],
        ["up", "--pc", "pc01=10de:1c81", "--pc", "PC01=10de:1c81"],
    ],
)
@pytest.mark.long
def test_bad_input_is_refused_and_makes_nothing(tmp_path, arguments):
    done = practice(*arguments, tmp_path / "lab")
    assert done.returncode == 2
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["error:", "hint:"]
    assert not (tmp_path / "lab").exists()

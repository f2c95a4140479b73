"""deploys/remove.py on clones of a ready PC."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from support import journey
from support.journey import ENVIRONMENT, ENVS, HOME, TOOLKITS, codes, installers_run, snapshot, variable

CONDA, TOOLKIT = r"C:\ProgramData\miniconda3", rf"{TOOLKITS}\v12.6"
SHORTCUTS = r"C:\ProgramData\Microsoft\Windows\Start Menu\Programs\gpulab"
CORE = r"C:\Program Files\NVIDIA Corporation\Installer2\InstallerCore"
UNINSTALL = r"HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall"
PACKAGE = rf"{UNINSTALL}\{{B2FE1952-0186-46C3-BAEC-A80AA35AC5B8}}_CUDAToolkit_12.6"
OTHERS_ENTRIES = r'%ProgramFiles%\Tool;;"C:\a;b"'


def remove(lab, what, *arguments):
    return lab.run("pyinfra", "inventories/lab.py", "deploys/remove.py", "--data", f"remove={what}", *arguments)


def put(pc, path):
    file = pc.path(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("someone else's", encoding="ascii")
    return file


def in_registry(pc, script):
    code, output = pc.powershell(script)
    assert code == 0, output
    return output


def as_on_a_real_pc(pc):
    """Registers NVIDIA's uninstaller, sets another CUDA_PATH and adds to PATH. Returns PATH."""
    pc.path(CORE).mkdir(parents=True)
    source = Path(journey.__file__).with_name("nvi2.c")
    subprocess.run(["x86_64-w64-mingw32-gcc", "-shared", "-o", pc.path(rf"{CORE}\NVI2.DLL"), source], check=True)
    files = [file for file in pc.path(TOOLKIT).rglob("*") if file.is_file() and "cudnn" not in file.name]
    listing = "".join(f"C:/{file.relative_to(pc.drive_c)}\n" for file in files)
    pc.path(rf"{CORE}\installed.txt").write_text(listing, encoding="utf-8")
    command = rf'"C:\Windows\System32\RunDll32.EXE" "{CORE}\NVI2.DLL",UninstallPackage CUDAToolkit_12.6'
    return in_registry(
        pc,
        f"$hive = [Microsoft.Win32.Registry]::LocalMachine; $key = $hive.CreateSubKey('{ENVIRONMENT}')\n"
        f"$hive.CreateSubKey('{PACKAGE[5:]}').SetValue('UninstallString', '{command}')\n"
        f"$path = $key.GetValue('Path', '', 'DoNotExpandEnvironmentNames') + ';{OTHERS_ENTRIES}'\n"
        r"$key.SetValue('Path', $path, 'ExpandString'); $key.SetValue('CUDA_PATH', 'D:\cuda'); $path",
    ).strip()


def test_everything_goes_and_nothing_else(ready_lab):
    with ready_lab("pc01", "busy") as lab:
        pc, busy = lab.pc("pc01"), lab.pc("busy")
        busy.log_on("student")
        path = as_on_a_real_pc(pc)
        theirs = put(pc, rf"{TOOLKIT}\lib\nvinfer.lib")
        (lab.directory / "gpulab.lock").unlink()

        ran = remove(lab, "everything", "-y")

        assert ran.code == 1
        assert "stays: the driver and the VC++ runtime" in ran.stderr
        assert codes(lab.report()["busy"]) == ["in-use"] and busy.path(rf"{ENVS}\pytorch\python.exe").exists()
        for gone in (HOME, CONDA, SHORTCUTS, r"C:\ProgramData\conda"):
            assert not pc.path(gone).exists(), gone
        assert set(pc.path(TOOLKIT).rglob("*")) == {theirs, theirs.parent}
        registry = in_registry(
            pc,
            rf"reg query 'HKLM\{ENVIRONMENT}'; reg query {UNINSTALL}; Get-ScheduledTask | ForEach-Object TaskName"
            r"; reg query HKLM\SYSTEM\CurrentControlSet\Control\FileSystem /v LongPathsEnabled",
        )
        lines = {" ".join(line.split()) for line in registry.splitlines()}
        rest = path.removeprefix(rf"{TOOLKIT}\bin;{CONDA}\condabin;")
        assert {f"Path REG_EXPAND_SZ {rest}", r"CUDA_PATH REG_SZ D:\cuda", "LongPathsEnabled REG_DWORD 0x0"} <= lines
        assert "_Display.Driver" in registry
        assert not [word for word in ("gpulab", "JUPYTER_PATH", "12_6", "12.6", "iniconda") if word in registry]
        assert installers_run(pc)[-1] == f"Uninstall-Miniconda3.exe /S _?={CONDA}"
        report = lab.report()["pc01"]
        assert (report["status"], report["set_up"]) == ("needs-changes", False)

        again = remove(lab, "everything", "-y", "--limit", "pc01")

        assert (again.code, lab.report()["pc01"]["remote_commands"]) == (0, 1)
        assert "nothing to remove" in again.stderr
        assert lab.upstream_bytes() == 0 and not (lab.directory / "gpulab.lock").exists() and pc.boots == 1


@pytest.mark.long
def test_one_env_goes_and_a_foreign_one_keeps_conda(ready_lab):
    with ready_lab("pc01") as lab:
        pc = lab.pc("pc01")
        thesis = put(pc, rf"{ENVS}\thesis\python.exe")
        before = snapshot(pc)
        dry = remove(lab, "everything", "--dry")
        assert dry.code == 0 and {"env", "cuDNN", "CUDA toolkit"} <= set(dry.planned) and "conda" not in dry.planned
        assert "stays: the driver and the VC++ runtime" in dry.stderr
        assert remove(lab, "thesis", "-y").code == 1
        assert codes(lab.report()["pc01"]) == ["env-not-ours"]
        assert snapshot(pc) == before

        ran = lab.on_terminal("pyinfra", "inventories/lab.py", "deploys/remove.py", "--data", "remove=pytorch")

        assert (ran.code, ran.stderr.count("Press enter")) == (0, 1)
        for gone in (rf"{ENVS}\pytorch", SHORTCUTS, rf"{HOME}\jupyter\kernels\pytorch", rf"{HOME}\jobs\job.ps1"):
            assert not pc.path(gone).exists(), gone
        assert pc.path(rf"{TOOLKIT}\bin\nvcc.exe").exists()
        assert (lab.report()["pc01"]["status"], lab.report()["pc01"]["set_up"]) == ("needs-changes", True)

        assert remove(lab, "everything", "-y").code == 0
        assert thesis.exists() and not pc.path(TOOLKITS).exists()
        assert "defaults" in pc.path(rf"{CONDA}\.condarc").read_text(encoding="utf-8")
        assert "condabin" not in variable(pc, "Path")[1]
        before = snapshot(pc)
        assert "CUDA_PATH" not in before[1]
        assert remove(lab, "everything", "-y").code == 0
        assert snapshot(pc) == before


@pytest.mark.long
def test_a_rerun_finishes_after_a_power_cut_and_the_pc_is_not_taken_for_frozen(ready_lab):
    with ready_lab("pc01") as lab:
        pc = lab.pc("pc01")
        files = len(list(pc.path(rf"{HOME}\records").iterdir()))
        process = lab.start("pyinfra", "inventories/lab.py", "deploys/remove.py", "--data", "remove=everything", "-y")
        try:
            while pc.path(SHORTCUTS).exists():
                assert process.poll() is None, process.communicate()
                time.sleep(0.01)
            pc.cut_power()
        finally:
            process.kill()
            process.communicate()
        assert 0 < len(list(pc.path(rf"{HOME}\records").iterdir())) < files
        pc.power_on()

        assert remove(lab, "everything", "-y").code == 0

        assert not any(pc.path(gone).exists() for gone in (HOME, CONDA, TOOLKITS))
        assert lab.doctor()["pc01"]["status"] == "needs-changes"


@pytest.mark.long
def test_an_interrupted_build_is_undone_first_and_a_failing_uninstaller_loses_nothing(ready_lab):
    with ready_lab("halfway", "stuck") as lab:
        halfway, stuck = lab.pc("halfway"), lab.pc("stuck")
        # gpulab was replacing someone's env `thesis` when the power went.
        old = rf"{CONDA}\gpulab-replaced\thesis-1"
        put(halfway, rf"{old}\mine.txt")
        put(halfway, rf"{ENVS}\thesis\half.txt")
        journal = {"format_version": 1, "prefix": rf"{ENVS}\thesis", "old": old}
        put(halfway, rf"{HOME}\journal\thesis.json").write_text(json.dumps(journal), encoding="ascii")
        as_on_a_real_pc(stuck)
        listing = stuck.path(rf"{CORE}\installed.txt")
        hidden = listing.rename(listing.with_suffix(".away"))

        ran = remove(lab, "everything", "-y")

        assert ran.code == 1 and "NVIDIA's uninstaller ended with" in ran.stderr
        assert [file.name for file in halfway.path(ENVS).rglob("*")] == ["thesis", "mine.txt"]
        assert codes(lab.report()["stuck"]) == ["removal-failed"]
        assert stuck.path(rf"{TOOLKIT}\bin\nvcc.exe").exists() and not stuck.path(rf"{HOME}\jobs\job.ps1").exists()

        hidden.rename(listing)
        shutil.rmtree(halfway.path(rf"{ENVS}\thesis"))
        (unfinished,) = halfway.path(rf"{CONDA}\gpulab-replaced").glob("thesis-*-unfinished/half.txt")
        shutil.rmtree(unfinished.parent)

        assert remove(lab, "everything", "-y").code == 0
        assert not any(pc.path(gone).exists() for pc in (halfway, stuck) for gone in (HOME, CONDA, TOOLKITS))

"""The connector, an operation and the facts in someone's own deploy, with pyinfra in charge."""

import json

import pytest
from support.journey import ENVS, TOOLKITS

from gpulab.base.frozen import Frozen
from gpulab.on_pc import scripts

TEXT = "学生 it's ‘quoted’ $(exit 9) %PATH% & more"
DEPLOY = f"""
from io import BytesIO
from pyinfra.api import FileDownloadCommand, FileUploadCommand, operation
from pyinfra.operations import server
from gpulab.operations import cudnn

@operation()
def there_and_back():
    yield FileUploadCommand(BytesIO(bytes(range(256)) * 999), "C:/文件.bin")
    yield FileDownloadCommand("C:/文件.bin", "back.bin")

script = "[IO.File]::WriteAllText('C:/said.txt', $env:SAID); exit 3010"
server.shell(commands=script, _env={{"SAID": {TEXT!r}}}, _success_exit_codes=[3010])
there_and_back()
cudnn.installed()
"""


@pytest.mark.long
def test_shell_files_operations_and_facts(ready_lab):
    with ready_lab("pc01") as lab:
        pc, dll = lab.pc("pc01"), rf"{TOOLKITS}\v12.6\bin\cudnn64_9.dll"
        pc.path(dll).unlink()
        (lab.directory / "own.py").write_text(DEPLOY, encoding="utf-8")
        assert lab.run("pyinfra", "inventories/lab.py", "own.py", "-y").code == 0
        fact = lab.run(
            "pyinfra", "inventories/lab.py", "--json", "fact", "gpulab.facts.gpu.GpuCheck", f"prefix={ENVS}\\pytorch"
        )
        assert scripts.result(Frozen, pc.powershell(scripts.script("stay_awake", {}))[1]) == Frozen()
    assert pc.path(r"C:\said.txt").read_text(encoding="utf-8") == TEXT
    assert (lab.directory / "back.bin").read_bytes() == bytes(range(256)) * 999
    assert pc.path(dll).exists()
    assert next(iter(json.loads(fact.stdout).values()))["pc01"]["passed"] is True

"""A lab's own deploy files, on a practice PC."""

import json
import re
from pathlib import Path

from support.journey import ENVIRONMENT, ENVS, TOOLKITS, changed, codes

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


def test_shell_files_operations_and_facts(ready_lab):
    with ready_lab("pc01") as lab:
        pc, dll = lab.pc("pc01"), rf"{TOOLKITS}\v12.6\bin\cudnn64_9.dll"
        pc.path(dll).unlink()
        (lab.directory / "own.py").write_text(DEPLOY, encoding="utf-8")
        assert lab.run("pyinfra", "inventories/lab.py", "own.py", "-y").code == 0
        fact = lab.run(
            "pyinfra", "inventories/lab.py", "--json", "fact", "gpulab.facts.gpu.GpuCheck", f"prefix={ENVS}\\pytorch"
        )
    assert pc.path(r"C:\said.txt").read_text(encoding="utf-8") == TEXT
    assert (lab.directory / "back.bin").read_bytes() == bytes(range(256)) * 999
    assert pc.path(dll).exists()
    assert next(iter(json.loads(fact.stdout).values()))["pc01"]["passed"] is True


def test_the_example_of_the_manual_and_an_operation_that_hides_the_card(ready_lab):
    page = (Path(__file__).parents[2] / "docs/guide/extending.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    hide = f"[Microsoft.Win32.Registry]::SetValue('HKEY_LOCAL_MACHINE\\{ENVIRONMENT}', 'CUDA_VISIBLE_DEVICES', '-1')"
    with ready_lab("pc01") as lab:
        (lab.directory / "lesson1.py").write_text("print('一')", encoding="utf-8")
        (lab.directory / "deploys/gpu_torch.py").write_text(example, encoding="utf-8")
        assert lab.deploy().code == 0
        assert changed(lab.report()["pc01"]) == ["Make the course folder", "Copy the first lesson"]
        assert lab.pc("pc01").path(r"C:\course\lesson1.py").read_text(encoding="utf-8") == "print('一')"

        (lab.directory / "deploys/gpu_torch.py").write_text(
            f"{example}server.shell(commands={hide!r})", encoding="utf-8"
        )
        assert (lab.deploy().code, codes(lab.report()["pc01"])) == (1, ["cards-hidden"])

"""A lab folder whose PCs replay a recorded, ready practice PC over real WinRM on loopback. Needs no Wine."""

import base64
import contextlib
import json
import re
import sys
import time
import uuid
from dataclasses import replace
from functools import cache
from pathlib import Path

from support.recorded_pc import RecordedPc, check_output
from support.winrm_pcs import PASSWORD, script_in

from gpulab import report
from gpulab.commands import init
from gpulab.lock.file import Entry, LockFile, SolvedEnv
from gpulab.lock.fingerprint import request_digest
from gpulab_practice.wsman import Account, Answer, WsmanServer, answering

DEPLOY = [str(Path(sys.executable).with_name("pyinfra")), "inventories/lab.py", "deploys/gpu_torch.py"]


def result_line(json_text):
    return b"GPULAB-RESULT %s\r\n" % base64.b64encode(json_text.encode())


def reply_of(result):
    return result_line(json.dumps({"result": result}))


@cache
def _recorded():
    pc = RecordedPc()
    pc.put_files(replace(pc.target, pypi_index=None))
    return pc


def ready_survey():
    """With what differs between the PCs of a real lab made new, so that the controller can share no more than there."""
    survey, own = _recorded().sent, uuid.uuid4()
    jobs = [json.dumps(job | {"token": own.hex}) for job in _recorded().data["ours"]["jobs"]]
    return survey | {
        "system": survey["system"] | {"name": own.hex[:12]},
        "devices": [device | {"id": device["id"] + own.hex[:8]} for device in survey["devices"]],
        "disks": [{"drive": "C:", "free": 200 * 2**30 + own.time_low}],
        "macs": [own.bytes[:6].hex(":")],
        "ours": survey["ours"] | {"jobs": jobs},
    }


def _programs_reply(programs):
    outputs = (check_output() if each["path"].endswith("python.exe") else "Result = PASS\r\n" for each in programs)
    return reply_of({"results": [{"exit_code": 0, "output": output} for output in outputs]})


def replaying(*, survey_seconds=0, check_seconds=0, survey=None, check=None):
    """A ready PC, for `ReplayLab.add`. `survey` and `check` are bytes that it prints in place of the recorded ones."""

    def answer(invocation, stdin):
        arguments = json.loads(base64.b64decode(re.search(rb"FromBase64String\('([^']*)'\)", script_in(stdin))[1]))
        if "toolkit_parts" in arguments:
            time.sleep(survey_seconds)
            return Answer(survey or reply_of(ready_survey()))
        if "programs" in arguments:
            time.sleep(check_seconds)
            return Answer(check or _programs_reply(arguments["programs"]))
        return Answer(stderr=b"a ready PC gets only the survey and the GPU check", exit_code=1)

    return answering(answer)


class ReplayLab(contextlib.ExitStack):
    """Its stack is locked and it knows no download site, so a deploy reaches nothing but its PCs."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        with contextlib.redirect_stderr(None):
            init.command.callback(folder)
        target = _recorded().target
        settings = target.settings.model_dump(exclude_defaults=True)
        settings |= {"winrm_user": "admin", "winrm_password_file": "password.txt", "official_sites": False}
        self._write("group_data/all.py", "".join(f"{name} = {value!r}\n" for name, value in settings.items()))
        self._write("password.txt", PASSWORD)
        self._write("inventories/lab.csv", "name,address,room,winrm_port\n")
        self._lock(target.locked, request_digest(target.stack.cards, target.settings, folder))

    def add(self, name, executor, room="", **options):
        """Lists a PC and returns its running server."""
        server = self.enter_context(WsmanServer(executor, [Account("admin", PASSWORD)], **options))
        with (self.folder / "inventories/lab.csv").open("a", encoding="utf-8") as pcs:
            pcs.write(f"{name},127.0.0.1,{room},{server.port}\n")
        return server

    def reports(self):
        return {pc.name: pc for pc in report.load(self.folder).pcs}

    def _write(self, path, text):
        (self.folder / path).write_text(text, encoding="utf-8")

    def _lock(self, locked, request):
        with LockFile(self.folder).edit() as lock:
            for name, env in locked.envs.items():
                lock.envs[name] = SolvedEnv(conda=env.conda, wheels=env.wheels, inputs="", basis="", channels=[])
            envs = {name: name for name in locked.envs}
            lock.stacks.append(Entry(id=locked.id, request=request, stack=locked.stack, envs=envs))

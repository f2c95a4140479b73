"""The commands that an admin runs around a deploy, one after another in one lab."""

import json

from support.journey import TOOLKITS, codes, snapshot


def test_from_the_list_to_the_doctor(ready_lab):
    with ready_lab("pc01") as lab:
        pc, lock = lab.pc("pc01"), (lab.directory / "gpulab.lock").read_bytes()
        (listed,) = json.loads(lab.run("gpulab", "hosts", "--json").stdout)["pcs"]
        assert (listed["name"], listed["settings"]["winrm_port"]) == ("pc01", pc.port)

        assert lab.run("gpulab", "enroll", "--allow", "LocalSubnet").code == 0
        assert (lab.directory / "enroll.cmd").exists()
        stack = json.loads(lab.run("gpulab", "stack", "--gpu", "GTX 1050", "--torch", "2.7.1", "--json").stdout)

        locked = lab.run("gpulab", "lock")
        assert (locked.code, locked.stdout.split()[0]) == (0, "unchanged")
        assert f"driver {stack['driver']}" in locked.stdout

        (library,) = (lab.directory / "depot").rglob("cudnn*.zip")
        library.unlink()
        assert lab.run("gpulab", "fetch").code == 0
        assert library.exists() and (lab.directory / "gpulab.lock").read_bytes() == lock

        pc.path(rf"{TOOLKITS}\v12.6\bin\cudnn64_9.dll").unlink()
        before = snapshot(pc)
        assert codes(lab.doctor()["pc01"]) == ["cudnn-broken"]
        assert snapshot(pc) == before

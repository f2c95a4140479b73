import hashlib
import http.client
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support import depot_lab
from support.depot_lab import failure
from support.nginx import NGINX, nginx_serving
from support.tiny_world import GTX_1050, installer, settings_for, stack

from gpulab.settings import Settings

lab = depot_lab.lab


def ask(base, path, method="GET", **headers):
    connection = http.client.HTTPConnection(urlsplit(base).netloc, timeout=30)
    try:
        connection.request(method, f"/{path}", headers=headers)
        reply = connection.getresponse()
        return reply.status, reply.read()
    finally:
        connection.close()


def assert_serves(base, stored):
    assert [hashlib.sha256(ask(base, each.relative)[1]).hexdigest() for each in stored] == [e.sha256 for e in stored]
    assert ask(base, stored[0].relative, Range="bytes=100-") == (206, stored[0].path.read_bytes()[100:])


def test_the_depot_serves_the_locked_files_and_nothing_else(lab):
    settings = settings_for(lab.site())
    base = lab.depot.serve("127.0.0.1", 0)
    assert (lab.depot.serve("127.0.0.1", 0), ask(base, "")) == (base, (200, b"gpulab depot\n"))
    unsigned = installer(lab.files, "notebook driver.exe", sha256=None)
    stored = lab.depot.wait_for(lab.depot.lock(stack(lab.files, driver_file=unsigned), settings).files, settings)
    assert_serves(base, stored)
    assert any(each.relative.endswith("/conda-forge/win-64/pip-21.3-py_0.tar.bz2") for each in stored)

    (unlocked,) = lab.depot.wait_for([installer(lab.files, "other.exe")], settings)
    for path in (unlocked.relative, "../gpulab.lock", "%2e%2e/gpulab.lock", ".state/locks/lock", "wheels/"):
        assert ask(base, path)[0] == 404
    assert [ask(base, stored[0].relative, method)[0] for method in ("PUT", "DELETE", "HEAD")] == [405, 405, 200]

    port = urlsplit(base).port
    assert failure(lab.another_run().serve, "127.0.0.1", port).code == "port-in-use"
    with socket.socket() as client:
        assert client.connect_ex(("127.0.0.2", port)) != 0
    lab.depot.close()
    with socket.socket() as client:
        assert client.connect_ex(("127.0.0.1", port)) != 0


@pytest.mark.skipif(not NGINX, reason="needs nginx")
def test_a_carried_lab_folder_needs_no_site_and_a_rooms_nginx_can_serve_it(lab, tmp_path):
    settings = settings_for(lab.site())
    locked = lab.depot.lock(stack(lab.files), settings)
    lab.depot.wait_for(locked.files, settings)
    # As a file manager copies: new times, no hidden folders.
    carried = tmp_path / "disk"
    shutil.copytree(lab.folder, carried, copy_function=shutil.copyfile, ignore=shutil.ignore_patterns(".*"))

    offline, depot = Settings(official_sites=False), lab.another_run(carried)
    assert depot.locked([GTX_1050], offline) == [locked]
    stored = depot.wait_for(locked.files, offline)
    with nginx_serving(carried / "depot", tmp_path) as base:
        assert_serves(base, stored)


UNDER_GEVENT = """
from gevent import monkey; monkey.patch_all()
import pathlib, sys, gevent
from gpulab.depot import Depot
from support.bad_site import BadSite
from support.tiny_world import CONDA_ENV, PIP_ENV, settings_for, stack, world

files = world()
site = BadSite(files)
settings, stacks = settings_for(site), [stack(files, {"pytorch": env}) for env in (PIP_ENV, CONDA_ENV)]
with Depot(pathlib.Path(sys.argv[1])) as depot:
    def pc(number):
        locked = depot.lock(stacks[number % 2], settings)
        depot.start_fetch(locked.files, settings)
        return depot.serve("127.0.0.1", 0), tuple(depot.wait_for(locked.files, settings))
    results = [job.get() for job in [gevent.spawn(pc, number) for number in range(200)]]
downloads = [path for path in site.requests if path.endswith((".exe", ".tar.bz2", "win-64/repodata.json"))]
print(len(set(results)), len(downloads) - len(set(downloads)), {"rattler", "aiohttp", "requests"} & set(sys.modules))
"""


def test_200_greenlets_on_two_stacks_share_the_work_and_none_of_it_is_in_their_process(lab):
    command = [sys.executable, "-c", UNDER_GEVENT, lab.folder]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=120)
    assert (run.stdout, run.stderr) == ("2 0 set()\n", "")

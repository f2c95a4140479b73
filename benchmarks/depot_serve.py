"""The depot's speed and memory with one large file and many readers, beside one nginx process. Linux only.

python benchmarks/depot_serve.py [--megabytes 4096] [--readers 40] [--seconds 10] [--rounds 5]
"""

import argparse
import os
import re
import selectors
import socket
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.bad_site import BadSite
from support.nginx import nginx_serving
from support.tiny_world import stack, world

from gpulab.base.digests import file_hash
from gpulab.depot import Depot
from gpulab.settings import Settings
from gpulab.stack.model import Download


def megabytes_a_second(url, size, readers, seconds):
    """Each reader starts at another place in the file, and asks again when it reaches the end."""
    target, selector, buffer = urlsplit(url), selectors.DefaultSelector(), bytearray(1 << 22)

    def connect(start):
        reader = socket.create_connection((target.hostname, target.port))
        reader.sendall(f"GET {target.path} HTTP/1.0\r\nRange: bytes={start}-\r\n\r\n".encode())
        if b" 206 " not in (status := reader.recv(16)):
            raise SystemExit(f"{url} answered {status}")
        selector.register(reader, selectors.EVENT_READ)

    total, began = 0, time.perf_counter()
    for number in range(readers):
        connect(size * number // readers)
    while time.perf_counter() - began < seconds:
        for key, _ in selector.select(1):
            # MSG_TRUNC drops the bytes without copying them, so that the reader is not what is measured.
            received = key.fileobj.recv_into(buffer, 0, socket.MSG_TRUNC)
            total += received
            if not received:
                selector.unregister(key.fileobj)
                key.fileobj.close()
                connect(0)
    elapsed = time.perf_counter() - began
    for key in list(selector.get_map().values()):
        key.fileobj.close()
    return total / elapsed / 1e6


def peak_megabytes():
    """The peak resident memory of this process plus that of the depot's child."""
    children = [pid for task in Path("/proc/self/task").iterdir() for pid in (task / "children").read_text().split()]
    workers = [pid for pid in children if b"gpulab.depot.worker" in Path(f"/proc/{pid}/cmdline").read_bytes()]
    if len(workers) != 1:
        raise SystemExit("the depot's child was not found")
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in (os.getpid(), *workers))
    return sum(int(re.search(r"VmHWM:\s+(\d+)", status)[1]) for status in statuses) * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("megabytes", 4096), ("readers", 40), ("seconds", 10), ("rounds", 5)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    size, files = options.megabytes << 20, world()

    with (
        tempfile.TemporaryDirectory() as folder,
        Depot(Path(folder)) as depot,
        nginx_serving(folder, Path(folder)) as web,
    ):
        source = Path(folder, "big.exe")
        with source.open("wb") as sparse:
            sparse.truncate(size)
        big = Download(name=source.name, source="url", path=f"{web}/big.exe", sha256=file_hash(source), size=size)
        settings = Settings(mirrors=[BadSite(files).mirror], official_sites=False)
        depot.lock(stack(files, driver_file=big), settings)
        (stored,) = depot.wait_for([big], settings)

        urls = {"depot": f"{depot.serve('127.0.0.1', 0)}/{stored.relative}", "nginx": f"{web}/depot/{stored.relative}"}
        rates = {name: [] for name in urls}
        for _ in range(options.rounds):
            for name, url in urls.items():
                rates[name].append(megabytes_a_second(url, size, options.readers, options.seconds))
        for name, found in rates.items():
            print(f"{name}: median {statistics.median(found):,.0f} MB/s ({min(found):,.0f} to {max(found):,.0f})")
        print(f"depot / nginx: {statistics.median(rates['depot']) / statistics.median(rates['nginx']):.2f}")
        print(f"peak memory while downloading and serving: {peak_megabytes():.0f} MB; load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()

"""The controller's CPU in a deploy to many PCs that each need one quick repair. Linux only; needs no Wine.

python benchmarks/many_repairs.py [--rounds 3]

Each PC plays a ready PC whose long paths are off, over real WinRM with NTLM, on loopback. Each reply takes 50 ms. The
report calls them all `ready` beforehand, so each must lose that on disk before its change.
"""

import argparse
import resource
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from many_pcs import REPLY_SECONDS, ROOM_SIZE, target, watch
from support.replay import DEPLOY, ReplayLab

FEW, MANY, MOST_TIMES = 100, 1000, 12


def repair(count):
    with tempfile.TemporaryDirectory() as folder, ReplayLab(Path(folder)) as lab:
        room_of = {f"pc{number}": f"room{number // ROOM_SIZE}" for number in range(count)}
        pcs = [lab.add_played(name, room=room, reply_delay=REPLY_SECONDS) for name, room in room_of.items()]
        watch([*DEPLOY, "-y"], folder)
        for pc in pcs:
            pc.needs_a_quick_repair()
        run, exit_status, said = watch([*DEPLOY, "-y"], folder)
        if exit_status or len(run.ready_at) != count or any(pc.changes != ["apply"] for pc in pcs):
            sys.exit(f"{said[-3000:]}\nexit status {exit_status}; not every PC was repaired once and ended ready")
        print(f"{count:5} {run.wall:7.1f} {run.cpu:6.1f} {run.megabytes:8.0f}", flush=True)
        return run.cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    sys.setswitchinterval(0.05)  # thousands of threads would spend their time on taking turns

    print("  PCs  wall s  CPU s  peak MB")
    few, many = map(statistics.median, zip(*((repair(FEW), repair(MANY)) for _ in range(rounds)), strict=True))
    sys.exit(0 if target(f"CPU for {MANY:,} PCs / for {FEW}", many / few, MOST_TIMES) else "a target was missed")


if __name__ == "__main__":
    main()

"""Real deploys to replayed PCs of which one is slow, restarting or mute."""

import subprocess
import threading
from datetime import UTC, datetime, timedelta

import pytest
from support.replay import DEPLOY, ReplayLab, replaying

from gpulab import report
from gpulab.report.model import PcReport, ReportedFinding
from gpulab_practice.wsman import Answer, Running, answering


def test_the_question_does_not_wait_for_a_pc_that_hangs(tmp_path):
    asked, ready = threading.Event(), replaying()
    with ReplayLab(tmp_path) as lab:
        lab.add("quick", replaying())
        slow = lab.add("slow", lambda *command: ready(*command) if asked.is_set() else Running())
        pipe = subprocess.PIPE
        with subprocess.Popen(DEPLOY, cwd=tmp_path, stdin=pipe, stderr=pipe, encoding="utf-8") as deploy:
            plan = "".join(iter(lambda: line if "-y" not in (line := deploy.stderr.readline()) else "", ""))
            asked.set()
            deploy.communicate("\n", timeout=60)
        assert "quick: GeForce GTX 1050" in plan and "slow: slow to answer" in plan
        assert (deploy.returncode, [pc.status for pc in lab.reports().values()]) == (0, ["ready", "ready"])
        assert slow.open_shells == 0


@pytest.mark.parametrize(("hours_ago", "status"), [(0, "ready"), (8, "unreachable")])
def test_a_rerun_waits_for_a_pc_that_the_last_run_left_restarting(tmp_path, hours_ago, status):
    stopped_at = datetime.now(UTC) - timedelta(hours=hours_ago)
    findings = [ReportedFinding(code=code, message="", hint="") for code in ("interrupted", "restarting")]
    with ReplayLab(tmp_path) as lab:
        left = PcReport(name="pc01", checked_at=stopped_at.isoformat(), status="interrupted", findings=findings)
        report.save(tmp_path, [left])
        server = lab.add("pc01", replaying())
        server.close_port()
        with subprocess.Popen([*DEPLOY, "-y"], cwd=tmp_path, stderr=subprocess.PIPE, encoding="utf-8") as deploy:
            for line in deploy.stderr:
                if "waiting for it to restart" in line:
                    server.start()
        assert lab.reports()["pc01"].status == status


def test_a_powershell_that_gives_no_result_is_tried_again_but_not_for_ever(tmp_path):
    mute, ready = answering(lambda *_: Answer(stdout=b"cannot start it", exit_code=1)), replaying()
    with ReplayLab(tmp_path) as lab:
        once = lab.add("once", lambda *command: (ready if once.commands > 1 else mute)(*command))
        always = lab.add("always", mute)
        subprocess.run([*DEPLOY, "-y"], cwd=tmp_path, capture_output=True, timeout=60)
        assert {name: pc.status for name, pc in lab.reports().items()} == {"once": "ready", "always": "failed"}
        assert always.commands == 3

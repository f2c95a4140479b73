"""One real deploy to a lab in which some PCs send garbage or never stop. Each fails alone, and says why."""

import json
import random
import subprocess

import pytest
from support.played_pc import reply_of, result_line
from support.recorded_pc import check_output, failure
from support.replay import DEPLOY, ReplayLab, ready_survey, replaying

from gpulab.transport.base import MAX_OUTPUT_BYTES
from gpulab_practice.wsman import Running

NOISE = random.Random(0).randbytes(50_000)
HUGE = "x" * 2**20
DEEP = "[" * 100_000 + "]" * 100_000
GOOD = ["good1", "good2"]


def survey_with(**sections):
    return reply_of(ready_survey() | sections)


def check_printing(output):
    return reply_of({"results": [{"exit_code": 1, "output": output}]})


GARBAGE = {
    "noise": ({"survey": NOISE}, "bad-reply"),
    "noise-as-result": ({"survey": b"GPULAB-RESULT " + NOISE}, "bad-reply"),
    "wrong-shape": ({"survey": reply_of([1, {"folders": 2}])}, "bad-reply"),
    "wrong-section": ({"survey": survey_with(devices={"id": [None]})}, "survey-incomplete"),
    "deep": ({"survey": result_line(f'{{"result": {DEEP}}}')}, "bad-reply"),
    "huge-line": ({"survey": HUGE.encode()}, "bad-reply"),
    "huge-error": ({"survey": result_line(json.dumps({"error": HUGE}))}, "script-failed"),
    "huge-reason": ({"survey": survey_with(unknown={"devices": HUGE})}, "survey-incomplete"),
    "huge-key": ({"survey": reply_of({"folders": {HUGE: 1}})}, "bad-reply"),
    "huge-check-error": ({"check": check_printing(check_output(failures=failure("import", HUGE, "")))}, "check-failed"),
    "check-noise": ({"check": NOISE}, "bad-reply"),
    "check-wrong-shape": ({"check": reply_of({"results": {"passed": True}})}, "bad-reply"),
    "check-deep": ({"check": check_printing(f"GPULAB-CHECK {DEEP}")}, "check-crashed"),
    "check-huge": ({"check": check_printing(HUGE)}, "check-crashed"),
}


class Endless(Running):
    """Has more to say whenever it is asked."""

    def __init__(self, stream):
        self.stream, self.sent, self.killed = stream, 0, False

    def start(self, invocation, output):
        self.output = output
        return self

    def awaited(self):
        self.output.write(self.stream, b"y" * 100_000)
        self.sent += 100_000

    def kill(self):
        self.killed = True


class Deployed:
    def __init__(self, lab):
        self.folder = lab.folder
        self.endless = {f"endless-{stream}": Endless(stream) for stream in ("stdout", "stderr")}
        for name, endless in self.endless.items():
            lab.add(name, endless.start)
        for name, (replies, _) in GARBAGE.items():
            lab.add(name, replaying(**replies))
        for name in GOOD:
            lab.add(name, replaying())
        self.ran = subprocess.run([*DEPLOY, "-y"], cwd=lab.folder, capture_output=True, timeout=120, check=False)
        self.reports = lab.reports()


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    with ReplayLab(tmp_path_factory.mktemp("lab")) as lab:
        yield Deployed(lab)


def test_the_other_pcs_end_ready_and_the_run_fails(deployed):
    assert sorted(name for name, pc in deployed.reports.items() if pc.status == "ready") == GOOD
    assert deployed.ran.returncode == 1


@pytest.mark.parametrize("name", GARBAGE)
def test_garbage_gets_a_short_error_with_a_hint(deployed, name):
    pc = deployed.reports[name]
    cause = pc.findings[0]
    assert (pc.status, cause.code) == ("failed", GARBAGE[name][1])
    assert cause.hint
    assert len(cause.message) <= 4000


def test_endless_output_is_ended_at_the_limit(deployed):
    for name, endless in deployed.endless.items():
        (cause,) = deployed.reports[name].findings
        assert (cause.code, "more than 8 MB" in cause.message) == ("too-much-output", True)
        assert MAX_OUTPUT_BYTES < endless.sent <= MAX_OUTPUT_BYTES + 100_000
        assert endless.killed


def test_no_garbage_floods_the_terminal_or_the_reports(deployed):
    said = deployed.ran.stderr.decode()
    assert "Traceback" not in said
    assert "\x1b" not in said
    assert len(said) < 50_000
    assert max(file.stat().st_size for file in (deployed.folder / "reports").iterdir()) < 200_000

import html
import json
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.reports import pc

from gpulab.report import load
from gpulab.report.model import Report
from gpulab.report.page import render_page

MARKUP = """</script></pre>"'><img src=x onerror=alert(1)>`<b>`"""
# Uses the page as a person would, and leaves what it saw in the title.
VISIT = """
const shown = (selector) => all(selector).filter((element) => element.checkVisibility());
const names = () => shown(".tile b").map((name) => name.textContent);
const seen = {tiles: names().length, images: document.images.length, panels: shown(".panel").length};
seen.overflows = document.documentElement.scrollWidth > innerWidth;
seen.commands = all(".command code").map((code) => code.innerText);
document.querySelector("[data-filter=unreachable]").click();
seen.unreachable = names();
document.querySelector("[data-filter=unreachable]").click();
search.value = "940m";
search.dispatchEvent(new Event("input"));
seen.found = names();
shown(".tile")[0].click();
seen.panel = shown(".panel").map((panel) => panel.innerText);
document.dispatchEvent(new KeyboardEvent("keydown", {key: "Escape"}));
seen.panelsAfterEscape = shown(".panel").length;
document.title = JSON.stringify(seen);
"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_in_chromium():
    off = ("switched-off", "no answer", "switch it on")
    versions = [{"part": "driver", "found": "472.12", "wanted": "582.28"}]
    failed = pc("教师机 1", "failed", ("x", MARKUP, MARKUP), room=MARKUP, log_tail=MARKUP, versions=versions)
    failed.cards = ["GeForce 940M"]
    pcs = [pc(f"pc{number}", room=f"机房 {number // 50}") for number in range(997)]
    page = render_page(Report(pcs=[*pcs, pc("a10", "unreachable", off), pc("a2", "unreachable", off), failed]))
    nonce = re.search(r'<script nonce="(.+?)"', page)[1]
    run_chromium = runpy.run_path(str(Path(__file__).parents[3] / "scripts/report_picture.py"))["run_chromium"]
    dom = run_chromium(page.replace("</body>", f'<script nonce="{nonce}">{VISIT}</script>'), "--dump-dom")
    seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))
    (panel,) = seen.pop("panel")
    assert MARKUP in panel
    assert "472.12\t582.28" in panel
    deploy = "pyinfra inventories/lab.py deploys/gpu_torch.py"
    assert seen == {
        "tiles": 1000,
        "images": 0,
        "panels": 0,
        "overflows": False,
        "commands": [f"{deploy} --limit a2 --limit a10", f'{deploy} --limit "教师机 1"'],
        "unreachable": ["a2", "a10"],
        "found": ["教师机 1"],
        "panelsAfterEscape": 0,
    }


def test_runs_at_once_lose_no_pc(tmp_path):
    code = """
import sys, pathlib
from gpulab.report import save
from gpulab.report.model import PcReport
print(flush=True)
input()
for number in range(10):
    save(pathlib.Path(), [PcReport(name=f"{sys.argv[1]}{number}", status="ready", checked_at="")])
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    runs = [subprocess.Popen([sys.executable, "-c", code, prefix], cwd=tmp_path, **pipes) for prefix in "abc"]
    for run in runs:
        run.stdout.readline()
    for run in runs:
        run.stdin.write(b"\n")
        run.stdin.flush()
    for run in runs:
        run.communicate(timeout=60)
    assert len(load(tmp_path).pcs) == 30

"""Writes the list of steps in deploys/gpu_torch.py from gpulab.deploys."""

import re
from pathlib import Path

from gpulab.deploys import STEPS

FILE = Path(__file__).parent.parent / "deploys/gpu_torch.py"


def generated() -> str:
    rows = "".join(f"#   {step.name:18}{step.summary}\n" for step in dict.fromkeys(STEPS))
    text = FILE.read_text(encoding="utf-8")
    return re.sub(r"(?ms)^(#   before .*?\n).*?(?=^#   after )", lambda before: before[1] + rows, text)


if __name__ == "__main__":
    FILE.write_text(generated(), encoding="utf-8", newline="\n")

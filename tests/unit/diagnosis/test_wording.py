"""docs/reference/troubleshooting.md covers every code, and docs/reference/faults.md names real tests."""

import ast
import re
import runpy
from collections import Counter
from functools import cache
from pathlib import Path

TOP = Path(__file__).parents[3]
GENERATOR = runpy.run_path(str(TOP / "scripts/generate_troubleshooting.py"))
CODE = re.compile(r"[a-z]+(-[a-z]+)*")
TAKE_A_CODE_FIRST = {"Finding", "TorchFault", "env_repair", "fault", "refusal", "remark", "repair"}
MAY_HOLD_A_CODE = re.compile(r"\bcode\b|Finding\(|refusal\(|repair\(|fault\(|remark\(")


@cache
def read(path):
    return (TOP / path).read_text(encoding="utf-8")


def constants(node):
    """The texts that an expression can give, or with which its tuples can start."""
    if isinstance(node, ast.IfExp):
        return constants(node.body) | constants(node.orelse)
    if isinstance(node, ast.Tuple) and node.elts:
        return constants(node.elts[0])
    if isinstance(node, ast.Name) and node.id.isupper():  # a constant is named after its code
        return {node.id.lower().strip("_").replace("_", "-")}
    is_code = isinstance(node, ast.Constant) and isinstance(node.value, str) and CODE.fullmatch(node.value)
    return {node.value} if is_code else set()


def codes_in(source, is_judge=False):
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.keyword) and node.arg == "code":
            found |= constants(node.value)
        elif isinstance(node, ast.Call) and node.args and getattr(node.func, "id", "") in TAKE_A_CODE_FIRST:
            found |= constants(node.args[0])
        elif isinstance(node, ast.Assign) and re.match(r"\(?code\b", ast.unparse(node.targets[0])):
            found |= constants(node.value)
        elif (
            is_judge and isinstance(node, ast.Tuple) and not any(isinstance(first, ast.Name) for first in node.elts[:1])
        ):
            # Judges pass (code, message) around.
            found |= {code for code in constants(node) if "-" in code}
    return found | set(re.findall(r'\bcode: str = "([a-z-]+)"', source))


def test_every_code_has_an_entry_and_every_entry_a_code():
    used = set()
    for path in (TOP / "src/gpulab").rglob("*.py"):
        if MAY_HOLD_A_CODE.search(source := read(path)) and path.name != "gpu_check.py":
            used |= codes_in(source, path.parent.name == "diagnosis")
    described = [code for kinds in GENERATOR["subjects"]().values() for code in kinds]
    used -= {"cuda-toolkit"}  # the name of a job
    assert len(described) == len(set(described))
    assert used ^ set(described) == set(), "edit kinds.yaml, then run scripts/generate_troubleshooting.py"


def test_the_troubleshooting_page_is_current():
    assert read("docs/reference/troubleshooting.md") == GENERATOR["generated"]()


def test_each_fault_names_its_report_and_tests_that_exist():
    page = read("docs/reference/faults.md")
    rows = [line.split(" | ") for line in page.splitlines() if re.match(r"\| \d+ \|", line)]
    assert [int(row[0][2:]) for row in rows] == list(range(1, 46))
    outcomes = Counter(row[2] for row in rows)
    assert outcomes["prevented"] + outcomes["repaired"] + outcomes["named"] >= 40
    assert "{prevented} are prevented, {repaired} repaired, {named} named".format(**outcomes) in page
    missing = []
    for _, fault, outcome, _, tests in rows:
        assert "](https://github.com/" in fault
        named = re.findall(r"\[`(test_\w+)`\]\(\.\./\.\./(tests/\S+?\.py)\)", tests)
        assert named or outcome == "not handled"
        missing += [(path, test) for test, path in named if f"def {test}(" not in read(path)]
    assert missing == []

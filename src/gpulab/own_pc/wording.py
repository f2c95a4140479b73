"""Findings are worded for a lab's admin. This says them to the PC's owner."""

import dataclasses
from collections.abc import Iterable

import click

from gpulab.base.text import printable
from gpulab.diagnosis.finding import Finding

_FOR_THE_OWNER = {
    "run the deploy again": "run the same command again",
    "run the deploy": "run `gpulab setup`",
    " on the PC and in reports/latest.html": "",
    "the system variable": "the environment variable",
    "`conda_prefix`": "`--conda-prefix`",
}


def reworded(finding: Finding) -> Finding:
    message, hint = finding.message, finding.hint
    for labs, own in _FOR_THE_OWNER.items():
        message, hint = message.replace(labs, own), hint.replace(labs, own)
    if finding.code == "torch-shadowed" and "\\Roaming\\Python\\" in message:
        hint = "that copy came from `pip install --user`; activate the env and run `pip uninstall torch` once"
    return dataclasses.replace(finding, message=message, hint=hint)


def say(*lines: str) -> None:
    for line in lines:
        click.echo(printable(line).replace("\n", " "), err=True)


def tell(findings: Iterable[Finding]) -> None:
    for finding in map(reworded, findings):
        if not finding.follows:
            say(f"{'error' if finding.status else 'note'}: {finding.message}", f"hint: {finding.hint}")

"""Prints for the PC's owner."""

from collections.abc import Iterable

import click

from gpulab.base.text import printable
from gpulab.diagnosis.finding import Finding


def say(*lines: str) -> None:
    for line in lines:
        click.echo(printable(line).replace("\n", " "), err=True)


def tell(findings: Iterable[Finding]) -> None:
    for finding in findings:
        if not finding.follows:
            say(f"{'error' if finding.status else 'note'}: {finding.problem.worded(own_pc=True)}")
            say(f"hint: {finding.advice.worded(own_pc=True)}")

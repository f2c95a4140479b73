"""Locks the stacks of all demands at once, for `gpulab lock` and `gpulab fetch`."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import click

from gpulab.commands.wanted_stacks import Demand
from gpulab.depot import Depot
from gpulab.errors import GpulabError
from gpulab.lock.checks import check_settings
from gpulab.lock.fingerprint import request_digest
from gpulab.lock.model import LockedStack
from gpulab.settings import Settings
from gpulab.stack import load_catalog, resolve


class Outcome(NamedTuple):
    stacks: list[tuple[LockedStack, Settings]]
    errors: list[GpulabError]


def lock_all(depot: Depot, wanted: list[Demand], *, write: bool = True, upgrade: bool = False) -> Outcome:
    """The entries that a deploy to these PCs may use. A stack that fails leaves the others alone."""
    lab = Path.cwd()
    catalog = load_catalog(lab)
    earlier = [] if upgrade else [entry.stack for entry in depot.entries()]
    by_request: dict[str, list[Demand]] = defaultdict(list)
    for demand in wanted:
        check_settings(demand.settings, lab)
        by_request[request_digest(demand.cards, demand.settings, lab)].append(demand)

    def lock_request(alike: list[Demand]) -> Outcome:
        found: dict[str, tuple[LockedStack, Settings]] = {}
        errors = {}
        for cards, settings, driver in alike:
            try:
                entries = [] if upgrade else depot.locked(cards, settings)
                if settings.driver == "keep" and driver:
                    entries = [entry for entry in entries if entry.stack.driver.accepts(driver)]
                if not entries:
                    stack = resolve(catalog, cards, settings, driver, locked=earlier)
                    entries = [depot.lock(stack, settings, write=write, upgrade=upgrade)]
                found |= {entry.id: (entry, settings) for entry in entries}
            except GpulabError as error:
                message = f"{' + '.join(card.name for card in cards)}: {error.message}"
                errors[message] = GpulabError(message, error.hint, code=error.code)
        return Outcome(list(found.values()), list(errors.values()))

    pool = ThreadPoolExecutor(len(by_request) or 1)
    try:
        parts = list(pool.map(lock_request, by_request.values()))
    finally:
        pool.shutdown(wait=False)  # Ctrl-C must not wait for a solve
    return Outcome([each for part in parts for each in part.stacks], [each for part in parts for each in part.errors])


def tell(depot: Depot, errors: list[GpulabError]) -> None:
    for warning in depot.warnings:
        click.echo(f"warning: {warning}", err=True)
    for text in dict.fromkeys(error.render() for error in errors):
        click.echo(text, err=True)

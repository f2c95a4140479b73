"""Locks the stacks of all demands at once, for `gpulab lock`, `fetch` and `kit`."""

from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import click

from gpulab.base.text import name_list
from gpulab.depot import Depot
from gpulab.diagnosis.lock_remarks import lock_remarks
from gpulab.errors import GpulabError
from gpulab.language import later
from gpulab.lock.checks import check_settings
from gpulab.lock.fingerprint import request_digest
from gpulab.lock.lesson.model import Contents
from gpulab.lock.lesson.sources import sources_of
from gpulab.lock.model import LockedStack
from gpulab.lock.peer_engine import EngineZip
from gpulab.pc.demand import Demand, choice_for
from gpulab.pc.stack_choice import target_of
from gpulab.settings import Settings
from gpulab.stack import load_catalog
from gpulab.stack.packages import packages_for

ENGINE = later('the engine for `transfer = "peers"`')


class Outcome(NamedTuple):
    stacks: list[tuple[LockedStack, Settings]]
    errors: list[GpulabError]
    things: Mapping[str, tuple[Contents, Settings]] = {}  # the lesson's, by their sources
    engine: tuple[EngineZip, Settings] | None = None  # for `transfer = "peers"`


def lock_all(depot: Depot, wanted: list[Demand], *, write: bool = True, upgrade: bool = False) -> Outcome:
    """The entries that a deploy to these PCs may use. A stack that fails leaves the others alone."""
    lab = Path.cwd()
    catalog = load_catalog(lab)
    by_request: dict[str, list[Demand]] = defaultdict(list)
    for demand in wanted:
        check_settings(demand.settings, lab)
        by_request[request_digest(demand.cards, demand.settings, lab)].append(demand)

    def lock_request(alike: list[Demand]) -> tuple[list[tuple[LockedStack, Settings]], list[tuple[str, GpulabError]]]:
        found: dict[str, tuple[LockedStack, Settings]] = {}
        errors = []
        for demand in alike:
            cards, settings = demand.cards, demand.settings
            try:
                locked = [] if upgrade else depot.locked(cards, settings)
                entries = [entry for entry in locked if demand.for_any_pc or demand.takes(entry)]
                # A PC with no driver needs an entry with a package, if its card has one.
                if not entries or (not any(map(demand.takes, entries)) and packages_for(catalog, cards)):
                    choice = choice_for(demand, depot, catalog, upgrade=upgrade)
                    entries.append(depot.lock(choice, settings, write=write, upgrade=upgrade))
                found |= {entry.id: (entry, settings) for entry in entries}
            except GpulabError as error:
                errors.append((" + ".join(card.name for card in cards), error))
        return list(found.values()), errors

    pool = ThreadPoolExecutor(len(by_request) or 1)
    try:
        parts = list(pool.map(lock_request, by_request.values()))
    finally:
        pool.shutdown(wait=False)  # Ctrl-C must not wait for a solve
    errors = _once_each([each for _, errors in parts for each in errors])
    sources = {source: demand.settings for demand in wanted for source in sources_of(demand.settings, lab)}
    lesson = lock_things(depot, sources, write=write, upgrade=upgrade)
    sharing = next((demand.settings for demand in wanted if demand.settings.transfer == "peers"), None)
    engine = (depot.for_peers.lock_engine(write=write, upgrade=upgrade), sharing) if sharing else None
    return Outcome([each for stacks, _ in parts for each in stacks], errors + lesson.errors, lesson.things, engine)


def lock_things(depot: Depot, sources: Mapping[str, Settings], *, write: bool = True, upgrade: bool = False) -> Outcome:
    things, errors = {}, []
    for source, settings in sources.items():
        try:
            things[source] = (
                depot.lessons.contents(source, settings, "lock" if write else "plan", upgrade=upgrade),
                settings,
            )
        except GpulabError as error:
            errors.append(error)
    return Outcome([], errors, things)


def _once_each(errors: list[tuple[str, GpulabError]]) -> list[GpulabError]:
    """Cards that fail for the same reason share one error."""
    alike: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for cards, error in errors:
        alike[error.message, error.hint, error.code].append(cards)
    return [
        GpulabError(f"{name_list(dict.fromkeys(cards), most=3)}: {message}", hint, code=code)
        for (message, hint, code), cards in alike.items()
    ]


def tell(depot: Depot, outcome: Outcome) -> None:
    for line in depot.messages():
        click.echo(line, err=True)
    catalog = load_catalog(Path.cwd())
    remarks: dict[str, str] = {}
    for locked, settings in outcome.stacks:
        for each in lock_remarks(target_of(Path.cwd(), catalog, settings, locked.stack, locked)):
            # The variants of a model say the same, each under its own name.
            text = f"note: {each.message}\nhint: {each.hint}"
            remarks.setdefault(text.replace(locked.stack.cards[0].name, ""), text)
    for text in dict.fromkeys([*remarks.values(), *(error.render() for error in outcome.errors)]):
        click.echo(text, err=True)

"""The stack for a PC's cards and settings, or the reason why there is none."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from gpulab.errors import GpulabError
from gpulab.language import tr
from gpulab.settings import Settings
from gpulab.stack.catalog import Catalog
from gpulab.stack.choice import choose
from gpulab.stack.keeping import kept_from
from gpulab.stack.model import Card, Stack
from gpulab.stack.nearest import nearest_hint
from gpulab.stack.request import Conflict, Request
from gpulab.stack.versions import DRIVER_VERSION


def resolve(
    catalog: Catalog,
    cards: list[Card],
    settings: Settings,
    installed_driver: str | None = None,
    *,
    locked: Iterable[Stack] = (),
) -> Stack:
    """A stack that fits every card, the driver and the settings. Otherwise a GpulabError with the code `no-stack`.

    Where `locked` has a stack with some of these envs, its toolkit and cuDNN stay if they still fit.
    """
    return resolve_request(request_for(catalog, cards, settings, installed_driver), locked)


def request_for(catalog: Catalog, cards: list[Card], settings: Settings, installed_driver: str | None) -> Request:
    if not cards:
        raise GpulabError(
            tr("there is no NVIDIA card to choose a stack for"), tr("check the card's seat and power"), code="no-stack"
        )
    for driver in (installed_driver, settings.driver):
        if driver not in (None, "auto", "keep") and not re.fullmatch(DRIVER_VERSION, driver):
            raise GpulabError(
                tr("`{text}` is not an NVIDIA driver version", text=driver),
                tr('give it as nvidia-smi shows it, such as "582.28"'),
                code="no-stack",
            )
    return Request(catalog, cards, settings, {name: settings.env(name) for name in settings.envs}, installed_driver)


def resolve_request(request: Request, locked: Iterable[Stack] = ()) -> Stack:
    try:
        stack = choose(request)
    except Conflict as conflict:
        raise GpulabError(str(conflict), nearest_hint(request), code="no-stack") from None
    if kept := kept_from(locked, stack):
        with suppress(Conflict):
            return choose(replace(request, kept=kept))
    return stack

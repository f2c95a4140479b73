"""What the resolver is asked, and how it says no."""

from dataclasses import dataclass, field

from gpulab.settings import EnvSettings, Settings
from gpulab.stack.catalog import Catalog
from gpulab.stack.model import Card


class Conflict(Exception):
    """Nothing fits. The text names the things that conflict."""


@dataclass(frozen=True)
class Kept:
    """The locked versions that `auto` stays with."""

    toolkit: str | None = None
    cudnn: dict[str, str] = field(default_factory=dict)  # by the toolkit's series


@dataclass(frozen=True)
class Request:
    catalog: Catalog
    cards: list[Card]
    settings: Settings
    envs: dict[str, EnvSettings]
    installed_driver: str | None
    # Settings that count as wishes only, in the search for the nearest stack that works.
    loose: frozenset[str] = frozenset()
    # That search meets many conflicts and shows none, so it spares the work of wording them.
    explain: bool = True
    kept: Kept = field(default_factory=Kept)

    def pin(self, setting: str, env: EnvSettings | None = None) -> str | None:
        """A setting's value, if it must be met."""
        value: str = getattr(env or self.settings, setting)
        return None if value == "auto" or setting in self.loose else value

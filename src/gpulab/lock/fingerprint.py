"""What a locked choice depends on. Only a change in these digests moves it."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import yaml

from gpulab.base.digests import digest, stamp
from gpulab.base.sites import public_url
from gpulab.lock.course import Course, read_course
from gpulab.lock.course.first_release import read_as_first_release
from gpulab.settings import EnvSettings, Settings, with_trait
from gpulab.stack.catalog_files import own_catalog_files
from gpulab.stack.model import Card, Env

_ENV_SETTINGS = with_trait("moves_lock").keys() & EnvSettings.model_fields.keys()
_STACK_SETTINGS = with_trait("moves_lock").keys() - _ENV_SETTINGS


def request_digest(cards: list[Card], settings: Settings, lab: Path) -> str:
    return _request(cards, settings, lab, lambda env: _asked(read_course(env, lab)))


def first_release_request(cards: list[Card], settings: Settings, lab: Path) -> str:
    """As the first release made it, which left out a course's pins and read some files in another way."""
    return _request(cards, settings, lab, lambda env: read_as_first_release(env, lab))


def _request(cards: list[Card], settings: Settings, lab: Path, asked: Callable[[EnvSettings], object]) -> str:
    # Defaults are left out, so that a setting added to gpulab later moves no lock.
    envs = {name: settings.env(name) for name in settings.envs}
    return digest(
        [
            sorted({(card.pci_id, card.capability) for card in cards}),
            settings.model_dump(include=_STACK_SETTINGS, exclude_defaults=True),
            [[name, _env_settings(env), asked(env)] for name, env in envs.items()],
            # The lab's own catalog rows count as settings: a corrected hash must reach the lock.
            [_catalog_digest(path, stamp(path)) for path in own_catalog_files(lab)],
        ]
    )


def env_basis(env: Env) -> str:
    return digest([env.python, env.torch, env.torch_source])


def env_inputs(env: Env, course: Course, extra_indexes: Sequence[str] = ()) -> str:
    chosen = env.model_dump(exclude={"bundled_cudnn"}, exclude_defaults=True)
    more = [part for part in (course.preferred, course.supplied, list(map(public_url, extra_indexes))) if part]
    return digest([chosen, course.wheels, course.constraints, course.conda, *more])


def env_wishes(name: str, settings: Settings, course: Course) -> str:
    """All that bears on an env's Python and torch, but for its packages."""
    of_the_pc = settings.model_dump(include=_STACK_SETTINGS, exclude_defaults=True)
    return digest([name, of_the_pc, _env_settings(settings.env(name)), _pins(course)])


def _env_settings(env: EnvSettings) -> dict[str, object]:
    # A new password for an index moves nothing, and no digest of it is stored.
    public = env.model_copy(update={"extra_indexes": [public_url(url) for url in env.extra_indexes]})
    return public.model_dump(include=_ENV_SETTINGS, exclude_defaults=True)


def _pins(course: Course) -> dict[str, str]:
    return {name: pin for name, pin in sorted(course.pins.items()) if pin or name == "torchaudio"}


def _asked(course: Course) -> object:
    parts = {"wheels", "constraints", "conda", "channels", "preferred", "supplied"}
    packages = course.model_dump(include=parts, exclude_defaults=True)
    return packages | ({"pins": pins} if (pins := _pins(course)) else {})


@functools.cache
def _catalog_digest(path: Path, _stamp: object) -> str:
    """By its rows, so that comments and line endings do not count. The catalog's loader reports a broken file."""
    try:
        return digest(yaml.load(path.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    except (OSError, yaml.YAMLError):
        return "unreadable"

"""Comparing and listing dotted versions."""

from collections.abc import Iterable
from functools import lru_cache

from gpulab.language import tr
from gpulab.stack.model import version_key

DRIVER_VERSION = r"[0-9]{3,4}\.[0-9]{2}"

key = lru_cache(maxsize=4096)(version_key)


@lru_cache(maxsize=65536)
def matches(pin: str, version: str) -> bool:
    """Whether `version` is `pin` or one of its updates: "12.6" matches 12.6.3, and "12.1" does not match 12.10."""
    return key(version)[: len(key(pin))] == key(pin)


@lru_cache(maxsize=4096)
def series(version: str) -> str:
    return ".".join(version.split(".")[:2])


@lru_cache(maxsize=4096)
def within(version: str, first: str | None, last: str | None) -> bool:
    return (first is None or key(first) <= key(version)) and (last is None or key(version) <= key(last))


def listed(versions: Iterable[str]) -> str:
    return ", ".join(sorted(set(versions), key=key))


def span(versions: Iterable[str]) -> str:
    ordered = sorted(set(versions), key=key)
    return ordered[0] if len(ordered) == 1 else version_range(ordered[0], ordered[-1])


def version_range(first: str, last: str | None) -> str:
    return tr("{first} to {last}", first=first, last=last) if last else tr("{version} or later", version=first)


def nearest_pythons(versions: Iterable[str], wished: str) -> list[str]:
    """`wished` and the older ones first, since packages lack wheels for new Pythons more often than for old ones."""
    minor = key(wished)[1]
    return sorted(set(versions), key=lambda version: (key(version)[1] > minor, abs(key(version)[1] - minor)))

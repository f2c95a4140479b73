"""Puts the lab's conda settings into a condarc, and leaves every other line of it as its bytes are."""

import codecs
import re
from functools import lru_cache
from typing import Any, NamedTuple

import yaml

_HEADER = b"# Written by gpulab"
_OUR_COMMENTS = (_HEADER, b"# Editors look here for envs.")
_ALIASES = {"channel": "channels", "envs_path": "envs_dirs"}
# An admin may set these for themselves, so they are replaced only where they stand as gpulab writes them.
_AS_WRITTEN = {
    "envs_dirs": re.compile(rb'envs_dirs:\r\n  - "[^\r\n]*\\\\envs"\r\n'),
    "proxy_servers": re.compile(rb'proxy_servers:\r\n  http: ("[^\r\n]*")\r\n  https: \1\r\n'),
}


class Merged(NamedTuple):
    content: bytes
    differs: bool  # in what conda reads from it
    replaced: tuple[str, ...]  # the keys whose values go
    unreadable: bool = False  # nothing of the old file is kept


def _load(content: bytes) -> Any:
    # A comment in another encoding must not hide the keys.
    return yaml.safe_load(content.decode("utf-8-sig", "replace"))


def _blocks(content: bytes) -> list[tuple[str | None, bytes]]:
    """Each top-level key with its lines. Comments between keys have no key."""
    blocks: list[tuple[str | None, bytes]] = []
    between = b""
    for line in re.findall(rb"[^\n]*\n", content if content.endswith(b"\n") else content + b"\r\n"):
        key = re.match(rb"""["']?([\w.-]+)["']?[ \t]*:""", line)
        if line.startswith(b"#") or not line.strip():
            between += line
        elif key or not blocks:
            blocks += [(None, between), (key[1].decode() if key else None, line)]
            between = b""
        else:
            blocks[-1], between = (blocks[-1][0], blocks[-1][1] + between + line), b""
    return [*blocks, (None, between)]


@lru_cache(maxsize=64)
def merged(found: bytes | None, ours: bytes) -> Merged:
    if not found or found == ours:
        return Merged(ours, found != ours, ())
    try:
        before, content = _load(found) or {}, _spliced(found, ours)
        after, wanted = _load(content), _load(ours)
        replaced = tuple(str(key) for key, value in before.items() if after.get(key) != value)
        if all(after[key] == value for key, value in wanted.items() if key != "envs_dirs"):
            return Merged(content, after != before, replaced)
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, RecursionError):
        pass
    return Merged(ours, True, (), unreadable=True)


def _spliced(found: bytes, ours: bytes) -> bytes:
    mark = codecs.BOM_UTF8 if found.startswith(codecs.BOM_UTF8) else b""
    always = {key for key, _ in _blocks(ours) if key} - {"envs_dirs"}
    theirs, kept_keys = b"", set()
    for key, lines in _blocks(found.removeprefix(mark)):
        name = _ALIASES.get(key or "", key)
        if name is None:
            theirs += b"".join(line for line in re.findall(rb"[^\n]*\n", lines) if not line.startswith(_OUR_COMMENTS))
        elif name not in always and not (
            _HEADER in found and name in _AS_WRITTEN and _AS_WRITTEN[name].fullmatch(lines)
        ):
            theirs += lines
            kept_keys.add(name)
    if "envs_dirs" in kept_keys:
        ours = _AS_WRITTEN["envs_dirs"].sub(b"", ours).replace(_OUR_COMMENTS[1] + b"\r\n", b"")
    return mark + theirs + ours

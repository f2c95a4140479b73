"""Reads the list of files on a page of a Python package index (PEP 503), or on a plain folder listing."""

import html
import re
from typing import NamedTuple
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from gpulab.download.web import Web

_HREF = re.compile(r"""<a\s[^>]*?href\s*=\s*["']([^"']+)""", re.IGNORECASE)


class Link(NamedTuple):
    name: str
    url: str
    sha256: str | None


def links(web: Web, page: str) -> list[Link]:
    def read() -> tuple[str, str]:
        with web.get(page, {"Accept": "text/html"}) as response:
            # Relative links keep the page's user and password unless it has moved.
            return response.url if response.history else page, response.content.decode("utf-8", "replace")

    base, text = web.retrying(page, read)
    found = []
    for href in _HREF.findall(text):
        url, fragment = urldefrag(urljoin(base, html.unescape(href)))
        sha256 = re.fullmatch(r"sha256=([0-9a-f]{64})", fragment.lower())
        found.append(Link(unquote(urlsplit(url).path.rpartition("/")[2]), url, sha256[1] if sha256 else None))
    return found

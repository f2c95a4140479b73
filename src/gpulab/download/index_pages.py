"""Reads the list of files on a page of a Python package index (PEP 503), or on a plain folder listing."""

import re
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from gpulab.download.web import Web


class _Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.hrefs: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (href := dict(attrs).get("href")):
            self.hrefs.append(href)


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
    anchors = _Anchors()
    anchors.feed(text)
    for href in anchors.hrefs:
        url, fragment = urldefrag(urljoin(base, href))
        sha256 = re.fullmatch(r"sha256=([0-9a-f]{64})", fragment.lower())
        found.append(Link(unquote(urlsplit(url).path.rpartition("/")[2]), url, sha256[1] if sha256 else None))
    return found

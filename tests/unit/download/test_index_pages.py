import contextlib
from types import SimpleNamespace

from gpulab.download.index_pages import Link, links

HASH = "ab" * 32
PAGE = f"""<!-- <a href="old.whl"> -->
<A data-requires-python=">=3.9" HREF="../files/a-1%2Bcu126.whl?x=1&amp;y=2#sha256={HASH}">a</A>
<a name="top"></a><a href=b.whl>b</a>"""


def test_links_are_read_as_a_browser_reads_them():
    reply = contextlib.nullcontext(SimpleNamespace(history=[], content=PAGE.encode()))
    web = SimpleNamespace(get=lambda *_: reply, retrying=lambda _, read: read())
    assert links(web, "https://index.invalid/simple/") == [
        Link("a-1+cu126.whl", "https://index.invalid/files/a-1%2Bcu126.whl?x=1&y=2", HASH),
        Link("b.whl", "https://index.invalid/simple/b.whl", None),
    ]

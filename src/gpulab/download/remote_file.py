"""Reads parts of a file on a site, without downloading it."""

import io

from gpulab.download.resume import span
from gpulab.download.web import Interrupted, SiteError, Web, chunks
from gpulab.language import later

_TAIL_BYTES = 64 * 1024


class NoRanges(SiteError):
    pass


class RemoteFile(io.RawIOBase):
    """A file on a site, read by range requests."""

    def __init__(self, web: Web, url: str) -> None:
        self._web, self._url = web, url
        self._position = self.size = 0
        self._get(0, 1)
        # A zip's directory is at its end, and a wheel's metadata mostly just before that.
        self._tail = self._range(max(self.size - _TAIL_BYTES, 0), self.size)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self.size)[whence], 0)
        return self._position

    def read(self, size: int = -1) -> bytes:
        end = self.size if size < 0 else min(self._position + size, self.size)
        start, tail_start = self._position, self.size - len(self._tail)
        data = self._range(start, min(end, tail_start))
        data += self._tail[max(start - tail_start, 0) : max(end - tail_start, 0)]
        self._position += len(data)
        return data

    def _range(self, start: int, end: int) -> bytes:
        data = b""
        while start + len(data) < end:
            data += self._get(start + len(data), end)
        return data

    def _get(self, start: int, end: int) -> bytes:
        """At least one byte from `start`."""

        def attempt() -> bytes:
            data = b""
            headers = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
            try:
                with self._web.get(self._url, headers) as response:
                    position, total = span(response)
                    if response.status_code != 206 or position != start or total is None:
                        raise NoRanges(later("{site} ignores ranges"))
                    self.size = total
                    for chunk in chunks(response):
                        data += chunk
            except Interrupted:
                if not data:
                    raise
            if not data:
                raise Interrupted(later("{site} cuts the connection"))
            return data[: end - start]

        return self._web.retrying(self._url, attempt)

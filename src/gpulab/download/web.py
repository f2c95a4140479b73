"""HTTP to the download sites, with each way of failing put into plain words."""

import contextlib
import os
import queue
import time
from collections.abc import Callable, Iterator
from typing import TypeVar
from urllib.parse import urljoin

import requests
import urllib3

from gpulab.base.sites import without_secrets
from gpulab.download import mirrors
from gpulab.download.hub_token import token_header
from gpulab.download.mirrors import site_of
from gpulab.download.referer import referer_for
from gpulab.errors import GpulabError
from gpulab.language import later, tr
from gpulab.settings import Settings

T = TypeVar("T")

BACK_OFF = (0.5, 2.0)
_CONNECT_SECONDS = 10
_SLOWEST_BYTES_PER_SECOND = 1024


def stall_seconds() -> float:
    try:
        return max(float(os.environ.get("GPULAB_STALL_SECONDS", "30")), 0.1)
    except ValueError:
        raise GpulabError(tr("GPULAB_STALL_SECONDS is not a number"), tr("give seconds, such as 30")) from None


class SiteError(Exception):
    """Why a site did not deliver. Whoever catches it knows the name for the message's place {site}."""

    retry = False  # worth trying again
    whole_site = False  # other files will fare no better

    def __init__(self, message: str, /, **values: object) -> None:
        super().__init__(message, values)
        self._message, self._values = message, values
        self.status = values.get("status")  # HTTP's, where the message tells it

    def about(self, site: str) -> str:
        return tr(self._message, site=site, **self._values)


class Missing(SiteError):
    pass


class WrongBytes(SiteError):
    pass


class Refused(SiteError):
    whole_site = True


class Blocked(Refused):
    pass


class Interrupted(SiteError):
    retry = True


class Unreachable(Interrupted):
    whole_site = True


class Stalled(Unreachable):
    pass


class Sites:
    """What one process has learnt about sites, and its open connections to them."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.warn = warn
        self._troubled: set[str] = set()
        self._sessions: queue.LifoQueue[requests.Session] = queue.LifoQueue()

    def is_troubled(self, url: str) -> bool:
        return site_of(url) in self._troubled

    def blame(self, url: str, error: SiteError) -> None:
        if error.whole_site and not self.is_troubled(url):
            self._troubled.add(site_of(url))
            self.warn(error.about(site_of(url)))

    @contextlib.contextmanager
    def session(self) -> Iterator[requests.Session]:
        try:
            session = self._sessions.get_nowait()
        except queue.Empty:
            session = requests.Session()
            session.headers["User-Agent"] = "gpulab"  # TUNA has refused any that names python-requests
        try:
            yield session
        finally:
            self._sessions.put(session)


class Web:
    def __init__(self, settings: Settings, sites: Sites) -> None:
        self.settings = settings
        self.sites = sites
        self._referer = referer_for(settings)

    def places(self, source: str, path: str) -> list[str]:
        """Where `<source>/<path>` can be had. Sites that have given trouble come last."""
        return sorted(mirrors.urls(source, path, self.settings), key=self.sites.is_troubled)

    @contextlib.contextmanager
    def get(self, url: str, headers: dict[str, str]) -> Iterator[requests.Response]:
        """A reply of 2xx or 416, not yet read. Anything else, also while reading, is a SiteError."""
        proxy = self.settings.proxy
        by_proxy = proxy and not requests.utils.should_bypass_proxies(url, None)
        try:
            with (
                self.sites.session() as session,
                session.get(
                    url,
                    headers=headers | self._referer.header_for(url) | token_header(url, self.settings),
                    hooks={"response": self._before_redirect},
                    stream=True,
                    timeout=(min(_CONNECT_SECONDS, stall_seconds()), stall_seconds()),
                    proxies={"http": proxy, "https": proxy} if proxy and by_proxy else None,
                    verify=ca_file() or True,
                ) as response,
            ):
                _check_status(response)
                yield response
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise _explain(error) from None

    def _before_redirect(self, response: requests.Response, **_: object) -> None:
        """requests makes the next request from a copy of this one, whichever site it goes to."""
        if response.is_redirect:
            headers = response.request.headers
            headers.pop("Referer", None)
            headers.update(self._referer.header_for(urljoin(response.url, response.headers["Location"])))

    def retrying(self, url: str, attempt: Callable[[], T]) -> T:
        """For small replies, which are not worth resuming."""
        pauses = iter(() if self.sites.is_troubled(url) else BACK_OFF)
        while True:
            try:
                return attempt()
            except SiteError as error:
                pause = next(pauses, None)
                if not error.retry or isinstance(error, Stalled) or pause is None:
                    self.sites.blame(url, error)
                    raise
                time.sleep(pause)


def ca_file() -> str | None:
    """The CA certificates that the environment names. The system's own count as well."""
    names = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
    return next((os.environ[name] for name in names if os.environ.get(name)), None)


def chunks(response: requests.Response) -> Iterator[bytes]:
    """The body as it arrives. A trickle counts as a stall."""
    window, since, received = stall_seconds(), time.monotonic(), 0
    while chunk := response.raw.read1(1 << 20, decode_content=False):
        yield chunk
        received += len(chunk)
        if (elapsed := time.monotonic() - since) > window:
            if received < elapsed * _SLOWEST_BYTES_PER_SECOND:
                raise Stalled(later("{site} stalls: it sends less than 1 kB a second"))
            since, received = time.monotonic(), 0


def _check_status(response: requests.Response) -> None:
    status = response.status_code
    if status < 300 or status == 416:
        return
    if status in (404, 410):
        raise Missing(later("{site} does not have it (HTTP {status})"), status=status)
    if status == 403 and "xml" in response.headers.get("Content-Type", ""):
        raise Missing(later("{site} does not have it (HTTP {status}, which is how S3 says so)"), status=status)
    if status in (403, 451):
        raise Blocked(later("{site} is blocking this network (HTTP {status})"), status=status)
    if status == 401:
        raise Refused(later("{site} asks for a password (HTTP {status})"), status=status)
    if status == 407:
        raise Refused(later("{site} is behind a proxy that asks for a password (HTTP {status})"), status=status)
    if status == 429:
        raise Unreachable(later("{site} is limiting this network's requests (HTTP 429)"))
    if status == 408 or status >= 500:
        raise Unreachable(later("{site} is out of order (HTTP {status})"), status=status)
    raise SiteError(later("{site} refuses the request (HTTP {status})"), status=status)


def _explain(error: Exception) -> SiteError:
    text = without_secrets(str(error))
    if isinstance(error, requests.exceptions.ProxyError):
        if "407 " in text:
            return Unreachable(later("{site} cannot be reached through the proxy (HTTP 407)"))
        return Unreachable(later("{site} cannot be reached through the proxy"))
    if "CERTIFICATE_VERIFY_FAILED" in text or "SSLCertVerificationError" in text:
        return Refused(
            later("{site} has a certificate that is not trusted; if your network inspects TLS, set SSL_CERT_FILE")
        )
    if isinstance(error, requests.exceptions.ConnectTimeout):
        return Stalled(later("{site} is dead or blocked: it does not answer"))
    if isinstance(error, requests.exceptions.Timeout | urllib3.exceptions.TimeoutError) or "timed out" in text:
        return Stalled(later("{site} stalls: nothing came for {seconds:g} s"), seconds=stall_seconds())
    if "NameResolutionError" in text:
        return Unreachable(later("{site} cannot be found: no internet, or no such host"))
    if "NewConnectionError" in text:
        return Unreachable(later("{site} is dead or blocked: no connection can be made"))
    if isinstance(error, requests.TooManyRedirects | ValueError):
        return SiteError(later("{site} cannot be used: {text}"), text=text)
    return Interrupted(later("{site} cuts the connection"))


def list_causes(causes: dict[str, SiteError]) -> str:
    return "".join("\n  " + why.about(site_of(origin) if "://" in origin else origin) for origin, why in causes.items())

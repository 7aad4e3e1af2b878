"""The clients of a bucket or a web server, with their credentials."""

import base64
import contextlib
import functools
import os
import re
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable
from typing import Any, NamedTuple

import ada_url
from obstore.store import GCSStore, HTTPStore, S3Store

from postcrunch.errors import InputError
from postcrunch.sources.remote.failures import DENIED, FAILURES, Result, status_of
from postcrunch.sources.remote.profiles import current_profile, endpoint_in_environment
from postcrunch.sources.urls import WEB_SCHEMES, name_of, scheme_of

SILENCE_SECONDS = 30
USER_AGENT = "postcrunch"
# A slow line is no fault, so only silence times out.
_OPTIONS: Any = {"timeout": "1day", "read_timeout": f"{SILENCE_SECONDS}s", "user_agent": USER_AGENT}
_AMAZON = "https://s3.amazonaws.com"
_REFUSED = 400, *DENIED  # R2 calls a request with no signature a bad one
_CHOSEN_BY = {
    "s3": "AWS_(ACCESS_KEY_ID|WEB_IDENTITY_TOKEN_FILE|CONTAINER_CREDENTIALS_.*|SKIP_SIGNATURE)",
    "gs": "GOOGLE_(SERVICE_ACCOUNT.*|APPLICATION_CREDENTIALS|BEARER_TOKEN|SKIP_SIGNATURE)",
}


class Address(NamedTuple):
    """Where something is. It may hold secrets, so it never shows."""

    root: str  # a bucket's URL, or all of a web address
    key: str = ""

    def __repr__(self) -> str:
        return "Address()"

    @classmethod
    def of(cls, url: str) -> "Address":
        scheme, (bucket, _, key) = scheme_of(url), url.partition("://")[2].partition("/")
        if scheme in WEB_SCHEMES:
            if not ada_url.check_url(url):
                raise InputError(f"{name_of(url)} is no valid URL: in a password, write / as %2F")
            return cls(url)
        if scheme not in _CHOSEN_BY:
            raise InputError(f"{name_of(url)}: a URL must start with s3, gs, https or http")
        if not re.fullmatch(r"[\w.-]+", bucket):
            raise InputError(f"{name_of(url)} names no bucket. Keys go in the environment")
        return cls(f"{scheme}://{bucket}", key)

    @property
    def is_web(self) -> bool:
        return scheme_of(self.root) in WEB_SCHEMES

    def ask(self, request: Callable[[Any], Result]) -> Result:
        """`request` is given an obstore store, and may be called again with a better one."""
        return request(_web_store(self.root)) if self.is_web else _bucket(self.root).ask(request)

    def download(self) -> Any:
        """A web server's whole answer, as a file. obstore reads none that lacks a length."""
        url, login = _without_login(self.root)
        request = urllib.request.Request(url, headers={"User-Agent": USER_AGENT})
        for name, value in login.items():
            request.add_unredirected_header(name, value)
        return urllib.request.urlopen(request, timeout=SILENCE_SECONDS)


def _without_login(address: str) -> tuple[str, dict[str, str]]:
    url = ada_url.URL(address)
    login = urllib.parse.unquote_to_bytes(f"{url.username}:{url.password}")
    headers = {"Authorization": f"Basic {base64.b64encode(login).decode()}"} if login[1:] else {}
    return url.origin + url.pathname + url.search, headers


@functools.lru_cache(64)
def _web_store(address: str) -> HTTPStore:
    url, login = _without_login(address)
    more = {"allow_http": scheme_of(url) == "http", "default_headers": login}
    return HTTPStore(url, client_options=_OPTIONS | more)


def _is_true(variable: str) -> bool:
    return os.getenv(variable, "").lower() == "true"


class _Bucket:
    """With no credentials in the environment, it is taken to be public until it refuses.

    Only then are others looked for: a profile's may have expired, and asking for a machine's role
    is slow where it has none.
    """

    def __init__(self, root: str) -> None:
        self._scheme, _, self._name = root.partition("://")
        self._profile = profile = current_profile() if self._scheme == "s3" else None
        self._place = profile.place if profile else {}
        is_chosen = any(re.fullmatch(_CHOSEN_BY[self._scheme], x) for x in os.environ)
        # A server that a profile names may hide its buckets from strangers, rather than refuse.
        signs = (is_chosen or "endpoint" in self._place) and not _is_true("AWS_SKIP_SIGNATURE")
        keys = self._keys() if signs else {}
        self._use(keys if keys or is_chosen else {"skip_signature": True})

    def _keys(self) -> dict[str, Any]:
        provider = self._profile and self._profile.credentials()
        return {"credential_provider": provider} if provider else {}

    def _use(self, settings: dict[str, Any]) -> None:
        self._current = settings, self._store(settings)

    def _store(self, settings: dict[str, Any]) -> Any:
        options = _OPTIONS | {"allow_http": True}  # for an endpoint that the user has set
        if self._scheme == "s3":
            return S3Store(self._name, client_options=options, **self._place | settings)
        # Otherwise Google unpacks what is stored with that encoding, and gives no ranges of it.
        options["default_headers"] = {"Accept-Encoding": "gzip"}
        return GCSStore(self._name, client_options=options, **settings)

    def ask(self, request: Callable[[Any], Result]) -> Result:
        settings, store = self._current
        try:
            return request(store)
        except FAILURES as error:
            is_elsewhere = self._scheme == "s3" and "BareRedirect" in str(error)
            if is_elsewhere and "region" not in settings and (region := self._region()):
                self._use(settings | {"region": region})
            elif settings.get("skip_signature") and (signed := self._signed(request, error)):
                self._use(signed)
            else:
                raise
        return self.ask(request)

    def _signed(self, request: Callable[[Any], object], refusal: Exception) -> dict[str, Any]:
        """Settings with a profile's keys or else the machine's role, if they get further."""
        keys = self._keys() if status_of(refusal) in _REFUSED else {}
        is_barred = self._scheme == "s3" and _is_true("AWS_EC2_METADATA_DISABLED")
        if not keys and (is_barred or status_of(refusal) not in DENIED):
            return {}
        settings = self._current[0] | keys | {"skip_signature": False}
        try:
            request(self._store(settings | {"retry_config": {"max_retries": 1}}))
        except FAILURES as error:
            if keys and status_of(error) in _REFUSED:
                raise  # it says what is wrong with them
            return settings if keys or isinstance(error, FileNotFoundError) else {}
        return settings

    def _region(self) -> str | None:
        """S3 names it in a header of any answer, which obstore does not pass on."""
        endpoint = endpoint_in_environment() or self._place.get("endpoint", _AMAZON)
        request = urllib.request.Request(f"{endpoint.rstrip('/')}/{self._name}", method="HEAD")
        try:
            answer = urllib.request.urlopen(request, timeout=SILENCE_SECONDS)
        except urllib.error.HTTPError as error:
            answer = error
        with contextlib.closing(answer):
            return answer.headers["x-amz-bucket-region"]


_bucket = functools.cache(_Bucket)


def forget_credentials() -> None:
    _bucket.cache_clear()
    current_profile.cache_clear()

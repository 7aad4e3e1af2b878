"""What went wrong with a request, in our own words: the libraries' words hold the whole URL."""

import http.client
import re
import urllib.error
from collections.abc import Callable
from typing import TypeVar

from obstore.exceptions import BaseError

from postcrunch.errors import InputError, PostcrunchError
from postcrunch.sources.urls import scheme_of

Result = TypeVar("Result")

FAILURES = BaseError, OSError, ValueError, http.client.HTTPException
DENIED = 401, 403
_IF_DENIED = {
    "s3": "Name a profile that may read it in AWS_PROFILE, or set AWS_ACCESS_KEY_ID and "
    "AWS_SECRET_ACCESS_KEY",
    "gs": "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS",
}
_CAUSES = {
    "dns error|gaierror": "its host is not found",
    "InvalidCertificate|CERTIFICATE_VERIFY": "its certificate is not trusted",
    "ConnectionRefused": "the connection was refused",
    "TimedOut|Timeout": "the server did not answer in time",
    "Redirect": "its redirect cannot be followed",
    "HttpError|IncompleteRead|Disconnected|ConnectionReset": "the connection was lost",
}


class Refused(InputError):
    """The server does not have it, or will not give it."""


class NotFound(Refused):
    pass


def status_of(error: Exception) -> int:
    """0 if there was no answer. obstore has classes for only a few, and for none in a listing."""
    if isinstance(error, urllib.error.HTTPError):
        return error.code
    found = re.search(r"status code: (\d{3})", str(error))
    return int(found[1]) if found else 0


def is_unreachable(error: Exception) -> bool:
    return bool(_cause_of(error))


def _text_of(error: Exception) -> str:
    return re.sub(r"\w+://\S+", "...", str(error) if isinstance(error, BaseError) else repr(error))


def _cause_of(error: Exception) -> str:
    text = _text_of(error)
    return next((cause for sign, cause in _CAUSES.items() if re.search(sign, text)), "")


def _described(name: str, error: Exception) -> PostcrunchError:
    if not (status := status_of(error)):
        return PostcrunchError(f"{name}: {_cause_of(error) or _text_of(error).splitlines()[0]}")
    code = re.search(r"<Code>(\w{1,40})</Code>", str(error))  # as buckets give one
    answer = f"HTTP {status}" + (f", {code[1]}" if code else "")
    if status in DENIED:
        advice = _IF_DENIED.get(scheme_of(name), "If the link is signed, it may have expired")
        return Refused(f"{name}: access is denied ({answer}). {advice}")
    if status in (404, 410):
        return NotFound(f"{name} is not found ({answer})")
    return PostcrunchError(f"{name}: the request failed ({answer})")


def explained(name: str, request: Callable[[], Result]) -> Result:
    try:
        return request()
    except FAILURES as error:
        failure = _described(name, error)
    raise failure  # out here, so that no traceback has the library's error

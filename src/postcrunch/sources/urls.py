"""Telling a URL from a path, and naming one without its secrets."""

import os
import re

from postcrunch.errors import InputError

WEB_SCHEMES = "http", "https"
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
# These say who may read, and not what. They differ each time that a link is signed.
_SIGNING = re.compile(
    r"(?i)(x-(amz|goog)-[\w-]+|sig|signature|expires|policy|key-pair-id|awsaccesskeyid"
    r"|googleaccessid|s[et]|sk[et]|pass|password|passwd|pwd)="
)


def scheme_of(source: object) -> str:
    """Empty for anything but a URL."""
    found = isinstance(source, str) and _SCHEME.match(source)
    return found[1].lower() if found else ""


def is_url(source: object) -> bool:
    return bool(scheme_of(source))


def name_of(source: str) -> str:
    """What a source may be called in a message, a store or a report.

    A user's name or a query may choose what a server sends, so a digest of them tells URLs apart.
    """
    if not (scheme := scheme_of(source)):
        return source
    if scheme not in WEB_SCHEMES:  # in a key, `?` and `#` are ordinary characters
        has_login = re.match("[^/]*[:@]", rest := source.partition("://")[2])
        return f"{scheme}://" + ("..." if has_login else re.sub(r"\?[\w-]+=.*", "?...", rest))
    import hashlib

    import ada_url

    try:
        url = ada_url.URL(source)
    except ValueError:
        return f"{scheme}://..."
    choosing = [x for x in (url.username, *url.search[1:].split("&")) if not _SIGNING.match(x)]
    digest = hashlib.sha256("&".join(filter(None, choosing)).encode()).hexdigest()[:12]
    return url.origin + url.pathname + f"#{digest}" * any(choosing)


def has_secrets(source: str) -> bool:
    """Any query may be one."""
    return bool(re.match("[^/]*//[^/]*@|.*[?]", source)) and name_of(source) != source


def on_disk(path: "str | os.PathLike[str]", what: str) -> str:
    """The path of something that only a source may have a URL for."""
    if is_url(path := os.fspath(path)):
        raise InputError(f"{name_of(path)} is a URL, and {what} must be on this machine's disks")
    return path

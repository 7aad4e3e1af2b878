"""Which site a link leads to."""

import functools
import ipaddress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_WEB = "http:", "https:", "ftp:"


@functools.cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_encoded_idn=True)


@functools.lru_cache(1 << 17)  # a server meets the same ones in each question
def domain_of(link: str) -> str:
    """The registrable domain, or the host if it has none. Empty for what is no link to a site."""
    from ada_url import URL

    try:
        url = URL(link if "://" in link else f"http://{link}")
    except ValueError:
        return ""
    host = url.hostname.rstrip(".")
    is_other_kind = "://" not in link and ("@" in link or "." not in host)  # such as mailto:
    if url.protocol not in _WEB or is_other_kind:
        return ""
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return _suffixes().privatesuffix(host) or host
    return host

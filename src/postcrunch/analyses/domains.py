"""The sites that posts link to most."""

import functools
import ipaddress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from postcrunch import model
from postcrunch.analyses import people
from postcrunch.analyses.base import POSTS, Ranking, Result, of_posts, sized
from postcrunch.analyses.groups import Counting
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model import fields
from postcrunch.model.roles import roles_of
from postcrunch.native.arrays import strings, table_of

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

# A link up to its path. Few of these differ, so each is parsed once.
_ORIGIN = r"regexp_extract(url, '^(?:[^/?#]*://)?[^/?#]*')"
_WEB = "http:", "https:", "ftp:"
SHORTENED = "links to t.co hide the site that they lead to, which this input does not give"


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


def _resolved(batch: pa.RecordBatch) -> pa.Table:
    origins = batch["origin"]
    return table_of(origin=origins, domain=strings(map(domain_of, origins.to_pylist())))


def linked_domains(db: Tables, posts: str, columns: str) -> str:
    """These columns of each post, once for each `domain` that it links to."""
    links = db.materialized(f"""
        select * exclude (url), {_ORIGIN} as origin from (
            select {columns}, if(len(links) > 1, position, null) as of_several,
                unnest(links).url as url
            from {posts})""")
    domains = db.derive(f"select distinct origin from {links} where origin <> ''", _resolved)
    each = f"* exclude (origin) from {links} join {domains} using (origin) where domain <> ''"
    return f"""(
        select {each} and of_several is null
        union all select distinct {each} and of_several not null)"""


@dataclass(frozen=True, kw_only=True)
class Domains(Counting, Ranking):
    """A domain is what can be registered, as bbc.co.uk for news.bbc.co.uk. It counts once a post.

    Example: postcrunch domains tweets.jsonl --no-reposts

    >>> tweets.domains(top=1).select(["domain"]).to_pylist()
    [{'domain': 'example.org'}]
    """

    roles, groups_at_once = roles_of(link="domain"), True

    def relies_on(self) -> list[fields.Field]:
        return [fields.LINK]

    def why_empty(self) -> str:
        return "no post that counts links to a site"

    def needs(self) -> Needs:
        return of_posts("links", *model.AUTHOR)

    def answer(self, db: Tables) -> Result:
        group = db.group_key
        once = linked_domains(db, "posts", group + people.author_key(db))
        by_author = db.aggregate(once, "domain, platform, author_id, unnamed", posts=POSTS)
        counts = db.aggregate(by_author, "domain", posts="sum(posts)::bigint", authors=people.KNOWN)
        counts, size = sized(db, counts)
        best = db.materialized(db.first(counts, "posts desc, domain", self.top))
        [shortened] = db.total(f"select count(*) from {best} where domain = 't.co'")
        notes = [SHORTENED] * bool(shortened)
        return Result(f"from {best} order by {group} posts desc, domain", notes, ranked=size)

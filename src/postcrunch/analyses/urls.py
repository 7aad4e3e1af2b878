"""When two links are surely the same."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.counting.coder import distinct, first_in_lists
from postcrunch.engine.tables import Tables
from postcrunch.native.arrays import list_offsets, string, strings, table_of, to_arrow
from postcrunch.text.markup import rewrite_where

_TRACKING = re.compile(
    r"(utm_\w+|fbclid|gclid|gclsrc|dclid|gbraid|wbraid|msclkid|twclid|ttclid|yclid|igshid|igsh"
    r"|mc_cid|mc_eid|mkt_tok|_hsenc|_hsmi|__twitter_impression)(=|$)",
    re.IGNORECASE,
)
# Most links have a shape that the URL standard leaves alone, and need no parsing.
_SETTLED = r"^https?://([a-z][a-z0-9]*(-[a-z0-9]+)*\.)+[a-z]+(/[\w~-][\w.~-]*)*(/[\w~-][\w.~-]*|/)$"


def canonical(url: str) -> str:
    """As browsers read it, without tracking parameters. What they cannot read stays as it is."""
    from ada_url import normalize_url

    try:
        parsed = normalize_url(url)
    except ValueError:
        return url
    if not parsed.startswith(("http:", "https:")):
        return url
    address, mark, fragment = parsed.partition("#")
    page, _, query = address.partition("?")
    kept = "&".join(x for x in query.split("&") if not _TRACKING.match(x))
    return f"{page}{'?' * bool(kept)}{kept}{mark}{fragment}"


def canonical_urls(urls: pa.Array) -> pa.Array:
    def parse(some: pa.Array) -> pa.Array:
        codes, names = distinct(some)
        return strings(map(canonical, names.to_pylist())).take(to_arrow(codes))

    return rewrite_where(urls, pc.invert(pc.match_substring_regex(urls, _SETTLED)), parse)


def positions_with_link(db: Tables, url: str) -> str:
    wanted = string(canonical(url))

    def holders(batch: pa.RecordBatch) -> pa.Table:
        same = pc.equal(canonical_urls(batch["links"].flatten().flatten()[0]), wanted)
        owners = pc.list_parent_indices(batch["links"]).filter(same)
        return table_of(position=batch["position"].take(owners))

    return db.derive("select position, links from posts where len(links) > 0", holders)


def link_rows(db: Tables, posts: str = "posts") -> str:
    """Url, title and tags for each link of each post, once, partitioned by url."""

    def merge(batch: pa.RecordBatch) -> pa.Table:
        links, owners = batch["links"].flatten(), pc.list_parent_indices(batch["links"])
        urls, titles = links.flatten()
        urls = canonical_urls(urls)
        offsets = list_offsets(batch["links"])
        first = first_in_lists(offsets - offsets[0], urls)
        return table_of(url=urls, title=titles, tags=batch["tags"].take(owners)).filter(
            to_arrow(first)
        )

    rows = db.derive(f"select links, tags from {posts} where len(links) > 0", merge)
    return db.repartition(f"from {rows}", "url")

"""Twitter's lists of followers and friends, which often do not say whose they are."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import values
from postcrunch.dialects.base import Hints, Table, edges
from postcrunch.dialects.tweets import PLATFORM
from postcrunch.native.arrays import string, to_arrow, to_numpy
from postcrunch.scan import Column, Path, Rows, Tape

_V2_URL = r"/users/(?P<owner>\d+)/(?P<relation>followers|following)"
_V1_URL = r"/(?P<relation>followers|friends)/(?:ids|list)\.json\?(?:.*&)?user_id=(?P<owner>\d+)"


def follow_list(listed: Rows, listed_id: Column, url: Path, hints: Hints) -> Table:
    """The request's URL names the owner. Only a list with no URL is taken to be `--account`'s."""

    def ends(tape: Tape, urls: pa.Array, rows: np.ndarray, others: pa.Array) -> list[pa.Array]:
        v2, v1 = (pc.extract_regex(urls, pattern).flatten() for pattern in (_V2_URL, _V1_URL))
        owner, relation = (
            pc.if_else(urls.is_null(), string(hint), pc.coalesce(*found)).take(to_arrow(rows))
            for hint, *found in ((hints.account, v2[0], v1[1]), (hints.relation, v2[1], v1[0]))
        )
        if not hints.relation and (unowned := int(to_numpy(urls.is_null())[rows].sum())):
            cause = "listed accounts gave no edge: if they are followers or following, say whose "
            tape.bad_values[cause + "with --account and --relation"] += unowned
        inward, others = pc.equal(relation, string("followers")), others.cast(pa.string())
        return [pc.if_else(inward, others, owner), pc.if_else(inward, owner, others)]

    both = Column(ends, url.text(), listed.owners, listed_id)
    return edges(
        PLATFORM,
        listed,
        kind=values.constant(listed, "follows"),
        source_id=Column(lambda _, pair: pair[0], both),
        target_id=Column(lambda _, pair: pair[1], both),
    )


def lone_follows(user: Path, id_of: Callable[[Path], Column], hints: Hints) -> Table:
    """Users outside any page are a look-up, unless their URL or `--relation` says otherwise."""
    url = user["__twarc.url"]
    listed = user.keep(user.exists() if hints.relation else url.exists())
    return follow_list(listed, id_of(listed), url, hints)

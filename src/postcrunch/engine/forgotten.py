"""What a store has been told to forget, and the rows that this reaches.

The manifest keeps digests, so that the names themselves are gone. A digest is of PLATFORM:NAME, or
of the name alone where it holds on every platform.

| Kind | Names |
|---|---|
| posts, authors, handles | Post ids, account ids and folded handles: given, or a handle's account |
| fingerprints | Posts whose ids prove too little, since another table may use the same |
| aliases | Handles of forgotten accounts. They may be taken over, so they reach rows with no id |
| originals | Forgotten authors' posts, which a repost or a like may name by id alone |
"""

import hashlib
import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.engine.as_read import AS_READ
from postcrunch.engine.projection import Needs
from postcrunch.engine.tables import Tables
from postcrunch.model.identity import FINGERPRINT, FOLDED_HANDLE, fold
from postcrunch.native.arrays import strings, table_of, to_arrow

Digests = dict[str, list[str]]  # by kind
DIGITS = 16

NEEDS: Needs = {
    "posts": frozenset({*model.AUTHOR, *model.REPOSTED, "author_handle", "text", FINGERPRINT}),
    "accounts": frozenset({"handle"}),
    "edges": frozenset({"target_id", "post_id"}),
    "local_ids": frozenset(),
}
_REPOSTED_HANDLE = r"fold(nullif(regexp_extract(text, '^RT @([^\s:]+):', 1), ''))"
_REPOSTED_AS_ID = "if(repost_of_author_id is null, fold(repost_of_author_handle), null)"
# Where each kind of name can stand. A repost holds its original's text, so it goes too.
# Version 1 stores may hold the digest of a handle's lower case.
PLACES: dict[str, dict[str, tuple[str, ...]]] = {
    "posts": {
        "posts": ("id", "repost_of_id"),
        "fingerprints": (FINGERPRINT,),
        "authors": ("author_id", "repost_of_author_id"),
        "handles": (FOLDED_HANDLE, "lower(author_handle)", _REPOSTED_HANDLE, _REPOSTED_AS_ID),
        "aliases": (f"fold({model.HANDLE_AS_ID})", _REPOSTED_HANDLE, _REPOSTED_AS_ID),
        "originals": ("repost_of_id",),
    },
    "accounts": {"authors": ("id",), "handles": ("fold(handle)", "lower(handle)")},
    "edges": {
        "posts": ("post_id",),
        "authors": ("source_id", "target_id"),
        "originals": ("post_id",),
    },
    "deletions": {
        "posts": ("id",),
        "authors": ("regexp_extract(id::varchar, '^at://([^/]+)', 1)",),
        "originals": ("id",),
    },
    "notices": {"authors": ("id",)},
    "versions": {"posts": ("id",), "originals": ("id",)},
    "local_ids": {"posts": ("id",), "authors": ("author_id",), "originals": ("id",)},
    "actors": {"authors": ("id",), "handles": ("fold(handle)",)},
}
# In turn: a kind of name, the table and place that it is learnt from, and what must be known there.
_LESSONS = (
    ("authors", "accounts", "id", "handles", PLACES["accounts"]["handles"]),
    ("authors", "posts", "author_id", "handles", PLACES["posts"]["handles"][:2]),
    ("authors", "actors", "id", "authors", ("actor_id",)),
    ("authors", "actors", "actor_id", "authors", ("id",)),
    ("aliases", "accounts", "fold(handle)", "authors", ("id",)),
    ("originals", "posts", "id", "authors", ("author_id",)),
    ("originals", "posts", "id", "handles", PLACES["posts"]["handles"][:2]),
    ("originals", "posts", "repost_of_id", "authors", ("repost_of_author_id",)),
    *(
        (kind, "versions", place, kind, (sign,))
        for kind in ("posts", "originals")
        for place, sign in (("first_id", "id"), ("id", "first_id"))
    ),
)


def digest(platform: str | None, name: str) -> str:
    spelled = f"{platform}:{name}" if platform else name
    return hashlib.sha256(spelled.encode(errors="replace")).hexdigest()[:DIGITS]


def _scoped(place: str) -> str:
    return f"sha256(platform || ':' || {place})[:{DIGITS}]"


def _holds(db: Tables, places: Iterable[str], digests: list[str]) -> str:
    known = f"(from {db.register(table_of(digest=strings(digests)))})"
    tests = (
        f"{_scoped(x)} in {known} or sha256({x}::varchar)[:{DIGITS}] in {known}" for x in places
    )
    return f"({' or '.join(tests)})"


def joined(*all_digests: Digests) -> Digests:
    kinds = dict.fromkeys(kind for digests in all_digests for kind in digests)
    return {
        kind: sorted({x for digests in all_digests for x in digests.get(kind, ())})
        for kind in kinds
    }


def learnt(db: Tables, known: Digests, where: str = "true") -> Digests:
    """The names that these rows tie to the known ones, and that are new."""
    new: Digests = {}
    for kind, table, place, sign, places in _LESSONS:
        if table in db.holds and (digests := (so_far := joined(known, new)).get(sign)):
            tied = f"""
                select distinct {_scoped(place)} from {AS_READ[table]}
                where {where} and {place} not null and {_holds(db, places, digests)}"""
            found = {x for (x,) in db.rows(f"from {db.broadcast(tied)}")} - {*so_far.get(kind, ())}
            new = joined(new, {kind: list(found)} if found else {})
    return new


def rows_reached(db: Tables, digests: Digests, where: str = "true") -> Iterator[tuple[str, str]]:
    """Each table, with a query for the positions that must leave it."""
    for table, kinds in PLACES.items():
        named = [kind for kind in kinds if digests.get(kind) and table in db.holds]
        if tests := [_holds(db, kinds[kind], digests[kind]) for kind in named]:
            reached = f"{where} and ({' or '.join(tests)})"
            yield table, f"select position from {AS_READ[table]} where {reached}"


def hide(db: Tables, known: Digests) -> int:
    """Take all that the digests reach out of a run's views. Returns how many posts that is."""
    digests, [before] = joined(known, learnt(db, known)), db.total("select count(*) from copies")
    for table, query in list(rows_reached(db, digests)):
        db.leave_out(table, db.materialized(query))
    return before - db.total("select count(*) from copies")[0]


def rejected_without(rows: pa.Table, digests: Digests, platforms: Iterable[str]) -> pa.Table:
    """A rejected record has no fields, so each of its words and values is taken for a name."""
    known, scopes = {x for found in digests.values() for x in found}, (None, *platforms)

    def names_any(raw: bytes) -> bool:
        text = raw.decode(errors="replace").replace("\\/", "/")
        words = {*re.findall(r"\w+", text), *re.findall(r'[^\s",]+', text)}
        words |= {word.lstrip("@") for word in re.findall(r"""[^\s"',;|]+""", text)}
        names = {x for word in words for x in (word, word.lower(), fold(word))}
        return any(digest(scope, name) in known for name in names for scope in scopes)

    kept = [not names_any(raw or b"") for raw in rows["raw"].to_pylist()] if known else None
    return rows if kept is None else rows.filter(to_arrow(np.array(kept, bool)))

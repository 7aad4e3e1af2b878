"""The posts behind a count of another analysis, chosen by the very rule that counted them."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from postcrunch import model
from postcrunch.analyses import contacts, originals
from postcrunch.analyses.cells import Cells
from postcrunch.analyses.periods import Length, Periods
from postcrunch.analyses.regions import Regions
from postcrunch.analyses.responses import asking, names_in
from postcrunch.analyses.urls import positions_with_link
from postcrunch.analyses.wording import positions_with_word
from postcrunch.engine.tables import Tables
from postcrunch.errors import InputError
from postcrunch.model import fields, sql
from postcrunch.model.identity import Name, fold, fold_tag
from postcrunch.options.declaration import Names, Option

Row = functools.partial(Option, in_report=False)


@dataclass(frozen=True, kw_only=True)
class Choice(Cells, Regions):
    """Unlike the shared filters, these are exact, all must hold, and the ledger is untouched."""

    has_tag: Annotated[Names, Row("Posts with this tag. They have all that are given.", "TAG")] = ()
    has_lang: Annotated[
        str | None, Row("Posts in this language, spelled as languages lists it.", "CODE")
    ] = None
    has_word: Annotated[
        str | None,
        Row("Posts with this word or phrase, as words counts it.", "TEXT", example="coffee"),
    ] = None
    poster: Annotated[
        str | None,
        Row(
            "Posts by this row of authors: @HANDLE if it has no id.",
            "PLATFORM:ID",
            example="twitter:12",
        ),
    ] = None
    link: Annotated[str | None, Row("Posts with this link, as links lists it.", "URL")] = None
    period: Annotated[
        str | None,
        Row("Posts in the timeline's period that starts here.", "START", example="2021-02-14"),
    ] = None
    by: Length = "day"
    region: Annotated[Names, Row("Posts that places counts in this region.", "CODE")] = ()
    has_place: Annotated[
        str | None, Row("Posts from a place of this name, as places --explain lists it.", "NAME")
    ] = None
    place_country: Annotated[str | None, Row("That place's country, if it has one.", "CODE")] = None
    place_type: Annotated[str | None, Row("That place's type, if it has one.", "TYPE")] = None
    cell: Annotated[str | None, Row("Posts in this cell of the grid.", "NAME")] = None
    id: Annotated[Names, Row("The post with this id, or PLATFORM:ID.", "ID")] = ()
    repost_of: Annotated[
        str | None, Row("Reposts of this post, as reposted counts them.", "PLATFORM:ID")
    ] = None
    original_text: Annotated[
        str | None, Row("Reposts of this text, if its original has no id.", "TEXT")
    ] = None
    original_by: Annotated[Names, Row("That original's author_handle and author_id.", "WHO")] = ()
    quote_of: Annotated[str | None, Row("The posts that quote this one.", "PLATFORM:ID")] = None
    contacts_of: Annotated[
        str | None,
        Row("Posts that contacts counts for this account.", "WHO", example="example_air"),
    ] = None
    direction: Annotated[contacts.Direction, Row("Whom it talks to, or hears from.")] = "out"
    contact: Annotated[str | None, Row("Only those with this other account.", "PLATFORM:ID")] = None
    way: Annotated[contacts.Way | None, Row("Only those of this kind.")] = None
    asked: Annotated[
        str | None,
        Row(
            "Posts addressed to this account, as responses counts them.",
            "WHO",
            example="example_air",
        ),
    ] = None
    answered: Annotated[bool, Row("Only those of them that it answered.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        # A mistake is refused before the sources are read.
        if self.poster is not None:
            _written_by(self.poster)
        if self.period is not None:
            Periods(self.by).tests(self.period, "UTC")
        if not self.contacts_of and (self.contact or self.way or self.direction != "out"):
            raise InputError("--contact, --way and --direction go with --contacts-of")
        if self.original_by and not self.original_text:
            raise InputError("--original-by goes with --original-text")
        if not self.has_place and (self.place_country or self.place_type):
            raise InputError("--place-country and --place-type go with --has-place")
        if (self.answered or self.asked) and not names_in(self.asked or ""):
            raise InputError("give --asked WHO for the account that answers")

    @property
    def refers_to_others(self) -> bool:
        """Whether a post is chosen depends on others, which the filters may rule out."""
        return bool(self.repost_of or self.original_text or self.contacts_of or self.asked)

    def chosen_by(self) -> list[fields.Field]:
        given = {
            fields.TAG: self.has_tag,
            fields.LANGUAGE: self.has_lang,
            fields.TEXT: self.has_word or self.original_text,
            fields.AUTHOR: self.poster or self.contacts_of or self.asked,
            fields.LINK: self.link,
            fields.TIME: self.period,
            fields.PLACE: self.region or self.has_place,
            self.position: self.cell,
            fields.ID: self.id or self.repost_of or self.quote_of,
        }
        return [field for field, value in given.items() if value]

    def chosen_posts(self, db: Tables) -> str:
        near = self._near(db)
        tests = " and ".join(self._tests(db, near))
        return f"(from {near} where {tests})" if tests else "posts"

    def _near(self, db: Tables) -> str:
        """No fewer posts than are chosen."""
        ids = self.id or tuple(filter(None, [self.quote_of]))
        if self.repost_of and db.resident and not ids and not originals.has_clues(db):
            ids = (self.repost_of,)
        return db.naming("posts", sql.rows_of(Name.of(x).text for x in ids)) if ids else "posts"

    def _tests(self, db: Tables, near: str) -> Iterator[str]:
        for tag in self.has_tag:
            yield f"list_contains(tags, {sql.literal(fold_tag(tag))})"
        if self.has_lang is not None:
            yield f"list_contains(langs, {sql.literal(self.has_lang)})"
        if self.has_word is not None:
            yield f"position in (from {positions_with_word(db, self.has_word)})"
        if self.poster is not None:
            yield _written_by(self.poster)
        if self.period is not None:
            yield from Periods(self.by).tests(self.period, db.options.tz)
        if self.link is not None:
            yield f"position in (from {positions_with_link(db, self.link)})"
        if self.region:
            yield self.within(db, self.region)
        if self.has_place:
            row = self.has_place, self.place_country, self.place_type
            for column, value in zip(self.place, row, strict=False):  # a gazetteer reads no type
                yield f"coalesce({column}, '') = {sql.literal(value or '')}"
        if self.cell is not None:
            yield f"position in ({self.positions_in(db, self.cell)})"
        if self.id:
            yield _names_a_post(db, "id", self.id)
        if self.quote_of:
            is_quote = _names_a_post(db, "quote_of_id", (self.quote_of,))
            yield f"{is_quote} and not ({originals.IS_REPOST})"
        for positions in self._referring(db, near):
            yield f"position in (from {db.materialized(f'from {db.broadcast(positions)}')})"

    def _referring(self, db: Tables, near: str) -> Iterator[str]:
        if self.repost_of:
            is_of, names_it = (
                _names_a_post(db, x, (self.repost_of,)) for x in ("original_id", "repost_of_id")
            )
            may_be = f"{originals.IS_REPOST} and (repost_of_id is null or {names_it})"
            reposts = f"(from {near} where {may_be})"
            found = originals.identified(db, reposts, originals.known_posts(db))
            yield f"select position from {found} where {is_of} and not is_hidden"
        if self.original_text:
            reposts = f"(from {near} where {originals.LACKS_ID})"
            found = originals.identified(db, reposts, originals.known_posts(db))
            writers = sql.literals(map(fold, self.original_by or [""]))
            says = f"body = {sql.literal(self.original_text)} and fold(who) in ({writers})"
            yield f"select position from {found} where clue not null and {says} and not is_hidden"
        if self.contacts_of:
            links = contacts.links_of(db, (self.contacts_of,), self.direction)
            tests = [f"kind = '{self.way}'"] if self.way else ["true"]
            if self.contact:
                tests.append(f"platform || ':' || id = {sql.literal(self.contact)}")
            yield f"select position from {links} where {' and '.join(tests)}"
        if self.asked:
            rows = asking(db, names_in(self.asked))
            yield f"select position from {rows} where is_answered or {not self.answered}"


def _names_a_post(db: Tables, column: str, given: Names) -> str:
    """The ids alone rule out most posts, and sooner than with their platforms."""
    names = list(map(Name.of, given))
    spelled = sql.literals(f"{x.platform or ''}:{x.text}" for x in names)
    fitting = f"[':' || {column}, platform || ':' || {column}]"
    is_near = f"{column} in ({db.as_ids(x.text for x in names)})"
    return f"if({is_near}, list_has_any({fitting}, [{spelled}]), false)"


def _written_by(poster: str) -> str:
    platform, _, who = poster.partition(":")
    if not who:
        raise InputError(f'"{poster}" is no poster like twitter:12 or twitter:@jack')
    test = f"author_id::varchar = {sql.literal(who)}"
    if who.startswith("@"):
        test = f"fold({model.HANDLE_AS_ID}) = {sql.literal(fold(who[1:]))}"
    return f"platform = {sql.literal(platform)} and {test}"

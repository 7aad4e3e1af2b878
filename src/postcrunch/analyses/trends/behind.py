"""The posts behind one number of a report."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.analyses.trends.reports import Reports
from postcrunch.analyses.trends.rows import Terms
from postcrunch.counting import Lists
from postcrunch.model.tones import TONES
from postcrunch.native import Bools, Int64s
from postcrunch.native.arrays import strings, to_numpy


class Selection(NamedTuple):
    topic: str | None
    hashtag: str | None
    word: str | None
    person: tuple[pa.Array, pa.Array] | None  # the keys as an author, and when mentioned
    role: str | None
    day: str | None
    tone: str | None


def _matches(terms: Terms, wanted: pa.Array | str) -> Bools:
    """For each value in the lists."""
    names = strings([wanted]) if isinstance(wanted, str) else wanted
    return to_numpy(pc.is_in(terms.names, names)).take(terms.lists.values)


def _holds(lists: Lists, matches: Bools) -> Bools:
    return np.diff(lists.keeping(matches).offsets) > 0


def _has(terms: Terms, wanted: pa.Array | str) -> Bools:
    return _holds(terms.lists, _matches(terms, wanted))


def positions_behind(reports: Reports, selection: Selection) -> Int64s:
    rows, chosen = reports.rows, reports.now.copy()
    if selection.topic is not None or selection.word is not None:
        spots = np.ones(len(rows.topics.lists.values), bool)
        spots &= True if selection.topic is None else _matches(rows.topics, selection.topic)
        spots &= True if selection.word is None else _has(reports.words, selection.word)
        chosen &= _holds(rows.topics.lists, spots)
    if selection.hashtag is not None:
        chosen &= _has(rows.tags, selection.hashtag)
    if selection.day is not None:
        chosen &= _has(Terms.one_each(*reports.period.days(rows.time)), selection.day)
    if selection.tone is not None:
        chosen &= rows.tone == TONES.index(selection.tone)
    if selection.person is not None:
        wrote = _has(rows.author, selection.person[0])
        role = selection.role or ("by" if (wrote & reports.now).any() else "with")
        chosen &= wrote if role == "by" else _has(reports.people, selection.person[1])
    return rows.position[chosen]

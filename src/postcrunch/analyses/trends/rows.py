"""Mention rows with every string as an integer code."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.counting import Lists, code_of, coded
from postcrunch.counting.codes import running_total
from postcrunch.native import Bools, Bytes, Int32s, Int64s
from postcrunch.native.arrays import list_offsets, table_of, to_arrow, to_lists, to_numpy, whole
from postcrunch.sources.threads import together

NUMBERS = "position", "time", "repost", "is_foreign", "tone", "grade", "digest"


class Terms(NamedTuple):
    lists: Lists
    names: pa.Array  # in order, by code

    @classmethod
    def of(cls, lists: Sequence[pa.Array], values: Sequence[pa.Array] | None = None) -> "Terms":
        """From chunks of lists; `values` stands for their items if those are not strings."""
        sizes = np.concatenate([np.empty(0, np.int32), *(np.diff(list_offsets(x)) for x in lists)])
        codes, names = coded((x.flatten() for x in lists) if values is None else values)
        return cls(Lists(running_total(sizes), codes), names)

    @classmethod
    def one_each(cls, codes: Int32s, names: pa.Array) -> "Terms":
        return cls(Lists(np.arange(len(codes) + 1), codes), names)

    def encoded(self) -> pa.Array:
        return pa.DictionaryArray.from_arrays(to_arrow(self.lists.values), self.names, safe=False)

    def nested(self, values: pa.Array | None = None) -> pa.Array:
        offsets = self.lists.offsets.astype(np.int32)
        return to_lists(offsets, self.encoded() if values is None else values)


class Rows(NamedTuple):
    position: Int64s
    time: Int64s
    repost: Bools
    is_foreign: Bools
    tone: Bytes  # this and the grade are those of text/gist.py
    grade: Bytes
    digest: Int64s  # of the text
    id: pa.Array
    text: pa.ChunkedArray  # a report quotes so few that they stay where they are
    handle: Terms
    author: Terms
    people: Terms
    tags: Terms
    topics: Terms
    words: Terms  # a list for each value of `topics`
    text_places: Int64s | None = None  # of each row in `text`, if that has other posts' too

    @classmethod
    def of(cls, tables: Sequence[pa.Table], workers: int = 1) -> "Rows":
        """At least one table, whose strings may be plain or dictionary-encoded."""

        def chunks(name: str) -> list[pa.Array]:
            return [chunk for table in tables for chunk in table[name].chunks]

        def numbers(name: str) -> np.ndarray:
            return np.concatenate([to_numpy(table[name]) for table in tables])

        topics = [chunk.flatten().flatten() for chunk in chunks("topics")]
        columns = together(
            workers,
            topics=lambda: Terms.of(chunks("topics"), [names for names, _ in topics]),
            author=lambda: Terms.one_each(*coded(chunks("author"))),
            people=lambda: Terms.of(chunks("people")),
            tags=lambda: Terms.of(chunks("tags")),
            words=lambda: Terms.of([words for _, words in topics]),
            handle=lambda: Terms.one_each(*coded(chunks("handle"))),
            id=lambda: whole(pa.chunked_array(filter(len, chunks("id")), pa.string())),
        )
        columns.update((name, numbers(name)) for name in NUMBERS)
        return cls(**columns, text=pa.chunked_array(chunks("text")))

    @property
    def nobody(self) -> int:
        """The author's code of a post that has none, or -1."""
        return -1 if (code := code_of(self.author.names, "")) is None else code

    def is_signed(self) -> Bools:
        return self.author.lists.values != self.nobody

    def texts_at(self, rows: Int64s) -> pa.Array:
        """Null for -1. Arrow's own `take` would first copy all the chunks into one."""
        if self.text_places is not None:
            rows = rows.copy()
            rows[rows >= 0] = self.text_places.take(rows[rows >= 0])
        starts = running_total(np.array(list(map(len, self.text.chunks))))
        numbers = np.searchsorted(starts, rows, "right") - 1
        order = np.argsort(numbers, kind="stable")
        found = [pa.nulls(np.count_nonzero(rows < 0), self.text.type)]
        for number in np.unique(numbers[rows >= 0]).tolist():
            own = rows[numbers == number] - starts[number]
            found.append(self.text.chunk(number).take(to_arrow(own)))
        texts = pa.concat_arrays(found).take(to_arrow(np.argsort(order, kind="stable")))
        return texts.cast(pa.string())

    def table(self) -> pa.Table:
        """Sorted by handle, so that one handle's rows are one slice."""
        topics = pa.StructArray.from_arrays(
            [self.topics.encoded(), self.words.nested()], ["topic", "words"]
        )
        table = table_of(
            **{name: to_arrow(getattr(self, name)) for name in NUMBERS},
            id=self.id,
            text=whole(self.text),
            author=self.author.encoded(),
            people=self.people.nested(),
            tags=self.tags.nested(),
            topics=self.topics.nested(topics),
            handle=self.handle.encoded(),
        )
        return table.take(to_arrow(np.argsort(self.handle.lists.values, kind="stable")))

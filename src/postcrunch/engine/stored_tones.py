"""The tones of a stored part's posts. The first question about them keeps them in the store."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from postcrunch import model
from postcrunch.engine.part_files import batches_of, kept_for
from postcrunch.engine.partitions import Partition
from postcrunch.model import tones
from postcrunch.native.arrays import table_of
from postcrunch.store import Part, Store
from postcrunch.store.table_file import read_table

MOST_ROWS = 1 << 16
_JUDGED = ["text", "langs", model.ORDER]


def with_tones(
    partition: Partition, part: Part, batch_bytes: int, store: Store | None = None
) -> Partition:
    """The same partition with the columns of tone. With no store, its file has been checked."""
    if part.table != "posts" or not part.rows:
        return partition
    return partition.joined(tones_of(Path(partition.rows), part, batch_bytes, store))


def tones_of(path: Path, part: Part, batch_bytes: int, store: Store | None) -> pa.Table:
    """With their positions, in the order of the part's rows."""

    def scored() -> list[pa.Table]:
        checked = store.checked(part, _JUDGED) if store else path
        return [pa.concat_tables(_scores(checked, batch_bytes))]

    scores = store and kept_for(store, part, f"tones-{tones.VERSION}", scored, read_table)
    return scored()[0] if scores is None else scores


def _scores(path: Path, batch_bytes: int) -> Iterator[pa.Table]:
    from postcrunch.text.tone import judge_posts

    for batch in batches_of(path, _JUDGED, batch_bytes, MOST_ROWS):
        judged = judge_posts(batch["text"], batch["langs"])
        tone, score = map(judged.column, tones.COLUMNS)
        yield table_of(position=batch[model.ORDER], tone=tone.dictionary_encode(), tone_score=score)

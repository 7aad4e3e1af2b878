"""Which posts of a stored part have a query's terms."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.engine.partitions import Partition
from postcrunch.model import sql
from postcrunch.native.arrays import table_of, to_arrow
from postcrunch.store import Part

BATCH_ROWS = 1 << 14


def searched(partition: Partition, path: Path, part: Part, names: tuple[str, ...]) -> Partition:
    """The same partition with these `says:` columns. The part's text has been checked."""
    if not names or part.table != "posts" or "text" not in part.checks:
        return partition
    import pyarrow.parquet as pq

    from postcrunch.text.search import search_for

    found = []
    file = pq.ParquetFile(path)
    for batch in file.iter_batches(BATCH_ROWS, columns=[model.ORDER, "text"], use_threads=False):
        hits = search_for(names)(batch["text"])
        columns = {name: to_arrow(x) for name, x in zip(names, hits, strict=True)}
        rows = table_of(position=batch[model.ORDER], **columns)
        found.append(rows.filter(to_arrow(np.logical_or.reduce(hits))))
    if not found:
        return partition
    held = (*partition.columns, *((x, sql.name(x)) for x in names))
    return partition._replace(columns=held, beside=pa.concat_tables(found))

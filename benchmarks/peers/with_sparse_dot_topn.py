"""Related tags as a sparse matrix product. Only the multiplication is timed.

The library breaks ties as it likes, so the answer is each tag's best counts, without their tags.
"""

import csv
import json
import sys
import time
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sparse_dot_topn import sp_matmul_topn

from benchmarks.peers.job import CORES, RELATED_TAGS, asked


def read_matrix(path: Path) -> tuple[csr_matrix, list[str]]:
    """A row for each bookmark and a column for each tag."""
    marks, codes, columns, ends = {}, dict[str, int](), [], [0]
    for mark in json.loads(path.read_bytes()):
        marks.setdefault((mark.get("user"), mark["time"], mark["href"]), mark["tags"])
    for tags in marks.values():
        columns += sorted({codes.setdefault(x, len(codes)) for x in tags.casefold().split()})
        ends.append(len(columns))
    return csr_matrix((np.ones(len(columns), np.int32), columns, ends)), list(codes)


def main() -> None:
    items, names = read_matrix(Path(asked().path))
    tags = items.T.tocsr()
    began = time.perf_counter()
    best = sp_matmul_topn(tags, items, RELATED_TAGS + 1, sort=True, n_threads=CORES)
    Path("seconds").write_text(str(time.perf_counter() - began))
    out = csv.writer(sys.stdout)
    out.writerow(("tag", "count"))
    for name, start, stop in zip(names, best.indptr, best.indptr[1:], strict=False):
        # The highest count is the tag's with itself.
        out.writerows((name, count) for count in best.data[start + 1 : stop].tolist())


if __name__ == "__main__":
    main()

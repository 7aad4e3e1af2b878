"""The table of cases, each with its target."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from benchmarks import listings, networks, packed, races, rings, searching
from benchmarks.inputs import Inputs
from benchmarks.race import Race
from benchmarks.races import FORMAT_GIGABYTES, odd_shape, scan
from benchmarks.table import Target, costs_at_most, faster, under


class Case(NamedTuple):
    race: Callable[[Inputs], Race]
    target: Target


ODD_SHAPES = ("reordered", "escaped", "japanese", "files", "minified")
ODD_SHAPES += ("duplicates", "damaged", "distinct")
ON_TABLE, TABLE_TARGET = ("authors", "tags", "timeline"), faster(1.5, within_gigabytes=1.5)
ON_STORE = dict.fromkeys(("authors", "tags", "timeline"), faster(1))
ON_STORE |= dict.fromkeys(("places", "grid"), under(1))
authors = partial(scan, question="authors")

CASES = {
    "authors-pretty": Case(partial(authors, shape="pretty"), faster(3)),
    "authors-lines": Case(partial(authors, shape="lines"), faster(2.7)),
    "authors-pages": Case(partial(authors, shape="pages"), faster(2.7)),
    "report-pretty": Case(races.report, costs_at_most(1.3)),
    "grid-rows": Case(partial(scan, question="grid", shape="rows"), faster(2.5)),
    "grid-polygons": Case(races.many_polygons, costs_at_most(1.5)),
    "timeline-lines": Case(partial(scan, question="timeline", shape="lines"), faster(2.5)),
    "tags-lines": Case(partial(scan, question="tags", shape="lines"), faster(2)),
    **{
        f"authors-{x}": Case(partial(authors, shape=x, most_gigabytes=FORMAT_GIGABYTES), faster(2))
        for x in ("mastodon", "jetstream")
    },
    "authors-gzip": Case(
        partial(odd_shape, name="gzip", most_gigabytes=FORMAT_GIGABYTES), faster(1.5)
    ),
    "packed-bzip2": Case(partial(packed.beside_lbzip2, name="stream.json.bz2"), faster(0.85)),
    "packed-pbzip2": Case(partial(packed.beside_lbzip2, name="streams.json.bz2"), faster(0.85)),
    "packed-tar-bzip2": Case(partial(packed.stream_grab, codec="bzip2"), faster(0.85)),
    "packed-tar-gzip": Case(partial(packed.stream_grab, codec="gzip"), faster(0.85)),
    "packed-zstd": Case(partial(packed.beside_engines, name="frame.json.zst"), faster(1.5)),
    "packed-pzstd": Case(partial(packed.beside_engines, name="frames.json.zst"), faster(1.5)),
    "packed-bgzip": Case(partial(packed.beside_engines, name="members.json.gz"), faster(1.5)),
    "packed-gzip-files": Case(partial(packed.beside_engines, name="folder"), faster(2)),
    "packed-zip": Case(partial(packed.beside_engines, name="files.zip"), faster(2)),
    **{
        f"reddit-{x}": Case(partial(races.ask_reddit, question=x), faster(2))
        for x in ("authors", "communities")
    },
    "reddit-cut": Case(races.cut_beside_zstd, costs_at_most(1.3)),
    "reddit-cut-raw": Case(races.cut_beside_script, faster(5)),
    "authors-captures": Case(races.captures, faster(1.5)),
    **{
        f"table-{x}": Case(partial(races.ask_table, question=x, shape="csv"), TABLE_TARGET)
        for x in ON_TABLE
    },
    **{
        f"parquet-{x}": Case(
            partial(races.ask_table, question=x, shape="parquet"), costs_at_most(1.25)
        )
        for x in ON_TABLE
    },
    "table-ingest": Case(races.ingest_table, faster(1)),
    "posts-top": Case(listings.most_reposted, costs_at_most(1.3, within_gigabytes=0.7)),
    "csv-pages": Case(races.posts_csv, faster(100)),
    "flatten-lines": Case(races.flatten, faster(5)),
    "ingest-lines": Case(partial(races.ingest, shape="lines"), faster(2)),
    "ingest-pretty": Case(partial(races.ingest, shape="pretty"), faster(2)),
    "store-add": Case(races.add_to_store, costs_at_most(0.1)),
    **{f"store-{x}": Case(partial(races.ask_store, question=x), y) for x, y in ON_STORE.items()},
    "search-groups": Case(searching.five_groups, faster(2)),
    "search-ten-groups": Case(searching.ten_groups, costs_at_most(2)),
    "search-store": Case(searching.stored_query, under(0.5)),
    "words-duckdb": Case(partial(searching.words, against="duckdb_text"), faster(2)),
    "words-sklearn": Case(partial(searching.words, against="count_vectorizer"), faster(20)),
    "network-networkx": Case(networks.beside_networkx, faster(20, within_gigabytes=4)),
    "network-tenfold": Case(networks.tenfold, costs_at_most(12, within_gigabytes=4)),
    "coordination-toolkit": Case(rings.beside_toolkit, faster(20, within_gigabytes=4)),
    "coordination-growth": Case(rings.beside_a_tenth, costs_at_most(12, within_gigabytes=4)),
    "mpi-ranks": Case(races.ranks_and_threads, costs_at_most(1.15)),
    "mpi-read": Case(races.read_scaling, faster(1.8)),  # 90% of twice as fast
    "related-whole": Case(races.related, faster(10)),
    "related-count": Case(races.related_count, faster(2)),
    **{f"odd-{x}": Case(partial(odd_shape, name=x), faster(2)) for x in ODD_SHAPES},
    "odd-cold": Case(partial(authors, shape="lines", cold=True), faster(1)),
}

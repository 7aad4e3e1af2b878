"""What the tests of formats share."""

from helpers import jsonl

import postcrunch


def read(source, table="posts", **options):
    """An answer's rows and its ledger."""
    dataset = postcrunch.open(source, **options)
    return dataset.ask(table).to_pylist(), dataset.ledger


def rows_of(tmp_path, records, table="posts", **options):
    return read(jsonl(tmp_path / "records.jsonl", records), table, **options)[0]


def pick(rows, *names):
    """One column as a list, or several as a list of tuples."""
    return [row[names[0]] if len(names) == 1 else tuple(row[x] for x in names) for row in rows]


def values(answer, *names):
    """Of an Arrow table, a tuple for each row."""
    return list(zip(*(answer[x].to_pylist() for x in names), strict=True))


def edges_in(source, **options):
    rows = read(source, "edges", **options)[0]
    return sorted(pick(rows, "kind", "source_id", "target_id", "count"))


def counts(ledger):
    """The parts of the ledger that are not zero."""
    return {name: count for name, count in ledger.counts().items() if count}


def holds(row, **wanted):
    assert {name: row[name] for name in wanted} == wanted

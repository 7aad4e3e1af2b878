"""A table gives the same rows however it is cut up, and only what is asked for is read."""

import csv
import gzip
import io
import json
import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading import counts, pick, read

import postcrunch
from postcrunch.dialects.tables import csv_files, csv_rows, parquet

START = datetime(2021, 3, 1, tzinfo=UTC)
WORDS = [
    "kelp",
    "a, b",
    '"said"',
    "\n",
    "\r\n",
    "海藻",
    "🦦",
    "#tide",
    '""',
    "1,2",
    "\n\n",
    "x" * 90,
]


def made_up(count, seed=0):
    rng = random.Random(seed)
    return [
        {
            "tweet_id": str(10**18 + number),
            "created_at": START + timedelta(hours=number),
            "text": "so " + " ".join(rng.choices(WORDS, k=rng.randrange(8))),
            "user_id": str(author := rng.randrange(1, 9)),
            "username": f"user{author}",
        }
        for number in range(count)
    ]


def as_csv(rows, **dialect):
    writer = csv.DictWriter(file := io.StringIO(), list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue().encode()


def meant(rows):
    return pick(rows, "tweet_id", "created_at", "text", "user_id", "username")


def found(source, **options):
    rows, ledger = read(source, **options)
    return sorted(pick(rows, "id", "created_at", "text", "author_id", "author_handle")), ledger


@pytest.mark.slow
@pytest.mark.parametrize("chunk_size", [61, 997, 10_000])
@pytest.mark.parametrize(
    "dialect",
    [
        {},
        {"delimiter": ";", "quoting": csv.QUOTE_ALL},
        {"delimiter": "\t", "lineterminator": "\r\n"},
    ],
)
def test_any_cut_of_a_csv(tmp_path, chunk_size, dialect):
    (source := tmp_path / "a.csv").write_bytes(
        b"A title\n\n" + as_csv(rows := made_up(150), **dialect)
    )
    got, ledger = found(source, chunk_size=chunk_size, workers=3)
    assert (got, counts(ledger)) == (meant(rows), {"read": 150, "posts": 150})


@pytest.mark.slow
def test_a_cut_inside_a_cell_that_looks_like_rows(tmp_path):
    """Our own exports may quote anything, so a worker's guess of its first row is wrong here."""
    pasted = "\n".join(f"other,post,{x},never a post" for x in range(40))
    rows = [{"platform": "other", "kind": "post", "id": x, "text": pasted} for x in "abc"]
    (source := tmp_path / "a.csv").write_bytes(as_csv(rows))
    got = read(source, chunk_size=300, workers=2)[0]
    assert pick(got, "id", "text") == pick(rows, "id", "text")


@pytest.mark.slow
@pytest.mark.parametrize("counted", [2000, csv_files.LINES_COUNTED_BYTES])
def test_damage_is_named_alike_by_any_worker(tmp_path, monkeypatch, counted):
    monkeypatch.setattr(csv_files, "LINES_COUNTED_BYTES", counted)
    rng, rows = random.Random(1), made_up(120)
    data = as_csv(rows[:1])
    for row in rows[1:]:
        junk = rng.choice([b"1,2\r\n", b'7,"open\r\n', b"\r\n", b"9,,caf\xe9,1,a\r\n", *[b""] * 50])
        data += junk + as_csv([row]).partition(b"\n")[2]
    (source := tmp_path / "a.csv").write_bytes(data)
    (packed := tmp_path / "a.gz").write_bytes(gzip.compress(data))
    cuts = found(source), found(source, chunk_size=211, workers=3), found(packed)
    assert all(got == meant(rows) for got, _ in cuts)
    places = [[(x.place, x.cause) for x in ledger.rejections] for _, ledger in cuts]
    assert places[0] == places[1] == places[2] != []
    assert any("byte" in place for place, _ in places[0]) == (counted == 2000)


@pytest.mark.slow
def test_rows_with_no_id_get_the_same_ones(tmp_path):
    (source := tmp_path / "a.csv").write_bytes(as_csv([{"text": "hi", "likes": 1}] * 200))
    assert len(ids := set(pick(read(source)[0], "id"))) == 200
    assert set(pick(read(source, chunk_size=100)[0], "id")) == ids


@pytest.mark.slow
def test_columns_that_outgrow_their_expected_room(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_rows, "WINDOW_BYTES", 4000)
    monkeypatch.setattr(csv_rows, "PIECE_BYTES", 500)
    rows = made_up(300)
    for row in rows[200:]:
        row["username"] *= 40
    (source := tmp_path / "a.csv").write_bytes(as_csv(rows))
    assert found(source)[0] == meant(rows)


@pytest.fixture
def columns_read(monkeypatch):
    """How many row groups of each column."""
    asked, checked = Counter(), parquet._Group._checked
    monkeypatch.setattr(
        parquet._Group, "_checked", lambda group, name: asked.update([name]) or checked(group, name)
    )
    return asked


def as_parquet(path, rows, unit="us"):
    table = pa.Table.from_pylist(rows)
    table = table.set_column(1, "created_at", table["created_at"].cast(pa.timestamp(unit, "UTC")))
    pq.write_table(table, path, row_group_size=24)
    return path


@pytest.mark.slow
@pytest.mark.parametrize("chunk_size", [None, 997])
def test_any_cut_of_a_parquet_file(tmp_path, chunk_size):
    source = as_parquet(tmp_path / "a.parquet", rows := made_up(240))
    assert found(source, chunk_size=chunk_size)[0] == meant(rows)


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_parquet_is_read_by_column_and_row_group(tmp_path, columns_read, unit):
    dataset = postcrunch.open(as_parquet(tmp_path / "a.parquet", made_up(240), unit))
    days = dataset.timeline(since="2021-03-03T23:00", until="2021-03-05")
    assert days["posts"].to_pylist() == [1, 24]
    assert counts(dataset.ledger) == {"read": 240, "posts": 25, "filtered": 215}
    assert columns_read["created_at"] == max(columns_read.values()) == 2
    assert columns_read.keys().isdisjoint(["text", "username"])


@pytest.mark.slow
@pytest.mark.parametrize("step", [1, -1])
def test_ordered_files_that_meet_share_a_post(tmp_path, step):
    rows = made_up(40)
    for name, part in (("a.csv", rows[:20]), ("b.csv", rows[19:])):
        (tmp_path / name).write_bytes(as_csv(part[::step]))
    wanted = {"read": 41, "posts": 40, "duplicates": 1}
    assert counts(read(tmp_path, chunk_size=500)[1]) == wanted
    for name in ("a.csv", "b.csv"):
        postcrunch.open(tmp_path / name).ingest(tmp_path / "store")
    assert counts(read(tmp_path / "store")[1]) == wanted


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize("chunk_size", [None, 400_000])
def test_many_small_files_are_one_table(tmp_path, suffix, chunk_size):
    """Most of these dates are ambiguous by themselves. The odd file keeps a layout of its own."""
    days = [START + timedelta(days=x % 28) for x in range(100)]
    rows = [{"Body": f"post {x}", "Date": f"{day:%d/%m/%Y}"} for x, day in enumerate(days)]
    rows.append({"Message": "odd", "Created": "12/25/2021"})
    for number, row in enumerate(rows):
        data = as_csv([row]) if suffix == "csv" else json.dumps(row).encode()
        (tmp_path / f"{number:03}.{suffix}").write_bytes(data)
    got = dict(pick(read(tmp_path, chunk_size=chunk_size)[0], "text", "created_at"))
    wanted = {f"post {x}": day for x, day in enumerate(days)}
    assert got == wanted | {"odd": datetime(2021, 12, 25, tzinfo=UTC)}

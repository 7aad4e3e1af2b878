import csv
import io
import json
from datetime import UTC

import openpyxl
import pyarrow as pa
import pytest
import shapely
from helpers import cli, dump, jsonl, tweet
from hypothesis import given
from hypothesis import strategies as st
from reading import pick

import postcrunch
from postcrunch import model, output
from postcrunch.model import sql
from postcrunch.output.cells import text_cells
from postcrunch.output.clocks import time_texts
from postcrunch.output.nested import as_json
from postcrunch.output.readable import readable

HOSTILE = [
    *("=1+1", "+1", "-1", "@wren", "\tx", "\r=x", "'=kept", "''@", "'plain", " padded ", ""),
    *('a,"b";c', "two\r\nlines\n", "&amp;lt; <b>", "\\n \\", "[1]", "NULL", "1e5", "<r>x</r>"),
    *("\x1b[31m\u202e", "🙂\u2028\ufeff", "text", "_x0041_"),
]
FIRST_ID = 1_450_000_000_000_000_001


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    def record(number, text):
        entities = {"hashtags": [{"text": text}], "urls": [{"url": f"https://a.org/?{text}"}]}
        user = {"id": number, "screen_name": f"u{text}", "name": text, "description": text}
        escaped = text.replace("&", "&amp;")
        return tweet(FIRST_ID + number, text=escaped, entities=entities, user=user)

    path = tmp_path_factory.mktemp("hostile") / "posts.jsonl"
    return jsonl(path, [record(*numbered) for numbered in enumerate(HOSTILE)])


@pytest.fixture(scope="module")
def everything(hostile):
    shapes = ("pages", "mastodon", "jetstream", "bookmarks")
    return postcrunch.open(hostile, *(dump(hostile.with_name(x), x, 60) for x in shapes))


@pytest.mark.slow
@pytest.mark.parametrize("format", ["csv", "jsonl", "json", "parquet"])
@pytest.mark.parametrize(
    ("table", "options"),
    [("posts", {"tz": "Asia/Kolkata"}), ("accounts", {})],
    ids=["posts", "accounts"],
)
def test_exports_read_back_equal(everything, tmp_path, table, options, format):
    everything.write(table, out := tmp_path / f"out.{format}", **options)
    again = postcrunch.open(out)
    assert again.ask(table).to_pylist() == everything.ask(table).to_pylist()
    assert not again.ledger.warnings()


def test_exported_follows_read_back(everything, tmp_path):
    everything.write("edges", out := tmp_path / "out.csv", kind="follows")
    follows, again = (
        x.edges("follows").select(range(5)) for x in (everything, postcrunch.open(out))
    )
    assert len(follows) and again.equals(follows)


def test_csv_holds_no_formula(hostile, tmp_path):
    postcrunch.open(hostile).write("posts", out := tmp_path / "out.csv")
    with out.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert pick(rows, "text") == ["'" + text for text in HOSTILE[:8]] + HOSTILE[8:]
    assert not any(cell.startswith(tuple("=+-@\t\r")) for row in rows for cell in row.values())


@given(st.lists(st.lists(st.sampled_from([*'a",;\t\r\n é', "x" * 31])).map("".join), max_size=8))
def test_csv_cells_read_back(texts):
    texts = ["a" + text for text in texts]  # so that none is a formula
    cells = text_cells(pa.array(['"hidden"', *texts], pa.string())[1:]).to_pylist()
    lines = io.StringIO("".join(f"{cell},end\n" for cell in cells), newline="")
    assert list(csv.reader(lines)) == [[text, "end"] for text in texts]


def test_xlsx_keeps_ids_and_formulas_as_text(hostile, tmp_path):
    postcrunch.open(hostile).write("posts", out := tmp_path / "out.xlsx")
    columns = {x[0].value: x[1:] for x in openpyxl.load_workbook(out).active.columns}
    assert [x.value for x in columns["id"]] == [str(FIRST_ID + x) for x in range(len(HOSTILE))]
    assert {cell.data_type for cell in columns["text"]} == {"s"}
    texts = [cell.value for cell in columns["text"]]
    assert texts[:5] == HOSTILE[:5] and "<r>x</r>" in texts


@pytest.mark.parametrize("longest", ["x" * 32_767, "🙂" * 16_383 + "é"], ids=["plain", "emoji"])
def test_a_cell_is_measured_as_excel_does(tmp_path, longest):
    def write(text):
        source = jsonl(tmp_path / "long.jsonl", [tweet(1, text=text)])
        postcrunch.open(source).write("posts", tmp_path / "out.xlsx", fields="text")

    write(longest)
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"].value == longest
    with pytest.raises(postcrunch.InputError, match="over 32,767 characters"):
        write(longest + "x")


def square(west, south, size):
    """Clockwise, and not closed."""
    return [[west, south], [west, south + size], [west + size, south + size], [west + size, south]]


@pytest.mark.parametrize(
    ("rings", "covered"),
    [
        ([square(10, 10, 4), square(12, 12, 1)[::-1]], None),
        ([square(10, 10, 4)[::-1], square(12, 12, 1)], None),
        ([square(144.9, -37.9, 1e-9)], None),
        ([square(178, 0, 4)], shapely.box(178, 0, 180, 4) | shapely.box(-180, 0, -178, 4)),
        ([square(180, 0, 4)], shapely.box(-180, 0, -176, 4)),
    ],
)
def test_geojson_keeps_to_its_rfc_whatever_the_grid_did(tmp_path, rings, covered):
    covered = covered or shapely.Polygon(rings[0], rings[1:])
    inside = [*covered.representative_point().coords[0]]
    source = jsonl(tmp_path / "a.jsonl", [tweet(1, coordinates={"coordinates": inside})])
    grid = jsonl(tmp_path / "grid.json", [{"type": "Polygon", "coordinates": rings}])
    postcrunch.open(source).write("grid", out := tmp_path / "out.geojson", grid=grid)
    written = shapely.from_geojson(out.read_bytes()).geoms[0]  # which refuses an open ring
    assert written.equals(covered)
    for part in shapely.get_parts(written):
        assert part.exterior.is_ccw and not any(hole.is_ccw for hole in part.interiors)


def test_json_has_ids_as_strings_and_times_in_the_zone(hostile, tmp_path):
    postcrunch.open(hostile).write("posts", out := tmp_path / "out.json", tz="Australia/Adelaide")
    rows = json.loads(out.read_bytes())
    assert pick(rows, "text") == HOSTILE
    assert pick(rows, "id", "created_at")[0] == (str(FIRST_ID), "2021-10-19T20:30:00+10:30")


def test_a_terminal_gets_nothing_to_obey(hostile, tmp_path):
    postcrunch.open(hostile).write("posts", out := tmp_path / "out.txt")
    shown = out.read_bytes().decode()
    assert "\ufffd[31m\ufffd" in shown and "\r" not in shown
    assert len(shown.splitlines()) == len(HOSTILE) + 2


def test_a_word_s_counts_say_what_they_are():
    words = [{"word": "late", "posts": 12, "reposts": 0}, {"word": "new", "posts": 5, "reposts": 3}]
    assert readable(words) == "late (12), new (5; reposts: 3)"


def test_a_brand_s_tables_have_no_idle_columns(tmp_path):
    rows = [{"id": 1, "handle": "wren", "tweet_created": "2021-10-19", "text": "@otto bad flight"}]
    posts, out = postcrunch.open(jsonl(tmp_path / "posts", rows)), tmp_path / "out.txt"
    posts.write("trends", out, handle="otto")
    lines = [line.split() for line in out.read_text().splitlines()]
    assert ["topic", "posts", "negative", "neutral", "positive"] in lines and [
        "handle",
        "posts",
    ] in lines
    posts.write("trends", out, handle="otto", list_posts=True)
    header = out.read_text().splitlines()[0].split()
    assert header == ["id", "created_at", "kind", "author_handle", "text"]


def test_a_report_s_top_leaves_the_timeline_whole(tmp_path):
    days = [tweet(x, x, created_at=f"2021-10-0{x}T10:00:00Z") for x in (1, 2, 3)]
    posts = postcrunch.open(jsonl(tmp_path / "posts", days))
    posts.report(tmp_path, only="timeline, posts,", format="json", top=1)
    assert len(json.loads((tmp_path / "timeline.json").read_text())) == 3
    assert len(json.loads((tmp_path / "posts.json").read_text())) == 1


def test_a_profile_never_replaces_a_source(tmp_path):
    source = jsonl(tmp_path / "posts", [tweet(1)])
    with pytest.raises(postcrunch.InputError, match="would be overwritten"):
        postcrunch.open(source).summary(profile=str(source))
    assert json.loads(source.read_text()) == tweet(1)


@pytest.mark.parametrize(
    "options", [{"since": "2021-02", "until": "2021-01"}, {"memory": "9999TB"}, {"account": "²"}]
)
def test_senseless_options_are_refused(options):
    with pytest.raises(postcrunch.InputError, match=f"--{next(iter(options))} is"):
        postcrunch.open("posts", **options)


def test_the_course_layout_of_authors(tmp_path):
    tweets = [tweet(id, author) for id, author in enumerate([5, 5, 30, 4])]
    dataset = postcrunch.open(jsonl(tmp_path / "posts", tweets))
    dataset.write("authors", out := tmp_path / "task1.csv", "course")
    assert out.read_text() == "Rank,Author Id,Number of Tweets Made\n#1,5,2\n#2,4,1\n#2,30,1\n"
    with pytest.raises(postcrunch.InputError, match="tags has no course format"):
        dataset.write("tags", out, "course")


@pytest.mark.parametrize("format", ["table", "parquet"])
def test_how_rows_arrive_changes_nothing(format):
    def written(batch_rows):
        rows = pa.table({"a": [None, "x"], "b": ["a long value", "y"]}).to_reader(batch_rows)
        output.write(output.Answer("sql", rows), format, file := io.BytesIO())
        return file.getvalue()

    assert written(1) == written(2)


_TEXT = st.none() | st.text(st.sampled_from('a"\\/\n\0\x0b\x1f\x7fé😀'), max_size=40)
_LINK = st.none() | st.fixed_dictionaries({"url": _TEXT, "title": _TEXT})


@given(st.lists(st.none() | st.lists(_LINK, max_size=3), max_size=4))
def test_lists_in_csv_are_spelled_as_in_json(rows):
    kind = pa.list_(pa.struct({"url": pa.string(), "title": pa.string()}))
    links = pa.array([[{"url": "hidden"}], *rows], kind)[1:]
    [expected] = sql.select("to_json(links)::varchar", pa.table({"links": links}))
    assert as_json(links).to_pylist() == expected.to_pylist()


@given(st.lists(st.none() | st.datetimes(timezones=st.just(UTC)), min_size=1, max_size=5))
def test_times_are_spelled_as_python_does(times):
    def iso(time):
        text = time.replace(tzinfo=None).isoformat()
        return (text.rstrip("0") if time.microsecond else text) + "Z"

    column = pa.array([None, *times], model.TIME)[1:]
    assert time_texts(column).to_pylist() == [x and iso(x) for x in times]
    digits = [x and f"{x.year:04}{x:%m%d%H%M%S}" for x in times]
    assert time_texts(column, is_iso=False).to_pylist() == digits


def test_a_year_past_9999_is_written_too():
    rows = pa.table({"at": pa.array([0, None, 253_402_300_800 * 10**6], model.TIME)})
    output.write(output.Answer("sql", rows.to_reader()), "csv", file := io.BytesIO())
    assert file.getvalue() == b"at\n1970-01-01T00:00:00Z\n\n10000-01-01T00:00:00Z\n"


@pytest.mark.slow
def test_nanoseconds_need_no_pandas(hostile, tmp_path):
    time = "2021-01-02 03:04:05.123456789"
    asked = "sql", f"select '{time}'::timestamp_ns as at, '{time[11:]}'::time_ns as clock", hostile
    assert cli(*asked).stdout.decode().split()[-3:] == [*time.split(), time[11:]]
    nested = cli("sql", f"select [{{'at': '{time}'::timestamp_ns}}] as times", hostile)
    assert time in nested.stdout.decode()
    cli(*asked, "--out", out := tmp_path / "out.xlsx")
    assert [x.value for x in openpyxl.load_workbook(out).active[2]] == [time, time[11:]]

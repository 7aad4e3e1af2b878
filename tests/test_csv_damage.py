"""Damage in a CSV file costs one row at most, and the line is named."""

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import counts, pick, read

from postcrunch.dialects.tables import csv_rows
from postcrunch.dialects.tables.csv_mending import Framing
from postcrunch.sources.chunks import StreamView

ORDERS = [
    ("text", "id", "username", "created_at"),
    ("id", "text", "username", "created_at"),
    ("id", "username", "created_at", "text"),
    ("id", "text"),
    ("username", "text"),
]


def table(order, texts, separator=",", end="\n", rows=30):
    """`texts` are written as they are, by row. Row 0 is on line 2."""
    lines = [order]
    for x in range(rows):
        row = {"id": str(x), "username": f"user{x}", "created_at": "2021-03-01 10:00:00"}
        row["text"] = texts.get(x, f"post {x}")
        lines.append([row[name] for name in order])
    return "".join(separator.join(line) + end for line in lines).encode("utf-8", "surrogateescape")


@pytest.fixture
def saved(tmp_path):
    def texts_and_faults(data):
        (tmp_path / "a.csv").write_bytes(data)
        rows, ledger = read(tmp_path / "a.csv")
        return sorted(pick(rows, "text")), [(x.place, x.cause) for x in ledger.rejections]

    return texts_and_faults


def but(changes, rows=30):
    return sorted(filter(None, (changes.get(x, f"post {x}") for x in range(rows))))


@pytest.mark.slow
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("separator, end", [(",", "\n"), (";", "\r\n"), ("\t", "\n"), ("|", "\r")])
@pytest.mark.parametrize("later, meant", [("plain",) * 2, ('a 27"',) * 2, ('"a ""b"""', 'a "b"')])
def test_a_stray_quote(saved, order, separator, end, later, meant):
    texts, faults = saved(table(order, {3: '"open', 20: later}, separator, end))
    if separator == "\t" and later != 'a 27"':
        assert (texts, faults) == (but({3: '"open', 20: meant}), [])
    else:
        assert texts == but({3: None, 20: meant})
        [(place, cause)] = faults
        assert place == "line 5" and "quote" in cause


@pytest.mark.slow
@pytest.mark.parametrize("order", ORDERS[:4])
@pytest.mark.parametrize("stray, at", [('"open', 4), ('"open, with, commas', 9)])
def test_a_stray_quote_that_is_soon_closed(saved, order, stray, at):
    texts, faults = saved(table(order, {3: stray, at: 'a 27"'}))
    assert (texts, pick(faults, 0)) == (but({3: None, at: 'a 27"'}), ["line 5"])


def test_a_stray_quote_that_is_closed_in_another_column(saved):
    texts, faults = saved(b'id,text,username\n1,"open,a\n2,two,b\n3,three,c"\n')
    assert (texts, pick(faults, 0)) == (["three", "two"], ["line 2"])


@pytest.mark.parametrize("separator", ",\t")
def test_a_file_that_is_cut_inside_a_quote(saved, separator):
    data = 'id,text\n1,hi\n2,"cut o'.replace(",", separator).encode()
    assert saved(data) == (["hi"], [("line 3", "a quote is never closed")])


@pytest.mark.parametrize("order", ORDERS)
def test_cells_of_several_lines_are_one_cell(saved, order):
    meant = ["a\nb", "In\n2020, we went", "one, two, three, four\nfive, six, seven, eight\n\nend"]
    meant += ["we were\n1,000,000,000 strong", "red,green\nblue", "\n"]
    written = {at: f'"{text}"' for at, text in enumerate(meant)}
    assert saved(table(order, written)) == (but(dict(enumerate(meant))), [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "written, meant",
    [
        (r'"she said \"hi\", twice"', 'she said "hi", twice'),
        (r'"a 27\""', 'a 27"'),
        ('"a \\"b\\"\nc"', 'a "b"\nc'),
        ('"C:\\"', "C:\\"),
        ('"she said "hi" to me, twice"', 'she said "hi" to me, twice'),
        ('"Hi" she said', '"Hi" she said'),
        ("a\0b", "a\0b"),
    ],
)
@pytest.mark.parametrize("order", ORDERS[:3])
def test_other_ways_to_write_a_cell(saved, order, written, meant):
    assert saved(table(order, {3: written, 4: written})) == (but({3: meant, 4: meant}), [])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r\r\n"])
def test_the_true_line_is_named(saved, end):
    lines = b'Caf\xe9\n\nid,text,n\xf6te\n1,"a\nb",\xff\n\n2,caf\xe9,\n3,x\n\0\0004,x,\n5,end,\n'
    texts, faults = saved(gzip.compress(lines.replace(b"\n", end.encode())))
    assert texts == [f"a{end}b", "end"]
    assert pick(faults, 0) == ["line 7", "line 8", "line 9"]
    assert "UTF-8" in faults[0][1] and "NUL" in faults[2][1]


def test_in_a_spaced_file_a_quote_opens_a_cell_only_after_the_space(saved):
    data = table(ORDERS[1], {}, ", ").replace(b", post 3,", b',3" by, 7",')
    assert saved(data) == (but({3: None}), [("line 5", "5 cells where the header has 4")])


def test_a_line_break_inside_a_character(saved):
    data = table(ORDERS[0], {4: "\udca6\udca6"}).replace(b"\n\xa6", b"\xf0\n\xa6")
    texts, faults = saved(data)
    assert (texts, pick(faults, 0)) == (but({3: None, 4: None}), ["line 5", "line 6"])


def test_a_bad_byte_in_a_needed_name(saved):
    assert saved(b"id,te\xe9t\n1,hi\n") == (["hi"], [])


@pytest.mark.slow
@pytest.mark.parametrize("window", [1, 7, 64, 1000])
def test_window_borders_and_the_limit_of_a_row(tmp_path, monkeypatch, window):
    monkeypatch.setattr(csv_rows, "WINDOW_BYTES", window)
    monkeypatch.setattr(csv_rows, "MAX_ROW_BYTES", 300)
    texts = {1: '"open', 4: 'a 27"', 6: '"a\nb"', 8: "x" * 5000, 9: "caf\udce9", 11: '"open'}
    (source := tmp_path / "a.csv").write_bytes(table(ORDERS[2], texts))
    rows, ledger = read(source)
    kept = {1: None, 4: 'a 27"', 6: "a\nb", 8: None, 9: None, 11: None}
    assert sorted(pick(rows, "text")) == but(kept)
    assert [x.place for x in ledger.rejections] == ["line 3", "line 11", "line 12", "line 14"]
    assert counts(ledger) == {"read": 30, "posts": 26, "rejected": 4}


@pytest.mark.parametrize("separator", ",\t")
def test_a_long_cell_of_several_lines_in_the_last_row(saved, separator):
    """Its first line would pass for a row, with a quote that is text."""
    text = f'say "hi"\n{"x" * csv_rows.NEAR_BYTES}'
    assert saved(table(ORDERS[3], {29: '"' + text.replace('"', '""') + '"'}, separator)) == (
        but({29: text}),
        [],
    )


@settings(max_examples=300)
@given(st.lists(st.sampled_from([b"a", b"1", b",", b'"', b"\n", b"\r", b"\\", b"\xff", b" "])))
def test_no_noise_costs_the_rows_after_it(noise):
    data = b"".join(noise) + b"\n" + b"".join(b"%d,7,after\n" % x for x in range(5))
    framing = Framing(b",", b"\n", 3, spaced=False, trusted=False)
    splitter = csv_rows.Splitter(StreamView(iter([data])), framing, {0, 2}, set())
    [batch] = splitter.batches(0, len(data), len(data), {})
    assert batch.cells.column(0).to_pylist()[-5:] == list("01234")
    assert batch.cells.column(2).to_pylist()[-5:] == ["after"] * 5

"""Workbooks that other libraries wrote, read back."""

import gzip
import io
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from helpers import DATA, cli, cli_json, dump
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from packing import zipped

import postcrunch
from postcrunch import InputError
from postcrunch.sources import workbooks

HEADER = ["id", "created_at", "author_handle", "text"]
ROWS = [
    ["1450000000000000001", datetime(2021, 10, 19, 22, 37, 1), "wren", 'Café, "so"\n#海藻'],
    [999999999999999, datetime(2021, 10, 20), None, "=no formula"],
    [7, None, "otto", 2021],
]
POSTS = {
    "1450000000000000001": (datetime(2021, 10, 19, 22, 37, 1, 0, UTC), "wren", 'Café, "so"\n#海藻'),
    "999999999999999": (datetime(2021, 10, 20, tzinfo=UTC), None, "=no formula"),
    "7": (None, "otto", "2021"),
}


def workbook(corner=(0, 0), **sheets):
    how = {"default_date_format": "dd/mm/yy", "strings_to_formulas": False}
    with xlsxwriter.Workbook(file := io.BytesIO(), how) as book:
        for name, rows in (sheets or {"Posts": [HEADER, *ROWS]}).items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, corner[0]):
                sheet.write_row(number, corner[1], row)
    return file.getvalue()


def with_part(data, part, change):
    archive = zipfile.ZipFile(io.BytesIO(data))
    parts = {name: archive.read(name) for name in archive.namelist()}
    return zipped(parts | {part: change(parts[part])}, zipfile.ZIP_STORED)


def posts(dataset):
    return {x["id"]: tuple(x[name] for name in HEADER[1:]) for x in dataset.posts().to_pylist()}


def test_cells_keep_their_values(opened):
    assert posts(dataset := opened(workbook())) == POSTS
    assert dataset.ledger.read == 3 and not dataset.ledger.warnings()


@pytest.mark.parametrize("name", ["posts.xls", "posts.ods"])
def test_other_kinds_of_workbook(name):
    assert posts(postcrunch.open(DATA / name)) == POSTS


def test_titles_margins_and_empty_rows(opened):
    rows = [["Posts of October"], [], HEADER, ROWS[0], [], *ROWS[1:]]
    assert posts(opened(workbook((40, 3), Posts=rows))) == POSTS


def test_days_counted_from_1904(opened):
    book = openpyxl.Workbook()
    book.epoch = CALENDAR_MAC_1904
    for row in HEADER, ROWS[0]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    assert posts(opened(file.getvalue())) == {ROWS[0][0]: POSTS[ROWS[0][0]]}


def test_a_day_number_with_no_format(opened):
    dataset = opened(workbook(Posts=[HEADER, [1, 44488.75, "ann", "hi"]]))
    assert posts(dataset)["1"][0] == datetime(2021, 10, 19, 18, tzinfo=UTC)


@pytest.mark.parametrize("number", [10**15, 1234567890123456, 2**53 + 1, 1450000000000000001])
def test_a_number_too_long_to_be_exact_is_no_id(opened, number):
    header = ["id", "author_id", "reply_to_id", "text"]
    dataset = opened(workbook(Posts=[header, [number] * 3 + ["a"], [number + 1] * 3 + ["b"]]))
    rows = dataset.posts().to_pylist()
    assert sorted(x["text"] for x in rows) == ["a", "b"]
    assert not any((x[name] or "").isdigit() for x in rows for name in header[:3])
    assert "spreadsheet" in " ".join(dataset.ledger.warnings())


@pytest.mark.parametrize("options", [{}, {"column": {"text": "text"}}, {"strict": True}])
def test_every_sheet_is_read_or_named(opened, options):
    about, counts = [["Collected in October"]], [["tag", "count"], ["kelp", 3]]
    first, second = [HEADER, ROWS[0]], [HEADER[::-1], *(x[::-1] for x in ROWS[1:])]
    dataset = opened(workbook(About=about, A=first, Blank=[], Counts=counts, B=second), **options)
    assert posts(dataset) == POSTS
    assert [Path(name).name for name, _ in dataset.ledger.skipped] == ["About", "Counts"]


@pytest.mark.parametrize(
    ("rows", "cause"), [([], "it is empty"), ([["tag", "count"], ["a", 1]], "--column text=NAME")]
)
def test_a_workbook_with_no_posts(opened, rows, cause):
    with pytest.raises(InputError, match=f"input has no sheet of posts: .*{cause}"):
        opened(workbook(Only=rows)).summary()


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"in/a.xlsx": data})])
def test_inside_a_container(opened, pack):
    assert posts(opened(pack(workbook()))) == POSTS


def test_encoding_is_not_for_workbooks(opened):
    assert posts(opened(workbook(), encoding="cp1252")) == POSTS


@pytest.mark.slow
def test_from_standard_input(tmp_path):
    assert {x["id"] for x in cli_json("posts", "-", stdin=workbook())} == POSTS.keys()
    cli("ingest", "-", "--store", tmp_path / "store", stdin=workbook())
    assert posts(postcrunch.open(tmp_path / "store")) == POSTS


@pytest.mark.slow
def test_a_long_sheet_in_small_chunks(opened):
    rows = [[x, None, f"user{x % 7}", f"post {x} " + "kelp " * 10] for x in range(1, 20_001)]
    [row] = opened(workbook(Posts=[HEADER, *rows]), chunk_size="64KB").summary().to_pylist()
    assert (row["posts"], row["authors"]) == (20_000, 7)


@pytest.mark.slow
def test_its_own_export_reads_back(tmp_path):
    source = postcrunch.open(dump(tmp_path / "a.json", count=200))
    source.write("posts", tmp_path / "posts.xlsx")
    assert posts(postcrunch.open(tmp_path / "posts.xlsx")) == posts(source)


SHEET = "xl/worksheets/sheet1.xml"
DAMAGE = {
    "cut file": lambda data: data[: len(data) // 2],
    "no index": lambda data: data[:-30],
    "cut sheet": lambda data: with_part(data, SHEET, lambda xml: xml[: xml.rindex(b"<row")]),
    "no list of sheets": lambda data: with_part(data, "xl/workbook.xml", lambda _: b"<a"),
    "no strings": lambda data: with_part(data, "xl/sharedStrings.xml", lambda _: b"<sst></sst>"),
    "changed byte": lambda data: with_part(data, SHEET, bytes).replace(b">7<", b">8<"),
    "cut xls": lambda _: (DATA / "posts.xls").read_bytes()[:2000],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_an_error_or_in_a_folder_a_warning(opened, tmp_path, damage):
    with pytest.raises(InputError, match=r"input.* (damaged|binary)"):
        opened(DAMAGE[damage](workbook())).summary()
    (tmp_path / "sound.xlsx").write_bytes(workbook())
    assert posts(dataset := postcrunch.open(tmp_path)) == POSTS
    assert "input" in " ".join(dataset.ledger.warnings())


def test_a_damaged_sheet_costs_no_other(opened):
    data = DAMAGE["cut sheet"](workbook(A=[HEADER, [1, None, "a", "lost"]], B=[HEADER, *ROWS]))
    assert posts(dataset := opened(data)) == POSTS
    assert "input/A is damaged" in dataset.ledger.faults()[0]


def test_an_encrypted_workbook(opened):
    data = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + "EncryptedPackage\0".encode("utf-16-le")
    with pytest.raises(InputError, match="without a password"):
        opened(data).summary()


@pytest.mark.parametrize("column", [b"CL", b"XFD"])  # calamine tries the first, not the second
def test_a_stray_cell_in_the_far_corner(opened, column):
    far = b'<row r="1048576"><c r="%b1048576"><v>1</v></c></row></sheetData>' % column
    data = with_part(workbook(), SHEET, lambda xml: xml.replace(b"</sheetData>", far))
    with pytest.raises(InputError, match=r"too large.*stray cell"):
        opened(data).summary()


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_UNPACKED_BYTES"])
def test_size_limits(opened, monkeypatch, limit):
    monkeypatch.setattr(workbooks, limit, 1000)
    with pytest.raises(InputError, match=r"over .* save its posts as"):
        opened(workbook()).summary()

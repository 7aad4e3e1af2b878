"""Any bytes give the same rows however they are cut up, and every line is accounted for."""

import csv
import gzip
import io
import itertools

import pytest
from fuzzing import cases, mutated
from reading import read

from postcrunch import InputError
from postcrunch.dialects.tables import csv_rows
from postcrunch.dialects.tables.csv_mending import Framing, Mender
from postcrunch.sources.chunks import StreamView

WORDS = ["a", "kelp", "12", "123456789012", "2021-03-01", " ", "\\", "é海🦦", "x" * 61, "\0"]
PROSE = ["a", "kelp", "é海🦦", "so,", '"it"', "#tide", "and\nso"]
MARKS = [*',;\t|""\n\r', "\r\n", '""', '\\"', ", ", '",', ',"', '"\n', "\x1a"]
NO_TEXT = [b"\xed\xa0\x80", b"\xc3", b"\x80", b"\xe0\x80\x80", b"\xc0\x80", b"\xf4\x90\x80\x80"]
PIECES = [x.encode() for x in WORDS + MARKS] + NO_TEXT
SIZES = {"NEAR_BYTES": 40, "PIECE_BYTES": 100, "SHEET_ROWS": 3, "MAX_ROW_BYTES": 300}
SIZES |= {"SLACK_BYTES": 20}
USUAL = {name: getattr(csv_rows, name) for name in SIZES}


@pytest.fixture
def shrink(monkeypatch):
    """Some sizes become so small that a few rows reach them."""

    def some(random, names=("NEAR_BYTES", "PIECE_BYTES", "SHEET_ROWS", "SLACK_BYTES")):
        for name, size in SIZES.items():
            is_small = name in names and random.random() < 0.4
            size = random.randint(size // 2, 2 * size) if is_small else USUAL[name]
            monkeypatch.setattr(csv_rows, name, size)

    return some


def framing_of(random):
    separator, newline = random.choice(",,;\t|").encode(), random.choice([b"\n"] * 4 + [b"\r"])
    spaced, trusted, ragged = (random.random() < 0.15 for _ in range(3))
    return Framing(separator, newline, random.choice([1, 2, 2, 3, 4, 11]), spaced, trusted, ragged)


def rows_of(random, width, marks=MARKS):
    pieces = WORDS[: random.choice([5, 9, 10])] * random.choice([1, 4]) + marks

    def cell():
        return "".join(random.choices(pieces, k=random.choice([0, 1, 1, 2, 6])))

    rows = [[cell() for _ in range(width)] for _ in range(random.choice([1, 3, 8, 8, 30]))]
    if random.random() < 0.03:  # past a strip of the kernel
        random.choice(rows)[random.randrange(width)] *= 500
    return rows


def written(random, rows, framing):
    """Each row as Python's writer spells it."""
    quoting = random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    end = random.choice([b"\n", b"\r\n"]) if framing.newline == b"\n" else b"\r"

    def line(row):
        file = io.StringIO()
        csv.writer(file, delimiter=framing.separator.decode(), quoting=quoting).writerow(row)
        return file.getvalue().removesuffix("\r\n").encode() + end

    return list(map(line, rows))


def bytes_of(random, framing):
    pieces = PIECES + [framing.separator, framing.newline, b'"'] * random.choice([2, 8])
    if random.random() < 0.3:
        data = b"".join(random.choices(pieces, k=random.choice([3, 20, 100])))
    else:
        data = b"".join(written(random, rows_of(random, framing.width), framing))
        for stop in random.sample(framing[:2], random.randint(1, 2) * framing.spaced):
            data = data.replace(stop, stop + random.choice([b" ", b" ", b" ", b"x"]))
        data = mutated(random, data, [*pieces, random.randbytes(3)])
    return data + random.choice([b"", framing.newline * 90])  # the kernel stops short of the end


def split(random, data, framing, keys=()):
    """Rows and causes of rejection, by where they start, in chunks and windows of any size."""
    columns, found, end = range(framing.width), {}, 0
    chunk, window = (max(len(data) // random.choice([1, 1, 2, 7, 20]), 1) for _ in "cw")
    for start in range(0, len(data), chunk):
        blocks = (data[at : at + 1000] for at in range(0, len(data), 1000))
        splitter = csv_rows.Splitter(StreamView(blocks), framing, set(columns), set(keys))
        if 0 < start <= end:  # a wrong guess is only read again
            assert start <= splitter.likely_start(start) <= len(data)
        likely = {x: random.random() for x in columns if random.random() < 0.5}
        for batch in splitter.batches(end, start + chunk, window, likely):
            cells = [
                (batch.copies if batch.copies.holds(x) else batch.cells).column(x).to_pylist()
                for x in columns
            ]
            new = [*zip(batch.offsets.tolist(), map(list, zip(*cells, strict=True)), strict=True)]
            new += [(x.start, x.cause) for x in batch.faults]
            assert all(end <= at < batch.end for at, _ in new) and len(dict(new)) == len(new)
            assert all(data.startswith(x.raw, x.start) for x in batch.faults)
            found, end = found | dict(new), batch.end
    assert end == len(data)
    return dict(sorted(found.items()))


def row_by_row(data, framing, keys):
    """As `split`, with no kernel and no windows. A rejection has no cause."""
    found, at, mender, most = {}, 0, Mender(framing), csv_rows.MAX_ROW_BYTES
    while (start := at) < len(data):
        if len(data) - at >= most and framing.newline not in data[at : at + most]:
            found[start], at = None, data.find(framing.newline, at) + 1 or len(data)
            continue
        at, cells, cause, _ = mender.row(data, at, min(at + most, len(data)))
        if not cells and not cause:
            assert not data[start:at].strip(framing.separator + b" \t\r\n\x1a")
            continue
        texts = [x if x is None else x.decode(errors="replace") for x in cells or ()]
        is_sound = cells == [x if x is None else x.encode() for x in texts]
        is_sound = is_sound and all("\0" not in (texts[x] or "") for x in keys)
        found[start] = texts if is_sound else None
    return found


def rows_in(found):
    return [[x or "" for x in row] for row in found.values() if isinstance(row, list)]


def test_any_bytes(shrink):
    for random in cases("any bytes", 100):
        shrink(random, SIZES)
        framing, keys = framing_of(random), random.choice([(), (0,)])
        data = bytes_of(random, framing)
        found = split(random, data, framing, keys)
        without_causes = {at: None if isinstance(x, str) else x for at, x in found.items()}
        assert without_causes == row_by_row(data, framing, keys), (data, framing)
        assert found == split(random, data, framing, keys), (data, framing)


def test_what_pythons_writer_wrote(shrink):
    for random in cases("well-formed", 100):
        shrink(random)
        framing = framing_of(random)._replace(spaced=False, trusted=random.random() < 0.5)
        # In another's file, lines of a cell that look like rows are taken for rows.
        barred = "" if framing.trusted else random.choice([framing.separator, framing.newline])
        marks = [x for x in MARKS if not barred or barred not in x.encode()]
        rows = rows_of(random, framing.width, marks)
        data = b"".join(written(random, rows, framing))
        data = data.rstrip(b"\r\n") if random.random() < 0.3 else data
        found = split(random, data, framing)
        assert (rows_in(found), len(found)) == (rows, len(rows)), (data, framing)


def posts_of(random, names):
    def post(number):
        text = " ".join(random.choices(PROSE, k=4))
        cells = {"id": 10**17 + number, "username": f"user{number % 5}", "text": text}
        cells |= {"created_at": f"2021-03-01 10:{number:02}:00", "likes": number}
        return [str(cells[name]) for name in names]

    return list(map(post, range(random.choice([3, 8, 20]))))


def names_of(random):
    names = ["id", "text", "created_at", "username", "likes"][: random.randint(3, 5)]
    return random.sample(names, len(names))


def test_damage_costs_only_its_row(shrink):
    for random in cases("one damaged row", 100):
        shrink(random)
        rows = posts_of(random, names := names_of(random))
        framing = Framing(*framing_of(random)[:2], len(names), spaced=False, trusted=False)
        lines, at = written(random, rows, framing), random.randrange(len(rows))
        lines[at] = mutated(random, lines[at][:-1], PIECES) + framing.newline
        found = split(random, data := b"".join(lines), framing)
        starts = [0, *itertools.accumulate(map(len, lines))]
        for start, row in zip(starts, rows, strict=False):
            assert start == starts[at] or found.get(start) == row, (data, framing)


def outcome_of(source, **options):
    try:
        rows, ledger = read(source, **options)
    except InputError as error:
        return str(error).replace(str(source), "")
    total, *parts = ledger.counts().values()
    assert total == sum(parts) and len(rows) == ledger.posts
    return rows, ledger.counts(), [(x.place, x.cause) for x in ledger.rejections]


@pytest.mark.slow
def test_any_file(tmp_path):
    for random in cases("any file", 2):
        framing, names = framing_of(random), names_of(random)
        data = b"".join(written(random, [names, *posts_of(random, names)], framing))
        data = mutated(random, data, [*PIECES, data.partition(framing.newline)[0]])
        (plain := tmp_path / "a").write_bytes(data)
        (packed := tmp_path / "b").write_bytes(gzip.compress(data))
        cut = outcome_of(plain, chunk_size=len(data) // random.randint(2, 6), workers=2)
        assert cut == outcome_of(packed, workers=1), data

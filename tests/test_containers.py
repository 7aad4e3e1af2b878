import bz2
import gzip
import io
import lzma
import zipfile

import pytest
from helpers import cli, cli_json
from packing import Pipe, lines, tarred, zipped, zstd
from reading import pick

import postcrunch
from postcrunch.sources import containers


@pytest.fixture
def unpacked(opened):
    def ids_and_warnings(data, **options):
        dataset = opened(data, **options)
        rows = dataset.sql("select id::int as id from posts order by 1").to_pylist()
        return pick(rows, "id"), "\n".join(dataset.ledger.warnings())

    return ids_and_warnings


A, B = lines(0, 20), lines(20, 20)
BOTH = list(range(40))
CODECS = {"gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress, "zstd": zstd.compress}
PACKED = {
    **{name: lambda pack=pack: pack(A) + pack(B) for name, pack in CODECS.items()},
    "padded gzip": lambda: gzip.compress(A) + b"\0" * 9 + gzip.compress(B) + b"\0",
    "zip": lambda: zipped({"a": A, "d/": b"", "d/b": B, "__MACOSX/._a": b"x", "p.jpg": b"\xff"}),
    "stream grab": lambda: tarred({"0/1.json.bz2": bz2.compress(A), "0/2": bz2.compress(B)}),
    "tar.gz": lambda: gzip.compress(tarred({"a": A, "b" * 200: B})),
    "zip in tar in zip": lambda: zipped({"t": tarred({"z": zipped({"a": A})}), "b": B}),
    "utf-16 in gzip": lambda: gzip.compress((A + B).decode().encode("utf-16")),
    "utf-16-be": lambda: (A + B).decode().encode("utf-16-be"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PACKED)
def test_every_container_is_told_by_its_content(unpacked, name):
    assert unpacked(PACKED[name]()) == (BOTH, "")


@pytest.mark.parametrize("name", ["zip", "stream grab", "zip in tar in zip", "utf-16-be"])
def test_members_read_apart(unpacked, name):
    assert unpacked(PACKED[name](), workers=3, chunk_size=97) == (BOTH, "")


def test_a_zstd_window_of_two_gigabytes(unpacked):
    frame = bytearray((packer := zstd.ZstdCompressor()).compress(A + B) + packer.flush())
    frame[5] = (31 - 10) << 3  # the window descriptor
    with pytest.raises(zstd.ZstdError):
        zstd.decompress(frame)
    assert unpacked(frame) == (BOTH, "")


def test_an_archive_on_standard_input():
    assert cli_json("summary", "-", stdin=PACKED["zip in tar in zip"]())["posts"] == 40


@pytest.mark.parametrize("name", CODECS)
def test_a_cut_stream_gives_its_whole_records(unpacked, name):
    ids, warnings = unpacked(CODECS[name](A) + CODECS[name](B)[:-9])
    assert ids == BOTH[: len(ids)] and len(ids) >= (35 if name == "gzip" else 20)
    assert "input is cut short" in warnings


@pytest.mark.parametrize("name", CODECS)
def test_a_corrupt_stream_gives_what_came_before(unpacked, name):
    ids, warnings = unpacked(CODECS[name](A) + CODECS[name](B)[:2] + b"\xff" * 99)
    assert ids == BOTH[:20] and "is damaged" in warnings


STORED = zipped({"a": A, "b": B}, zipfile.ZIP_STORED)
TAR = tarred({"a": A, "b": B})


@pytest.mark.parametrize("whole", [STORED, TAR], ids=["zip", "tar"])
@pytest.mark.parametrize("chunk_size", [None, 97])
def test_a_cut_member_gives_its_whole_records(unpacked, whole, chunk_size):
    ids, warnings = unpacked(whole[: whole.index(lines(30, 1)) + 9], chunk_size=chunk_size)
    assert ids == BOTH[:30] and "is cut short or damaged" in warnings


@pytest.mark.parametrize("buffer", [io.BytesIO, Pipe])
def test_a_deflated_zip_needs_no_index(unpacked, buffer):
    whole = zipped({"a": A, "b": lines(20, 9000)}, buffer=buffer)
    ids, warnings = unpacked(whole[: whole.index(b"PK\1\2")])
    assert ids == list(range(9020)) and "no index" in warnings
    ids, _ = unpacked(whole[: len(whole) // 2])
    assert ids == list(range(len(ids))) and 4000 < len(ids) < 5000


@pytest.mark.parametrize("rest", [b"", b"b\0\0", b"?" * 2000])
def test_a_tar_that_ends_between_members_is_not_taken_for_whole(unpacked, rest):
    ids, warnings = unpacked(TAR[: TAR.index(B) - 512] + rest, chunk_size=97)
    assert ids == BOTH[:20] and "is cut short or damaged" in warnings


def test_a_damaged_member_costs_no_other(unpacked):
    ids, warnings = unpacked(STORED.replace(b"hello", b"jello", 1))
    assert ids[-20:] == BOTH[20:] and "input/a is damaged" in warnings


def test_zip_members_of_one_name_are_all_read(unpacked):
    twice = zipped({"one": A, "two": B}).replace(b"two", b"one")
    assert unpacked(twice, chunk_size=97) == (BOTH, "")


def test_a_zip_too_large_to_hold_is_streamed(unpacked, monkeypatch):
    monkeypatch.setattr(containers, "MAX_HELD_BYTES", 100)
    assert unpacked(gzip.compress(zipped({"a": A, "b": B}))) == (BOTH, "")
    with pytest.raises(postcrunch.InputError, match="MB of scripts: unpack it first"):
        unpacked(tarred({"tweets.js": A}))


def test_nesting_has_a_limit(unpacked):
    data = A
    for _ in range(containers.MAX_NESTING):
        data = gzip.compress(data)
    assert unpacked(data) == (BOTH[:20], "")
    with pytest.raises(postcrunch.InputError, match="nested more than 8 deep"):
        unpacked(gzip.compress(data))


def test_a_bomb_is_streamed(unpacked):
    blanks = zstd.compress(b"\n" * (1 << 20))
    assert unpacked(zstd.compress(A) + blanks * 40 + zstd.compress(B)) == (BOTH, "")
    with pytest.raises(postcrunch.InputError, match="binary"):
        unpacked(zstd.compress(b"\1\0\0\2\0" * 200_000) * 100_000)  # 100 GB


def test_a_strict_run_fails_on_a_cut_stream():
    done = cli("summary", "-", "--strict", stdin=gzip.compress(A)[:-4], code=1)
    assert "standard input is cut short" in done.errors

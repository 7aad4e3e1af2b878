"""Reading bzip2 by its blocks, against libbz2."""

import bz2
from random import Random

import pytest

from postcrunch.sources import bzip2
from postcrunch.sources.threads import Share

TEXT = bytes(Random(0).choices(b"abcdefgh \n", k=250_000))  # three blocks of the smallest size
PACKED = bz2.compress(TEXT, 1)
FIRST_BLOCKS = 2 * 99_000


@pytest.fixture(autouse=True, params=[1, 60_000, 1 << 20])
def run_bytes(request, monkeypatch):
    monkeypatch.setattr(bzip2, "RUN_STRETCHES", 1)
    monkeypatch.setattr(bzip2, "RUN_BYTES", request.param)


def unpacked(data, step=30_011):
    losses, blocks = [], (data[x : x + step] for x in range(0, len(data), step))
    return b"".join(bzip2.unpacked(blocks, losses.append, Share(2))), " ".join(losses)


def test_streams_follow_each_other(capfd):
    small = b"".join(bz2.compress(TEXT[:size]) + b"\0" * (size % 3) for size in range(40))
    expected = TEXT + b"".join(TEXT[:size] for size in range(40)) + TEXT
    assert unpacked(PACKED + small + PACKED + b"\0") == (expected, "")
    assert unpacked(small, step=1) == (expected[len(TEXT) : -len(TEXT)], "")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("magic", [bzip2.BLOCK, bzip2.TRAILER])
def test_a_magic_inside_a_block_is_no_boundary(magic, random):
    """A block lists the bytes that it holds as a bitmap, so the alphabet can spell a magic."""
    alphabet = [x for x in range(48) if magic >> 47 - x & 1]
    text = b"".join(bytes(random.sample(alphabet, len(alphabet))) for _ in range(12_000))
    packed = bz2.compress(text, 1)
    assert f"{int.from_bytes(packed):b}".count(f"{magic:048b}") >= 4
    assert unpacked(PACKED + packed + PACKED) == (TEXT + text + TEXT, "")


def test_a_cut_keeps_every_whole_block():
    for size in (5, 12, 50_000, *range(len(PACKED) - 13, len(PACKED), 2)):
        text, losses = unpacked(PACKED[:size])
        assert (text, losses) == (bz2.BZ2Decompressor().decompress(PACKED[:size]), "is cut short")


def test_damage_keeps_the_blocks_before_it():
    for at in (100, len(PACKED) - 9000, len(PACKED) - 3):
        text, losses = unpacked(PACKED[:at] + bytes([PACKED[at] ^ 4]) + PACKED[at + 1 :])
        assert TEXT.startswith(text) and "is damaged" in losses
        assert len(text) > FIRST_BLOCKS or at == 100


@pytest.mark.parametrize("between", [b"junk", b"BZh9", PACKED[:9000]], ids=len)
def test_nothing_is_read_across_a_gap(between):
    text, losses = unpacked(PACKED + between + PACKED)
    assert text == TEXT and losses


def test_long_padding_and_long_junk(monkeypatch):
    monkeypatch.setattr(bzip2, "LONGEST_BLOCK_BYTES", 100_000)
    assert unpacked(PACKED + bytes(900_000) + PACKED) == (TEXT * 2, "")
    text, losses = unpacked(PACKED + b"x" * 900_000 + PACKED)
    assert text == TEXT and "is damaged" in losses


def test_a_run_that_swells_is_decoded_a_block_at_a_time(monkeypatch):
    monkeypatch.setattr(bzip2, "MOST_RUN_OUTPUT", 0)
    assert unpacked(PACKED) == (TEXT, "")

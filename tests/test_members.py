"""gzip's members and zstd's frames side by side, against the standard library's decoders."""

import gzip
import random as random_module

import pytest
from packing import zstd

from postcrunch.sources import inflating, members
from postcrunch.sources.codecs import GZIP, ZSTD
from postcrunch.sources.threads import Share

RNG = random_module.Random(0)
TEXTS = [bytes(RNG.choices(b"abc \n", k=RNG.choice([0, 9, 700, 40_000]))) for _ in range(30)]
CHECKED = {zstd.CompressionParameter.checksum_flag: 1}
CODECS = {
    "gzip": (GZIP, lambda text: gzip.compress(text, 1, mtime=0)),
    "zstd": (ZSTD, lambda text: zstd.compress(text, options=CHECKED)),
}
SHARES = Share(1), Share(3), Share(2, window=1)
CODECS["gzip as on Windows"] = GZIP._replace(at_once=inflating._by_zlib), CODECS["gzip"][1]
each_codec = pytest.mark.parametrize(("codec", "pack"), CODECS.values(), ids=CODECS)


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(members, "RUN_BYTES", 100)
    monkeypatch.setattr(members, "LONGEST_RUN_BYTES", 30_000)


def unpacked(data, codec):
    """The same for any threads and memory."""
    outcomes = set()
    for share in SHARES:
        losses, blocks = [], (data[x : x + 7001] for x in range(0, len(data), 7001))
        text = b"".join(members.side_by_side(blocks, codec, losses.append, share))
        outcomes.add((text, " ".join(losses)))
    [outcome] = outcomes
    return outcome


@each_codec
@pytest.mark.parametrize("padding", [b"", b"\0\0\0"])
def test_members_come_in_order(codec, pack, padding):
    texts = [*TEXTS, b"".join(TEXTS) * 9, *TEXTS]
    assert unpacked(padding.join(map(pack, texts)), codec) == (b"".join(texts), "")


@each_codec
def test_an_opening_inside_a_member_is_no_boundary(codec, pack, random):
    before, inner, after = (random.randbytes(500) for _ in range(3))
    texts = [*TEXTS, before + pack(inner) + after, *TEXTS]
    assert len(codec.opening.findall(pack(texts[len(TEXTS)]))) == 2
    assert unpacked(b"".join(map(pack, texts)), codec) == (b"".join(texts), "")


@each_codec
def test_members_of_unlike_sizes_are_decoded_at_once(codec, pack):
    texts = [b"a" * 700_000, b"b" * 700_000, b"c" * 3_000_000, b"", b"d"]
    packed = b"".join(map(pack, texts))
    assert b"".join(codec.at_once(packed, 16 << 20)) == b"".join(texts)
    assert codec.at_once(packed, 4_000_000) is None and codec.at_once(packed[:-1], 16 << 20) is None


@each_codec
def test_equal_members_are_each_read(codec, pack):
    assert unpacked(pack(b"a" * 900) * 3, codec) == (b"a" * 2700, "")


@each_codec
def test_a_cut_or_damage_keeps_the_members_before_it(codec, pack):
    packed = list(map(pack, TEXTS))
    for index in (x for x in range(1, len(TEXTS), 2) if len(TEXTS[x]) > 9):
        before, member, at = b"".join(packed[:index]), packed[index], len(packed[index]) // 2
        kept = b"".join(TEXTS[:index])
        text, losses = unpacked(before + member[:at], codec)
        assert text.startswith(kept) and b"".join(TEXTS).startswith(text)
        assert losses == "is cut short"
        text, losses = unpacked(before + member[:at] + b"????" + member[at + 4 :] + before, codec)
        assert text.startswith(kept) and "is damaged" in losses


def test_a_frame_that_was_flushed_and_never_ended():
    text, packer = b"".join(TEXTS) * 12, zstd.ZstdCompressor()
    assert unpacked(packer.compress(text, packer.FLUSH_BLOCK), ZSTD) == (text, "is cut short")

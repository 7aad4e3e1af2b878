"""Compressed members, one after another: gzip's members, zstd's frames and the others' streams."""

import collections
import contextlib
import itertools
import re
from collections.abc import Callable, Iterable, Iterator

from postcrunch.sources.codecs import Codec
from postcrunch.sources.streams import (
    BLOCK_BYTES,
    Block,
    Views,
    concatenated,
    first_blocks,
)
from postcrunch.sources.threads import Share

RUN_BYTES, LONGEST_RUN_BYTES = 1 << 18, 6 << 20  # of members that are decoded in one call
MOST_EXPANSION, MOST_RUN_OUTPUT = 200, 48 << 20
FIRST_FEED_BYTES = 1 << 14
_PADDING = re.compile(rb"\0*")


def in_turn(blocks: Iterable[Block], codec: Codec, lose: Callable[[str], None]) -> Views:
    """Every member, as far as it can be read.

    The libraries' file classes drop what they had decoded when they meet the end of a cut file.
    """
    member, feed = None, 0
    for block in (memoryview(x) for x in blocks):
        while block or (member and not member.needs_input):
            if not member:
                if (padding := _PADDING.match(block)) and not (block := block[padding.end() :]):
                    break
                # Little at first, since a decoder copies all that follows a short member.
                member, feed = codec.member(), FIRST_FEED_BYTES
            fed = block[: feed if member.needs_input else 0]
            try:
                data = member.decompress(fed, BLOCK_BYTES)
            except Exception as error:  # each library has an error class of its own
                return lose(f"is damaged, and the rest of it cannot be decompressed ({error})")
            if fed:
                before, block, feed = block, block[len(fed) :], min(4 * feed, BLOCK_BYTES)
            if member.eof:
                block = before[len(before) - len(block) - len(member.unused_data) :]
                member = None
            yield data
    return lose("is cut short") if member else None


def _runs(blocks: Views, opening: re.Pattern[bytes]) -> Iterator[tuple[Block, bool]]:
    """The same bytes, and whether each part looks like whole members. A long one ends that."""
    held, searched = concatenated(first_blocks(blocks, LONGEST_RUN_BYTES)), RUN_BYTES
    for block in itertools.chain([b""], blocks) if len(held) > LONGEST_RUN_BYTES else ():
        held, start = concatenated([held, block]), 0
        while found := opening.search(held, searched):
            yield held[start : found.start()], True
            start, searched = found.start(), found.start() + RUN_BYTES
        held, searched = held[start:], max(searched, len(held) - 16) - start
        if len(held) > LONGEST_RUN_BYTES:
            yield from zip(itertools.chain([held], blocks), itertools.repeat(False))
            return
    yield held, True


def side_by_side(blocks: Views, codec: Codec, lose: Callable[[str], None], share: Share) -> Views:
    """`in_turn`, but with short members on several threads.

    A run that decodes to its very end shows that a member starts there. From the first run that
    does not, because of damage, its size or a false opening, the rest is read in turn.
    """
    at_once, opening = codec.at_once, codec.opening
    assert at_once and opening
    runs, unread = _runs(blocks, opening), collections.deque[Block]()

    def offered() -> Iterator[Block]:
        for run, is_whole in runs:
            unread.append(run)
            if not is_whole:
                return
            yield run

    def decoded(run: Block) -> Block | None:
        return at_once(run, min(MOST_EXPANSION * len(run) + 1, MOST_RUN_OUTPUT, share.window))

    with contextlib.closing(share.map(decoded, offered())) as results:
        for data in itertools.takewhile(lambda x: x is not None, results):
            unread.popleft()
            yield data or b""
    yield from in_turn(itertools.chain(unread, (run for run, _ in runs)), codec, lose)

"""Any split of any bytes finds the same records as one walk over all of them."""

import json

import pytest
from documents import FRAMINGS, documents, keys_for, mutated, read_range, scanned, starts
from helpers import dump, tweet
from hypothesis import given, settings
from hypothesis import strategies as st

import postcrunch
from postcrunch.library import explain
from postcrunch.scan import RECORD
from postcrunch.sources import chunks

pytestmark = pytest.mark.slow

WANTED = RECORD["user.id"].raw()
KEYS = keys_for(WANTED)


def split_at(data, cut, indent):
    _, end, *before = read_range(data, KEYS, 0, cut, None)
    first, _, *after = read_range(data, KEYS, cut, len(data), indent)
    if first != end:
        _, _, *after = read_range(data, KEYS, end, len(data), None)
    return tuple(one + two for one, two in zip(before, after, strict=True))


def check_every_split(data, indent):
    expected = starts(scanned(data, WANTED))
    for cut in range(1, len(data)):
        assert split_at(data, cut, indent) == expected, cut


@settings(max_examples=40)
@given(
    documents(most=3).map(lambda x: x[0]) | mutated(documents(most=3)), st.sampled_from([-1, 0, 2])
)
def test_a_split_at_every_byte_changes_nothing(data, indent):
    check_every_split(data, indent)


def check_windows(data, window):
    assert tuple(read_range(data, KEYS, 0, 1 << 62, None, window)[2:]) == starts(
        scanned(data, WANTED)
    )


@settings(max_examples=150)
@given(
    documents().map(lambda x: x[0]) | mutated(documents()), st.integers(1, 90), st.integers(1, 9)
)
def test_a_stream_that_arrives_a_few_bytes_at_a_time_changes_nothing(data, window, slack):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "SLACK_BYTES", slack)
        patch.setattr(chunks, "WINDOW_RECORDS", 1 + window % 5)
        check_windows(data, window)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("framing", FRAMINGS)
def test_every_framing_gives_the_same_posts_at_any_chunk_size(tmp_path, framing, indent):
    decoy = '"},{"id_str":"9","text":"x","user":{}}]\n{'
    mentions = {"user_mentions": [{"id_str": "7"}, {"id_str": "8"}]}
    tweets = [tweet(id, id % 3, decoy, entities=mentions) for id in range(1, 13)]
    path = tmp_path / "posts"
    path.write_text(FRAMINGS[framing](tweets, {"indent": indent}))
    for size in (None, 61, 997):
        dataset = postcrunch.open(path, chunk_size=size, workers=3)
        assert dataset.authors().select(["author_id", "posts"]).to_pydict() == {
            "author_id": ["0", "1", "2"],
            "posts": [4, 4, 4],
        }
        assert (dataset.ledger.read, dataset.ledger.warnings()) == (12, [])


@pytest.mark.parametrize("shape", ["pretty", "lines", "rows", "pages", "minified"])
def test_in_usual_layouts_no_range_is_read_twice(tmp_path, shape):
    path = dump(tmp_path / "posts", "pretty" if shape == "minified" else shape, 3000)
    if shape == "minified":
        path.write_text(json.dumps(json.loads(path.read_text()), separators=(",", ":")))
    ranges = explain.split(str(path), 7)
    assert [x["found_by"] for x in ranges] == ["file start"] + ["guess"] * 6
    assert sum(x["records"] for x in ranges) == 3000

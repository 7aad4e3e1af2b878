"""Threads, against a slow walk up from each post."""

import random as random_module
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from helpers import deletion, dump, jsonl, truth, tweet
from reddit_records import comment, submission

import postcrunch
from postcrunch.counting.forest import forest_of, reading_order
from postcrunch.errors import InputError
from postcrunch.output.tree import MOST_LEVELS

START = datetime(2021, 1, 1, tzinfo=UTC)


def post(id, parent=None, author=1, conversation=None, **more):
    when = (START + timedelta(minutes=id)).isoformat()
    links = {"in_reply_to_status_id_str": parent, "conversation_id_str": conversation}
    return tweet(id, author, created_at=when, **{x: str(y) for x, y in links.items() if y}, **more)


def brief(dataset, **options):
    rows = dataset.threads(top=0, **options).to_pylist()
    return [(x["root_id"], x["posts"], x["authors"], x["depth"], x["missing"]) for x in rows]


def walked(parents, start):
    """The way up from a post. A circle ends at its earliest post."""
    path = [start]
    while (above := parents.get(path[-1])) and above not in path:
        path.append(above)
    return path[: path.index(min(path[path.index(above) :])) + 1] if above else path


@pytest.mark.parametrize("seed", range(3))
def test_any_tangle_of_replies_gives_what_a_walk_up_from_each_post_does(tmp_path, seed):
    rng = random_module.Random(seed)
    near = {x: max(x + rng.randint(-6, 3), 1) for x in rng.sample(range(1, 300), 250)}
    parents = {x: parent if rng.random() < 0.85 else None for x, parent in near.items()}
    authors = {x: rng.randint(1, 5) for x in parents}
    members = defaultdict(dict)
    for id in parents:
        path = walked(parents, id)
        members[path[-1]][id] = path
    expected = [
        {
            "platform": "twitter",
            "root_id": str(root),
            "posts": len(paths),
            "authors": len({authors[x] for x in paths}),
            "depth": depth,
            "first": START + timedelta(minutes=min(paths)),
            "last": START + timedelta(minutes=max(paths)),
            "missing": int(root not in parents),
        }
        for root, paths in sorted(members.items(), key=lambda x: (-len(x[1]), x[0]))
        if (depth := max(map(len, paths.values())) - 1)
    ]
    dataset = postcrunch.open(
        jsonl(tmp_path / "a", (post(x, parents[x], authors[x]) for x in near))
    )
    assert dataset.threads(top=0).to_pylist() == expected
    assert "went round in a circle" in dataset.notes[-1]
    paths = members[int(expected[0]["root_id"])]
    shown = [x for x in dataset.threads(show=str(max(paths))).to_pylist() if not x["is_missing"]]
    in_order = sorted(paths, key=lambda x: paths[x][::-1])
    assert [(int(x["id"]), x["depth"]) for x in shown] == [(x, len(paths[x]) - 1) for x in in_order]


def test_a_conversation_s_id_bridges_a_missing_post(tmp_path):
    chain = [(1, None), (2, 1), (4, 3), (5, 3), (6, 5)]
    plain = jsonl(tmp_path / "a", (post(*x) for x in chain))
    assert brief(postcrunch.open(plain)) == [("3", 3, 1, 2, 1), ("1", 2, 1, 1, 0)]
    tied = postcrunch.open(jsonl(tmp_path / "b", (post(*x, conversation=1) for x in chain)))
    assert brief(tied) == [("1", 5, 1, 3, 1)]
    assert brief(tied, since="2021-01-01T00:04:00Z") == [("1", 3, 1, 3, 2)]


def test_a_mastodon_conversation_is_known_by_a_post_and_not_by_its_own_id(tmp_path):
    def note(id, parent, conversation):
        own = {"id": f"https://m.example/{id}", "type": "Note", "content": "hi"}
        own |= {"published": f"2021-01-0{id}T00:00:00Z", "conversation": f"tag:m:{conversation}"}
        own |= {"inReplyTo": parent and f"https://m.example/{parent}"}
        actor = "https://m.example/users/ann"
        return {"type": "Create", "actor": actor, "object": own | {"attributedTo": actor}} | public

    public = {"to": ["https://www.w3.org/ns/activitystreams#Public"]}
    notes = [note(1, None, "a"), note(3, 2, "a"), note(5, 4, "b"), note(7, 6, "b")]
    found = brief(postcrunch.open(jsonl(tmp_path / "a.json", notes)))
    assert found == [("https://m.example/1", 2, 1, 2, 1), ("https://m.example/4", 2, 1, 2, 2)]


def test_a_table_s_posts_may_name_only_their_conversation(tmp_path):
    rows = "a,T,,ann,hi", "b,T,,bob,ho", "c,T,b,ann,hm", "d,T,,cy,RT @ann: hi", "e,e,,cy,alone"
    (path := tmp_path / "a.csv").write_text(
        "\n".join(["id,conversation_id,reply_to_id,username,text", *rows])
    )
    assert brief(postcrunch.open(path)) == [("T", 3, 2, 2, 1)]


def test_reddit_s_comments_hang_from_their_submission(tmp_path):
    things = [submission("s1"), comment("a"), comment("b", parent_id="t1_gone", author="otto")]
    dataset = postcrunch.open(jsonl(tmp_path / "a.json", things))
    assert brief(dataset) == [("t3_s1", 3, 2, 2, 1)]
    assert dataset.threads(show="s1")["id"].to_pylist() == ["t3_s1", "t1_a", "t1_gone", "t1_b"]


@pytest.mark.parametrize("shape", ["pretty", "mastodon", "jetstream", "telegram", "telethon"])
def test_each_platform_gives_the_threads_that_were_written(tmp_path, shape):
    sizes = defaultdict(lambda: 1)
    for one in (x for x in truth(300) if x.reply_to):
        while one.reply_to:
            one = one.reply_to
        sizes[one.id] += 1
    found = postcrunch.open(dump(tmp_path / "a.json", shape, 300)).threads(top=0)
    assert found["posts"].to_pylist() == sorted(sizes.values(), reverse=True)


def test_a_deleted_post_is_missing_and_shows_nothing_of_itself(tmp_path):
    notice = deletion(2, 2)
    posts = [post(1), post(2, 1, 2, 1, text="regretted"), post(3, 2, 3, 1), notice]
    rows = postcrunch.open(jsonl(tmp_path / "a", posts)).threads(show="3").to_pylist()
    assert [(x["id"], x["author_id"], x["text"]) for x in rows][1] == ("2", None, None)


def test_a_lone_post_is_shown_and_an_unknown_one_is_explained(tmp_path):
    dataset = postcrunch.open(jsonl(tmp_path / "a", [post(1), post(2, 2)]))
    assert brief(dataset) == []
    assert dataset.threads(show="twitter:1")["id"].to_pylist() == ["1"]
    assert not dataset.threads(show="reddit:1")
    assert "no post that counts has that id" in dataset.notes[0]
    with pytest.raises(InputError, match="no groups"):
        dataset.threads(show="1", group_by="lang")


def test_a_chain_of_a_million_is_walked_in_either_direction():
    count = 1_000_000
    for parents in np.arange(-1, count - 1), np.arange(1, count + 1) % count:
        forest = forest_of(parents.astype(np.int32))
        assert (forest.roots.max(), forest.depths.max()) == (0, count - 1)
        assert (reading_order(forest) == forest.depths).all()


def drawn(tmp_path, posts):
    postcrunch.open(jsonl(tmp_path / "a", posts)).write("threads", tmp_path / "out", show="1")
    return (tmp_path / "out").read_text().splitlines()


def test_the_tree_keeps_users_text_as_text(tmp_path):
    text = "\x1b[31m[bold]red\n└─ @fake"
    posts = [post(1), post(2, 1, 2, text=text), post(3, 2, 3), post(5, 4, conversation=1)]
    assert drawn(tmp_path, posts) == [
        "2021-01-01 00:01 UTC  @user_1  1",
        "│ > hello",
        "├─ 2021-01-01 00:02 UTC  @user_2  2",
        "│  │ > \ufffd[31m[bold]red",
        "│  │ > └─ @fake",
        "│  └─ 2021-01-01 00:03 UTC  @user_3  3",
        "│       > hello",
        "└─ (missing)  4",
        "   └─ 2021-01-01 00:05 UTC  @user_1  5",
        "        > hello",
    ]


def test_a_deep_tree_stops_indenting(tmp_path):
    lines = drawn(tmp_path, [post(x, x - 1) for x in range(1, 201)] + [post(300, 1)])
    assert max(line.index(">") for line in lines[1::2]) == 3 * MOST_LEVELS + 5
    assert lines[-4].endswith("└╌ 2021-01-01 03:20 UTC  @user_1  200  (depth 199, to 199)")
    assert lines[-2].startswith("└─ ")

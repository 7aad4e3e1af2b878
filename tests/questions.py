"""An awkward collection and every question about it, for comparing two ways to the same answers.

As a script, it writes the answers to files: one launch under MPI asks them all.
"""

import io
import json
import sys
from pathlib import Path

from helpers import deletion, dump, jsonl, tweet

import postcrunch
from postcrunch.analyses import ANALYSES
from postcrunch.synthetic import write_dump

OWN_OPTIONS = {
    "grid": {"cell_size": 0.5},
    "coordination": {"window_seconds": 86_400, "min_count": 1},
    "contacts": {"handle": "example_air"},
    "responses": {"handle": "example_air"},
    "sql": {"text": "from posts full join accounts a on a.id = author_id order by all"},
    "trends": {"handle": "example_air", "month": "2021-02"},
}
EVERY_ANALYSIS = [(name, OWN_OPTIONS.get(name, {})) for name in ANALYSES]
# These have columns that the analyses' usual answers lack.
OTHER_SHAPES = [
    ("network", {"clusters": True}),
    ("contacts", {"handle": "example_air", "direction": "in", "top": 0}),
    ("posts", {"contacts_of": "ann", "direction": "in", "way": "reposts"}),
    ("posts", {"id": ["x2", "twitter:2"], "fields": "id,tone"}),
    ("links", {"domain": "example.org", "at_domain": "example.org"}),
    ("threads", {"show": "1345000000003541762"}),
    ("responses", {"handle": ["user_3,user_4", "example_air"], "by": "month"}),
    ("coordination", {"clusters": True, **OWN_OPTIONS["coordination"]}),
    *(
        ("coordination", {"by": x, "pair": "example_air,user_3", "window_seconds": 9_000_000})
        for x in ("repost", "link", "reply")
    ),
]
VARIATIONS = [
    *OTHER_SHAPES,
    ("authors", {"sort": "happiest", "top": 3}),
    ("posts", {"author": "Old_Name"}),
    ("authors", {"author": ["ANN", "user_3"]}),
    ("tags", {"tag_rule": "text", "top": 0}),
    ("authors", {"tag_rule": "spaced", "with_tag": "travel"}),
    ("summary", {"keep_deleted": True}),
    ("summary", {"since": "2021-02-01", "until": "2021-02-20", "tz": "Australia/Melbourne"}),
    ("timeline", {"by": "hour", "lang": "en", "no_reposts": True, "match": "COFFEE"}),
    ("timeline", {"by": "year", "fill": True, "group_by": "kind"}),
    ("posts", {"sort": "reposts", "top": 30, "fields": "reposts,id"}),
    ("posts", {"sample": 9, "seed": 2}),
    ("reposted", {"top": 0, "since": "2021-02-01"}),
    ("count", {"query": "(coffee OR #travel OR from:old_name) -is:reply", "group_by": "tag"}),
    ("authors", {"group": {"hot": "coffee", "none": "zzz", "liked": "likes:>=3"}, "top": 2}),
    ("words", {"ngram": 2, "query": "coffee", "against": "-is:reply", "top": 0}),
    ("words", {"group_by": "lang", "against": "has:tags", "top": 3}),
    ("count", {"query": "coffee OR tone_score:<-0.2", "group_by": "tone"}),
    ("timeline", {"sort": "saddest", "score_text": True, "query": "sentiment:<0.9"}),
    ("posts", {"fields": "id,tone,tone_score", "query": "-tone:neutral", "top": 20}),
    ("trends", {"query": "coffee OR #travel", "month": "2021-02", "top": 3}),
    ("network", {"top": 0, "kind": ["reposts", "replies"]}),
    ("network", {"clusters": True, "group": {"hot": "coffee", "none": "zzz"}}),
    ("sql", {"text": "from edges order by all"}),
    ("sql", {"text": "select place, cause, md5(raw) from rejected order by all"}),
]


def generated(shape, count, seed=0):
    write_dump(file := io.BytesIO(), shape, seed=seed, posts=count)
    return file.getvalue()


def collection(folder):
    """Several platforms, number and text ids, repeats, a rename, deletions and damage."""
    folder.mkdir()
    dump(folder / "a-lines.json", "lines", 120)
    # On one line, and with the first 120 again: a range cannot tell where its records start.
    (folder / "b-minified.json").write_text(json.dumps(json.loads(generated("pretty", 160))))
    dump(folder / "c-jetstream.json", "jetstream", 60, seed=1)
    dump(folder / "d-mastodon.json", "mastodon", 40, seed=2)
    (folder / "e-table.csv").write_text(
        "id,username,text,created_at,community\n"
        "x1,Ann,#Travel now,2021-02-02T10:00:00Z,Trips\n"
        "x2,ann,more coffee,2021-02-03T10:00:00Z,trips\n"
        "7,Bob,no time at all,,\n"
        "x3,Cy,RT @ann: more coffee,2021-02-04T10:00:00Z,\n"
        "x4,Cy,RT @di: not here,2021-02-04T11:00:00Z,\n"
    )
    renamed = [
        tweet(1, user={"id_str": "9", "screen_name": "old_name"}),
        tweet(2, user={"id_str": "9", "screen_name": "new_name"}),
        tweet(3, text="regretted"),
        tweet(1, text="a later copy"),
    ]
    with jsonl(folder / "f-renamed.json", renamed).open("a") as file:
        file.write('{"id_str": "4", "text": "broken\n' + json.dumps(tweet(5)) + "\n")
    jsonl(folder / "g-notices.json", [deletion(3, 1)])
    return folder


def misleading(path):
    """Seven records of five posts on one line, whose long inner lists pass for records."""
    inner = [{"filler": "x" * 10_000}] * 90
    path.write_text(json.dumps([tweet(x % 5, text=f"copy {x}", thread=inner) for x in range(7)]))
    return path


def answers(sources, questions=(*EVERY_ANALYSIS, *VARIATIONS), **options):
    """Each question's rows, ledger and notes."""
    found = {}
    for name, own in questions:
        dataset = postcrunch.open(*sources, **options)
        rows = dataset.ask(name, **own).to_pylist()
        found[f"{name} {own}"] = rows, dataset.ledger.counts(), dataset.notes
    return found


def write_everything(source, out, chunk_size):
    """`out/store` aside, the files must not depend on how many ranks write them."""
    dataset = postcrunch.open(source, chunk_size=chunk_size)
    names, own = [x for x in ANALYSES if x != "sql"], OWN_OPTIONS["grid"] | OWN_OPTIONS["trends"]
    own |= OWN_OPTIONS["coordination"]
    dataset.report(out, names, "jsonl", include_private=True, **own)
    for number, (name, options) in enumerate(OTHER_SHAPES):
        dataset.write(name, out / f"{name}-{number}.jsonl", **options)
    dataset.write(
        "coordination", out / "similar.jsonl", by="similar", **OWN_OPTIONS["coordination"]
    )
    dataset.write("sql", out / "sql.jsonl", author="old_name", **OWN_OPTIONS["sql"])
    counting = "words,count,tags,authors,timeline,reposted,domains,threads,responses"
    asked = OWN_OPTIONS["responses"]
    groups = {"hot": "coffee OR from:old_name", "none": "zzz", "rest": '-"flat white" -is:repost'}
    dataset.report(out / "named", counting, "jsonl", query="-#hpc", group=groups, **asked)
    dataset.report(
        out / "by", counting, "jsonl", group_by="lang", top=3, by="month", fill=True, **asked
    )
    dataset.write("posts", out / "liked.jsonl", sort="likes")
    dataset.write("posts", out / "top.jsonl", sort="reposts", top=3)
    dataset.write("posts", out / "sample.jsonl", sample=4, seed=1)
    dataset.write("words", out / "key-words.jsonl", query="coffee", against="-coffee", ngram=2)
    dataset.write("trends", out / "side-by-side.csv", group=groups, month="2021-02")
    dataset.write("trends", out / "behind.csv", group_by="lang", tone="neutral")
    dataset.write("edges", out / "edges.graphml")
    dataset.write("network", out / "network.gexf", clusters=True, top=3)
    dataset.flatten(out / "flat")
    dataset.ingest(out / "store")
    postcrunch.open(out / "store").report(out / "stored", "summary,posts,accounts", "jsonl")


if __name__ == "__main__":
    write_everything(sys.argv[1], Path(sys.argv[2]), sys.argv[3])

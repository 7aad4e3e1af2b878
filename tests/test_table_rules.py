"""The general rules, for tables that no layout knows."""

import json
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from helpers import cli, csv_file, jsonl
from reading import counts, holds, pick, read

import postcrunch
from postcrunch import InputError, model
from postcrunch.dialects.tables import fitting
from postcrunch.library.source import explained

WHEN = datetime(2021, 3, 15, 10, tzinfo=UTC)
TWEET_ID = (int(WHEN.timestamp()) * 1000 - 1_288_834_974_657) << 22 | 77


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "table.csv").write_bytes(text.encode())
        return tmp_path / "table.csv"

    return saved


def test_characters_that_r_has_escaped(saved):
    rows, _ = read(saved("id,text\n1,<U+6D77> <U+0001F9A6> <U+D83E><U+DDA6> <U+D83E>\n"))
    assert pick(rows, "text") == ["海 🦦 🦦 \N{REPLACEMENT CHARACTER}"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("title", ["", 'A 5" title\n'])
def test_a_name_may_have_a_line_break(saved, newline, title):
    text = title + '"Tweet\nID",text,"user\nname","coded\nby"\n5,hi,wren,me\n'
    rows, ledger = read(saved(text.replace("\n", newline)))
    assert pick(rows, "id", "text", "author_handle") == [("5", "hi", "wren")]
    assert counts(ledger) == {"read": 1, "posts": 1}


@pytest.mark.parametrize(
    "name", ["hashtags/{}", "entities/hashtags/{}/text", "hashtags[{}]", "hashtags.{}.name"]
)
def test_a_list_may_be_spread_over_numbered_columns(saved, name):
    header = ",".join(map(name.format, (0, 10, 2)))
    rows, _ = read(saved(f"id,text,{header}\n1,#no,a,c,b\n2,#no,,,\n3,x,d,NA,\n"))
    assert pick(rows, "tags") == [["a", "b", "c"], [], ["d"]]


@pytest.mark.parametrize(
    ("column", "no", "yes"),
    [
        ("retweeted_username", "", "wren"),
        ("retweeted_username", "None", "wren"),
        ("retweeted_user_id", "0", "7"),
        ("Retweet", "False", "True"),
    ],
)
def test_signs_of_a_repost(saved, column, no, yes):
    rows, _ = read(saved(f"id,text,{column}\n1,a,{no}\n2,b,{yes}\n"))
    assert pick(rows, "kind") == ["post", "repost"]


def test_a_count_of_reposts_is_no_sign_of_one(saved):
    assert pick(read(saved("id,text,retweet\n1,a,0\n2,b,1\n"))[0], "kind") == ["post", "post"]


def test_tweet_ids_are_told_by_their_times(saved):
    [row], _ = read(saved(f"id,who,nr,Sent date,text\n1,{7 << 57},{TWEET_ID},{WHEN},hi\n"))
    holds(row, platform="twitter", id=str(TWEET_ID), created_at=WHEN)


def test_a_post_s_address_gives_its_id_and_author(saved):
    header = "quoted url,lien,text\n"
    [row], _ = read(saved(header + "https://x.com/otto/status/4,https://x.com/wren/status/5,hi\n"))
    holds(row, platform="twitter", id="5", author_handle="wren")


def test_the_time_of_a_profile_or_of_collecting_is_not_the_post_s(saved):
    [row], _ = read(saved(f"text,user join date,date scraped\nhi,{WHEN},{WHEN}\n"))
    assert row["created_at"] is None


@pytest.mark.parametrize("day", [WHEN.date(), int(WHEN.timestamp()) * 1000])
def test_a_column_of_clock_times_completes_only_a_day(saved, day):
    clock = "10:00:00" if day == WHEN.date() else "11:00:00"
    assert read(saved(f"date,time,text\n{day},{clock},hi\n"))[0][0]["created_at"] == WHEN


def test_objects_as_python_prints_snscrape_s(saved):
    cells = {
        "content": "hi",
        "user": "https://twitter.com/wren",
        "quotedTweet": "https://twitter.com/otto/status/4",
        "mentionedUsers": "[User(username='otto', id=12, displayname='O, (x)', link=None)]",
        "links": "[TextLink(text='a.org', url='https://a.org/?b=c', indices=(1, 2))]",
        "coordinates": "Coordinates(longitude=115.5, latitude=-31.5)",
        "place": "Place(fullName='Perth, WA', type='city')",
    }
    [row], _ = read(saved(",".join(cells) + "\n" + ",".join(f'"{x}"' for x in cells.values())))
    holds(row, author_handle="wren", kind="quote", quote_of_id="4", place_name="Perth, WA")
    holds(row, mentions=[{"id": "12", "handle": "otto"}], lon=115.5, lat=-31.5)
    assert pick(row["links"], "url") == ["https://a.org/?b=c"]


def test_a_total_is_no_author(saved):
    ledger = read(saved("user,id,text,likes\nwren,1,hi,3\nTotal,,,3\n"))[1]
    assert counts(ledger) == {"read": 2, "posts": 1, "other": 1}


NO_TABLES = {
    "pretty JSON": '{\n "a": {\n  "id": 1,\n  "note": "hello, text",\n  "x": [1,\n 2]\n }\n}\n',
    "YAML": "- id: 1\n  text: hello, world\n- id: 2\n  text: more, text\n",
    "HTML": "<html>\n<body>\nid,text,date\nfoo,bar,baz\n</body></html>\n",
    "XML": '<?xml version="1.0"?>\n<p>\nid,text\n1,hi\n</p>\n',
    "a log": "2021-03-15 10:00:00 | INFO | message | up\n2021-03-15 10:00:01 | INFO | post | ok\n",
    "a Markdown table": "# Data\n\n| id | text | date |\n|---|---|---|\n| 1 | hi | 2021-01-01 |\n",
    "a Markdown block": "# Fields\n\n```\nid,text,date\n1,hi,2021-01-01\n```\n",
    "prose": "# Fields\n\nThe columns are id, text, date, user\nand more.\n",
    "Python": "import csv\n\ndef f(id, text, date, user):\n    return g(id, text, date, user)\n",
    "SQL": "SELECT id, text, created_at, user_id\nFROM tweets\nWHERE x = 1;\n",
    "C": "struct A {\n    text;\n    body;\n",
    "Python's tuples": "[('id', 'text', 'user'),\n (1, 'hi', 'a')]\n",
    "Python's dictionaries": "{'id': 1, 'text': 'hi'}\n{'id': 2, 'text': 'yo'}\n",
    "arrays": '[["id","text","user"],\n[1,"hi","a"]]\n',
    "counts": "followers,tweets\n5251987,2450\n",
}


@pytest.mark.parametrize("kind", NO_TABLES)
def test_what_is_no_table_is_refused(saved, kind):
    with pytest.raises(InputError):
        read(saved(NO_TABLES[kind]))


NAMES = "Tweet Id", "Datetime", "Username", "Text", "hashtags", "likeCount", "is_retweet"
ROWS = [
    (str(TWEET_ID), WHEN, "wren", 'Café "so", #A\n海藻', ["A"], 1200, False),
    (str(TWEET_ID + 1), WHEN, "otto", "tea &amp; cake", [], None, True),
]


def as_frame(_):
    return pa.Table.from_pylist([dict(zip(NAMES, row, strict=True)) for row in ROWS])


def as_parquet(path):
    pq.write_table(as_frame(None), path)
    return path


def as_csv(path):
    return csv_file(path, NAMES, ROWS)


def as_json(path):
    path.write_text(json.dumps(as_frame(None).to_pylist(), default=str, indent=1))
    return path


def as_workbook(path):
    with xlsxwriter.Workbook(path, {"default_date_format": "d/m/yy", "remove_timezone": True}) as x:
        sheet = x.add_worksheet()
        for at, row in enumerate([NAMES, *ROWS]):
            sheet.write_row(at, 0, [str(y) if isinstance(y, list) else y for y in row])
    return path


@pytest.mark.parametrize("save", [as_csv, as_parquet, as_json, as_workbook, as_frame])
def test_a_table_is_the_same_in_every_format(tmp_path, save):
    rows, ledger = read(save(tmp_path / "table"))
    fields = "platform", "id", "created_at", "author_handle", "text", "tags", "likes", "kind"
    assert pick(rows, *fields) == [
        ("twitter", str(TWEET_ID), WHEN, "wren", 'Café "so", #A\n海藻', ["a"], 1200, "post"),
        ("twitter", str(TWEET_ID + 1), WHEN, "otto", "tea & cake", [], None, "repost"),
    ]
    assert not ledger.warnings()


def test_flat_json_may_have_a_key_only_in_later_records(tmp_path):
    records = [{"id": x, "body": "hi", "user": {"screen_name": "wren"}} for x in range(1, 2500)]
    late = {"id": 9999, "body": "#no", "user": "otto", "hashtags": ["Kelp"], "like_count": "1,200"}
    rows, _ = read(jsonl(tmp_path / "a.json", [*records, late]))
    assert rows[0]["author_handle"] == "wren"
    holds(rows[-1], id="9999", tags=["kelp"], likes=1200)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_list_of_tweets_is_no_text(saved, indent):
    wrapper = {"handle": "wren", "tweets": [{"id": x, "text": "hi"} for x in "12"]}
    assert pick(read(saved(json.dumps(wrapper, indent=indent)))[0], "id") == ["1", "2"]


def test_explain_source_says_what_was_understood(saved):
    rows = "".join(f"{x},post {x},{'wren' * (x % 2)},for\n" for x in range(1, 5))
    found = explained(str(saved("tweet_id,tweet,user,stance\n" + rows)))
    holds(found, format="CSV", layout=None, guessed=True, ignored=["stance"], platforms=["twitter"])
    fields = {x["field"]: (x["columns"], x["filled"]) for x in found["fields"]}
    holds(fields, id=(["tweet_id"], 1), author_handle=(["user"], 0.5), created_at=([], 0))
    assert pick(found["rows"], "text") == ["post 1", "post 2", "post 3"]


@pytest.mark.slow
def test_explain_source_shows_the_columns_beside_what_stopped_it(saved):
    done = cli("explain", "source", saved("text,date\nhi,03/04/2021\n"), code=2)
    assert "--date-format" in done.errors and b"created_at" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("command", ["tags", "flatten", "ingest --store s", "report --out r"])
def test_a_guess_is_said_once(saved, tmp_path, command):
    table = saved("tweet_id,tweet\n" + "".join(f"{x},#kelp\n" for x in range(9000)))
    done = cli(*command.split(), table, "--chunk-size", "16KB", cwd=tmp_path)
    assert done.errors.count("guessed the layout") == 1


def test_the_model_s_own_names_are_no_guess(saved):
    assert not read(saved("id,text\n1,hi\n"))[1].guess()


@pytest.mark.slow
def test_a_grown_table_that_the_first_release_stored_counts_once(saved, tmp_path, monkeypatch):
    text, store = f"id,date,text\n{TWEET_ID},{WHEN},a\n{TWEET_ID + 1},{WHEN},b\n", tmp_path / "s"
    with monkeypatch.context() as first_release:
        first_release.setattr(fitting, "are_tweet_times", lambda *_: False)
        first_release.setattr(model, "VERSION", 1)
        postcrunch.open(saved(text)).ingest(store)
    assert pick(read(store)[0], "platform") == ["other"] * 2
    for more, is_noted in (("c", True), ("cd", False)):
        added = "".join(f"{TWEET_ID + ord(x)},{WHEN},{x}\n" for x in more)
        (grown := postcrunch.open(saved(text + added))).ingest(store)
        assert pick(read(store)[0], "platform", "text") == [("twitter", x) for x in "ab" + more]
        assert any("refresh" in note for note in grown.notes) == is_noted

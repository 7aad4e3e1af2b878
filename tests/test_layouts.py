"""`--layout` and `--columns`, and what stays private under them."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from reading import holds, pick, read

from postcrunch import InputError, model
from postcrunch.dialects.tables import layout
from postcrunch.dialects.tables.names import recognised
from postcrunch.library.source import explained

PAGE = (Path(__file__).parent.parent / "docs" / "layouts.md").read_text()
WORDS = '[columns]\ntext = "words"\n'


@pytest.fixture
def given(tmp_path):
    def given(table, toml=None, **options):
        (tmp_path / "table").write_text(table)
        if toml is not None:
            (tmp_path / "layout.toml").write_text(toml)
            options["layout"] = str(tmp_path / "layout.toml")
        return str(tmp_path / "table"), options

    return given


@pytest.fixture
def posts(given):
    def posts(*files, **options):
        source, options = given(*files, **options)
        return read(source, **options)[0]

    return posts


def test_the_page_s_example(posts):
    table, toml = (re.findall(rf"(?s)```{x}\n(.*?)```", PAGE)[0] for x in ("csv", "toml"))
    first, second = posts(table, toml)
    holds(first, platform="chirper", id="101", author_handle="wren", kind="post", tags=["kelp"])
    holds(first, created_at=datetime(2021, 4, 3, 4, 30, tzinfo=UTC), text="Low tide\n#Kelp")
    holds(second, author_handle="otto", kind="repost", repost_of_id="101", reply_to_id=None)


def test_the_page_has_every_key_and_field():
    keys = *vars(layout.Layout("")), *layout.Source._fields, *layout.FIELDS["posts"]
    linked = model.SCHEMAS["posts"].names  # which the page of columns has
    assert not [key for key in keys if f"`{key}`" not in PAGE and key not in linked]


@pytest.mark.parametrize("path", sorted(layout.FOLDER.rglob("*.toml")), ids=lambda x: x.stem)
def test_each_built_in_layout_is_sound_and_can_be_recognised(path):
    found = layout.load_checked(str(path))
    assert all(recognised(sign) == found for sign in found.signs if found.name)


def test_a_layout_reads_json_too_and_column_overrules_it(posts):
    record = json.dumps({"nr": 1, "words": "a", "more": {"words": "b"}})
    toml = WORDS + 'id = "nr"'
    assert pick(posts(record, toml), "id", "text") == [("1", "a")]
    assert pick(posts(record, toml, column={"text": "more.words"}), "id", "text") == [("1", "b")]


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("name = ", "line 1|end of document"),
        ("colour = 1", 'no key "colour"'),
        ("ragged = 1", "true or false"),
        ('dates = "us"', "day-first, month-first"),
        ('platform = "a/b"', "one word"),
        ('zones = { X = "+99:99" }', "an offset like"),
        ('table = "edges"', "not those of edges"),
        ('[columns]\nwords = "text"', 'no field is called "words"'),
        ("[columns]\ntext = 3", "names no column"),
        ('[columns]\ntext = "nope"', 'no column "nope" among id, text'),
        ('[columns]\ntext = { column = "text", when = "id" }', "go together"),
        ('[columns]\ntext = { column = "text", fits = "(" }', 'pattern of "text"'),
        ('[columns]\ntext = { column = "text", pattern = "(?<=h)(i)" }', 'pattern of "text"'),
        ('[columns]\ntext = { column = "text", pattern = "h" }', r"in \( \)"),
    ],
)
def test_a_bad_layout_says_what_is_wrong(posts, toml, message):
    with pytest.raises(InputError, match=message):
        posts("id,text\n1,hi\n", toml)


@pytest.mark.parametrize("header", ["", "id,a,text,b\n"])
def test_columns_name_a_table_s_cells(posts, header):
    rows = posts(header + "1,x,hi,y\n2,x,yo,y\n", columns="id,-,text,-")
    assert pick(rows, "id", "text") == [("1", "hi"), ("2", "yo")]


def test_columns_must_be_as_many_as_the_cells(posts):
    with pytest.raises(InputError):
        posts("1,hi,x\n2,yo,x\n", columns="id,text")


ROWS = "1,secret,direct\n2,open,\n"
RECORDS = '{"id": 1, "words": "secret", "KEY": "direct"}\n{"id": 2, "words": "open"}\n'
DIRECT = {
    "a skipped column": ("id,text,recipient_id\n" + ROWS, None, {"columns": "id,text,-"}),
    "a renamed column": ("id,text,recipient_id\n" + ROWS, None, {"columns": "id,text,client"}),
    "an unknown header": ("a,b,recipient_id\n" + ROWS, None, {"columns": "id,text,-"}),
    "no header": (ROWS, None, {"columns": "id,text,recipient_id"}),
    "--column": ("id,text,whom\n" + ROWS, None, {"column": {"recipient_id": "whom"}}),
    "an ignored column": ("id,words,visibility\n" + ROWS, 'ignore = "visibility"\n' + WORDS, {}),
    "a layout's recipient": ("id,words,whom\n" + ROWS, WORDS + 'recipient_id = "whom"', {}),
    "a layout's visibility": ("id,words,whom\n" + ROWS, WORDS + 'visibility = "whom"', {}),
    "JSON": (RECORDS.replace("KEY", "recipient_screen_name"), WORDS, {}),
    "a layout's JSON key": (RECORDS, WORDS + 'recipient_id = "KEY"', {}),
}


@pytest.mark.parametrize("case", DIRECT)
def test_a_direct_message_is_neither_read_nor_explained(given, case):
    table, toml, options = DIRECT[case]
    source, options = given(table, toml, **options)
    assert pick(read(source, **options)[0], "text") == ["open"]
    assert "secret" not in json.dumps(explained(source, **options))


def test_a_protected_author_stays_private(posts):
    table = "id,words,user,protected\n1,a,wren,true\n2,b,otto,false\n"
    assert pick(posts(table, WORDS), "public") == [False, True]
    assert pick(posts(table, columns="id,text,author_handle,-"), "public") == [False, True]

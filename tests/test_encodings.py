"""`--encoding`: the same posts from text in any encoding, and nothing guessed without it."""

import gzip
import json

import pyarrow as pa
import pytest
from helpers import cli, cli_json
from packing import tarred

import postcrunch
from postcrunch import InputError

# The last bytes of 表 and ソ in Shift JIS are backslashes.
TEXTS = {"cp1252": "café “€”", "shift_jis": "表ソ", "gb18030": "海藻🦦", "utf-16-be": "海藻"}


def as_csv(texts):
    return "id,text\n" + "".join(f"{id},{text}\n" for id, text in enumerate(texts, 1))


def as_json(texts):
    records = ({"id": id, "text": text} for id, text in enumerate(texts, 1))
    return "".join(json.dumps(x, ensure_ascii=False) + "\n" for x in records)


def texts(dataset):
    return dataset.posts()["text"].to_pylist()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda x: tarred({"posts": x})])
@pytest.mark.parametrize("form", [as_csv, as_json])
@pytest.mark.parametrize("encoding", TEXTS)
def test_text_is_what_was_typed(opened, encoding, form, pack):
    dataset = opened(pack(form([TEXTS[encoding]]).encode(encoding)), encoding=encoding)
    assert texts(dataset) == [TEXTS[encoding]] and not dataset.ledger.warnings()


@pytest.mark.slow
def test_a_large_file_is_not_cut_inside_a_character(opened):
    typed = ["表" * (500 + x % 7) for x in range(3000)]
    dataset = opened(as_json(typed).encode("shift_jis"), encoding="shift_jis", chunk_size="64KB")
    assert texts(dataset) == typed


@pytest.mark.parametrize("marked", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_goes_first(opened, marked):
    assert texts(opened(as_csv(["café"]).encode(marked), encoding="cp1252")) == ["café"]


def test_parquet_is_not_text():
    table = pa.table({"id": [1], "text": ["café"]})
    assert texts(postcrunch.open(table, encoding="cp1252")) == ["café"]


def test_a_byte_that_the_encoding_lacks_costs_its_row(opened):
    dataset = opened(b"id,text\n1,caf\xe9\n2,\x81\n3,tea\n", encoding="cp1252")
    assert texts(dataset) == ["café", "tea"]
    assert [x.place for x in dataset.ledger.rejections] == ["line 3"]


def test_an_encoding_that_cannot_be_the_files(opened):
    with pytest.raises(InputError, match=r"cannot be read as utf-32 .*check --encoding"):
        opened(as_csv(["tea"]).encode(), encoding="utf-32").summary()


@pytest.mark.parametrize("name", ["latin-99", "base64", "rot13", "undefined", "", "a\0"])
def test_a_wrong_name_is_refused_at_once(name):
    with pytest.raises(InputError, match="is no text encoding"):
        postcrunch.open("unread.csv", encoding=name)


def test_json_that_is_not_utf8_names_the_option(opened):
    dataset = opened(as_json(["café", "tea"]).encode("cp1252"))
    assert texts(dataset) == [None, "tea"]
    assert "--encoding" in " ".join(dataset.ledger.warnings())


def test_a_header_that_is_not_utf8_names_the_option(opened):
    data, column = "番号,本文\n1,海藻\n".encode("shift_jis"), {"text": "本文"}
    with pytest.raises(InputError, match="--encoding"):
        opened(data, column=column).summary()
    assert texts(opened(data, column=column, encoding="shift_jis")) == ["海藻"]


def test_a_store_takes_a_file_that_has_grown(opened, tmp_path):
    for typed in ["café"], ["café", "thé"]:
        opened(as_json(typed).encode("cp1252"), encoding="cp1252").ingest(tmp_path / "store")
    assert texts(store := postcrunch.open(tmp_path / "store")) == typed
    assert store.ledger.read == 2


@pytest.mark.slow
def test_the_command(tmp_path):
    data = as_json(["café"]).encode("cp1252")
    assert cli_json("posts", "-", "--encoding", "cp1252", stdin=data)[0]["text"] == "café"
    assert "--encoding" in cli("posts", "-", "--encoding", "nope", stdin=data, code=2).errors
    cli("ingest", "-", "--encoding", "cp1252", "--store", tmp_path / "store", stdin=data)
    assert texts(postcrunch.open(tmp_path / "store")) == ["café"]

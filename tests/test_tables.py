"""CSV, Parquet and JSON with named columns, as people really save them."""

from datetime import UTC, datetime

import pytest
from reading import counts, holds, pick, read, rows_of

import postcrunch
from postcrunch import InputError

WHEN = datetime(2021, 10, 19, 10, 30, tzinfo=UTC)
CLEAN = "id,created_at,username,text,likes,lat\n1234,2021-10-19 10:30,wren,Low #Kelp,1200,-1.5\n"
SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace("-1.5", "\N{MINUS SIGN}1,5"),
    "tabs and CRLF": CLEAN.replace(",", "\t").replace("\n", "\r\n"),
    "BOM and header case": "\ufeff" + CLEAN.replace("id,created_at", "ID, Created At"),
    "title and empty rows": "Posts, text and more\n\n" + CLEAN + ",,,,,\n\nTotal,,,,1200,\n",
    "grouped digits": CLEAN.replace("1234", '"1,234"').replace("1200", "1\xa0200"),
    "spaces": CLEAN.replace(",", ", ").replace("wren", '"wren"'),
    "joined files": CLEAN + CLEAN,
    "day and time apart": CLEAN.replace("created_at", "date,time").replace("19 10", "19,10"),
}


@pytest.fixture
def table(tmp_path):
    def saved(text, name="posts", encoding="utf-8", **options):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return read(tmp_path / "table.csv", name, **options)

    return saved


@pytest.mark.parametrize("form", SAVED)
def test_a_table_however_it_was_saved(table, form):
    [row], ledger = table(SAVED[form])
    holds(row, id="1234", created_at=WHEN, author_handle="wren", text="Low #Kelp")
    holds(row, tags=["kelp"], likes=1200, lat=-1.5)
    assert not ledger.warnings()


def test_dates_in_any_spelling(table):
    spellings = [
        *("19/10/2021 10:30", "10/19/2021 10:30 AM", "19.10.2021 10:30", "Oct 19, 2021 10:30"),
        *("2021-10-19T12:30:00+02:00", "Tue Oct 19 2021 12:30:00 GMT+0200 (CEST)"),
        *("1634639400", "1634639400000", "44488.4375", "2021/10/19 10:30"),
    ]
    rows, _ = table("text;date\n" + "".join(f"hi;{x}\n" for x in spellings))
    assert pick(rows, "created_at") == [WHEN] * len(spellings)


def test_an_ambiguous_date_is_not_guessed(table):
    with pytest.raises(InputError, match=r'"03/04/2021" may have .* --date-format'):
        table("text,date\nhi,03/04/2021\n")
    rows, _ = table("text,date\nhi,2021-03-04\n", date_format="%Y-%d-%m")
    assert rows[0]["created_at"] == datetime(2021, 4, 3, tzinfo=UTC)


def test_a_bad_row_or_value_costs_only_itself(table):
    rows, ledger = table(CLEAN + "2,too,few\n3,soon,pia,hi,many,\n")
    assert pick(rows, "id", "likes") == [("1234", 1200), ("3", None)]
    assert [warning.partition("table.csv, ")[2] or warning for warning in ledger.warnings()] == [
        "line 3: 3 cells where the header has 6",
        '1 unreadable "created_at" value left empty',
        '1 unreadable "likes" value left empty',
    ]


def test_a_header_alone_is_an_empty_table(table):
    assert counts(table("id,text")[1]) == counts(table("id,text\r\n")[1]) == {}


def test_what_cannot_be_read_names_its_cause(table):
    with pytest.raises(InputError, match="--encoding cp1252"):
        table("id,text\n1,café\n", encoding="cp1252")
    with pytest.raises(InputError, match='no column "who" among id, text'):
        table("id,text\n1,hi\n", column={"author_handle": "who"})
    with pytest.raises(InputError, match='no column "anwser" among id, text, answer'):
        table("id,text,answer\n1,hi,ho\n", column={"text": "anwser"})
    with pytest.raises(InputError, match="no known format"):
        table("Notes\nOn ids, text, and more.\nNone of this is a table.\nNor this.\n")


def test_columns_by_name(table, tmp_path):
    column = {"id": "nr", "text": "said.words"}
    assert pick(table("Nr,Said Words\n7,hi\n", column=column)[0], "id", "text") == [("7", "hi")]
    records = [{"items": [{"nr": 7, "said": {"words": "hi"}}]}]
    assert pick(rows_of(tmp_path, records, column=column), "id", "text") == [("7", "hi")]


def test_rows_with_no_id_are_all_kept(table):
    assert counts(table("text,user\nhi,wren\nhi,wren\n")[1]) == {"read": 2, "posts": 2}


def test_twarc_csv(table):
    text = (
        "id,author_id,text,entities.hashtags,referenced_tweets,geo.geo.bbox,author.description,"
        "author.protected,__twarc.version\n"
        '1,3,a &amp; b\\nc,"[""#Kelp""]",,"[1, 2, 3, 4]",x\\ny,False,2\n'
        '2,3,#not,,"[{""type"": ""retweeted"", ""id"": ""1""}]",,,True,2\n'
    )
    (first, second), ledger = table(text)
    holds(first, platform="twitter", text="a & b\nc", tags=["kelp"], place_box=[1, 2, 3, 4])
    holds(second, kind="repost", repost_of_id="1", tags=[], place_box=None, public=False)
    assert not ledger.warnings()
    assert table(text, "accounts")[0][0]["description"] == "x\ny"


def test_twitwi_csv(table):
    header = "id,timestamp_utc,user_screen_name,text,hashtags,links,collected_via\n"
    [row], _ = table(header + "1,1634639400.0,wren,&amp;,a|b,https://a.org/x;y|https://b.org,api\n")
    holds(row, platform="twitter", created_at=WHEN, text="&amp;", tags=["a", "b"])
    assert pick(row["links"], "url") == ["https://a.org/x;y", "https://b.org"]


def test_a_table_of_users_holds_no_posts(table):
    users = "id,created_at,username,public_metrics.followers_count\n3,2021-10-19 10:30,wren,8\n"
    assert counts(table(users)[1]) == {"read": 1, "other": 1}
    holds(table(users, "accounts")[0][0], platform="twitter", handle="wren", followers=8)


def test_a_tables_private_rows(table):
    rows, _ = table("id,content,visibility\n1,a,Public\n2,b,private\n3,secret,Direct\n")
    assert pick(rows, "text", "public") == [("a", True), ("b", False)]


def test_damaged_parquet_is_named(tmp_path):
    (source := tmp_path / "cut.parquet").write_bytes(b"PAR1" + bytes(range(200)))
    with pytest.raises(InputError, match="damaged Parquet"):
        postcrunch.open(source).posts()


def test_joined_tables_with_their_columns_in_another_order_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text("id,username,text\n1,a,x\nusername,id,text\nb,2,y\n")
    with pytest.raises(InputError, match="second header"):
        postcrunch.open(tmp_path / "a.csv").posts()

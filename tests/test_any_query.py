"""Any text is refused with its place, or runs. A well-formed query means what plain Python says."""

import random as random_module
import re

import pyarrow as pa
import pytest
from fuzzing import cases, mutated
from helpers import jsonl
from searching import OPERATORS as MEANINGS
from searching import WORDS, posts_of, query_of

import postcrunch
from postcrunch import InputError
from postcrunch.engine import own_columns
from postcrunch.model import kept, sql, terms
from postcrunch.native.arrays import whole
from postcrunch.options.conditions import Scope, all_of
from postcrunch.options.operators import CONTENTS, KINDS, OPERATORS, TONES
from postcrunch.options.query import conditions_of
from postcrunch.text.search import Search

OWN = {"party": kept.TEXT, "rating": "bigint", "met": kept.TIME, "codes": kept.LIST}
OWN |= {"sure": "boolean", "Maß": "double"}
SIGNS = [*'""“”„()()-*#@＃＠:\'\\%_$?{}[].,;/ \n\t\0\x01\x1b\x85\xa0\u200d\u2028\ud800\udfff\ufeff']
SIGNS += [" OR ", " AND ", " NOT ", "or", "..", ">=", "<", "=", "://", "\u0301", "\U0010ffff"]
SIGNS += ["');--", "' or true or '", '" or "', "/*", "$$", "$1", "kept:", "says:", "kept_"]
NUMBERS = ["0", "-0", "+5", "007", "1.5", "1e9", "9" * 18, "9" * 19, f"-{'9' * 18}.{'9' * 18}", "٣"]
TIMES = ["2021-10", "2021-10-19T10:00+23:59", "0001-01-01", "9999-12-31T23:59:59.999999"]
TIMES += ["2021-W42", "20211019", "2021-02-30", "2021-10-19T24:00", "0001-01-01T00:00+14:00"]
NAMES = ["user_1", "@Ann", "twitter:1", "x:", "u/", "r/a", "did:plc:a", "example.org", "[::1"]
VALUES = [NUMBERS, TIMES, NAMES, WORDS, [*KINDS, *CONTENTS, *TONES, "true"]]
COLUMNS = [*OWN, "PARTY", "MASS", "position", "text", "user.id_str", "entities", "a.", "kept_id"]
POINTED = re.compile(r"(?s)--query: .+\n  [^\n]*\n   *\^")


def odd_value(random, values):
    value = random.choice(values)
    forms = [value] * 5 + [f">={value}", f"{value}..{random.choice(values)}", f"{value}*"]
    value = mutated(random, value, SIGNS) if random.random() < 0.2 else random.choice(forms)
    return f'"{value}"' if random.random() < 0.3 else value


def odd_terms(random):
    """Makes terms of one kind."""
    name = random.choice(random.choice([list(OPERATORS), COLUMNS, ["from", "url", "domain"]]))
    name = f'"{mutated(random, name, SIGNS)}"' if random.random() < 0.1 else name
    start, values = random.choice([f"{name}:"] * 5 + ["", "", "#", "@"]), random.choice(VALUES)
    return lambda: start + odd_value(random, values)


def odd_query(random):
    kind = random.random()
    if kind < 0.25:
        return mutated(random, query_of(random, 1)[0], SIGNS)
    if kind < 0.35:
        return "".join(random.choices([*SIGNS, *WORDS, *MEANINGS], k=random.randint(0, 9)))
    if kind < 0.39:
        opening = random.choice(["(", "-(", "-", "(x ", "-(x OR ", "(x OR y "])
        depth = random.choice([9, 10, 19, 20, 21, 2000])
        return opening * depth + odd_terms(random)() + ")" * depth * opening.count("(")
    if kind < 0.41:
        form = random.choice(["w{}", '"w {}"', "#t{}*", "@n{}*", "from:p{}:a", "-w{}", "url:a{}"])
        name = random.choice([*OPERATORS, *OWN])
        value = random.choice(["{}", ">{}", "{}*", "1..{}", "2021-01-01T10:00:00.{}"])
        form = random.choice([form, f"{name}:{value}"])
        count = random.choice([5, 30, 199, 201, 3000])
        return random.choice([" OR "] * 3 + [" "]).join(map(form.format, range(count)))
    made = [odd_terms(random) for _ in range(random.choice([1, 1, 2]))]
    parts = [random.choice(["", "", "-"]) + x() for x in made * random.randint(1, 2)]
    return random.choice([" ", " OR "]).join(parts)


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    folder, posts = tmp_path_factory.mktemp("query"), posts_of(random_module.Random(5), 40)
    for at, post in enumerate(posts):
        post |= {"met": f"2021-10-{at % 28 + 1:02}T10:00Z", "codes": WORDS[at % 9 : 5]}
        post |= {"sure": at % 2 == 0, "Maß": at / 4}
    source = jsonl(folder / "posts.json", posts + posts[:3])
    postcrunch.open(source, keep=list(OWN)).ingest(folder / "store")
    return posts, source, folder / "store"


@pytest.fixture(scope="module")
def ids_of(collection):
    """The ids that a query chooses, by its conditions alone: a run takes twenty times as long."""
    posts = postcrunch.open(collection[2]).posts()
    known = {kept.column_called(name): posts[name] for name in posts.column_names}
    known["tone_score"], empty = known["sentiment"], pa.nulls(len(posts), pa.string())
    database = sql.connect(threads=1)

    def accounts(test, id):
        seen = "(select platform, author_id as id, author_handle as handle from posts)"
        return f"{id} in (select id from {seen} where {test})"

    def ids(text, zone="UTC"):
        condition = all_of(conditions_of(text))
        test = condition.test(Scope(zone, OWN, accounts, lambda _: "false"))
        said = terms.among(condition.columns)
        columns = dict(zip(said, Search(said)(whole(posts["text"])), strict=True))
        read = {"platform", "id", "author_id", "author_handle", *condition.columns} - {*said}
        read = own_columns.spelled_as({"posts": frozenset(read)}, OWN)["posts"]
        database.register("posts", pa.table(columns | {x: known.get(x, empty) for x in read}))
        found = database.execute(f"select id from posts where {test}").fetchall()
        return sorted(int(x) for (x,) in found)

    return ids


def is_refused(text):
    try:
        conditions_of(text)
    except InputError as error:
        assert POINTED.fullmatch(str(error)) or not text.strip(), ascii(text)
        return True
    return False


def test_a_well_formed_query(collection, ids_of):
    for random in cases("well-formed", 20):
        text, test = query_of(random, random.choice([0, 0, 1, 2]))
        assert ids_of(text) == [int(x["id_str"]) for x in collection[0] if test(x)], text


def test_any_text(ids_of):
    for random in cases("any text", 100):
        if not is_refused(text := odd_query(random)):
            try:
                ids_of(text, random.choice(["UTC", "Pacific/Kiritimati", "America/Adak"]))
            except InputError as error:  # an own column's type is known only once it has been read
                assert kept.spelling_among(OWN, str(error).partition(":")[0]) in OWN, ascii(text)


def count_of(source, text):
    try:
        return postcrunch.open(source, workers=1).count(query=text)["posts"][0].as_py()
    except InputError:
        return None


@pytest.mark.slow
def test_any_query_and_its_opposite_share_out_the_posts(collection):
    """In whole runs: the one of a file, and the other of a store."""
    posts, source, store = collection
    for random in cases("whole runs", 3):
        while is_refused(text := odd_query(random)) or is_refused(f"-({text})"):
            pass
        sources = random.sample([source, store], 2)
        counts = list(map(count_of, sources, [text, f"-({text})"]))
        assert None in counts or sum(counts) == len(posts), ascii(text)

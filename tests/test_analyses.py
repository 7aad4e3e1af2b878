"""Each analysis against plain Python over the posts that the generator made up."""

import json
import math
from collections import Counter, defaultdict
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from helpers import cli, cli_json, dump, jsonl, spill_everything, truth, tweet
from reading import values

import postcrunch
from postcrunch.synthetic import world
from postcrunch.synthetic.world import account_id, handle

COUNT = 3000
POSTS = truth(COUNT)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dumps")
    for shape in ("pretty", "lines", "rows", "pages"):
        dump(folder / shape, shape, COUNT)
    (folder / "sal.json").write_text(json.dumps(world.gazetteer()))
    (folder / "grid.json").write_text(json.dumps(world.grid()))
    return folder


@pytest.fixture(params=["pretty", "lines", "rows", "pages"])
def dataset(request, files):
    return postcrunch.open(files / request.param, chunk_size=300_000)


def id_of(post):
    return account_id(handle(post.author))


def ranked(counts):
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def test_summary(dataset):
    times = [post.created_at for post in POSTS]
    assert dataset.summary().to_pylist() == [
        {"read": COUNT, "posts": COUNT, "duplicates": 0, "filtered": 0, "other": 0, "rejected": 0}
        | {"authors": len(set(map(id_of, POSTS))), "first": min(times), "last": max(times)}
    ]


@pytest.mark.parametrize("top", [0, 1, 10, 25])
def test_authors_share_ranks_and_ties_go_by_numeric_id(dataset, top):
    counts, handles = Counter(map(id_of, POSTS)), {id_of(x): handle(x.author) for x in POSTS}
    above = {posts: sum(x > posts for x in counts.values()) for posts in set(counts.values())}
    expected = [(above[posts] + 1, str(id), handles[id], posts) for id, posts in ranked(counts)]
    found = values(dataset.authors(top=top), "rank", "author_id", "handle", "posts")
    assert found == [row for row in expected if not top or row[0] <= top]


@pytest.mark.slow
@pytest.mark.parametrize(("sort", "sign"), [("happiest", -1), ("saddest", 1)])
def test_authors_by_sentiment(dataset, sort, sign):
    moods = defaultdict(list)
    for post in POSTS:
        moods[id_of(post)].append(post.sentiment)
    sums = sorted(
        ((id, round(math.fsum(x), 9)) for id, x in moods.items()), key=lambda x: sign * x[1]
    )
    found = values(dataset.authors(top=5, sort=sort), "author_id", "sentiment")
    assert found == [(str(id), total) for id, total in sums[:5]]


def test_tags_and_languages(dataset):
    tags = Counter(tag.casefold() for post in POSTS for tag in post.tags)
    assert values(dataset.tags(top=0), "tag", "posts") == ranked(tags)
    assert values(dataset.tags(top=3), "tag", "posts") == ranked(tags)[:3]
    assert values(dataset.tags(top=0, tag_rule="text"), "tag", "posts") == ranked(tags)
    assert values(dataset.languages(), "lang", "posts") == ranked(Counter(x.lang for x in POSTS))


@pytest.mark.slow
def test_posts_are_sorted_and_cut(dataset):
    by_time = sorted(POSTS, key=lambda post: (post.created_at, post.id))
    assert values(dataset.posts(), "id", "text") == [(str(x.id), x.text) for x in by_time]
    by_likes = sorted(POSTS, key=lambda post: (-post.likes, post.id))[:40]
    assert dataset.posts(sort="likes", top=40)["id"].to_pylist() == [str(x.id) for x in by_likes]


def test_places_by_gazetteer(dataset, files):
    regions = Counter(x.place.region for x in POSTS if x.place and x.place.region)
    rural = {region: posts for region, posts in regions.items() if region[1] == "r"}
    everywhere = dataset.places(files / "sal.json", all_regions=True)
    assert values(everywhere, "region", "posts") == sorted(regions.items())
    cities = dataset.places(files / "sal.json")
    assert values(cities, "region", "posts") == sorted(regions.items() - rural.items())
    none, unknown = (
        sum(not x.place for x in POSTS),
        sum(bool(x.place) for x in POSTS) - regions.total(),
    )
    assert dataset.notes[0].startswith(
        f"places: {none:,} posts have no place, {unknown} an unknown"
    )
    assert f"{sum(rural.values())} are in rural regions" in dataset.notes[0]


def test_an_ambiguous_place_is_counted_and_shown(files, tmp_path):
    names = ["Box Hill", "Box Hill", "Box Hill, Melbourne"]
    path = jsonl(tmp_path / "a", [tweet(i, place={"full_name": x}) for i, x in enumerate(names)])
    dataset = postcrunch.open(path)
    assert values(dataset.places(files / "sal.json"), "region", "posts") == [("2gmel", 1)]
    assert "2 an ambiguous one" in dataset.notes[0]
    assert dataset.notes[1] == "ambiguous: Box Hill (2)"


def test_places_worldwide(dataset):
    countries = Counter(x.place.country for x in POSTS if x.place)
    assert values(dataset.places(level="country"), "region", "posts") == ranked(countries)
    melbourne = sum(bool(x.place) and x.place.region == "2gmel" for x in POSTS)
    assert dict(values(dataset.places(), "region", "posts"))["au/vic/melbourne"] == melbourne


def stays():
    found = defaultdict(Counter)
    for post in POSTS:
        if post.place and post.place.region and post.place.region[1] != "r":
            found[id_of(post)][post.place.region] += 1
    return sorted(found.items(), key=lambda x: (-len(x[1]), -x[1].total(), x[0]))


def test_travellers(dataset, files):
    found = values(
        dataset.travellers(files / "sal.json", top=30),
        "rank",
        "author_id",
        "regions",
        "posts",
        "by_region",
    )
    assert found == [
        (rank, str(id), len(x), x.total(), [{"region": r, "posts": n} for r, n in ranked(x)])
        for rank, (id, x) in enumerate(stays()[:30], 1)
    ]


def test_the_main_job_writes_the_course_files(files, tmp_path):
    job = ["--gazetteer", files / "sal.json", "--only", "authors,places,travellers"]
    done = cli("report", files / "pretty", *job, "--format", "course", "--out", tmp_path)
    assert done.errors.splitlines()[-1].startswith("3,000 read = 3,000 posts + 0 duplicates")
    lines = {path.name: path.read_text().splitlines() for path in tmp_path.glob("[!.]*")}
    assert sorted(lines) == ["task1.csv", "task2.csv", "task3.csv", "task3_1.csv"]
    assert lines["task1.csv"][1] == "#1,{},{}".format(*ranked(Counter(map(id_of, POSTS)))[0])
    sydney = sum(bool(x.place) and x.place.region == "1gsyd" for x in POSTS)
    assert lines["task2.csv"][:2] == [
        "Greater Capital City,Number of Tweets Made",
        f"1gsyd,{sydney}",
    ]
    id, cities = stays()[0]
    listed = ", ".join(f"#{posts}{region[1:]}" for region, posts in ranked(cities))
    assert lines["task3.csv"][1] == f'1,{id},"{len(cities)} (#{cities.total()} tweets - {listed})"'
    rows = [(int(x[2]), int(x[0])) for x in (line.split(",") for line in lines["task3_1.csv"][1:])]
    assert rows == sorted(((n, id) for id, x in stays()[:10] for n in x.values()), reverse=True)


def cell_of(lon, lat):
    """In exact hundred-thousandths of a degree: a border goes left and up."""
    x, y = round(lon * 1e5) - 14_470_000, -3_750_000 - round(lat * 1e5)
    if 0 <= x <= 60_000 and 0 <= y <= 60_000:
        return "ABCD"[max(y - 1, 0) // 15_000] + str(max(x - 1, 0) // 15_000 + 1)
    return None


def test_grid(dataset, files):
    cells = defaultdict(list)
    for post in POSTS:
        cells[post.point and (cell_of(*post.point) or "outside")].append(post)
    unplaced, outside = cells.pop(None), cells.pop("outside")

    def counted(key, items, top):
        return [{key: x, "posts": n} for x, n in ranked(Counter(items))[:top]]

    assert dataset.grid(files / "grid.json").to_pylist() == [
        {
            "cell": cell,
            "posts": len(posts),
            "tags": counted("tag", (tag.casefold() for x in posts for tag in x.tags), 5),
            "languages": counted("lang", (x.lang for x in posts), None),
            "sentiment": pytest.approx(math.fsum(x.sentiment for x in posts)),
            "mean_sentiment": pytest.approx(math.fsum(x.sentiment for x in posts) / len(posts)),
        }
        for cell, posts in sorted(cells.items(), key=lambda item: (-len(item[1]), item[0]))
    ]
    assert (
        f"{len(outside):,} posts are outside it, and {len(unplaced):,} have no" in dataset.notes[0]
    )


@pytest.mark.slow
def test_a_place_box_within_one_cell_can_stand_for_a_point(dataset):
    boxed = sum(not x.point and bool(x.place) and x.place.entry == "box hill (vic.)" for x in POSTS)
    cells = [dataset.grid(cell_size=1, locate=how) for how in ("point", "place")]
    by_point, by_place = (dict(values(x, "cell", "posts"))["38S 145E"] for x in cells)
    assert by_place - by_point == boxed > 0


@pytest.mark.slow
@pytest.mark.parametrize("size", [90, 1e-6])
def test_a_grid_is_the_same_whichever_way_its_rows_come(files, tmp_path, monkeypatch, size):
    def cells(source, **options):
        return postcrunch.open(source, **options).grid(cell_size=size, top=0, locate="place")

    postcrunch.open(files / "lines").ingest(tmp_path / "store")
    queried = cells(files / "lines", since="1970-01-01")  # a filter sends them through DuckDB
    assert cells(files / "lines", chunk_size=100_000) == cells(tmp_path / "store") == queried
    spill_everything(monkeypatch)
    assert cells(files / "lines") == queried


def test_a_grid_with_its_axes_swapped_is_named(tmp_path):
    ring = [[59, 10], [60, 10], [60, 11], [59, 11], [59, 10]]
    cell = {
        "type": "Feature",
        "properties": {"id": 1},
        "geometry": {"type": "Polygon", "coordinates": [ring]},
    }
    (tmp_path / "grid.json").write_text(json.dumps(cell))
    path = jsonl(tmp_path / "a", [tweet(1, coordinates={"coordinates": [10.75, 59.91]})])
    assert "swapped" in cli("grid", path, "--grid", tmp_path / "grid.json", code=2).errors


@pytest.mark.slow
def test_grid_as_geojson_and_course(files):
    job = ["grid", files / "rows", "--grid", files / "grid.json"]
    rows, features = cli_json(*job), json.loads(cli(*job, "--format", "geojson").stdout)["features"]
    shapes = {x["properties"]["id"]: x["geometry"] for x in world.grid()["features"]}
    assert [(x["properties"]["posts"], x["geometry"]) for x in features] == [
        (x["posts"], shapes[x["cell"]]) for x in rows
    ]
    lines, first = cli(*job, "--format", "course").stdout.decode().splitlines(), rows[0]
    assert lines[0] == f"{first['cell']}: {first['posts']} posts"
    assert lines[len(rows)].startswith(
        "{}: ((#{tag}, {posts}), (#".format(first["cell"], **first["tags"][0])
    )


def test_timeline_sorts_and_draws_bars(files):
    days, moods = Counter(str(x.created_at.date()) for x in POSTS), defaultdict(float)
    for post in POSTS:
        moods[str(post.created_at.date())] += post.sentiment
    dataset = postcrunch.open(files / "lines")
    assert values(dataset.timeline(sort="posts"), "period", "posts") == ranked(days)[:10]
    assert dataset.timeline(sort="saddest", top=1)["period"].to_pylist() == [
        min(moods, key=moods.get)
    ]
    assert "█" * 40 in cli("timeline", files / "lines", env={"TZ": "Asia/Tokyo"}).stdout.decode()


FEBRUARY = datetime(2021, 2, 1, tzinfo=ZoneInfo("Australia/Perth"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        ({"since": "2021-02-01", "tz": "Australia/Perth"}, lambda x: x.created_at >= FEBRUARY),
        ({"until": "2021-01-31T16:00Z"}, lambda x: x.created_at < FEBRUARY),
        ({"lang": "JA,de"}, lambda x: x.lang in ("ja", "de")),
        ({"author": ["@USER_4", account_id("user_5")]}, lambda x: x.author in (4, 5)),
        ({"with_tag": "#SUMMER"}, lambda x: "Summer" in x.tags),
        ({"match": "GRÜSSE"}, lambda x: "Grüße" in x.text),
        (
            {"match": '"no filter"', "no_reposts": True},
            lambda x: '"no f' in x.text and not x.repost_of,
        ),
    ],
)
def test_filters(dataset, options, chosen):
    expected = {str(post.id) for post in POSTS if chosen(post)}
    assert set(dataset.posts(**options)["id"].to_pylist()) == expected != set()
    assert (dataset.ledger.posts, dataset.ledger.filtered) == (len(expected), COUNT - len(expected))


def test_a_filter_s_text_is_only_text(files):
    hostile = "' or 1=1 --\0"
    for option in ("match", "author", "with_tag", "lang"):
        assert not len(postcrunch.open(files / "lines").posts(**{option: hostile}))

"""The map and the Places page: what is drawn where, and what is said of it."""

import itertools
import json
import math
import random
import re
from collections import Counter

import numpy as np
import pytest
import shapely
from clients import client_of, words_on
from helpers import jsonl, tweet
from sites import elements, total_on

import postcrunch
from postcrunch.errors import InputError
from postcrunch.pages.map import atlas, labels, symbols
from postcrunch.pages.map.card import Map
from postcrunch.pages.map.marks import Mark
from postcrunch.pages.map.scene import Scene
from postcrunch.pages.map.view import Box, Size, View, around, project
from postcrunch.web.site import Site

SAL = {"melbourne": "2gmel", "bellevue": "5gper", "ballarat": "2rvic", "sydney": "1gsyd"}
# A name, its country, its point and its posts.
PLACES = [
    ("Melbourne, Victoria", "AU", 144.96, -37.81, 12),
    ("Sydney, New South Wales", "AU", 151.2, -33.87, 5),
    ("Ballarat, Victoria", "AU", 143.85, -37.56, 2),
    ("Bellevue, WA", "US", -122.2, 47.6, 3),
    ("Bellevue, WA", "AU", 116.02, -31.9, 1),
]


def placed(places):
    ids = itertools.count(1)
    return [
        tweet(next(ids), text="tea" if at % 3 else "coffee")
        | {
            "place": {"full_name": name, "country_code": country, "place_type": "city"},
            "coordinates": {"type": "Point", "coordinates": [lon, lat]},
            "entities": {"hashtags": [{"text": f"t{at}"}]},
        }
        for name, country, lon, lat, posts in places
        for at in range(posts)
    ]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("map")
    (folder / "sal.json").write_text(json.dumps({x: {"gcc": y} for x, y in SAL.items()}))
    postcrunch.open(jsonl(folder / "a.jsonl", placed(PLACES))).ingest(folder / "store")
    return str(folder / "store"), str(folder / "sal.json")


@pytest.fixture(scope="module")
def client(files):
    site = Site([files[0]], {}, {"gazetteer": files[1]})
    with client_of(site) as client:
        yield client


def marks(html):
    return [x for x in elements(html, "a") if x.get("class", "").startswith(("cell", "circle"))]


def is_land(level, lon, lat):
    spot = project([lon, lat])[0] * level.tiles
    path = atlas.Tile(level, *spot.astype(int)).paths().get("land", "")
    rings = (np.array(re.findall(r"-?\d+", x), int).reshape(-1, 2) for x in path.split("M")[1:])
    point = spot % 1 * level.units
    return sum(shapely.contains_xy(shapely.Polygon(x.cumsum(axis=0)), *point) for x in rings) % 2


@pytest.mark.parametrize("level", atlas.LEVELS)
def test_the_atlas_has_land_where_there_is_land(level):
    alice, paris, chukotka, tasman, hudson = (134, -24), (2, 49), (-178, 67), (160, -38), (-86, 60)
    assert [is_land(level, *x) for x in (alice, paris, chukotka, tasman, hudson)] == [1, 1, 1, 0, 0]


def test_a_cell_is_described_by_a_town_that_people_know():
    def described(west, south, east, north):
        return atlas.whereabouts(Box(*project([(west, north), (east, south)]).ravel()))

    assert not is_land(atlas.LEVELS[-1], 144.85, -38.1)  # Port Phillip Bay
    assert described(144.85, -37.95, 145, -37.8) == "In central Melbourne"
    assert described(144, -38, 146, -36) == "Around Melbourne"
    assert described(145.15, -37.9, 145.3, -37.75) == "22 km east of Melbourne"
    assert described(-130, -50, -129, -49) == ""


def test_the_opening_box_is_the_narrowest_that_holds_the_marks():
    rng = random.Random(1)
    for _ in range(100):
        start = rng.random()
        xs = [(start + rng.random() * 0.6) % 1 for _ in range(rng.randint(1, 6))]
        box = around(np.array([(x, 0.4, x + 0.01, 0.5) for x in xs]))
        narrowest = min(max((x - first) % 1 for x in xs) for first in xs) + 0.01
        assert box.right - box.left == pytest.approx(narrowest)
        assert all((x - box.left) % 1 + 0.01 <= narrowest + 1e-9 for x in xs)


def test_a_view_is_read_as_it_is_written():
    assert str(View.parse("9,-37.81,144.96")) == "9.00,-37.8100,144.9600"
    assert str(View.parse("3,0,179").moved(0, 2048 / 180, 0)) == "3.00,0.0000,-179.0000"


def test_no_two_labels_touch_at_any_zoom():
    rng = random.Random(2)
    sides = (labels.beside(rng.uniform(20, 90), 13, 6) for _ in range(120))
    wishes = [labels.Wish(rng.gauss(0, 90), rng.gauss(0, 90), x, rng.uniform(-3, 1)) for x in sides]
    found, counts = labels.arranged(wishes, Size(400, 400), -2, 4), []
    for zoom in np.arange(-2, 4.1, 0.25):
        boxes = [
            shapely.box(*np.add(wish.sides[side], np.array(wish[:2] * 2) * 2**zoom))
            for wish, (side, since) in zip(wishes, found, strict=True)
            if since <= zoom
        ]
        assert shapely.union_all(boxes).area == pytest.approx(sum(x.area for x in boxes))
        counts.append(len(boxes))
    assert counts[8] > 20 and counts[-1] > 115


@pytest.mark.parametrize("most", [1, 2, 7, 596, 1000, 123_456])
def test_the_legend_gives_each_count_its_shade(most):
    scale = symbols.Scale(most)
    spans = {x: [int(n.replace(",", "")) for n in y.split("–")] for x, y in scale.shades()}
    assert sum(x[-1] - x[0] + 1 for x in spans.values()) == most
    assert all(scale.shade(n) == shade for shade, span in spans.items() for n in span)
    assert (scale.shade(0), scale.shade(most)) == (0, symbols.SHADES)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "counts"),
    [
        ("cell_size=0.5", [12, 5, 3, 2, 1]),
        ("layer=cities", [12, 5, 1]),
        ("layer=cities&all_regions=true", [12, 5, 2, 1]),
        ("layer=countries", [20, 3]),
        ("layer=countries&group=a=tea&group=b=coffee", [12, 8, 2, 1]),
        ("cell_size=10&group=a=tea&group=b=coffee&view=5,-35,145&frame=340x400", [9, 5, 3, 2]),
    ],
)
def test_each_mark_opens_its_posts(client, query, counts):
    found = marks(client.get(f"/places?list=map.map&{query}").text)
    assert Counter(int(x["data-posts"]) for x in found) == Counter(counts)
    for mark in found:
        posts = client.get(mark["href"]).text
        assert total_on(posts) == int(mark["data-posts"])
        assert not re.search(r"In (AU|US|\d[gr][a-z]{3})\b", words_on(posts))


@pytest.mark.slow
def test_the_page_says_where_and_what_is_cut_and_uses_no_codes(client):
    html = client.get("/places").text
    assert "The busiest cell is 38S 144E, around Melbourne, with 12 posts." in words_on(html)
    more = {x["href"] for x in elements(html, "a") if x.get("class") == "more"}
    assert "3 of 12" in words_on(html) and "2 of 3" in words_on(html)
    opened = " ".join(words_on(client.get(x).text) for x in more)
    assert "#t11" in opened and "Greater Perth" in opened
    assert not re.search(r"\d[gr][a-z]{3}", words_on(html) + opened)


@pytest.mark.slow
def test_a_name_is_explained_as_its_posts_were_counted(client):
    def explained(query):
        return words_on(client.get(f"/places?{query}").text).partition("name resolve?")[2]

    both = explained("name=bellevue")
    assert "unknown, so in no row 3 posts, marked as in United States" in both
    assert "Greater Perth 1 post, marked as in Australia" in both
    links = [
        x
        for x in elements(client.get("/places?name=bellevue").text, "a")
        if "has_place" in x.get("href", "")
    ]
    assert [total_on(client.get(x["href"]).text) for x in links] == [3, 1]
    assert "Perth" not in explained("name=bellevue&query=tea")
    assert "Rest of Victoria, which is listed under “All regions”" in explained("name=Ballarat")
    assert "Greater Sydney No post here has this name" in explained("name=Sydney Opera House")


@pytest.mark.slow
def test_explanations_add_up_to_the_counts(files):
    data = postcrunch.open(files[0])
    for how in {}, {"gazetteer": files[1]}:
        added = Counter()
        for name in {x[0] for x in PLACES}:
            for row in data.places(explain=name, **how).to_pylist():
                added[row["region"]] += row["posts"] * (row["status"] == "found")
        assert +added == {x["region"]: x["posts"] for x in data.places(**how).to_pylist()}
    with pytest.raises(InputError, match="cannot be pseudonymised"):
        data.places(explain="Sydney", pseudonymise=True)


def test_a_centre_is_the_commonest_position(tmp_path):
    records = placed([("Suva", "FJ", 178.44, -18.14, 2), ("Suva", "FJ", 1, 1, 1)])
    records.append(tweet(9) | {"place": {"full_name": "Apia", "country_code": "WS"}})
    rows = postcrunch.open(jsonl(tmp_path / "a.jsonl", records)).places(centres=True).to_pylist()
    assert [(x["lon"], x["lat"]) for x in rows] == [(178.44, -18.14), (None, None)]


@pytest.mark.parametrize(
    "query", ["view=3,4", "view=nan,0,0", "view=17,0,0", "view=3,91,0", "layer=x", "frame=9x9"]
)
def test_a_wrong_view_is_refused(client, query):
    assert client.get(f"/places?{query}").status_code == 422


@pytest.mark.slow
def test_a_report_shows_both_sides_of_the_antimeridian_and_no_more_of_the_world(tmp_path):
    records = placed([("Suva", "FJ", 178.44, -18.14, 4), ("Apia", "WS", -171.77, -13.83, 2)])
    data = postcrunch.open(jsonl(tmp_path / "a.jsonl", records))
    data.report(tmp_path / "out", only=["grid", "places"], cell_size=1, group={"a": "tea"})
    html = (tmp_path / "out" / "index.html").read_text()
    scenes = [json.loads(x["data-scene"]) for x in elements(html, "g") if "data-scene" in x]
    assert len(scenes) == 2 and len(html) < 300_000 and "Paris" not in html
    for zoom, x, _ in (x["view"] for x in scenes):
        assert zoom > 5 and math.isclose(x * 360 - 180, 183.4, abs_tol=0.3)


def test_the_world_has_names_from_as_far_out_as_a_phone_sees_it():
    scene = Scene(
        [Mark("a", "a", Box(0.9, 0.6, 0.9, 0.6), {0: 1}, {})],
        View(0.4, 0.5, 0.5),
        Size(320, 400),
        False,
        False,
    )
    assert {"CHINA", "BRAZIL"} <= {x.words for x in scene.texts if x.since <= 0}


def test_a_stray_at_the_pole_does_not_push_the_posts_to_the_edge():
    points = project([(145, -38), (-122, 37), (42, 88)]).tolist()
    marks = [
        Mark(str(posts), "", Box(*at, *at), {0: posts}, {})
        for at, posts in zip(points, (100, 50, 1), strict=True)
    ]
    assert [x.posts for x in Map("Map", marks=marks).core] == [100, 50]

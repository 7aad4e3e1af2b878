import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postcrunch.errors import InputError
from postcrunch.geo.gazetteer import Gazetteer

SUBURBS = {
    "1gsyd": "sydney|box hill (nsw)|macquarie park|camden|dural (hornsby - nsw)|north richmond",
    "1rnsw": "toronto|bowral|mittagong|dural (singleton - nsw)|gladstone (nsw)|thredbo|queanbeyan",
    "2gmel": "melbourne|box hill (vic.)|st kilda|belmont (melton - vic.)",
    "2rvic": "apollo bay (vic.)|geelong|belmont (greater geelong - vic.)|moe|newborough",
    "3rqld": "gladstone central|mount isa|glass house mountains|nanum (weipa - qld)|southport",
    "5gper": "perth|perth (wa)|east perth|o'connor (wa)",
    "5rwau": "denmark",
    "6rtas": "apollo bay (tas.)|perth (tas.)",
    "8acte": "canberra|macquarie|city",
    "9oter": "home island",
}
AUSTRALIA = Gazetteer([(n, code, "") for code, names in SUBURBS.items() for n in names.split("|")])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Macquarie Park, Sydney", "1gsyd"),
        ("Box Hill, Melbourne", "2gmel"),
        ("Box Hill (NSW)", "1gsyd"),
        ("box hill VIC 3128", "2gmel"),
        ("Box Hill", "ambiguous"),
        ("Box Hill, Australia", "ambiguous"),
        ("Box Hill, Queensland", "unknown"),
        ("Apollo Bay, Victoria", "2rvic"),
        ("Dural, New South Wales", "ambiguous"),
        ("Dural, Sydney", "1gsyd"),
        ("Dural, Singleton", "1rnsw"),
        ("Belmont, Geelong", "2rvic"),
        ("Perth", "5gper"),
        ("Perth, Tasmania", "6rtas"),
        ("East Perth, Perth (WA)", "5gper"),
        ("Bowral - Mittagong, New South Wales", "1rnsw"),
        ("Bowral-Elsewhere, New South Wales", "1rnsw"),
        ("Newborough, Moe - Newborough", "2rvic"),
        ("Canberra - Queanbeyan", "ambiguous"),
        ("Saint Kilda, Melbourne", "2gmel"),
        ("Mt. Isa, Queensland", "3rqld"),
        ("O’Connor, Perth", "5gper"),
        ("Glasshouse Mountains, Queensland", "3rqld"),
        ("Gladstone, Queensland", "3rqld"),
        ("Weipa, Queensland", "3rqld"),
        ("Thredbo Village, New South Wales", "1rnsw"),
        ("Richmond North, New South Wales", "1gsyd"),
        ("Southport, Gold Coast", "3rqld"),
        ("Camden Haven, New South Wales", "1rnsw"),
        ("Melbourne Cricket Ground (MCG)", "2gmel"),
        ("Some Cafe, Sydney", "1gsyd"),
        ("Some Cafe, Geelong, Victoria", "2rvic"),
        ("Nowhere, Victoria", "unknown"),
        ("Victoria, Australia", "unknown"),
        ("Australia", "unknown"),
        ("Australian Capital Territory, Australia", "8acte"),
        ("Nowhere, ACT", "8acte"),
        ("Toronto, Ontario", "unknown"),
        ("Melbourne, FL", "unknown"),
        ("Cathedral City, CA", "unknown"),
        ("Copenhagen, Denmark", "unknown"),
        ("Denmark", "unknown"),
        ("Denmark, Western Australia", "5rwau"),
        (" , ()", "unknown"),
    ],
)
def test_australian_names(name, expected):
    found = AUSTRALIA.resolve(name)
    assert (found.region or found.status) == expected


def test_the_posts_country_settles_doubt():
    assert AUSTRALIA.resolve("Toronto", "CA").status == "unknown"
    assert AUSTRALIA.resolve("Denmark", "au").region == "5rwau"
    assert AUSTRALIA.resolve("Some Cafe, Geelong").status == "unknown"
    assert AUSTRALIA.resolve("Some Cafe, Geelong", "AU").region == "2rvic"
    assert AUSTRALIA.resolve("Home Island", "CC").region == "9oter"


def test_each_candidate_says_why():
    found = AUSTRALIA.resolve("Box Hill, Melbourne")
    assert [(c.name, c.kept, c.reason) for c in found.candidates] == [
        ("box hill (nsw)", False, "not in the same region as Melbourne"),
        ("box hill (vic.)", True, "in the same region as Melbourne"),
    ]
    assert found.steps[-1] == "The region is 2gmel."


def test_region_names():
    codes = ["1gsyd", "2rvic", "9oter", "north"]
    names = ["Greater Sydney", "Rest of Victoria", "Other Territories", "north"]
    assert [AUSTRALIA.name_of(code) for code in codes] == names
    assert [AUSTRALIA.is_rural(code) for code in codes] == [False, True, False, False]


WORLD = Gazetteer(
    [
        ("Springfield", "midwest", "Illinois"),
        ("Springfield", "new-england", "MA"),
        ("Chicago", "midwest", ""),
        ("Hyde Park", "midwest", "Chicago"),
        ("Hyde Park", "new-england", "Boston"),
        ("London", "uk", "United Kingdom"),
        ("London", "canada", "Ontario"),
        ("Saint-Étienne", "loire", "France"),
        ("Upton", "east", "Eastshire"),
        ("Upton", "west", "Westshire"),
        ("New York", "nyc", ""),
        ("東京", "kanto", ""),
    ]
)


@pytest.mark.parametrize(
    ("name", "country", "expected"),
    [
        ("Springfield, IL", None, "midwest"),
        ("Springfield, Massachusetts", "US", "new-england"),
        ("Springfield, MO", None, "unknown"),
        ("Springfield, USA", None, "ambiguous"),
        ("Springfield", "AU", "unknown"),
        ("Chicago, IL", None, "midwest"),
        ("Hyde Park, Boston", None, "new-england"),
        ("The Loop, Chicago", None, "midwest"),
        ("London, England", None, "uk"),
        ("London", "CA", "canada"),
        ("London", None, "ambiguous"),
        ("St Etienne, Auvergne-Rhône-Alpes", None, "loire"),
        ("Upton, Westshire", None, "west"),
        ("Upton, Northshire", None, "unknown"),
        ("Albany, New York", None, "unknown"),
        ("東京", "JP", "kanto"),
    ],
)
def test_names_of_any_country(name, country, expected):
    found = WORLD.resolve(name, country)
    assert (found.region or found.status) == expected


PIECES = st.sampled_from(["Perth", "Upton", "WA", "Victoria", "3000", ",", " - ", "(", ")", " "])


@given(st.lists(PIECES | st.text(max_size=3)).map("".join), st.sampled_from([AUSTRALIA, WORLD]))
def test_any_name_gets_a_consistent_answer(name, gazetteer):
    found = gazetteer.resolve(name)
    assert (found.region is not None) == (found.status == "found")
    assert found.region is None or found.region in {c.region for c in found.candidates if c.kept}


@pytest.mark.parametrize(
    "content",
    [
        b"Upton,east,Eastshire\nUpton,west,Westshire\nLowe,west\n",
        b"\xef\xbb\xbfName;REGION;Qualifier\r\nUpton;east;Eastshire\r\nUpton;west;Westshire\r\n",
        b"Places, 2021\n\n\t\t\nstate\tregion\tname\nWestshire\twest\tUpton\n\n\teast\tUpton\n",
        b"My places,,\nUpton, west, Westshire\n,,\nCaf\xe9,east,\n",
        b'suburb,zone\n"Upton, Westshire",west\nUpton (Eastshire),east\n',
        "name,region\nUpton,west\n".encode("utf-16"),
        json.dumps({"upton (westshire)": {"gcc": "west"}, "upton": {"gcc": "east"}}).encode(),
    ],
)
def test_file_layouts(tmp_path, content):
    (tmp_path / "places").write_bytes(content)
    gazetteer = Gazetteer.load(tmp_path / "places")
    assert gazetteer.resolve("Upton, Westshire").region == "west"
    assert {gazetteer.resolve(word).status for word in ("name", "suburb")} == {"unknown"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot read"),
        (b"", "lists no places"),
        (b"name,region\n", "lists no places"),
        (b"Upton\nLowe\n", "lists no places"),
        (b"Upton,east\nLowe,\n", "line 2 has no region"),
        (b'{"upton": ', "not valid JSON"),
        (b"[1]", "JSON array"),
        (b'{"type": "FeatureCollection"}', 'no "gcc"'),
        (b"PK\x03\x04\x14\x00\x00\x00", "not a text file"),
    ],
)
def test_unusable_files(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "places").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Gazetteer.load(tmp_path / "places")

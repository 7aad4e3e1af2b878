import pytest
from hypothesis import given
from hypothesis import strategies as st

from postcrunch.geo.world import world_place

MELBOURNE = ("au/vic/melbourne", "Melbourne, Victoria, Australia")
SAN_FRANCISCO = ("us/ca/san-francisco", "San Francisco, California, United States")


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize("placed", [True, False])
@pytest.mark.parametrize(
    ("name", "kind", "country", "city"),
    [
        ("Melbourne, Victoria", "city", "AU", MELBOURNE),
        ("Melbourne", "city", "AU", MELBOURNE),
        ("Sandringham, Melbourne", "neighborhood", "AU", MELBOURNE),
        ("Melbourne, FL", "city", "US", ("us/fl/melbourne", "Melbourne, Florida, United States")),
        ("San Francisco, CA", "city", "US", SAN_FRANCISCO),
        ("South Beach, San Francisco", "neighborhood", "US", SAN_FRANCISCO),
        ("Ferry Building, San Francisco", "poi", "US", SAN_FRANCISCO),
        (
            "East Perth, Perth (WA)",
            "neighborhood",
            "AU",
            ("au/wa/perth", "Perth, Western Australia, Australia"),
        ),
        ("Kent, WA", "city", "US", ("us/wa/kent", "Kent, Washington, United States")),
        ("Berlin, Germany", "city", "DE", ("de/berlin", "Berlin, Germany")),
        ("Berlin, Deutschland", "city", "DE", ("de/berlin", "Berlin, Germany")),
        ("Tbilisi, Georgia", "city", "GE", ("ge/tbilisi", "Tbilisi, Georgia")),
        ("Milan, Lombardy", "city", "IT", ("it/lombardy/milan", "Milan, Lombardy, Italy")),
        ("Bath, England", "city", "GB", ("gb/england/bath", "Bath, England, United Kingdom")),
        ("Victoria, Australia", "admin", "AU", None),
        ("New York, USA", "admin", "US", None),
        ("Georgia, USA", "admin", "US", None),
        ("Punjab, Pakistan", "admin", "PK", None),
        ("Malawi", "country", "MW", None),
    ],
)
def test_the_answer_is_the_same_without_type_or_country(name, kind, country, city, typed, placed):
    place = (name, kind if typed else None, country if placed else None)
    assert world_place(*place, "city") == city
    assert world_place(*place, "country")[0] == country


def test_namesakes_stay_apart():
    names = ["Springfield, IL", "Springfield, MA", "Springfield, Illinois"]
    illinois, massachusetts, spelled_out = (world_place(n, "city", "US", "city") for n in names)
    unplaced = world_place("Downtown, Springfield", "neighborhood", "US", "city")
    assert illinois == spelled_out != massachusetts
    assert unplaced == ("us/springfield", "Springfield, United States")


def test_what_the_post_does_not_say_is_not_guessed():
    assert world_place("Amritsar, Punjab", None, None, "country") is None
    assert world_place("Amritsar, Punjab", None, None, "city")[0] == "unknown/punjab/amritsar"
    assert world_place("Some Cafe", "poi", "AU", "city") is None
    assert world_place(None, None, "au", "city") is None
    assert world_place(None, None, "au", "country") == ("AU", "Australia")
    assert world_place(None, None, "XK", "country")[0] == "XK"


@given(st.text(), st.sampled_from([None, "city", "neighborhood", "admin", "poi"]))
def test_a_stated_country_is_always_kept(name, kind):
    assert world_place(name, kind, "NZ", "country") == ("NZ", "New Zealand")
    city = world_place(name, kind, "NZ", "city")
    assert city is None or city[0].startswith("nz/")

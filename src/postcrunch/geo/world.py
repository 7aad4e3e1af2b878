"""Cities and countries from the place data in a post, with no gazetteer."""

import functools
from importlib import resources
from typing import Literal

from postcrunch.geo.areas import areas_named, country_name, country_named, state_name, states_named
from postcrunch.geo.names import key_of, parts_of

# Twitter writes a neighbourhood as "South Beach, San Francisco", with no state. These are the
# cities whose name leaves no doubt within their country.
_CITIES_BY_STATE = {
    "AU/ACT/": "Canberra",
    "AU/NSW/": "Sydney, Newcastle, Wollongong, Central Coast",
    "AU/NT/": "Darwin",
    "AU/QLD/": "Brisbane, Gold Coast, Sunshine Coast, Townsville, Cairns, Toowoomba",
    "AU/SA/": "Adelaide",
    "AU/TAS/": "Hobart, Launceston",
    "AU/VIC/": "Melbourne, Geelong, Ballarat, Bendigo",
    "AU/WA/": "Perth",
    "CA/AB/": "Calgary, Edmonton",
    "CA/BC/": "Vancouver",
    "CA/ON/": "Toronto, Ottawa",
    "CA/QC/": "Montréal",
    "US/AZ/": "Phoenix, Tucson",
    "US/CA/": "Los Angeles, San Francisco, San Diego, San Jose, Oakland, Sacramento",
    "US/CO/": "Denver",
    "US/DC/": "Washington",
    "US/FL/": "Miami, Orlando, Tampa",
    "US/GA/": "Atlanta",
    "US/IL/": "Chicago",
    "US/IN/": "Indianapolis",
    "US/LA/": "New Orleans",
    "US/MA/": "Boston",
    "US/MD/": "Baltimore",
    "US/MI/": "Detroit",
    "US/MN/": "Minneapolis",
    "US/NC/": "Charlotte",
    "US/NV/": "Las Vegas",
    "US/NY/": "New York, Manhattan, Brooklyn, Queens, Bronx",
    "US/PA/": "Philadelphia, Pittsburgh",
    "US/TN/": "Nashville, Memphis",
    "US/TX/": "Houston, Dallas, Austin, San Antonio",
    "US/WA/": "Seattle",
    "US/WI/": "Milwaukee",
}
_STATE_OF_CITY = {
    key_of(city): state for state, cities in _CITIES_BY_STATE.items() for city in cities.split(", ")
}
# Here a city is written with its state, so "New York, USA" is the state.
_CITIES_TAKE_STATES = ("US", "CA", "AU")


def world_place(
    name: str | None, place_type: str | None, country: str | None, by: Literal["city", "country"]
) -> tuple[str, str] | None:
    """A stable key and a display name, such as "us/il/springfield" or "US"; None if not known."""
    parts = [part for part in parts_of(name or "") if key_of(part)]
    kind = (place_type or "").lower()
    code = (country or "").strip().upper() or _country_of(parts, kind)
    if by == "country":
        return (code, country_name(code)) if code else None
    parts = _city_parts(parts, kind, code)
    return _describe(parts, code) if parts else None


def _country_of(parts: list[str], kind: str) -> str | None:
    if not parts or (kind == "poi" and len(parts) == 1):
        return None
    last = key_of(parts[-1])
    areas = areas_named(last)
    if len(parts) == 1 and kind == "city":
        areas = tuple(area for area in areas if area.count("/") == 1)  # "Singapore"
    if last in _STATE_OF_CITY and (kind == "neighborhood" or not areas):
        return _STATE_OF_CITY[last][:2]
    if last == "wa":  # Twitter spells out Australian states
        return "AU" if "perth" in map(key_of, parts) else "US"
    if kind == "neighborhood":  # the last part is a city, whatever else has its name
        return None
    if len(last) > 2 and (code := country_named(last)):
        return code
    countries = {area[:2] for area in areas}
    return countries.pop() if len(countries) == 1 else None


def _city_parts(parts: list[str], kind: str, country: str | None) -> list[str]:
    """The city and what qualifies it, or nothing if the place is in no one city."""
    if not parts or kind in ("country", "admin"):
        return []
    if kind == "neighborhood":
        return parts[1:]
    if kind != "city":
        for at, part in enumerate(parts[1:], 1):
            if _known_state(part, country) and not _states_in(part, country):
                return parts[at:]
    if kind == "poi":
        return []
    return [] if kind != "city" and _is_state_or_country(parts, country) else parts


def _is_state_or_country(parts: list[str], country: str | None) -> bool:
    """For a place of no stated type: "Victoria, Australia" is a state, "Berlin, Germany" a city."""
    first = key_of(parts[0])
    if len(parts) == 1 and country_named(first):
        return True
    if len(parts) > 1 and not _is_country(parts[1], country):
        return False
    if country not in _CITIES_TAKE_STATES and (country, first) in _time_zone_cities():
        return False
    return any(state.count("/") == 2 for state in _states_in(parts[0], country))


def _describe(parts: list[str], country: str | None) -> tuple[str, str]:
    city = parts[0]
    qualifiers = [part for part in parts[1:] if not _is_country(part, country)]
    states = _states_in(qualifiers[-1], country) if qualifiers else _known_state(city, country)
    keys, names = [key_of(part) for part in qualifiers[::-1]], qualifiers
    if country in _CITIES_TAKE_STATES and states:  # "IL" and "Illinois" are one
        keys, names = [states[0].split("/")[-2].lower()], [state_name(states[0])]
    if country and city != country_name(country):  # not "Singapore, Singapore"
        names = [*names, country_name(country)]
    key = "/".join([(country or "unknown").lower(), *keys, key_of(city)])
    return key.replace(" ", "-"), ", ".join([city, *names])


def _is_country(text: str, country: str | None) -> bool:
    """Whether `text` names the country. "CA" is never Canada: it would be a state."""
    return country is not None and f"{country}/" in areas_named(key_of(text))


def _states_in(text: str, country: str | None) -> list[str]:
    return [state for state in states_named(key_of(text)) if country in (None, state[:2])]


def _known_state(city: str, country: str | None) -> list[str]:
    state = _STATE_OF_CITY.get(key_of(city))
    return [state] if state and state[:2] == country else []


@functools.cache
def _time_zone_cities() -> set[tuple[str, str]]:
    """Capitals and other large cities, many of which share their state's name."""
    table = resources.files("tzdata.zoneinfo").joinpath("zone.tab").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    return {(row[0], key_of(row[2].rpartition("/")[2])) for row in rows}

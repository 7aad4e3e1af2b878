"""The countries and states of ISO 3166, found by name.

An area is a path of codes, widest first: "AU/", "AU/VIC/", "GB/ENG/KEN/". One area holds another
exactly when it is a prefix of it.
"""

import functools
import gettext
import re
from collections import defaultdict
from collections.abc import Iterable

from postcrunch.geo.names import key_of

# Where addresses and Twitter abbreviate states: "Austin, TX".
_ABBREVIATING = ("US", "CA", "AU")
# Twitter names a country in the language of whoever fetched the post.
_LANGUAGES = "ar ca cs da de el es fi fr he hi hu id it ja ko nb_NO nl pl pt pt_BR ru sv th tr uk"
_LANGUAGES += " vi zh_CN zh_TW"
_INFORMAL_COUNTRIES = {
    "usa": "US",
    "uk": "GB",
    "great britain": "GB",
    "uae": "AE",
    "russia": "RU",
    "turkey": "TR",
    "the netherlands": "NL",
    "republic of korea": "KR",
    "ivory coast": "CI",
    "brunei": "BN",
}
# Names that Twitter uses and ISO lacks, or gives to somewhere far smaller.
_ENGLISH_REGIONS = (
    "london,east,south east,south west,north east,north west,east midlands,west midlands,"
    "yorkshire and the humber"
)
_INFORMAL_STATES = dict.fromkeys(_ENGLISH_REGIONS.split(","), "GB/ENG/") | {
    "lombardy": "IT/25/",
    "piedmont": "IT/21/",
    "tuscany": "IT/52/",
    "sicily": "IT/82/",
    "sardinia": "IT/88/",
    "apulia": "IT/75/",
}


def overlap(first: Iterable[str], second: Iterable[str]) -> bool:
    """Whether an area of one group holds, or lies in, an area of the other."""
    return any(a.startswith(b) or b.startswith(a) for a in first for b in second)


def areas_named(key: str) -> tuple[str, ...]:
    """Every state or country that `key` may mean."""
    states = states_named(key)
    if states and len(key) == 2:  # "CA" after a town is California
        return states
    country = country_named(key)
    return (*states, f"{country}/") if country else states


def states_named(key: str) -> tuple[str, ...]:
    return tuple(_states()[0].get(key, ()))


def state_name(area: str) -> str:
    return _states()[1][area]


def country_named(key: str) -> str | None:
    """The ISO code for a country's name, or for the code itself."""
    if key in _countries() or key in _states()[0]:
        return _countries().get(key)
    return _translated_countries().get(key)


def country_name(code: str) -> str:
    import pycountry

    country = pycountry.countries.get(alpha_2=code)
    return getattr(country, "common_name", None) or getattr(country, "name", code)


@functools.cache
def _countries() -> dict[str, str]:
    import pycountry

    return _INFORMAL_COUNTRIES | {
        key_of(name): country.alpha_2
        for country in pycountry.countries
        for field in ("alpha_2", "name", "common_name", "official_name")
        if (name := getattr(country, field, None))
    }


@functools.cache
def _translated_countries() -> dict[str, str]:
    import pycountry

    codes = {}
    for language in _LANGUAGES.split():
        words = gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [language], fallback=True)
        for country in pycountry.countries:
            codes[key_of(words.gettext(country_name(country.alpha_2)))] = country.alpha_2
    return codes


@functools.cache
def _states() -> tuple[dict[str, list[str]], dict[str, str]]:
    """The areas for each key, and the name of each area."""
    import pycountry

    english = gettext.translation("iso3166-2", pycountry.LOCALES_DIR, ["en"], fallback=True)
    parents = {state.code: state.parent_code for state in pycountry.subdivisions}

    def path(code: str) -> str:
        parent = parents.get(code)
        return f"{path(parent) if parent else code[:2] + '/'}{code[3:]}/"

    areas: dict[str, list[str]] = defaultdict(list)
    names = {}
    for state in pycountry.subdivisions:
        area = path(state.code)
        # ISO adds other spellings and notes: "Wales [Cymru GB-CYM]", "Madrid, Comunidad de".
        spellings = [
            re.split(r" \[|,| \(", name)[0] for name in (english.gettext(state.name), state.name)
        ]
        names[area] = spellings[0]
        if state.country_code in _ABBREVIATING:
            spellings.append(state.code[3:])
        for key in set(map(key_of, spellings)):
            areas[key].append(area)
    for key, area in _INFORMAL_STATES.items():
        areas[key] = [area]
    return dict(areas), names

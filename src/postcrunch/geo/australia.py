"""What a gazetteer of Australian suburbs leaves unsaid: states, region names and districts."""

COUNTRY_CODES = ("AU", "CC", "CX", "NF")  # three of the territories have codes of their own
OTHER_TERRITORIES = "other territories, christmas island, norfolk island, jervis bay territory"

# By the digit that starts a region's code: the area, and its spellings with the full name first.
_STATES = {
    "1": ("AU/NSW/", "New South Wales, nsw"),
    "2": ("AU/VIC/", "Victoria, vic"),
    "3": ("AU/QLD/", "Queensland, qld"),
    "4": ("AU/SA/", "South Australia, sa"),
    "5": ("AU/WA/", "Western Australia, wa"),
    "6": ("AU/TAS/", "Tasmania, tas"),
    "7": ("AU/NT/", "Northern Territory, nt"),
    "8": ("AU/ACT/", "Australian Capital Territory, act"),
    "9": ("AU/OT/", OTHER_TERRITORIES),
}
_COUNTRY_NAMES = ("australia", "au", "aus", "australie", "australien")
AREAS: dict[str, tuple[str, ...]] = dict.fromkeys(_COUNTRY_NAMES, ("AU/",)) | {
    name.lower(): (area,) for area, names in _STATES.values() for name in names.split(", ")
}

CAPITALS = {
    "sydney": "1gsyd",
    "melbourne": "2gmel",
    "brisbane": "3gbri",
    "adelaide": "4gade",
    "perth": "5gper",
    "hobart": "6ghob",
    "darwin": "7gdar",
    "canberra": "8acte",
}
_RURAL = ("1rnsw", "2rvic", "3rqld", "4rsau", "5rwau", "6rtas", "7rnte")
REGION_NAMES = (
    {region: f"Greater {city.title()}" for city, region in CAPITALS.items()}
    | {region: f"Rest of {_STATES[region[0]][1].split(',')[0]}" for region in _RURAL}
    | {"8acte": "Australian Capital Territory", "9oter": "Other Territories"}
)
STATE_OF_REGION = {region: (_STATES[region[0]][0],) for region in REGION_NAMES}
ONLY_REGION = {"AU/ACT/": "8acte", "AU/OT/": "9oter"}

# Well-known districts and islands that are no suburb, and the region that each lies in.
DISTRICTS = {
    "blue mountains": "1gsyd",
    "central coast": "1gsyd",
    "northern beaches": "1gsyd",
    "camden haven": "1rnsw",
    "hunter valley": "1rnsw",
    "mornington peninsula": "2gmel",
    "yarra valley": "2gmel",
    "phillip island": "2rvic",
    "bribie island": "3gbri",
    "gold coast": "3rqld",
    "sunshine coast": "3rqld",
    "hervey bay": "3rqld",
    "hamilton island": "3rqld",
    "magnetic island": "3rqld",
    "adelaide hills": "4gade",
    "barossa valley": "4rsau",
    "kangaroo island": "4rsau",
    "uluru": "7rnte",
}

# Localities that share a country's name. Alone, such a name is Twitter's name for the country.
COUNTRY_NAMESAKES = ("bolivia", "congo", "denmark", "egypt", "norway")

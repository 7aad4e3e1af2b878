"""How tags, links, people, languages and zones are named on a page, and where each leads."""

import functools
import re
import zoneinfo
from datetime import date, datetime, time

from postcrunch.pages.frame.cards import Name, Row
from postcrunch.pages.frame.visit import Links

PLATFORMS = {"twitter": "X (Twitter)", "tiktok": "TikTok", "youtube": "YouTube"}
# X's own codes, and those that ISO 639 has withdrawn.
_OTHER_LANGUAGES = {"und": "Undetermined", "zxx": "No language", "qme": "Media only"}
_OTHER_LANGUAGES |= {"qam": "Mentions only", "qht": "Hashtags only", "qct": "Cashtags only"}
_OTHER_LANGUAGES |= {"qst": "Very short text", "in": "Indonesian", "iw": "Hebrew"}


def tag_name(tag: str, links: Links) -> Name:
    return Name(f"#{tag}", links.to("/tags", tag=tag))


def domain_name(domain: str, links: Links) -> Name:
    return Name(domain, links.to("/domain", name=domain))


def community_name(community: str, platform: str, links: Links) -> Name:
    return Name(community, links.to("/community", name=community, on=platform))


def account_name(handle: str | None, id: str | None, platform: str | None, links: Links) -> Name:
    """Any of the three may be unknown. `id` may be a node, which is a handle where no id is."""
    who = id or (handle and f"@{handle}")
    href = who and links.to("/account", who=f"{platform}:{who}" if platform else who)
    unnamed = f"Account {id}" if id and id.isdigit() else id or "Unknown author"
    return Name(f"@{handle}" if handle else unnamed, href or None)


def is_id(known: str) -> bool:
    """Of what is an account's handle, or else its id."""
    return known.isdigit() or ":" in known


def member_name(known: str, platform: str | None, links: Links) -> Name:
    handle, id = (None, known) if is_id(known) else (known, None)
    return account_name(handle, id, platform, links)


def post_link(id: str | None, platform: str | None, links: Links) -> str | None:
    return links.to("/post", id=f"{platform}:{id}" if platform else id) if id else None


def outside_link(url: str, title: str | None = None) -> Name:
    """Any other scheme could run a script or a program, so it stays text."""
    href = url if re.match(r"https?://", url, re.IGNORECASE) else None
    return Name(title or url, href, url if title else None, outside=True)


def poster(row: Row) -> str:
    return f"{row['platform']}:{row['author_id'] or '@' + (row['handle'] or '')}"


def platform_name(platform: str) -> str:
    return PLATFORMS.get(platform.lower(), platform.capitalize())


@functools.cache
def languages() -> dict[str, str]:
    """Those with a code of two letters, in the order of their names."""
    import pycountry

    names = {x.alpha_2: x.name for x in pycountry.languages if hasattr(x, "alpha_2")}
    plain = {code: x.partition(" (")[0].removeprefix("Modern ") for code, x in names.items()}
    return dict(sorted(plain.items(), key=lambda pair: pair[1]))


def language_name(code: str) -> str:
    import pycountry

    base, _, variant = code.partition("-")
    name = _OTHER_LANGUAGES.get(base.lower()) or languages().get(base.lower())
    if not (name := name or getattr(pycountry.languages.get(alpha_3=base), "name", None)):
        return code
    return f"{name} ({country_name(variant)})" if variant else name


def country_name(code: str) -> str:
    import pycountry

    known = pycountry.countries.get(alpha_2=code)
    return getattr(known, "common_name", known.name) if known else code


def day_name(moment: datetime) -> str:
    return f"{moment.day} {moment:%b} {moment.year}"


def month_name(month: str) -> str:
    return f"{date.fromisoformat(month + '-01'):%B %Y}"


def time_name(moment: datetime) -> str:
    return f"{day_name(moment)}, {moment:%H:%M %Z}"


def moment_name(value: str) -> str:
    moment = datetime.fromisoformat(re.sub(r"^\d{4}-\d\d$", r"\g<0>-01", value))
    clock = f", {moment:%H:%M}" * (moment.time() != time()) + f":{moment:%S}" * bool(moment.second)
    return day_name(moment) + clock


def period_name(value: str, by: str) -> str:
    start = moment_name(value)
    if by in ("month", "year"):
        return start.split(maxsplit=1 if by == "month" else 2)[-1]
    if by in ("day", "week"):
        return "Week of " * (by == "week") + start
    return start if "," in start else f"{start}, 00:00"


def size_name(count: float) -> str:
    power = min((len(str(int(count))) - 1) // 3, 4)
    return f"{count / 1000**power:.3g} {('bytes', 'kB', 'MB', 'GB', 'TB')[power]}"


def shortened(label: str, most: int) -> str:
    return label if len(label) <= most else label[: most - 1] + "…"


def zone_name(zone: str) -> str:
    """The city comes first, so that typing it finds it in a list."""
    area, _, city = zone.replace("_", " ").rpartition("/")
    return f"{city} ({area.replace('/', ', ')})" if area else city


@functools.cache
def zones() -> dict[str, str]:
    known = (x for x in zoneinfo.available_timezones() if "/" in x and not x.startswith("Etc/"))
    return {x: zone_name(x) for x in sorted(known, key=zone_name)}

"""The layout of Wuclan's flat records, and reading them back as records of other dialects."""

import html
import re
from typing import Any

from postcrunch import model
from postcrunch.dialects.base import Table, Value, accounts
from postcrunch.dialects.tweets import PLATFORM
from postcrunch.scan import Path

_USER = "id seen_at "
_STYLE = (
    "profile_background_color profile_text_color profile_link_color profile_sidebar_border_color "
    "profile_sidebar_fill_color profile_background_tile profile_background_image_url "
)
# The fields after the class name, by the names of the columns that they come from.
LAYOUTS = {
    name: tuple(columns.split())
    for name, columns in {
        "a_follows_b": "source_id target_id",
        "a_favorites_b": "source_id target_id post_id",
        "tweet": "id created_at author_id favorited truncated reply_to_author_id reply_to_id "
        "api_text api_source reply_to_author_handle",
        "twitter_user": _USER + "handle protected followers following posts favourites created_at",
        "twitter_user_profile": _USER + "name short_url location description time_zone utc_offset",
        "twitter_user_style": _USER + _STYLE + "profile_image_url",
        "twitter_user_partial": _USER + "handle protected followers name short_url location "
        "description profile_image_url",
    }.items()
}
FLAGS = ("favorited", "truncated", "protected", "profile_background_tile")


def scrape_time(digits: str) -> str | None:
    """`YYYYMMDDHHMMSS` as ISO 8601."""
    return re.sub(r"^(\d{4})(..)(..)(..)(..)(..)$", r"\1-\2-\3T\4:\5:\6Z", digits) or None


def _value(column: str, cell: str) -> Any:
    if not cell or column.endswith("_at"):
        return scrape_time(cell)
    if column in FLAGS:
        return cell == "1"
    if column == "id" or column.endswith("_id"):
        return cell.lstrip("0") or "0"
    return re.sub(
        r"&#(\d{1,7});|&\w+;", lambda x: chr(int(x[1])) if x[1] else html.unescape(x[0]), cell
    )


def parse_flat(fields: list[str]) -> dict[str, Any] | None:
    """None if the line is no flat record."""
    kind = fields[0].partition("-")[0]
    if kind not in LAYOUTS:
        return None
    if not any(fields[len(LAYOUTS[kind]) + 1 :]):  # spreadsheets pad short lines
        fields = fields[: len(LAYOUTS[kind]) + 1]
    if len(fields) - 1 != len(LAYOUTS[kind]):
        raise ValueError(f"a {kind} record has {len(LAYOUTS[kind])} fields, not {len(fields) - 1}")
    row = {name: _value(name, cell) for name, cell in zip(LAYOUTS[kind], fields[1:], strict=True)}
    if kind == "tweet":
        return row | {
            "id_str": row["id"],
            "text": row["api_text"] or "",
            "source": row["api_source"],
            "from_user_id": row["author_id"],
            "in_reply_to_status_id": row["reply_to_id"],
            "in_reply_to_user_id": row["reply_to_author_id"],
            "in_reply_to_screen_name": row["reply_to_author_handle"],
        }
    if kind.startswith("a_"):
        return row | {"platform": PLATFORM, "kind": "likes" if "post_id" in row else "follows"}
    return {"wuclan_request": kind, "wuclan_contents": row}


def account_table(record: Path) -> Table:
    """A user, profile, style or partial record: a sighting of just its own fields."""
    row = record["wuclan_contents"].where(record["wuclan_request"].begins('"twitter_user'))
    columns: dict[str, Value] = {}
    for name in (x for kind in LAYOUTS if kind.startswith("twitter_user") for x in LAYOUTS[kind]):
        if name in model.SCHEMAS["accounts"].names:
            columns[name] = row[name]
        else:
            columns[name] = row[name].flag() if name in FLAGS else row[name].text()
    columns |= {"id": row["id"].integer(), "url": row["short_url"]}
    return accounts(PLATFORM, row, **columns, flat_record=record["wuclan_request"].text())

"""What a sample shows: whether a column can be a field, and how the table spells its values."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.dialects.tables import cells, dates, nested
from postcrunch.dialects.tables.dates import Calendar
from postcrunch.dialects.tables.fields import kinds_of
from postcrunch.dialects.tables.sample import holds_objects, share
from postcrunch.native.arrays import to_numpy

ENOUGH = 20  # rows, to go by what none of them has
FIRST_TWEET_MS, SNOWFLAKE_TIME_BIT = 1_288_834_974_657, 22
DAY_MICROS = 86_400_000_000
_FLAG = "(?i)^(" + "|".join(map(re.escape, cells.TRUE_WORDS + cells.FALSE_WORDS)) + ")$"
_FIT_ANYTHING = "media", "media_keys", "point", "place_box", "references", "edit_history_tweet_ids"
_TRUTH, _NUMBER = "(?i)^(true|false)$", r"^-?[\d.]+$"
_NO_HANDLE = f"^did:|^https?://|^(undefined|anyuser)$|{_TRUTH}"  # a made-up address has those two


def _type_of(field: str) -> pa.DataType | None:
    for table, name in (("posts", field), ("accounts", field.removeprefix("author_"))):
        if name in model.SCHEMAS[table].names:
            return model.SCHEMAS[table].field(name).type
    return None


def fits(field: str, filled: pa.Array) -> bool:
    """Whether these cells, of which there is at least one, can be that field."""
    kind = _type_of(field := field.removeprefix("original_"))
    if field in ("tags", "mentions", "langs", "links"):
        found = nested.items(filled, of_links=field == "links").values
        if field == "links":
            return not len(found) or cells.is_nested(found) or share(found, r"\w\.\w|://") > 0.5
        return share(found, f"{_NUMBER}|{_TRUTH}") < 0.9
    if field in _FIT_ANYTHING:
        return True
    if holds_objects(filled):
        return False
    if kind == model.TIME:
        return is_time(filled)
    if kind in (model.COUNT, model.NUMBER):
        read = cells.counts if kind == model.COUNT else cells.numbers
        return read(filled).values.null_count < len(filled)
    if model.is_id(field):
        return share(filled, rf"{_TRUTH}|[a-zA-Z] [a-zA-Z]") < 0.5
    if field == "kind":
        return kinds_of(filled).null_count < len(filled)
    if field.startswith("is_"):
        return share(filled, _FLAG) > 0.5
    if field == "clock":
        return share(filled, r"^\d\d?:\d\d") > 0.5
    if field == "text":
        return share(filled, f"{_NUMBER}|{_TRUTH}") < 0.9
    return not field.endswith("handle") or share(filled, _NO_HANDLE) < 0.5


def serves(field: str, filled: pa.Array) -> bool:
    """Whether no better column need be looked for."""
    if field == "id" and (share(filled, r"^\d{1,7}$") == 1 or are_ruined(filled)):
        return False
    return bool(len(filled)) and not (field.endswith("handle") and are_names(filled))


def is_time(filled: pa.Array) -> bool:
    if dates.order_shown(filled) is None:
        return True
    return dates.times(filled, Calendar(), quiet=True).values.null_count < len(filled)


def are_names(filled: pa.Array) -> bool:
    """Display names, and no handles."""
    return share(filled, " ") > 0.05


def are_rounded(filled: pa.Array) -> bool:
    """Spreadsheets keep 15 digits of a number, and JavaScript prints 17."""
    texts = cells.as_text(filled).unique()
    long = texts.filter(pc.match_substring_regex(texts, r"^\d{18,19}$"))
    return len(long) >= 5 and share(long, "00$") == 1


def are_ruined(filled: pa.Array) -> bool:
    return share(filled, cells.RUINED) > 0.5 or are_rounded(filled)


def blank_id(filled: pa.Array) -> str:
    """What an exporter writes in a column of references for none."""
    return next((x for x in ("0", "-1") if share(filled, rf"^{x}(\.0)?$") > 0.3), "")


def id_prefix(filled: pa.Array) -> str:
    """The letters that people put before an id, so that it is not taken for a number."""
    if share(filled, r"^(?i:x|_|id[:_ ]?|tweet_?id[:_ ]?)\d{8,}$") < 1:
        return ""
    prefixes = pc.utf8_rtrim(filled, "0123456789").unique()
    return prefixes[0].as_py() if len(prefixes) == 1 else ""


def text_form(filled: pa.Array) -> str:
    if share(filled, r"""(?s)^b(['].*[']|".*")$""") > 0.5:
        return "bytes"
    return "html" if share(filled, r"(?s)^<p[ >].*</p>$") > 0.5 else ""


def are_tweet_times(ids: pa.Array, times: pa.Array) -> bool:
    """A tweet's id holds its time, which a table may give in any zone."""
    if ids.type != model.COUNT:
        return False
    known = cells.is_given(ids) & cells.is_given(times) & (to_numpy(ids) > 1 << 50)
    micros = ((to_numpy(ids)[known] >> SNOWFLAKE_TIME_BIT) + FIRST_TWEET_MS) * 1000
    close = np.abs(micros - to_numpy(times)[known]) < 2 * DAY_MICROS
    return bool(known.any() and close.mean() > 0.9)


def are_no_tweet_ids(filled: pa.Array) -> bool:
    """Such as the numbers of rows, which another file would use again."""
    return len(filled) >= ENOUGH and share(filled, r"^\d{1,7}(\.0)?$") > 0.9

"""The user's own columns: their names, and how their values get one type.

No chunk can know what the others hold. So a value travels spelled: a string with a `"` before it,
and anything else as its JSON. The type follows once all values have been seen.
"""

import re
from collections.abc import Iterable

from postcrunch import model
from postcrunch.model import sql
from postcrunch.model.identity import fold

# Before a name, this keeps it apart from any in our own queries. Alone, it asks for them all.
KEPT = "kept:"
SPELLED, TEXT, LIST, TIME = "spelled", "varchar", "varchar[]", "timestamptz"
Types = dict[str, str]  # by the name that the user gave
LONGEST_NAME = 200

_TAKEN = {*model.ASKABLE.names, model.ORDER, model.LENDERS, "group"}
_SMALL, _BLANK = "small", "blank"  # a whole number that a double holds; a word for a missing value
_ISO_TIME = r'"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?'


def inside(name: str) -> str:
    """SQL for the column in a run's views."""
    return sql.name(KEPT + name)


def outside(name: str) -> str:
    """What the column is called in an answer and in a store."""
    return f"kept_{name}" if fold(name) in _TAKEN else name


def column_called(name: str) -> str:
    """The column of a run's views that an answer calls so, in any case."""
    if name.lower() in model.ASKABLE.names:
        return name.lower()
    return KEPT + given_as(name)


def given_as(name: str) -> str:
    """The user's own name for the column that an answer calls so."""
    bare = name.removeprefix("kept_")
    return bare if outside(bare) == name else name


def is_name(given: str) -> bool:
    """SQL has no way to spell a NUL or a surrogate in one."""
    return 0 < len(given.strip()) <= LONGEST_NAME and not re.search("[\0\ud800-\udfff]", given)


def spelling_among(types: Types, name: str) -> str:
    """A name may be given in any case, and SQL ignores only that of ASCII letters."""
    return next((x for x in types if fold(x) == fold(name)), name)


def kind_of(value: str) -> str:
    """SQL for what a spelled value could be."""
    return f"""case
        when {value} in ('true', 'false') then 'boolean'
        when {value} in ('"NA', '"N/A', '"NaN', '"nan', '"None', '"null', '"NULL') then '{_BLANK}'
        when regexp_full_match({value}, '-?\\d{{1,15}}') then '{_SMALL}'
        when regexp_full_match({value}, '-?\\d+')
            then if(try_cast({value} as bigint) is null, '{TEXT}', 'bigint')
        when regexp_full_match({value}, '-?\\d[-+.eE\\d]*')
            and isfinite(try_cast({value} as double)) then 'double'
        when regexp_full_match({value}, '{_ISO_TIME}') and {typed(value, TIME)} not null
            then '{TIME}'
        when starts_with({value}, '[')
            and try(json_structure({value})) in ('["VARCHAR"]', '["NULL"]') then '{LIST}'
        else '{TEXT}' end"""


def type_for(kinds: Iterable[str], stored: str | None = None) -> str:
    """The type that holds values of all these kinds, and any of the `stored` type."""
    found = {*kinds, stored or _BLANK} - {_BLANK}
    if found and found <= {_SMALL, "bigint"}:
        return "bigint"
    if found == {_SMALL, "double"}:
        return "double"
    return found.pop() if len(found) == 1 else TEXT


def typed(value: str, kind: str) -> str:
    """SQL for a spelled value as this type."""
    if kind == TEXT:
        return f"if(starts_with({value}, '\"'), substr({value}, 2), {value})"
    if kind == TIME:  # with no zone of its own it is UTC, whatever --tz says
        zoned = f"regexp_matches({value}, ':\\d\\d(\\.\\d+)?(Z|[+-][\\d:]+)$')"
        whole = f"regexp_replace(substr({value}, 2), '^(.{{16}})($|[Z+-])', '\\1:00\\2')"
        return f"try_cast({whole} || if({zoned}, '', 'Z') as {TIME})"
    if kind == LIST:
        return f"try(json({value})::{LIST})"
    return f"try_cast({value} as {kind})"


def spelled(value: str, kind: str) -> str:
    """SQL for the way back."""
    if kind == SPELLED:
        return value
    if kind == TEXT:
        return f"('\"' || {value})"
    if kind == TIME:
        moment = f"make_timestamp(epoch_us({value}))::varchar"
        return f"('\"' || replace({moment}, ' ', 'T') || 'Z')"
    return f"to_json({value})::varchar" if kind == LIST else f"{value}::varchar"

"""When two spellings are one name, two rows one post, and two posts by one author."""

import re
from typing import NamedTuple

UNKNOWN_PLATFORM = "other"
FINGERPRINT = "fingerprint"  # not a stored column: it stands in for an id that proves too little
MADE_ID = "row-"  # how the id starts that is made for a row with none
REPOST_PREFIX = r"^RT @(?P<handle>\w[\w.@-]*):"  # which names the original's author


def fold(text: str) -> str:
    """Unicode's full case folding. In SQL it is the macro of the same name."""
    return text.casefold()


def fold_tag(tag: str) -> str:
    return fold(tag.strip().lstrip("#＃").strip())


def community_names(given: str) -> set[str]:
    """The folded names that a user may mean. A Reddit profile is the subreddit u_NAME."""
    name = fold(given.strip())
    if found := re.fullmatch(r"/?(r|u|user)/([\w.:-]+)/?", name):
        return {name, found[2] if found[1] == "r" else f"u_{found[2]}"}
    return {name}


# Every character whose folding is not DuckDB's lower case is in these ranges, or is ß, ς or İ.
_RARE_RANGES = (
    "\u00b5\u00b5 \u0149\u0149 \u017f\u017f \u01f0\u01f0 \u0345\u0345 \u0390\u0390 \u03b0\u03b0 "
    "\u03d0\u03f5 \u0587\u0587 \u13a0\u13fd \u1c80\u1c88 \u1e96\u1e9e \u1f50\u1ffc \uab70\uabbf "
    "\ufb00\ufb17"
)
_RARE = "".join(f"{x[0]}-{x[1]}" for x in _RARE_RANGES.split())
_IN_RANGES = (chr(x) for y in _RARE_RANGES.split() for x in range(ord(y[0]), ord(y[1]) + 1))
_UNLIKE = "ßςİ" + "".join(x for x in _IN_RANGES if x.lower() != fold(x))
_FOLDED = "".join(f"{fold(x):3}" for x in _UNLIKE)
# Each use is planned anew, which takes a millisecond or more, so it had better stay short.
FOLD_MACRO = f"""
create macro fold(text) as case
    when strlen(text) = length(text) then lower(text)
    when regexp_matches(text, '[ßςİ{_RARE}]') is not true then lower(text)
    when not regexp_matches(text, '[{_RARE}]')
        then replace(replace(lower(replace(text, 'İ', '{fold("İ")}')), 'ß', 'ss'), 'ς', 'σ')
    else concat_ws('', list_transform(string_split(text, ''), lambda one: case
        when contains('{_UNLIKE}', one)
        then rtrim(substr('{_FOLDED}', 3 * instr('{_UNLIKE}', one) - 2, 3)) else lower(one) end))
    end;
"""

FOLDED_HANDLE = "fold(ltrim(author_handle, '@'))"  # a version 1 store may hold the @
_AUTHOR = f"coalesce(author_id, {FOLDED_HANDLE})"


def id_from_content(time: str) -> str:
    """SQL for the id of a row with none. It is null unless author, time and text are all there."""
    return f"'{MADE_ID}' || md5({_AUTHOR} || chr(0) || {time} || chr(0) || text)"


def id_from_place(number: str, time: str) -> str:
    """SQL for the id of a row that lacks one of those too."""
    return f"'{MADE_ID}' || {number} || '-' || left({_digest(time)}, 8)"


def _digest(*parts: str) -> str:
    return f"md5(concat({', chr(0), '.join([*parts, _AUTHOR, 'text'])}))"


# Version 1 stores name every row with no id by its place, and by another digest.
PLACED_ID = rf"{MADE_ID}\d+-\w{{8}}"
FINGERPRINT_COLUMNS = {"platform", "id", "author_id", "author_handle", "created_at", "text"}
FINGERPRINT_SQL = f"""case
    when regexp_full_match(id, '{PLACED_ID}') then coalesce(
        {id_from_content("epoch_us(created_at)")},
        {_digest("left(id, -9)", "epoch_us(created_at)")})
    when platform = '{UNKNOWN_PLATFORM}' and not starts_with(id, '{MADE_ID}')
        then md5(concat(id, chr(0), {_AUTHOR}, chr(0), text)) end"""


class Name(NamedTuple):
    """An id or handle as a user gives it, perhaps as PLATFORM:NAME."""

    platform: str | None
    text: str

    @classmethod
    def of(cls, given: str) -> "Name":
        # Many ids hold colons: did:plc:..., tag:host,2017:..., at://... and https://...
        found = re.fullmatch(
            r"(?s)(?:(?!did:|tag:)([a-zA-Z][\w-]*):(?!//))?(?:@|/?u/)?(.*)", given.strip()
        )
        assert found
        return cls(found[1] and found[1].lower(), found[2])

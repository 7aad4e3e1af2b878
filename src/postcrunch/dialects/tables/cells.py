"""A column of cells as values, without what spreadsheets and exporters have done to them.

Cells are text, or whatever type Parquet gave them. The usual spelling is read by a kernel, and only
the cells that it cannot read are looked at again.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postcrunch.dialects import values
from postcrunch.dialects.tables.integer_kernel import read_integers
from postcrunch.dialects.tables.literal_kernel import NULL_WORDS
from postcrunch.native import Bools, Bytes, Int32s, kernel
from postcrunch.native.arrays import (
    list_offsets,
    pooled,
    string_buffers,
    strings,
    to_arrow,
    to_numpy,
    to_strings,
)
from postcrunch.native.primitives import get
from postcrunch.scan.decode import BAD, GOOD
from postcrunch.text.markup import rewrite_where

BLANKS = strings(("", "-", "absent", "none", "undefined", "#N/A", "n/a", *NULL_WORDS))
RUINED = r"^(\d[.,]\d+[eE]\+?\d\d|\d[eE]\+\d\d|\d{16,}\.0)$"
TRUE_WORDS = ("true", "t", "1", "1.0", "yes", "y", "wahr", "vrai", "verdadero", "vero", "waar")
FALSE_WORDS = ("false", "f", "0", "0.0", "no", "n", "falsch", "faux", "falso", "onwaar")
EXACT_FLOATS = 1 << 53
SPACES = " \t\r\n\N{NO-BREAK SPACE}"
_EXTENDED_JSON = r"""^(?:\{\s*['"]\$\w+['"]\s*:\s*)+['"]?([^'"{}]*?)['"]?(?:\s*\})+$"""
_CALL = r"""^(?:ISODate|Timestamp|NumberLong|NumberInt|Int64|ObjectId)\(['"]?([^'"]*)['"]?.*\)$"""
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$"
_GROUPED = r"^-?\d{1,3}([,.'\pZ]\d{3})+$"


class Read(NamedTuple):
    values: pa.Array
    bad: Bools | None = None  # the cells that said something, and gave no value


def has(texts: pa.Array, pattern: str) -> Bools:
    return to_numpy(pc.match_substring_regex(texts, pattern))


def may_hold(texts: pa.Array, part: bytes) -> bool:
    """One quick look at all their bytes."""
    data = string_buffers(texts)[1]
    found = np.flatnonzero(data[: max(len(data) - len(part) + 1, 0)] == part[0])
    for step in range(1, len(part)):
        found = found[data[found + step] == part[step]]
    return bool(len(found))


def is_text(cells: pa.Array) -> bool:
    return pa.types.is_string(cells.type)


def is_nested(cells: pa.Array) -> bool:
    return pa.types.is_nested(cells.type)


def as_text(cells: pa.Array) -> pa.Array:
    if is_text(cells):
        return cells
    if is_nested(cells):
        return pa.nulls(len(cells), pa.string())
    if pa.types.is_floating(cells.type):  # whole numbers that had gaps between them
        numbers = to_numpy(cells.cast(pa.float64()))
        with np.errstate(invalid="ignore"):
            whole = (np.abs(numbers) < EXACT_FLOATS) & (numbers == np.floor(numbers))
        exact = to_arrow(np.where(whole, numbers, 0).astype(np.int64), whole & is_given(cells))
        known = to_arrow(numbers, is_given(cells) & ~np.isnan(numbers))
        return pc.coalesce(exact.cast(pa.string()), known.cast(pa.string()))
    if "binary" in str(cells.type):
        return valid_text(*string_buffers(cells.cast(pa.binary()).fill_null(b"")))
    return cells.cast(pa.string())


def is_given(cells: pa.Array) -> Bools:
    return to_numpy(cells.is_valid()) if cells.null_count else np.ones(len(cells), bool)


def without(texts: pa.Array, nulls: Bools) -> pa.Array:
    """The same buffers, with more nulls."""
    return to_strings(*string_buffers(texts), is_given(texts) & ~nulls) if nulls.any() else texts


def where(cells: pa.Array, kept: Bools) -> pa.Array:
    return without(cells, ~kept) if is_text(cells) else values.masked(cells, kept)


@functools.cache
def _edges(characters: str) -> Bytes:
    return np.isin(np.arange(256), list(characters.encode())).view(np.uint8)


@kernel
def has_edges(offsets: Int32s, data: Bytes, edges: Bytes) -> int:
    """Whether any text starts or ends with one of the flagged bytes."""
    found = 0
    for row in range(len(offsets) - 1):
        start, end = get(offsets, row), get(offsets, row + 1)
        if start < end:
            found |= get(edges, get(data, start)) | get(edges, get(data, end - 1))
    return found


def words(cells: pa.Array, nulls: tuple[str, ...] = (), trim: str = SPACES) -> pa.Array:
    """Text, which is null if it is empty."""
    texts = as_text(cells)
    if trim and has_edges(*string_buffers(texts), _edges(trim)):
        texts = pc.utf8_trim(texts, trim)
    texts = without(texts, np.diff(list_offsets(texts)) == 0)
    return without(texts, to_numpy(pc.is_in(texts, strings(nulls)))) if nulls else texts


def handles(cells: pa.Array, nulls: tuple[str, ...] = (), trim: str = SPACES) -> pa.Array:
    texts = words(cells, nulls, trim)
    is_marked = has_edges(*string_buffers(texts), _edges("@"))
    return words(pc.ascii_ltrim(texts, "@"), (), "") if is_marked else texts


def bare(cells: pa.Array) -> pa.Array:
    """What is meant as a number or a time: out of MongoDB's wrappers, and null if it is blank."""
    texts = pc.utf8_trim(as_text(cells), SPACES)
    for wrapper, last in ((_EXTENDED_JSON, "}"), (_CALL, ")")):
        if pc.ends_with(texts, last).true_count:
            texts = pc.replace_substring_regex(texts, wrapper, r"\1")
    return without(texts, to_numpy(pc.is_in(texts, BLANKS)))


def mended(read: Read, cells: pa.Array, again: Callable[[pa.Array], Read]) -> Read:
    """With the bad cells read in another way."""
    if read.bad is None or not read.bad.any():
        return read
    chosen, bad = to_arrow(read.bad), read.bad.copy()
    found, still_bad = again(bare(cells.filter(chosen)))
    bad[read.bad] = False if still_bad is None else still_bad
    if found.null_count == len(found):
        return Read(read.values, bad)
    return Read(pc.replace_with_mask(read.values.cast(found.type), chosen, found), bad)


def _integers(cells: pa.Array) -> Read:
    if pa.types.is_integer(cells.type) and cells.type != pa.uint64():
        return Read(cells.cast(pa.int64()))
    texts = as_text(cells)
    out, verdicts = pooled(len(texts), np.int64), np.empty(len(texts), np.uint8)
    bad = read_integers(*string_buffers(texts), out, verdicts)
    if texts.null_count:
        verdicts *= is_given(texts)
    return Read(to_arrow(out, verdicts == GOOD), verdicts == BAD if bad else None)


def _ungrouped(texts: pa.Array) -> pa.Array:
    grouped = pc.match_substring_regex(texts, _GROUPED).fill_null(False)
    return rewrite_where(texts, grouped, lambda x: pc.replace_substring_regex(x, r"[^-\d]", ""))


def ids(cells: pa.Array, prefix: str = "", *, are_rounded: bool = False) -> Read:
    """Integers if all are. The bad ones are those that have been through a float."""
    if prefix and is_text(cells):
        marked = pc.starts_with(cells, prefix)
        cut = pc.binary_replace_slice(cells, 0, len(prefix.encode()), "")
        cells = cut if not marked.false_count else pc.if_else(marked, cut, cells)
    found, ruined = mended(_integers(cells), cells, _unusual_ids)
    if not are_rounded:
        return Read(found, ruined)
    long = has(as_text(found), r"^\d{16,}$")
    return Read(values.masked(found, ~long), long if ruined is None else long | ruined)


def _unusual_ids(texts: pa.Array) -> Read:
    if has(texts, r"^['=]|^-?\d[-\d,.'\pZeE+]*$").any():
        # Spreadsheets are told to keep digits as text by ' or =""
        guarded = r"""^(?:'|=")(\d+)['"]?$|^(\d{1,15})\.0$"""
        texts = _ungrouped(pc.replace_substring_regex(texts, guarded, r"\1\2"))
    texts = without(texts, ruined := has(texts, RUINED))
    found, others = _integers(texts)
    return Read(texts if others is not None and others.any() else found, ruined)


def counts(cells: pa.Array) -> Read:
    return mended(_integers(cells), cells, _unusual_counts)


def _unusual_counts(texts: pa.Array) -> Read:
    """`1,200`, R's `1e+05`, and `1.2K` as a page shows it."""
    texts = _ungrouped(texts)
    for letter, power in (("[kK]", "e3"), ("M", "e6")):
        texts = pc.replace_substring_regex(texts, rf"^([\d.,]+) ?{letter}$", rf"\1{power}")
    found = _decimals(texts).values
    amounts = np.where(is_given(found), to_numpy(found), 0.5)
    whole = (np.abs(amounts - np.round(amounts)) < 1e-6) & (np.abs(amounts) < EXACT_FLOATS)
    rounded = np.round(amounts * whole).astype(np.int64)
    return Read(to_arrow(rounded, whole), is_given(texts) & ~whole)


def numbers(cells: pa.Array) -> Read:
    if pa.types.is_floating(cells.type):
        found = to_numpy(cells.cast(pa.float64()))
        return Read(to_arrow(found, is_given(cells) & np.isfinite(found)))
    given = is_given(cells)
    return mended(Read(pa.nulls(len(cells), pa.float64()), given), cells, _decimals)


def _decimals(texts: pa.Array) -> Read:
    for written, meant in ((",", "."), ("\N{MINUS SIGN}", "-")):
        texts = pc.replace_substring(texts, written, meant)
    sound = has(texts, _NUMBER)
    found = pc.utf8_ltrim(values.masked(texts, sound), "+").cast(pa.float64())
    return Read(found, is_given(texts) & ~sound)


def by_spelling(cells: pa.Array, read: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """For a column of few distinct values."""
    coded = as_text(cells).dictionary_encode()
    return read(coded.dictionary).take(coded.indices)


def lower_words(cells: pa.Array) -> pa.Array:
    return by_spelling(cells, lambda x: pc.utf8_lower(bare(x)))


def flags(cells: pa.Array, unclear: bool = True) -> pa.Array:
    def read(spellings: pa.Array) -> pa.Array:
        found = pc.utf8_lower(bare(spellings))
        is_sure = to_numpy(pc.is_in(found, strings(FALSE_WORDS if unclear else TRUE_WORDS)))
        return to_arrow(is_sure ^ unclear, is_given(found))

    return cells if pa.types.is_boolean(cells.type) else by_spelling(cells, read)


def valid_text(offsets: Int32s, data: Bytes) -> pa.Array:
    """Null where it is empty. Escapes can spell bytes that are no UTF-8."""
    texts = to_strings(offsets, data, np.diff(offsets) > 0)
    try:
        texts.validate(full=True)
    except pa.ArrowInvalid:
        return strings(
            x and x.decode(errors="replace") for x in texts.view(pa.binary()).to_pylist()
        )
    return texts

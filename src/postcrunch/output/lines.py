"""CSV, JSON and JSON Lines. Whole batches of lines are spelled at once, on every worker."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.engine.sorting import Spell
from postcrunch.model import sql
from postcrunch.native.arrays import bytes_of, string, strings
from postcrunch.output.answer import Answer
from postcrunch.output.cells import text_cells
from postcrunch.output.clocks import time_texts
from postcrunch.output.joining import joined
from postcrunch.output.nested import as_json, is_plain, objects
from postcrunch.sources.threads import in_order


def zone_of(schema: pa.Schema) -> str:
    return next((x.type.tz for x in schema if pa.types.is_timestamp(x.type) and x.type.tz), "UTC")


def spelled(field: pa.Field) -> str:
    """SQL for a column, with a time in ISO 8601 and bytes as text."""
    column, kind = sql.name(field.name), field.type
    if pa.types.is_binary(kind):
        return f"coalesce(try(decode({column})), {column}::varchar)"
    if not pa.types.is_timestamp(kind) or not kind.tz:
        return column
    utc = kind.tz == "UTC"
    clock = f"make_timestamp(epoch_us({column}))" if utc else f"{column}::timestamp"
    offset = "'Z'" if utc else f"zone_offset(epoch({clock}) - epoch({column}))"
    return f"replace({clock}::varchar, ' ', 'T') || {offset}"


def _written(answer: Answer, spell: Spell) -> Iterator[memoryview]:
    if answer.lines is None:
        batches = in_order(spell, filter(len, answer.rows), answer.workers)
    else:
        batches = (batch[0] for batch in answer.lines)
    return (bytes_of(lines).data for lines in batches)


def _texts(
    batch: pa.RecordBatch,
    of_plain: Callable[[pa.Array], pa.Array],
    of_other: Callable[[pa.Field], str],
) -> list[pa.Array]:
    """Each column as text. Most need no query, and `of_other` gives the SQL for the rest."""
    found = {}
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        if column.null_count == len(column):
            found[name] = pa.nulls(len(column), model.TEXT)
        elif is_plain(column.type):
            found[name] = of_plain(column)
        elif (
            column.type == model.TIME
            and (times := time_texts(column)).null_count == column.null_count
        ):
            found[name] = of_plain(times)
    if others := [x for x in batch.schema if x.name not in found]:
        query, names = (
            ", ".join(f"({of_other(x)})::varchar" for x in others),
            [x.name for x in others],
        )
        found |= zip(
            names, sql.select(query, batch.select(names), zone_of(batch.schema)), strict=True
        )
    return [found[name] for name in batch.schema.names]


def _member(field: pa.Field) -> str:
    """JSON has no NaN, which only a query of the user's own can produce."""
    value = spelled(field)
    is_float = pa.types.is_floating(field.type)
    return f"to_json(if(isfinite({value}), {value}, null))" if is_float else f"to_json({value})"


def _json_lines(batch: pa.RecordBatch, around: str) -> pa.Array:
    members = zip(batch.schema.names, _texts(batch, as_json, _member), strict=True)
    return objects(members, len(batch), around)


def _jsonl_lines(batch: pa.RecordBatch) -> pa.Array:
    return _json_lines(batch, "{}\n")


def _json_items(batch: pa.RecordBatch) -> pa.Array:
    return _json_lines(batch, ",\n{}")


def write_jsonl(answer: Answer, file: BinaryIO) -> None:
    file.writelines(_written(answer, _jsonl_lines))


def write_json(answer: Answer, file: BinaryIO) -> None:
    if answer.single:
        return write_jsonl(answer, file)
    lines = _written(answer, _json_items)
    first = next(lines, None)
    file.writelines([b"[", first[1:] if first else b""])
    file.writelines(lines)
    file.write(b"\n]\n" if first else b"]\n")
    return None


def has_nanoseconds(field: pa.Field) -> bool:
    """At any depth. A user's SQL may give them, and only pandas has a type for them."""
    return "[ns]" in str(field.type)


def cell_of(field: pa.Field) -> str:
    """SQL for a column of a table, in which a list or a struct is JSON."""
    if pa.types.is_nested(field.type):
        return f"to_json({spelled(field)})::varchar"
    return f"({spelled(field)})::varchar" if has_nanoseconds(field) else spelled(field)


def _plain_cell(column: pa.Array) -> pa.Array:
    return column if column.type == model.TEXT else as_json(column)


def _csv_lines(batch: pa.RecordBatch) -> pa.Array:
    pieces: list[pa.Array | str] = []
    for kind, texts in zip(batch.schema.types, _texts(batch, _plain_cell, cell_of), strict=True):
        if texts.null_count < len(texts):
            is_number = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
            pieces.append(texts if is_number else text_cells(texts))
        pieces.append(",")
    return joined([*pieces[:-1], "\n"], len(batch))


SPELLERS: dict[str, Spell] = {"csv": _csv_lines, "json": _json_items, "jsonl": _jsonl_lines}


def write_csv(answer: Answer, file: BinaryIO) -> None:
    file.write(
        (",".join(text_cells(strings(answer.rows.schema.names)).to_pylist()) + "\n").encode()
    )
    file.writelines(_written(answer, _csv_lines))


def write_raw(answer: Answer, file: BinaryIO) -> None:
    """A line for each value of the one column, which holds bytes."""
    nothing, newline = (string(x).cast(pa.binary()) for x in ("", "\n"))
    for batch in filter(len, answer.rows):
        file.write(bytes_of(pc.binary_join_element_wise(batch[0], nothing, newline)).data)

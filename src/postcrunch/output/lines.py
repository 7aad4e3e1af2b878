"""CSV, JSON and JSON Lines. Whole batches of lines are spelled at once, on every worker."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from postcrunch import model
from postcrunch.engine.sorting import Spell
from postcrunch.model import sql
from postcrunch.native.arrays import string, string_buffers, strings
from postcrunch.output.answer import Answer
from postcrunch.output.cells import text_cells
from postcrunch.output.joining import joined
from postcrunch.output.nested import as_json, is_plain, leaves_of, objects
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
    for lines in batches:
        offsets, data = string_buffers(lines)
        yield data[offsets[0] : offsets[-1]].data


def _member(field: pa.Field) -> str:
    """JSON has no NaN, which only a query of the user's own can produce."""
    value = spelled(field)
    return f"if(isfinite({value}), {value}, null)" if pa.types.is_floating(field.type) else value


def _json_lines(batch: pa.RecordBatch, around: str) -> pa.Array:
    """Lists of counts, as a report has them, are worth spelling without the query."""
    schema, zone = batch.schema, zone_of(batch.schema)
    nested = (x for x in schema.types if pa.types.is_nested(x) and is_plain(x))
    if not any(model.COUNT in leaves_of(x) for x in nested):
        members = ", ".join(f"{sql.name(x.name)} := {_member(x)}" for x in schema)
        before, after = (x and sql.literal(x) for x in around.split("{}"))
        pieces = before, f"to_json(struct_pack({members}))::varchar", after
        return sql.select(" || ".join(filter(None, pieces)), batch, zone)[0]
    others = [x for x in schema if not is_plain(x.type)]
    query = ", ".join(f"to_json({_member(x)})::varchar" for x in others)
    texts = iter(sql.select(query, batch.select([x.name for x in others]), zone) if others else ())
    values = (next(texts) if x in others else as_json(batch[x.name]) for x in schema)
    return objects(zip(schema.names, values, strict=True), len(batch), around)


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


def _cells(batch: pa.RecordBatch, zone: str) -> Iterator[pa.Array | str]:
    """Text, whole numbers and empty columns are most of any answer, and need no query."""
    filled = [x for x in batch.schema if batch[x.name].null_count < len(batch)]
    others = [x for x in filled if not is_plain(x.type)]
    forms = (f"to_json({spelled(x)})" if pa.types.is_nested(x.type) else spelled(x) for x in others)
    query = ", ".join(f"({form})::varchar" for form in forms)
    texts = iter(sql.select(query, batch.select([x.name for x in others]), zone) if others else ())
    for field, column in zip(batch.schema, batch.columns, strict=True):
        if column.null_count == len(column):
            yield ""
            continue
        if field in others:
            text = next(texts)
        else:
            text = as_json(column) if pa.types.is_nested(field.type) else column.cast(model.TEXT)
        is_number = pa.types.is_primitive(field.type) or pa.types.is_decimal(field.type)
        yield text if is_number else text_cells(text)


def _csv_lines(batch: pa.RecordBatch) -> pa.Array:
    pieces = [x for cells in _cells(batch, zone_of(batch.schema)) for x in (cells, ",")]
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
        offsets, data = string_buffers(pc.binary_join_element_wise(batch[0], nothing, newline))
        file.write(data[offsets[0] : offsets[-1]].data)

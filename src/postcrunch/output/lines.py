"""CSV, JSON and JSON Lines. DuckDB spells whole batches of lines at once, on every worker."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from postcrunch import model, sql
from postcrunch.engine.executors import in_order
from postcrunch.native.arrays import string_buffers, strings, table_of
from postcrunch.output.answer import Answer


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


def _lines(answer: Answer, line: str) -> Iterator[memoryview]:
    zone = zone_of(answer.rows.schema)

    def spell(batch: pa.RecordBatch) -> memoryview:
        offsets, data = string_buffers(sql.select(line, batch, zone)[0])
        return data[offsets[0] : offsets[-1]].data

    return in_order(spell, filter(len, answer.rows), answer.workers)


def _object(schema: pa.Schema) -> str:
    """JSON has no NaN, which only a query of the user's own can produce."""
    members = (
        f"{sql.name(x.name)} := "
        + (
            f"if(isfinite({spelled(x)}), {spelled(x)}, null)"
            if pa.types.is_floating(x.type)
            else spelled(x)
        )
        for x in schema
    )
    return f"to_json(struct_pack({', '.join(members)}))::varchar"


def write_jsonl(answer: Answer, file: BinaryIO) -> None:
    file.writelines(_lines(answer, f"{_object(answer.rows.schema)} || chr(10)"))


def write_json(answer: Answer, file: BinaryIO) -> None:
    if answer.single:
        return write_jsonl(answer, file)
    lines = _lines(answer, f"',' || chr(10) || {_object(answer.rows.schema)}")
    first = next(lines, None)
    file.writelines([b"[", first[1:] if first else b""])
    file.writelines(lines)
    file.write(b"\n]\n" if first else b"]\n")
    return None


def _quoted(text: str) -> str:
    return f"""'"' || replace({text}, '"', '""') || '"'"""


def _cell(field: pa.Field) -> str:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first.

    Text with apostrophes before such a start gets one more, so that reading back can remove one.
    """
    value = spelled(field)
    if pa.types.is_nested(field.type):
        return _quoted(f"to_json({value})::varchar")
    if field.type not in (model.TEXT, pa.binary()) and not pa.types.is_dictionary(field.type):
        return f"({value})::varchar"
    text = f"replace({value}::varchar, chr(0), chr(65533))"
    formula = f"""regexp_matches({value}::varchar, '^''*[-=+@\\t\\r]')"""
    special = f"""regexp_matches({value}::varchar, '^$|^[-=+@ '']|[",;\\t\\r\\n\\x00]')"""
    guarded = _quoted(f"if({formula}, '''', '') || {text}")
    return f"case when {special} then {guarded} else {value}::varchar end"


def write_csv(answer: Answer, file: BinaryIO) -> None:
    schema = answer.rows.schema
    names = sql.select(_cell(pa.field("name", model.TEXT)), table_of(name=strings(schema.names)))[0]
    file.write((",".join(names.to_pylist()) + "\n").encode())
    cells = ", ',', ".join(map(_cell, schema))
    file.writelines(_lines(answer, f"concat({cells}, chr(10))"))

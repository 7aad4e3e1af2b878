"""The manifest: the one file that says what a store holds."""

import json
import zlib
from dataclasses import dataclass, field
from typing import Any

from postcrunch import model
from postcrunch.errors import InputError, PostcrunchError

FORMAT, VERSION = "postcrunch-store", 2
TABLES = (*model.SCHEMAS, "rejected")
FOOTER = ""  # among a part's `checks`


@dataclass(frozen=True)
class Part:
    path: str  # within the store
    table: str
    platform: str  # empty for rejected records
    rows: int
    size: int
    checks: dict[str, list[int]]  # each column's offset, length and CRC-32
    first: int | None = None  # the earliest and latest post, in microseconds since 1970
    last: int | None = None
    unnamed_authors: bool = False  # some posts have no author id
    positions: list[int] = field(default_factory=list)  # the lowest and highest
    ids: list[Any] = field(default_factory=list)  # the same, of posts whose ids are in order
    tail_of: str = ""  # the file whose half-written last record this is
    schema: int = 1  # the version of the model that it was written with
    kept: dict[str, str] = field(default_factory=dict)  # the user's own columns, and their types


@dataclass(frozen=True)
class SourceState:
    """A file as it was when it was last read."""

    size: int
    modified_ns: int
    changed_ns: int  # unlike the modification time, no tool can set it back
    fingerprint: str
    settings: str  # a digest of the filters and column names that it was read with
    resume: int = 0  # where the next record starts, if the file is plain JSON
    cut: int = 0  # how many records from there on were rejected as half-written
    last_rows: list[int] = field(default_factory=list)  # positions, if it is not JSON
    schema: int = 1  # the version of the model that it was read into
    # Each kind and value of `Finding`, with its rows. An older release did not record them.
    findings: dict[str, dict[str, int]] | None = None


@dataclass
class Manifest:
    version: int = VERSION  # as it was read. It is always written in the newest.
    generation: int = 0
    committed: int = 0  # in seconds since 1970
    tasks: int = 0  # how many task numbers the positions of stored rows use
    ledger: dict[str, int] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    sources: dict[str, SourceState] = field(default_factory=dict)
    forgotten: dict[str, list[str]] = field(default_factory=dict)  # digests of names, by kind

    def of(self, table: str) -> list[Part]:
        return [part for part in self.parts if part.table == table]

    def rows(self, table: str) -> int:
        return sum(part.rows for part in self.of(table))

    @property
    def platforms(self) -> list[str]:
        return sorted({part.platform for part in self.parts} - {""})

    @property
    def kept(self) -> dict[str, str]:
        return {name: kind for part in self.parts for name, kind in part.kept.items()}

    def encode(self) -> bytes:
        body = json.dumps({"format": FORMAT} | vars(self) | {"version": VERSION}, default=vars)
        return f'{body[:-1]}, "crc32": {zlib.crc32(body[:-1].encode())}}}\n'.encode()

    @classmethod
    def decode(cls, data: bytes, folder: str) -> "Manifest":
        try:
            fields: dict[str, Any] = json.loads(data)
            version = fields["version"]
            if version > VERSION:
                raise InputError(
                    f"the store {folder} has format version {version}, and this postcrunch reads "
                    f"up to version {VERSION}: upgrade postcrunch"
                )
            if fields.pop("crc32") != zlib.crc32(data.rpartition(b', "crc32"')[0]):
                raise ValueError("its checksum is wrong")
            del fields["format"]
            fields["parts"] = [Part(**part) for part in fields["parts"]]
            fields["sources"] = {path: SourceState(**x) for path, x in fields["sources"].items()}
            manifest = cls(**fields)
            for part in manifest.parts:
                if part.table not in TABLES or part.path.rpartition("/")[0] != part.table:
                    raise ValueError(f"{part.path} is outside its table's folder")
            return manifest
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            message = f"the store {folder} is damaged: its manifest cannot be read ({error})"
            raise PostcrunchError(message) from error

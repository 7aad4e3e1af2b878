"""Damage in a Parquet file costs one row group, whose rows are counted and named."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading import counts, pick, read

from postcrunch import InputError
from postcrunch.dialects.tables import parquet


def written(path, **options):
    table = pa.table({"text": [f"post {x:02}" for x in range(30)]})
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    pq.write_table(table, path, row_group_size=10, **plain, **options)
    return path


@pytest.mark.slow
@pytest.mark.parametrize("held", [0, parquet.MAX_HELD_BYTES])
@pytest.mark.parametrize(
    ("bad", "checksums"),
    [(b"\7\0\0\0post 71", True), (b"\7\0\0\0post \xff7", False), (b"\7\7\7\7post 17", False)],
)
def test_a_damaged_row_group_costs_only_its_rows(tmp_path, monkeypatch, bad, checksums, held):
    monkeypatch.setattr(parquet, "MAX_HELD_BYTES", held)
    monkeypatch.setattr(parquet, "SHEET_ROWS", 4)
    path = written(tmp_path / "a.parquet", write_page_checksum=checksums)
    clean = sorted(pick(read(path)[0], "text", "id"))
    path.write_bytes(path.read_bytes().replace(b"\7\0\0\0post 17", bad))
    rows, ledger = read(path)
    assert sorted(pick(rows, "text", "id")) == clean[:10] + clean[20:]
    assert counts(ledger) == {"read": 30, "posts": 20, "rejected": 10}
    assert [x.place for x in ledger.rejections] == [f"row {x}" for x in range(11, 21)]
    assert ledger.rejections[0].cause.startswith("the row group of rows 11 to 20 is damaged")


def test_a_damaged_footer_in_a_folder_costs_only_its_file(tmp_path):
    whole = written(tmp_path / "a.parquet").read_bytes()
    (cut := tmp_path / "b.parquet").write_bytes(whole[:-20])
    ledger = read(tmp_path)[1]
    assert counts(ledger) == {"read": 31, "posts": 30, "rejected": 1}
    assert ledger.faults()[0].startswith(f"rejected {cut}, footer: damaged Parquet, so no row")
    with pytest.raises(InputError, match="damaged Parquet, so no row can be read"):
        read(cut)

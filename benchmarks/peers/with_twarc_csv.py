"""twarc-csv as it comes, which uses one core."""

from pathlib import Path

from twarc_csv import CSVConverter, DataFrameConverter

from benchmarks.peers.job import asked

if __name__ == "__main__":
    # It skips any batch with a field that it was not told of, and generated posts have this one.
    converter = DataFrameConverter(extra_input_columns="sentiment")
    with Path(asked().path).open() as pages, Path("/dev/stdout").open("w") as out:
        CSVConverter(pages, out, converter, hide_progress=True).process()

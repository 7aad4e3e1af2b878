"""twarc-csv as it comes, which uses one core."""

from pathlib import Path

from twarc_csv import CSVConverter, DataFrameConverter

from benchmarks.peers.job import asked

if __name__ == "__main__":
    with Path(asked().path).open() as pages, Path("/dev/stdout").open("w") as out:
        CSVConverter(pages, out, DataFrameConverter(), hide_progress=True).process()

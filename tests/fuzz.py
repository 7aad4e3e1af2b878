"""Run the property tests on fresh random input: `python tests/fuzz.py scan|split|tokens MINUTES`.

Every access of the kernels is checked. A finding is printed by pytest, shrunk, to become a test.
"""

import os
import sys
import time
from pathlib import Path

TARGETS = {
    "scan": ["test_scan.py", "test_damage.py::test_mutated_input_is_never_read_out_of_bounds"],
    "split": [
        "test_splitting.py::test_a_split_at_every_byte_changes_nothing",
        "test_splitting.py::test_a_stream_that_arrives_a_few_bytes_at_a_time_changes_nothing",
    ],
    "tokens": ["test_tokens.py"],
}

if __name__ == "__main__":
    os.environ |= {"NUMBA_BOUNDSCHECK": "1", "POSTCRUNCH_FUZZ": "1"}
    import pytest

    tests = [str(Path(__file__).parent / name) for name in TARGETS[sys.argv[1]]]
    deadline, rounds = time.time() + 60 * float(sys.argv[2]), 0
    while time.time() < deadline:
        if failed := pytest.main(["-x", "-p", "no:cacheprovider", *tests]):
            sys.exit(failed)
        rounds += 1
    print(f"{rounds} rounds passed")

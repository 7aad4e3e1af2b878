"""Run property tests on fresh random input: `python tests/fuzz.py TARGET CPU_MINUTES`.

Every access of the kernels is checked, and memory and the time of each case are capped. It stops at
the first finding, which should become a test.
"""

import faulthandler
import os
import resource
import secrets
import signal
import sys
import time
from pathlib import Path

import fuzzing
import pytest

TARGETS = {
    "scan": ["test_scan.py", "test_damage.py::test_mutated_input_is_never_read_out_of_bounds"],
    "split": [
        "test_splitting.py::test_a_split_at_every_byte_changes_nothing",
        "test_splitting.py::test_a_stream_that_arrives_a_few_bytes_at_a_time_changes_nothing",
    ],
    "tokens": ["test_tokens.py"],
    "query": ["test_any_query.py"],
    "table": ["test_any_csv.py"],
}
MOST_BYTES = 4 << 30
CASE_SECONDS = 10


def pytest_runtest_setup():
    fuzzing.limit_cpu(12)  # for fixtures, and for a test whose cases Hypothesis makes


def spare_compiling():
    """With its accesses checked, a kernel is compiled when some case first reaches it."""
    from numba.core import event

    class Compiling(event.Listener):
        depth = 0

        def on_start(self, _):
            self.depth += 1
            fuzzing.limit_cpu(20)

        def on_end(self, _):
            self.depth -= 1
            fuzzing.limit_cpu(20 if self.depth else 1)

    event.register("numba:compiler_lock", Compiling())


def run_round(tests):
    os.environ[fuzzing.SEED] = seed = secrets.token_hex(4)
    print(f"{fuzzing.SEED}={seed}, after {time.process_time():.0f} s", flush=True)
    flags = ["-x", "-q", "--timeout=0", "-p", "no:cacheprovider"]
    return pytest.main([*flags, *tests], plugins=[sys.modules[__name__]])


def main(target, minutes):
    os.environ |= {"NUMBA_BOUNDSCHECK": "1", fuzzing.CASE_SECONDS: str(CASE_SECONDS)}
    spare_compiling()
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    faulthandler.register(signal.SIGPROF, os.dup(sys.stderr.fileno()), chain=True)
    tests = [str(Path(__file__).parent / name) for name in TARGETS[target]]
    failed = run_round(tests)
    while not failed and time.process_time() < 60 * minutes:
        failed = run_round(tests)
    print(f"{time.process_time():.0f} s of CPU. Cases that passed: {dict(fuzzing.PASSED)}")
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], float(sys.argv[2])))

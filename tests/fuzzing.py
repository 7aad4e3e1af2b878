"""Random cases: a few seeded ones in the suite, and fresh ones without end under fuzz.py."""

import os
import random
import signal
from collections import Counter

SEED = "POSTCRUNCH_FUZZ"  # with it set as a round printed it, pytest repeats that round
CASE_SECONDS = "POSTCRUNCH_FUZZ_SECONDS"
PASSED = Counter()


def limit_cpu(times=1):
    """From now on. The signal ends the process, since a kernel that hangs hears no exception."""
    if CASE_SECONDS in os.environ:
        signal.setitimer(signal.ITIMER_PROF, times * float(os.environ[CASE_SECONDS]))


def cases(name, count):
    """A generator of random numbers for each case. A round of fuzzing has twenty times as many."""
    for number in range(count * (20 if SEED in os.environ else 1)):
        limit_cpu()
        yield random.Random(f"{name} {os.environ.get(SEED)} {number}")
        PASSED[name] += 1


def mutated(random, data, pieces):
    """Text or bytes, with a few stretches dropped, repeated, or replaced by one of the pieces."""
    for _ in range(random.choice([1, 1, 2, 5])):
        start, other = random.randint(0, len(data)), random.randint(0, len(data))
        end = start + random.choice([0, 0, 1, 1, 3, 20])
        new = random.choice([data[:0], data[other : other + 9], *random.choices(pieces, k=4)])
        data = data[:start] + new + data[end:]
    return data

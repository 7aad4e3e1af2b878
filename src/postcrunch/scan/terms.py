"""Terms: steps from values to values, each computed once for a batch of records, when asked for."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from postcrunch.native import Bools, Int32s


class Term:
    """It says what it wants, so that a scan can look for no more."""

    def __init__(self, compute: Callable[..., Any], *inputs: "Term") -> None:
        self.compute, self.inputs = compute, inputs
        self.may_use: tuple[Term, ...] = ()  # terms that `compute` asks the batch for as needed


class Evaluation:
    """A batch of records, and the terms that have been computed for it."""

    def __init__(self) -> None:
        self.bad_values: Counter[str] = Counter()
        self.memo: dict[tuple[Any, ...], Any] = {}  # by the identity of values, which terms share
        self._results: dict[Term, Any] = {}
        self._nothing: dict[int, Int32s] = {}
        self._uniform: dict[tuple[int, bool], Bools] = {}

    def __getitem__(self, term: Term) -> Any:
        results = self._results
        if term not in results:
            inputs = [results[x] if x in results else self[x] for x in term.inputs]
            results[term] = term.compute(self, *inputs)
        return results[term]

    def computed(self) -> list[Term]:
        return list(self._results)

    def nothing(self, rows: int) -> Int32s:
        """A column of missing values. Steps know it by identity, and skip their work."""
        if rows not in self._nothing:
            self._nothing[rows] = np.zeros(rows, np.int32)
        return self._nothing[rows]

    def is_nothing(self, values: Int32s) -> bool:
        return values is self._nothing.get(len(values)) or not len(values)

    def uniform(self, rows: int, answer: bool) -> Bools:
        """A test's result that is the same for all rows. It too is known by identity."""
        if (rows, answer) not in self._uniform:
            self._uniform[rows, answer] = np.full(rows, answer)
        return self._uniform[rows, answer]

    def is_uniform(self, flags: Bools, answer: bool) -> bool:
        return flags is self._uniform.get((len(flags), answer))

    def settled(self, flags: Bools) -> Bools:
        """The same flags, as `uniform` has them if they are all alike."""
        if self.is_uniform(flags, False) or self.is_uniform(flags, True):
            return flags
        count = np.count_nonzero(flags)
        return flags if 0 < count < len(flags) else self.uniform(len(flags), bool(count))

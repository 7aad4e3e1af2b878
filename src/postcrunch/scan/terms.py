"""Terms: steps from values to values, each computed once for a batch of records, when asked for."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from postcrunch.native import Int32s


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

    def __getitem__(self, term: Term) -> Any:
        if term not in self._results:
            self._results[term] = term.compute(self, *(self[x] for x in term.inputs))
        return self._results[term]

    def computed(self) -> list[Term]:
        return list(self._results)

    def nothing(self, rows: int) -> Int32s:
        """A column of missing values. Steps know it by identity, and skip their work."""
        if rows not in self._nothing:
            self._nothing[rows] = np.zeros(rows, np.int32)
        return self._nothing[rows]

    def is_nothing(self, values: Int32s) -> bool:
        return values is self._nothing.get(len(values)) or not len(values)

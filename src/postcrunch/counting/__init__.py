"""Exact counts of what goes with what, on integer codes, without ever storing the pairs."""

from postcrunch.counting.codes import Lists, code_of, coded, costs_of, grouped, inverted
from postcrunch.counting.counter import Best, Scoring, best_companions

__all__ = [
    "Best",
    "Lists",
    "Scoring",
    "best_companions",
    "code_of",
    "coded",
    "costs_of",
    "grouped",
    "inverted",
]

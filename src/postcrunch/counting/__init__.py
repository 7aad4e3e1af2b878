"""Exact counts of what goes with what, on integer codes, without ever storing the pairs."""

from postcrunch.counting.codes import Lists, coded, costs_of, inverted
from postcrunch.counting.counter import Best, Scoring, best_companions

__all__ = ["Best", "Lists", "Scoring", "best_companions", "coded", "costs_of", "inverted"]

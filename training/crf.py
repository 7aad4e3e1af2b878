"""Fits a first-order CRF by AdaGrad with feature dropout, where a label is a set of tags."""

from typing import NamedTuple

import numba
import numpy as np

from postcrunch.native import Floats, Int32s, Int64s
from postcrunch.text.model import EDGE, LANES

compiled = numba.njit(fastmath=True, error_model="numpy")


class Examples(NamedTuple):
    offsets: Int32s  # where each sentence starts
    rows: Int32s  # tokens by features: a row of the weights, or -1
    labels: Floats  # tokens by states
    # The sentences before this one are labelled with sets: 1 for each state that is allowed.
    # The rest are labelled by a teacher, with the probability of each state.
    first_taught: int


class Crf(NamedTuple):
    weights: Floats  # features by states
    steps: Floats  # states and EDGE, by states and EDGE


def fit(examples: Examples, order: Int64s, size: int, *, rate: float, dropout: float) -> Crf:
    """Learn from the sentences in `order`, which may name each many times."""
    shapes = (size, LANES), (LANES + 1, LANES + 1)
    crf = Crf(*(np.zeros(shape, np.float32) for shape in shapes))
    squares = Crf(*(np.full(shape, 0.1, np.float32) for shape in shapes))
    _descend(examples, order, crf, squares, np.float32(rate), dropout)
    return crf


@compiled
def predict(crf: Crf, offsets: Int32s, rows: Int32s) -> Floats:
    """The probability of each state at each token."""
    chances, steps = np.empty((len(rows), LANES), np.float32), np.exp(crf.steps)
    for sentence in range(len(offsets) - 1):
        first, last = offsets[sentence], offsets[sentence + 1]
        odds = _odds(crf.weights, rows[first:last], np.float32(1))
        chances[first:last] = _marginals(odds, steps)[0]
    return chances


@compiled
def _descend(
    examples: Examples, order: Int64s, crf: Crf, squares: Crf, rate: np.float32, dropout: float
) -> None:
    np.random.seed(0)
    boost = np.float32(1 / (1 - dropout))
    for done, sentence in enumerate(order):
        first, last = examples.offsets[sentence], examples.offsets[sentence + 1]
        rows = _drop(examples.rows[first:last], dropout)
        odds, steps = _odds(crf.weights, rows, boost), np.exp(crf.steps)
        expected, expected_steps = _marginals(odds, steps)
        if sentence < examples.first_taught:
            wanted, wanted_steps = _marginals(odds * examples.labels[first:last], steps)
        else:
            wanted, wanted_steps = _marginals(examples.labels[first:last], np.ones_like(steps))
        pace = np.float32(rate * min(1, 2 * (1 - done / len(order))))
        errors, step_errors = wanted - expected, wanted_steps - expected_steps
        for token in range(len(rows)):
            if np.abs(errors[token]).max() > 0.002:
                for row in rows[token]:
                    if row >= 0:
                        _nudge(crf.weights, squares.weights, row, errors, token, pace)
        for state in range(LANES + 1):
            _nudge(crf.steps, squares.steps, state, step_errors, state, pace)


@compiled
def _drop(rows: Int32s, share: float) -> Int32s:
    kept, state = rows.copy(), np.random.randint(1 << 62)
    for token in range(rows.shape[0]):
        for feature in range(rows.shape[1]):
            state = (state * 1103515245 + 12345) & 0x7FFFFFFF  # far cheaper than np.random
            kept[token, feature] |= -(state < share * 0x80000000)
    return kept


@numba.njit(fastmath=True, error_model="numpy", inline="always")
def _nudge(
    values: Floats, squares: Floats, row: int, errors: Floats, at: int, pace: np.float32
) -> None:
    for state in range(values.shape[1]):
        error = errors[at, state]
        squares[row, state] += error * error
        values[row, state] += pace * error / np.sqrt(squares[row, state])


@compiled
def _odds(weights: Floats, rows: Int32s, boost: np.float32) -> Floats:
    odds = np.zeros((len(rows), weights.shape[1]), np.float32)
    for token in range(len(rows)):
        for row in rows[token]:
            if row >= 0:
                for state in range(weights.shape[1]):
                    odds[token, state] += weights[row, state]
        top = odds[token].max()
        for state in range(LANES):
            odds[token, state] = np.exp(max(boost * (odds[token, state] - top), np.float32(-25)))
    return odds


@compiled
def _marginals(odds: Floats, steps: Floats) -> tuple[Floats, Floats]:
    """Forward and backward: the chance of each state, and the expected count of each step."""
    count, states = odds.shape
    forward, counts = np.zeros_like(odds), np.zeros_like(steps)
    forward[0] = steps[EDGE, :states]
    for token in range(count):
        if token:
            for before in range(states):
                for state in range(states):
                    forward[token, state] += forward[token - 1, before] * steps[before, state]
        _weigh(forward[token], odds[token])
    backward, onward = steps[:states, EDGE].copy(), np.empty(states, np.float32)
    for token in range(count - 1, -1, -1):
        _weigh(forward[token], backward)
        if token:
            _step_back(forward[token - 1], odds[token], steps, backward, onward, counts)
    counts *= steps
    counts[EDGE, :states], counts[:states, EDGE] = forward[0], forward[-1]
    return forward, counts


@compiled
def _weigh(chances: Floats, factors: Floats) -> None:
    total = np.float32(0)
    for state in range(len(chances)):
        chances[state] *= factors[state]
        total += chances[state]
    for state in range(len(chances)):
        chances[state] /= total


@compiled
def _step_back(
    forward: Floats, odds: Floats, steps: Floats, backward: Floats, onward: Floats, counts: Floats
) -> None:
    """Move `backward` to the token before, and count the steps between the two."""
    states, total = len(odds), np.float32(0)
    _weigh(backward, odds)
    for state in range(states):
        onward[state] = backward[state]
    for before in range(states):
        reach = np.float32(0)
        for state in range(states):
            reach += steps[before, state] * onward[state]
        backward[before] = reach
        total += forward[before] * reach
    for before in range(states):
        share = forward[before] / total
        for state in range(states):
            counts[before, state] += share * onward[state]

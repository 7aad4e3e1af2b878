"""The network that ships, in floating point so that it can learn.

While it learns, a word's rows come from what the teacher makes of that word, so a rare word
behaves like its kin. The finished rows are then written out as one table.
"""

import logging
import random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from postcrunch.native import Floats
from postcrunch.text.tone.model import UNIT_BITS
from postcrunch.text.tone.network import HIDDEN, POOLED, ROW, WIDTH, WINDOW, Network
from postcrunch.text.tone.pieces import STYLE_BITS, STYLES, UNKNOWN, Pieces

WORD_BITS, HIDDEN_BITS = 5, 11  # after the binary point
LARGEST_WORD, LARGEST_HIDDEN = 127 / 2**WORD_BITS, 2.5  # so that no integer overflows
SUM_SCALE = 0.25
OWN_SIZE, INNER_SIZE = 32, 256
BATCH_TEXTS, RATE, OWN_DROPOUT, WORD_DROPOUT = 256, 4e-3, 0.8, 0.05
LOGIT_WEIGHT = 0.1
log = logging.getLogger("training")


class Examples(NamedTuple):
    pieces: Pieces
    targets: Floats  # the probability of each tone
    weights: Floats


class Student(nn.Module):  # type: ignore[misc]  # the checks run without PyTorch
    def __init__(self, descriptions: Floats) -> None:
        super().__init__()
        self.descriptions = torch.from_numpy(descriptions)
        self.own = nn.Embedding(len(descriptions), OWN_SIZE, sparse=True)
        nn.init.zeros_(self.own.weight)
        inputs = descriptions.shape[1] + OWN_SIZE
        self.expand = nn.Sequential(
            nn.Linear(inputs, INNER_SIZE), nn.ReLU(), nn.Linear(INNER_SIZE, ROW)
        )
        self.fades = nn.Parameter(torch.linspace(-4, 2, WIDTH))  # some lanes forget, some do not
        self.styles = nn.Parameter(torch.zeros(STYLES, WIDTH))
        self.hidden = nn.Linear(POOLED, HIDDEN)
        self.outputs = nn.Linear(HIDDEN, 2, bias=False)

    def rows(self, words: Tensor) -> Tensor:
        learnt = self.own(words)
        if self.training:
            learnt = learnt * (torch.rand(len(words), 1) > OWN_DROPOUT)
        own, fade, cue = self.expand(torch.cat([self.descriptions[words], learnt], 1)).chunk(3, 1)
        rows = torch.cat([own, -functional.softplus(fade + self.fades), cue], 1)
        return rows.clamp(-LARGEST_WORD, LARGEST_WORD)

    def forward(self, pieces: Tensor) -> Tensor:
        """The logits of texts of one length. This is `network._run`, with no loop."""
        words = pieces >> STYLE_BITS
        if self.training:
            words = words.masked_fill(torch.rand(words.shape) < WORD_DROPOUT, UNKNOWN)
        distinct, places = words.unique(return_inverse=True)
        own, fade, cue = functional.embedding(places, self.rows(distinct)).chunk(3, 2)
        faded = fade.cumsum(1)
        context = (cue - faded).cummax(1).values.relu() + faded
        met = functional.pad(context[:, :-1], (0, 0, 1, 0))
        signals = (own + functional.embedding(pieces % STYLES, self.styles) + met).relu()
        pooled = torch.cat([signals.sum(1) * SUM_SCALE, signals.max(1).values, context[:, -1]], 1)
        negative, positive = self.outputs(self.hidden(pooled).relu()).T
        return torch.stack([negative, torch.zeros_like(negative), positive], 1)

    @torch.no_grad()
    def rounded(self) -> Network:
        def steps(weights: Tensor, bits: int, kind: type) -> np.ndarray:
            return (weights * 2**bits).round().numpy().astype(kind).ravel()

        hidden = self.hidden.weight.clamp(-LARGEST_HIDDEN, LARGEST_HIDDEN)
        hidden[:, :WIDTH] *= SUM_SCALE
        return Network(
            steps(self.eval().rows(torch.arange(len(self.descriptions))), WORD_BITS, np.int8),
            steps(self.styles.clamp(-LARGEST_WORD, LARGEST_WORD), WORD_BITS, np.int8),
            steps(hidden, HIDDEN_BITS, np.int16),
            steps(self.hidden.bias, WORD_BITS + HIDDEN_BITS, np.int32),
            steps(self.outputs.weight.T, UNIT_BITS - WORD_BITS - HIDDEN_BITS, np.int32),
        )


def _batches(pieces: Pieces, rng: random.Random) -> list[list[int]]:
    """Of texts of one length, in random order."""
    sizes, alike = np.diff(pieces.offsets).tolist(), dict[int, list[int]]()
    for text in rng.sample(range(len(sizes)), len(sizes)):
        alike.setdefault(sizes[text], []).append(text)
    batches = [
        texts[at : at + BATCH_TEXTS]
        for size, texts in alike.items()
        for at in range(0, len(texts) if 0 < size <= WINDOW else 0, BATCH_TEXTS)
    ]
    return rng.sample(batches, len(batches))


def _errors(logits: Tensor, targets: Tensor) -> Tensor:
    """Matching the teacher's logits also teaches how far a plain case is from the border."""
    gaps = (logits - targets.log()).var(1)
    return functional.cross_entropy(logits, targets, reduction="none") + LOGIT_WEIGHT * gaps


def fit(examples: Examples, descriptions: Floats, epochs: int) -> Student:
    torch.manual_seed(0)
    student, rng, pieces = Student(descriptions), random.Random(0), examples.pieces
    batches = [x for _ in range(epochs) for x in _batches(pieces, rng)]
    dense = [x for x in student.parameters() if x is not student.own.weight]
    optimisers = (
        torch.optim.AdamW(dense, RATE, weight_decay=0.05, fused=True),
        torch.optim.SparseAdam(student.own.parameters(), 2 * RATE),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(x, lambda at: min(at / 100, 1 - at / len(batches)))
        for x in optimisers
    ]
    targets, weights = torch.from_numpy(examples.targets), torch.from_numpy(examples.weights)
    losses = []
    for step, batch in enumerate(batches, 1):
        size = pieces.offsets[batch[0] + 1] - pieces.offsets[batch[0]]
        values = pieces.values[pieces.offsets[batch, None] + np.arange(size)]
        logits = student(torch.from_numpy(values).long())
        loss = _errors(logits, targets[batch]) @ weights[batch] / BATCH_TEXTS
        loss.backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        losses.append(loss.item())
        if step % 500 == 0:
            log.info("student: step %d of %d, loss %.4f", step, len(batches), np.mean(losses))
            losses.clear()
    return student

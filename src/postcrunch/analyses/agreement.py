"""How well the tones agree with the user's own labels: the table and figures for a paper."""

import contextlib
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pyarrow as pa

from postcrunch.analyses.base import Result
from postcrunch.errors import InputError
from postcrunch.model.identity import fold
from postcrunch.model.tones import TONES
from postcrunch.native import Int64s
from postcrunch.native.arrays import strings, table_of, to_arrow
from postcrunch.output.notes import Note
from postcrunch.output.readable import amount

LABELS_SHOWN = 8
Label = str | float
Meanings = dict[Label, int]  # to an index into TONES
_USUAL: Meanings = {x: at for at, tone in enumerate(TONES) for x in (tone, tone[:3])}


def _label(text: str) -> Label:
    """So that 1 is 1.0, and Positive is positive."""
    with contextlib.suppress(ValueError):
        if np.isfinite(number := float(text)):
            return number
    return fold(text.strip())


def stated_meanings(given: Mapping[str, str]) -> Meanings:
    meanings: Meanings = {}
    for tone, labels in given.items():
        if (at := _USUAL.get(_label(tone))) is None:
            raise InputError(f'--label: "{tone}" is none of {", ".join(TONES)}')
        for label in str(labels).split(","):
            if meanings.setdefault(_label(label), at) != at:
                raise InputError(f'--label: "{label}" is given for two tones')
    return meanings


def _meanings(labels: Collection[Label], given: Mapping[str, str]) -> Meanings:
    """Numbers go by their sign, if any is below 0. Otherwise a 0 or a 1 could mean anything."""
    numbers = [x for x in labels if isinstance(x, float)]
    if given or min(numbers, default=0) >= 0:
        return _USUAL | stated_meanings(given)
    return _USUAL | {x: 1 + int(np.sign(x)) for x in numbers}


def _listed(labels: Iterable[Label]) -> str:
    ordered = sorted(labels, key=lambda x: (isinstance(x, str), x))
    spelled = [f'"{x[:40]}"' if isinstance(x, str) else f"{x:g}" for x in ordered]
    return ", ".join(spelled[:LABELS_SHOWN] + ["..."] * (len(spelled) > LABELS_SHOWN))


def compared(
    counts: list[tuple[str | None, str | None, int]], labels: list[str], given: Mapping[str, str]
) -> Result:
    """`counts` has the posts with each label and tone, and `labels` those of all groups."""
    every = set(map(_label, labels))
    meanings = _meanings(every, given)
    if every and every.isdisjoint(meanings):
        raise InputError(
            f"--check: say what the labels {_listed(every)} mean, as in "
            "--label negative=0 --label neutral=1 --label positive=2,3"
        )
    confusion, toneless, unlabelled, strange = np.zeros((3, 3), np.int64), 0, 0, set()
    for text, tone, posts in counts:
        if text is None or (label := _label(text)) not in meanings:
            unlabelled += posts
            strange |= set() if text is None else {label}
        elif tone is None:
            toneless += posts
        else:
            confusion[meanings[label], TONES.index(tone)] += posts
    left_out = {"with no label that is a tone": unlabelled, "with no tone": toneless}
    notes = [f"left out: {amount(x, 'post')} {why}" for why, x in left_out.items() if x]
    advice = f"--label can say what these labels mean: {_listed(strange)}"
    personal = [Note(line=advice)] * bool(strange)
    return Result(_table(confusion).to_reader(), [*_overall(confusion), *notes], personal)


def _table(confusion: Int64s) -> pa.Table:
    """A row for each label, and a last with the totals and the macro averages."""
    labelled, found, right = confusion.sum(1), confusion.sum(0), confusion.diagonal()

    def shares(parts: Int64s, wholes: Int64s) -> pa.Array:
        each = parts / np.maximum(wholes, 1)
        used = labelled > 0  # the average is over the labels that occur
        mean = each[used].sum() / max(used.sum(), 1)
        return to_arrow(np.append(each, mean), np.append(used, used.any()))

    return table_of(
        label=strings([*TONES, "all"]),
        posts=to_arrow(np.append(labelled, labelled.sum())),
        **{x: to_arrow(np.append(confusion[:, at], found[at])) for at, x in enumerate(TONES)},
        precision=shares(right, found),
        recall=shares(right, labelled),
        f1=shares(2 * right, labelled + found),
    )


def _overall(confusion: Int64s) -> list[str]:
    if not (posts := int(confusion.sum())):
        return []
    shares = confusion / posts
    accuracy, chance = shares.trace(), shares.sum(0) @ shares.sum(1)
    kappa = f", and Cohen's kappa is {(accuracy - chance) / (1 - chance):.3f}" if chance < 1 else ""
    return [f"the tone is the label of {accuracy:.1%} of {amount(posts, 'post')}{kappa}"]

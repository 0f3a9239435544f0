"""Each concept's share of a gap in mean score between two groups, with 90% intervals by the jackknife.

Both groups are edited to have the concept as often as they do together. The edits are the fewest that do
that: only values that a group has too often are changed, so a concept that is as common in both has no share.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whybox.engine.effects import under_each_value
from whybox.engine.engine import Engine
from whybox.engine.fit import Fit
from whybox.errors import WhyboxError
from whybox.explainer.groups import Groups
from whybox.maths.jackknife import blocks_of, interval, leaving_out
from whybox.outputs import Scale

BLOCKS = 100  # of inputs; the jackknife leaves out one at a time
CARRIES = 0.1  # a smaller share of a gap is not worth a sentence
COLUMNS = [
    *("group", "against", "class", "gap", "gap_lower", "gap_upper", "concept", "value"),
    *("rate", "rate_against", "closed", "share", "lower", "upper", "measured_on"),
]


class Sums(NamedTuple):
    """Weighted sums over a group. The first axis is of samples: the whole, then it less each block."""

    scores: np.ndarray  # samples × classes
    counts: list[np.ndarray]  # for each concept, samples × values
    moves: list[np.ndarray]  # for each concept, samples × the value held × the value set × classes: a mean
    weight: np.ndarray  # samples
    blocks: int
    measured_on: list[str]


def gaps(
    fit: Fit, groups: Groups, parts: Iterable[tuple[Engine, np.ndarray]], scale: Scale, against: Any
) -> pd.DataFrame:
    if len(groups.names) < 2:
        raise WhyboxError(f"Expected two or more groups to find a gap between, got only {groups.names[0]!r}.")
    sizes = [len(at) * pd.notna(name) for name, at in zip(groups.names, groups.members, strict=True)]
    base = int(np.argmax(sizes)) if against is None else groups.position(against)
    sums = [_sums(engine, weights, scale) for engine, weights in parts]
    lines = [
        (name, groups.names[base], *line)
        for at, name in enumerate(groups.names)
        if at != base
        for line in _between(fit, sums[at], sums[base])
    ]
    frame = pd.DataFrame(lines, columns=COLUMNS)
    frame.attrs = {"kind": "gaps", "answers_with": fit.output.answers_with, **groups.attrs}
    frame.attrs["descriptions"] = fit.unnamed
    return frame


def most_changed(first: np.ndarray, second: np.ndarray) -> tuple[int, float, float]:
    """From two samples' counts of a concept's values: the code that differs most, and its rate in each."""
    first, second = first / first.sum(), second / second.sum()
    code = 1 if len(first) == 2 else int(np.abs(first - second).argmax())
    return code, first[code], second[code]


def _levelled(counts: np.ndarray, moves: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The change in a group's mean score when its values get the `wanted` rates. Shapes are as in `Sums`."""
    rates = counts / counts.sum(axis=1, keepdims=True)
    excess, lack = (rates - wanted).clip(0), (wanted - rates).clip(0)
    return np.einsum("su,sv,suvc->sc", excess, _ratio(lack, lack.sum(1, keepdims=True)), moves)


def _between(fit: Fit, own: Sums, base: Sums) -> list[tuple[Any, ...]]:
    """For each class, the concepts by their share."""
    # The groups are drawn apart, so each leaves out its blocks while the other stays whole.
    first = np.r_[0, 1 : own.blocks + 1, [0] * base.blocks].astype(int)
    second = np.r_[0, [0] * own.blocks, 1 : base.blocks + 1].astype(int)
    blocks = own.blocks, base.blocks
    gap = own.scores[first] / own.weight[first, None] - base.scores[second] / base.weight[second, None]
    whole = interval(gap, blocks)
    clear, found = (whole[1] > 0) | (whole[2] < 0), []
    for k, (name, values) in enumerate(zip(fit.vocabulary.names, fit.vocabulary.values, strict=True)):
        ours, theirs = own.counts[k][first], base.counts[k][second]
        wanted = (ours + theirs) / (ours + theirs).sum(axis=1, keepdims=True)
        closed = _levelled(theirs, base.moves[k][second], wanted) - _levelled(
            ours, own.moves[k][first], wanted
        )
        share = np.where(clear, interval(_ratio(closed, gap), blocks), np.nan)
        if fit.doubtful is not None and fit.doubtful[k, : len(values)].any():
            share[1:] = np.nan
        code, *rates = most_changed(ours[0], theirs[0])
        found.append(((name, values[code], *rates), closed[0], share))
    return [
        (
            label,
            *(each[c] for each in whole),
            *found[k][0],
            found[k][1][c],
            *found[k][2][:, c],
            own.measured_on[k],
        )
        for c, label in enumerate(fit.output.names)
        for k in np.argsort([-closed[c] * np.sign(whole[0][c]) for _, closed, _ in found], kind="stable")
    ]


def _sums(engine: Engine, weights: np.ndarray, scale: Scale) -> Sums:
    blocks, block = min(BLOCKS, int(np.count_nonzero(weights))), np.zeros(len(weights), dtype=int)
    block[weights > 0] = blocks_of(int(np.count_nonzero(weights)), blocks)
    before, counts, moves, places = scale(engine.before), [], [], []
    for k, size in enumerate(engine.concepts.sizes):
        held, on_model = engine.query.codes[:, k], engine.measurable(np.array([k]))
        count, move = np.zeros((blocks, size)), np.zeros((blocks, size, size, before.shape[1]))
        np.add.at(count, (block, held), weights)
        tried = np.zeros((blocks, size, size, 1))
        for rows, answers, counted in under_each_value(engine, k, on_model, scale):
            after, own = (
                answers.after.reshape(len(rows), size, -1),
                (weights[rows, None] * counted)[..., None],
            )
            np.add.at(
                move, (block[rows], held[rows]), own * (after - after[np.arange(len(rows)), held[rows], None])
            )
            np.add.at(tried, (block[rows], held[rows]), own)
        counts.append(leaving_out(count))
        moves.append(_ratio(leaving_out(move), leaving_out(tried)))
        places.append(engine.measured_on(on_model))
    scores = np.zeros((blocks, before.shape[1]))
    np.add.at(scores, block, weights[:, None] * before)
    # A single input has no spread, and cannot be left out.
    return Sums(
        leaving_out(scores),
        counts,
        moves,
        leaving_out(np.bincount(block, weights)),
        blocks * (blocks > 1),
        places,
    )


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros_like(above), where=below != 0)

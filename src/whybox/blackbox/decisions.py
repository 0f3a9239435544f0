"""Holding a reading of a model's scores against the decisions that the model itself takes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from whybox.blackbox.reading import NAME_THEM, Reading, check_names, label_key
from whybox.errors import WhyboxError, warn

CLOSE_CALLS = 32  # of each class: where a model's decisions part from its scores, they do so here first
TIE = 1e-7  # between scores that are equal but for single precision


def reconciled(
    reading: Reading, answers: np.ndarray, decide: Callable[[np.ndarray], np.ndarray], named: bool
) -> Reading:
    """`reading`, with the names and the threshold by which `answers` give the model's own decisions.

    `decide` takes positions among the answers. `named` is whether the model has named its classes already.
    """
    rows = telling_rows(reading, answers)
    decisions = decide(rows)
    if not named and reading.answers_with == "classes":
        reading = _named(reading, answers[rows], decisions)
    if not (wrong := disagreements(reading, answers[rows], decisions)):
        return reading
    if answers.shape[1] == 2 and reading.answers_with == "classes":
        second = _positions(reading, decide(np.arange(len(answers)))) == 1
        low, high = answers[~second, 1].max(initial=0), answers[second, 1].min(initial=1)
        if low < high:
            threshold = _roundest(low, high)
            warn(
                f"The model decides at a threshold of its own, which these rows put between {low:.4g} and "
                f"{high:.4g}. whybox takes {threshold:g}."
            )
            return replace(reading, threshold=threshold)
    differs = f"The model's own decisions differ from its scores in {wrong} of {len(rows)} close calls"
    advice = "To explain its decisions, use wb.BlackBox(model, output_kind='labels')"
    if not reading.stated:
        raise WhyboxError(f"{differs}. {advice}; to explain its probabilities, output_kind={reading.kind!r}.")
    warn(f"{differs}. whybox follows the scores. {advice}.")
    return reading


def telling_rows(reading: Reading, answers: np.ndarray) -> np.ndarray:
    """The closest calls for each class, or either side of each label, and the surest row of each."""
    margins, chosen = _margins(reading, answers), reading.decisions(answers)
    found = []
    for margin, choice in zip(np.atleast_2d(margins.T), np.atleast_2d(chosen.T), strict=True):
        order = np.argsort(margin, kind="stable")
        order = order[margin[order] > TIE]
        for each in np.unique(choice[order]):
            among = order[choice[order] == each]
            found += [*among[:CLOSE_CALLS], among[-1]]
    return np.unique(found or [0])


def disagreements(reading: Reading, answers: np.ndarray, decisions: np.ndarray) -> int:
    """The number of rows that the model decides otherwise; 0 if `decisions` are not among its classes."""
    chosen = reading.decisions(answers)
    own = _positions(reading, decisions) if chosen.ndim == decisions.ndim == 1 else decisions
    if own.shape != chosen.shape or not np.isin(own, range(max(answers.shape[1], 2))).all():
        return 0
    return int(((own != chosen) & (_margins(reading, answers) > TIE)).reshape(len(own), -1).any(1).sum())


def _margins(reading: Reading, answers: np.ndarray) -> np.ndarray:
    if reading.answers_with == "labels":
        return np.abs(answers - 0.5)
    if reading.threshold is not None:
        return np.abs(answers[:, 1] - reading.threshold)
    return np.diff(np.partition(answers, -2, axis=1)[:, -2:])[:, 0]


def _positions(reading: Reading, decisions: np.ndarray) -> np.ndarray:
    known = {
        label_key(label): at for names in (reading.classes, reading.labels) for at, label in enumerate(names)
    }
    return np.array([known.get(label_key(each), -1) for each in decisions.tolist()])


def _named(reading: Reading, answers: np.ndarray, decisions: np.ndarray) -> Reading:
    """Each class under the label that the model gives its surest row."""
    if decisions.ndim != 1 or decisions.dtype.kind == "f":
        return reading
    labels, chosen = list(reading.labels), answers.argmax(1)
    for at in np.unique(chosen):
        labels[at] = decisions.tolist()[np.where(chosen == at, answers[:, at], -1).argmax()]
    keys, unnamed = list(map(label_key, labels)), reading.classes == reading.labels
    if len(set(keys)) < len(keys) or keys == list(map(label_key, reading.labels)):
        return reading
    if len(np.unique(chosen)) < len(labels):
        if unnamed:
            warn(
                f"The model chose only some classes for these rows, so all are named by position. {NAME_THEM}"
            )
        return reading
    if not unnamed:
        check_names(reading.classes, labels, own=True)
    return replace(reading, labels=labels, classes=labels if unnamed else reading.classes)


def _roundest(low: float, high: float) -> float:
    """The number of fewest decimals above `low` and not above `high`."""
    rounded = (round((low + high) / 2, digits) for digits in range(1, 17))
    return float(next((each for each in rounded if low < each <= high), high))

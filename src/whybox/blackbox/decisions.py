"""Settle how to read a model from its first answers, and check that against the model's own decisions."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from whybox.blackbox.adapters.protocol import ModelAdapter
from whybox.blackbox.fingerprint import ROUNDED, ROWS
from whybox.blackbox.outputs import Output
from whybox.blackbox.reading import NAME_THEM, Reading, are_probabilities, check_names, label_key
from whybox.errors import WhyboxError, warn
from whybox.maths.magnitudes import SINGLE_PRECISION


def first_reading(
    adapter: ModelAdapter, output: Output, again: Callable[..., Output], stated: str | None, classes: Any
) -> tuple[Reading, Output]:
    """Return the reading and the output, which becomes the model's decisions if its scores have no link.

    `again` puts some of the same inputs, by position, to one of the model's methods.
    """
    declared, rows = adapter.declared, np.arange(len(output.values))
    unsaid = not (stated or declared.kind or output.kind or declared.network)
    if adapter.decide and unsaid and not are_probabilities(output.values):
        warn(
            "The model's scores are margins, not probabilities, so it is explained by its decisions "
            "alone. If they are logits, say output_kind='logits'."
        )
        output = again(adapter.decide, rows)._replace(names=output.names, kind="labels")
    reading = Reading.of(output, stated, classes, declared)
    answers = reading.probabilities(output)
    if declared.network:
        gap = np.abs(reading.probabilities(again(adapter, rows[:ROWS])) - answers[:ROWS]).max()
        if gap > ROUNDED / 2 * (np.abs(answers).max() if reading.kind == "quantity" else 1):
            warn(
                f"The model gives different answers when it is asked again, by up to {gap:.3g}, so effects "
                "will hold noise. Is it in training mode? Export it after model.eval()."
            )

    def decide(rows: np.ndarray) -> np.ndarray:
        with suppress(WhyboxError):  # a user's class may have a predict that serves another purpose
            return again(adapter.decide, rows).values
        return np.full(len(rows), np.nan)

    if adapter.decide and reading.kind not in ("labels", "quantity"):
        reading = _reconciled(reading, answers, decide, named=bool(output.names or declared.classes))
    return reading, output


def _reconciled(reading: Reading, answers: np.ndarray, decide: Callable[..., Any], named: bool) -> Reading:
    """Add the names and the threshold by which `answers` give the model's own decisions."""
    rows = _close_calls(reading, answers)
    decisions = decide(rows)
    if not named and reading.answers_with == "classes":
        reading = _named(reading, answers[rows], decisions)
    if not (wrong := _disagreements(reading, answers[rows], decisions)):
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


def _close_calls(reading: Reading, answers: np.ndarray) -> np.ndarray:
    """Return each class's closest calls, where decisions part from scores first, and its surest row."""
    margins, chosen = _margins(reading, answers), reading.decisions(answers)
    found = []
    for margin, choice in zip(np.atleast_2d(margins.T), np.atleast_2d(chosen.T), strict=True):
        order = np.argsort(margin, kind="stable")
        order = order[margin[order] > SINGLE_PRECISION]
        for each in np.unique(choice[order]):
            among = order[choice[order] == each]
            found += [*among[: 2 * ROWS], among[-1]]
    return np.unique(found or [0])


def _disagreements(reading: Reading, answers: np.ndarray, decisions: np.ndarray) -> int:
    """The number of rows that the model decides otherwise; 0 if `decisions` are not among its classes."""
    chosen, clear = reading.decisions(answers), _margins(reading, answers) > SINGLE_PRECISION
    own = _positions(reading, decisions) if chosen.ndim == decisions.ndim == 1 else decisions
    if own.shape != chosen.shape or not np.isin(own, range(max(answers.shape[1], 2))).all():
        return 0
    return int(((own != chosen) & clear).reshape(len(own), -1).any(1).sum())


def _margins(reading: Reading, answers: np.ndarray) -> np.ndarray:
    if reading.answers_with == "labels":
        return np.abs(answers - 0.5)
    if reading.threshold is not None:
        return np.abs(answers[:, 1] - reading.threshold)
    return np.diff(np.partition(answers, -2, axis=1)[:, -2:])[:, 0]


def _positions(reading: Reading, decisions: np.ndarray) -> np.ndarray:
    known = {label_key(e): at for names in (reading.classes, reading.labels) for at, e in enumerate(names)}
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
            warn(f"The model chose only some classes here, so all are named by position. {NAME_THEM}")
        return reading
    if not unnamed:
        check_names(reading.classes, labels, own=True)
    return replace(reading, labels=labels, classes=labels if unnamed else reading.classes)


def _roundest(low: float, high: float) -> float:
    """The number of fewest decimals above `low` and not above `high`."""
    rounded = (round((low + high) / 2, digits) for digits in range(1, 17))
    return float(next((each for each in rounded if low < each <= high), high))

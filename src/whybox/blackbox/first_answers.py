"""Settling how a model is read, from its first answers, and checking a stored reading against it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from whybox.blackbox.decisions import disagreements, reconciled
from whybox.blackbox.declaration import Declaration
from whybox.blackbox.fingerprint import TOLERANCE
from whybox.blackbox.kinds import are_probabilities, kind_of
from whybox.blackbox.outputs import KINDS, Output
from whybox.blackbox.reading import Reading
from whybox.errors import WhyboxError, warn

REPEATED = 16  # rows that a network is asked about twice
STEADY = 0.005  # above what half precision makes of another batch size
MEANINGS = {
    "classes": "a choice among classes",
    "labels": "labels that can hold together",
    "quantity": "a quantity",
}


class Again(NamedTuple):
    """The model's scores, and its own decisions if it has any, for rows given by their positions."""

    scores: Callable[[np.ndarray], Output]
    decisions: Callable[[np.ndarray], Output] | None


def settled(
    output: Output, again: Again, declared: Declaration, stated: str | None, classes: Any
) -> tuple[Reading, Output]:
    """The reading, and the output to read by it, which is the model's decisions if scores have no link."""
    two_classes = len(classes or []) == 2 and output.values.ndim == 1
    if not stated and declared.kind == "quantity" and two_classes and are_probabilities(output.values):
        stated = "probabilities"  # by naming classes for a regressor of probabilities
    said = stated or declared.kind or output.kind
    if again.decisions and not said and not declared.network and not are_probabilities(output.values):
        warn(
            "The model's scores are margins, not probabilities, so it is explained by its decisions alone. "
            "If they are logits, say output_kind='logits'."
        )
        output = again.decisions(np.arange(len(output.values)))._replace(names=output.names, kind="labels")
    reading = Reading.settle(
        output, kind_of(output, stated, declared, classes), bool(stated), classes, declared
    )
    answers = reading.probabilities(output)
    if declared.network:
        _check_steady(reading, answers, again)
    if (decide := again.decisions) and reading.kind not in ("labels", "quantity"):
        named = bool(output.names or declared.classes)
        reading = reconciled(reading, answers, lambda rows: _decided(decide, rows), named)
    return reading, output


def resumed(stored: Reading, declared: Declaration) -> Reading:
    """A run's reading, for a model that may come in another form. Warns if the model says otherwise."""
    if stored.stated or declared.kind is None:
        return stored
    if KINDS[declared.kind] != stored.answers_with and declared.kind != "labels":
        _warn_misread(f"as {stored.kind}, but the model says that it gives {MEANINGS[KINDS[declared.kind]]}")
        return stored
    if declared.threshold is not None and abs(declared.threshold - (stored.threshold or 0.5)) > TOLERANCE:
        _warn_misread(f"without the threshold at which it decides, {declared.threshold:.3g}")
    if "labels" in (stored.kind, declared.kind) or stored.answers_with != "classes":
        return stored
    return replace(stored, kind=declared.kind, one_against_all=declared.one_against_all)


def check_decisions(stored: Reading, answers: np.ndarray, again: Again) -> None:
    """Warn if a run's reading does not give the model's own decisions."""
    if not again.decisions or stored.stated or stored.kind in ("labels", "quantity"):
        return
    if disagreements(stored, answers, _decided(again.decisions, np.arange(len(answers)))):
        _warn_misread(f"as {stored.kind}, which do not give the model's own decisions")


def _warn_misread(how: str) -> None:
    warn(f"This run read its model {how}. Its answers may not be the model's own: fit again.")


def _decided(decide: Callable[[np.ndarray], Output], rows: np.ndarray) -> np.ndarray:
    with suppress(WhyboxError):  # a user's class may have a predict that serves another purpose
        return decide(rows).values
    return np.full(len(rows), np.nan)


def _check_steady(reading: Reading, answers: np.ndarray, again: Again) -> None:
    rows = np.arange(min(REPEATED, len(answers)))
    unit = np.abs(answers).max() if reading.kind == "quantity" else 1.0
    gap = np.abs(reading.probabilities(again.scores(rows)) - answers[rows]).max()
    if gap > STEADY * unit:
        warn(
            f"The model gives different answers when it is asked again, by up to {gap:.3g}, so effects will "
            "hold noise. Is dropout or batch normalisation in training mode? Export it after model.eval()."
        )

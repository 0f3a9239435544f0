"""From a model's output to probabilities, or a quantity. The first answers settle the reading."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp, softmax

from whybox.blackbox.adapters.protocol import Declaration
from whybox.blackbox.fingerprint import ROUNDED, TOLERANCE
from whybox.blackbox.outputs import KINDS, SETTLE, Output, as_numbers
from whybox.errors import WhyboxError, warn
from whybox.maths.magnitudes import SINGLE_PRECISION

MAX_CLASSES = 1000
QUANTITY = "value"
SLACK = 2 * ROUNDED  # by which rounded probabilities may miss a sum of 1
MEANINGS = {"quantity": "a quantity", "multilabel": "a probability for each label"}
MEANINGS |= {"multilabel-logits": "a logit for each label"}
NAME_THEM = "List every class, in the model's order, with wb.BlackBox(model, classes=...) or --classes."


@dataclass(frozen=True)
class Reading:
    kind: str
    stated: bool  # the user named the kind, so scores that do not sum to 1 are meant to be normalised
    classes: list[Any]
    labels: list[Any]  # what the model itself calls each class
    threshold: float | None = None  # the second class is chosen from this probability up
    one_against_all: bool = False

    @classmethod
    def of(cls, output: Output, stated: str | None, classes: Any, declared: Declaration) -> Self:
        """Read a model's first answers. The kind that is `stated`, and `classes`, come from the user."""
        values, own = output.values, output.names or declared.classes
        two_classes = len(classes or []) == 2 and values.ndim == 1
        if not stated and declared.kind == "quantity" and two_classes and are_probabilities(values):
            stated = "probabilities"  # by naming classes for a regressor of probabilities
        kind = _kind_of(output, stated, declared, classes)
        width = _width(kind, values)
        if kind == "labels":
            labels = own or _labels(values, classes)
        elif kind == "quantity":
            labels = own if own and len(own) == 1 else [QUANTITY]
        elif own is not None and len(own) == 1 and values.ndim == 1:
            raise WhyboxError(f"The model knows only the class {own[0]!r}, so it has nothing to explain.")
        else:
            labels = own if own is not None and len(own) == width else list(range(width))
        if len(labels) > MAX_CLASSES:
            raise WhyboxError(f"Expected at most {MAX_CLASSES:,} classes, got {len(labels):,}. Group them.")
        if classes is not None and kind == "quantity" and len(classes) > 1:
            raise WhyboxError(
                f"classes names {len(classes)} classes, but the model is a regressor. Give one name for its "
                "quantity or, if that is the second class's probability, output_kind='probabilities'."
            )
        if classes is not None:
            check_names(classes, labels, labels is own)
        cut = declared.threshold if kind in ("probabilities", "logits") and len(labels) == 2 else None
        return cls(kind, bool(stated), classes or labels, labels, cut, declared.one_against_all)

    def adapted_to(self, declared: Declaration) -> Self:
        """Adapt a run's reading to its model in another form. Warn if the model contradicts it."""
        if self.stated or declared.kind is None:
            return self
        if KINDS[declared.kind] != self.answers_with and declared.kind != "labels":
            _warn_misread(f"as {self.kind}, but the model gives {MEANINGS.get(declared.kind, 'classes')}")
            return self
        if declared.threshold is not None and abs(declared.threshold - (self.threshold or 0.5)) > TOLERANCE:
            _warn_misread(f"without the threshold at which it decides, {declared.threshold:.3g}")
        if "labels" in (self.kind, declared.kind) or self.answers_with != "classes":
            return self
        return replace(self, kind=declared.kind, one_against_all=declared.one_against_all)

    @property
    def answers_with(self) -> str:
        return KINDS[self.kind]

    def decisions(self, answers: np.ndarray) -> np.ndarray:
        """The position of each row's class or, as rows × labels, whether each label holds."""
        if self.answers_with == "labels":
            return answers > 0.5
        return answers.argmax(1) if self.threshold is None else (answers[:, 1] >= self.threshold).astype(int)

    def probabilities(self, output: Output) -> np.ndarray:
        values = output.values
        if self.kind == "labels":
            return np.eye(len(self.classes))[self._positions(values)]
        if (width := _width(self.kind, values)) != len(self.classes):
            raise WhyboxError(f"Expected {len(self.classes)} classes, as before, got {width}. Another model?")
        values = as_numbers(values)
        if (lacking := np.isnan(values).reshape(len(values), -1).any(axis=1)).any():
            answers = np.full((len(values), width), np.nan)
            if not lacking.all():
                answers[~lacking] = self.probabilities(output._replace(values=values[~lacking]))
            return answers
        if output.names and output.names != self.labels and set(output.names) == set(self.labels):
            values = values[:, [output.names.index(label) for label in self.labels]]
        if self.kind == "logits":
            values = values.clip(-1e30, 1e30)  # the logarithm of an exact 0 is an ordinary answer
            return expit(np.column_stack([-values, values])) if values.ndim == 1 else softmax(values, axis=1)
        if self.kind == "probabilities":
            return self._normalised(np.column_stack([1 - values, values]) if values.ndim == 1 else values)
        values = values.reshape(len(values), -1)
        if self.kind == "multilabel-logits":
            return expit(values)
        if not np.isfinite(values).all():
            raise WhyboxError("Expected finite numbers from the model, got an infinite one.")
        if self.kind == "multilabel" and not are_probabilities(values.ravel().round(6)):
            raise WhyboxError(
                f"Expected a probability for each label, got values from {values.min():.3g} to "
                f"{values.max():.3g}. Are they 'multilabel-logits'? {SETTLE}."
            )
        return values if self.kind == "quantity" else values.clip(0, 1)

    def _normalised(self, values: np.ndarray) -> np.ndarray:
        sums = values @ np.ones(values.shape[1])
        low, miss = values.min(), np.abs(sums - 1).max()
        shares = self.stated or self.one_against_all
        if (
            low < -SINGLE_PRECISION
            or not np.isfinite(miss)
            or sums.min() <= 0
            or (miss > SLACK and not shares)
        ):
            raise WhyboxError(
                f"Expected probabilities from the model, got values from {low:.3g} to {values.max():.3g} in "
                f"rows that sum to between {sums.min():.3g} and {sums.max():.3g}. Are they 'logits', "
                f"'labels', 'multilabel' or a 'quantity'? {SETTLE}."
            )
        # Row by row, so that an answer does not depend on its batch.
        return values.clip(0) / np.where(np.abs(sums - 1) < SINGLE_PRECISION, 1, sums)[:, None]

    def _positions(self, values: np.ndarray) -> np.ndarray:
        if values.ndim != 1:
            raise WhyboxError(f"Expected one label a row, got {values.shape[1]} columns. {SETTLE}.")
        codes, seen = pd.factorize(values)
        known = {label_key(label): position for position, label in enumerate(self.labels)}
        for label in seen.tolist():
            if label_key(label) not in known:
                raise WhyboxError(f"The model answered {label!r}, not one of {self.labels[:20]}. {NAME_THEM}")
        return np.array([known[label_key(label)] for label in seen.tolist()])[codes]


def _warn_misread(how: str) -> None:
    warn(f"This run read its model {how}. Its answers may not be the model's own: fit again.")


def label_key(label: Any) -> str:
    """The same text for 1, 1.0, True and "1"."""
    if isinstance(label, bool | np.bool_) or (isinstance(label, float) and label.is_integer()):
        label = int(label)
    return str(label)


def _width(kind: str, values: np.ndarray) -> int:
    """The number of answers a row. Among classes, one score is that of the second of two."""
    if kind == "quantity" and values.ndim > 1:
        raise WhyboxError(
            f"Expected one quantity a row, got {values.shape[1]} outputs. Explain one at a time, as "
            "wb.BlackBox(lambda X: model.predict(X)[:, 0], output_kind='quantity')."
        )
    return values.shape[1] if values.ndim > 1 else 2 if KINDS[kind] == "classes" else 1


def _labels(values: np.ndarray, classes: list[Any] | None) -> list[Any]:
    seen = pd.unique(values.ravel()).tolist()
    keys = set(map(label_key, seen))
    if classes is not None:
        positions = list(range(len(classes)))
        by_position = not keys <= set(map(label_key, classes)) and keys <= set(map(str, positions))
        return positions if by_position else classes
    if values.dtype.kind == "b":
        return [False, True]
    if values.dtype.kind in "iuf" and keys <= {"0", "1"}:
        return [0, 1]
    if len(seen) < 2:
        raise WhyboxError(f"The model gave every input the label {seen[0]!r}. {NAME_THEM}")
    return sorted(seen, key=lambda label: (isinstance(label, str), label))


def check_names(classes: list[Any], labels: list[Any], own: bool) -> None:
    if len(classes) != len(labels):
        raise WhyboxError(f"Got {len(classes)} classes, but the model has {len(labels)}. {NAME_THEM}")
    given, held = list(map(label_key, classes)), list(map(label_key, labels))
    if own and given != held and set(given) == set(held):
        raise WhyboxError(f"classes is {classes}, but the model's own order is {labels}. Leave classes out.")


def _kind_of(output: Output, stated: str | None, declared: Declaration, classes: list[Any] | None) -> str:
    """Return the kind that the user `stated`, or else the model's own, or else the one that is evident."""
    kind = stated or declared.kind
    if kind and KINDS[kind] == "labels":
        if stated == "multilabel-logits" or output.kind is None:
            return "multilabel-logits" if declared.kind in ("logits", "multilabel-logits") else kind
        return "multilabel-logits" if output.kind == "logits" else "multilabel"
    if stated or kind == "quantity":
        return str(kind)
    if kind == "labels" and output.values.ndim == 2 and np.isin(output.values, (0, 1)).all():
        return "multilabel"
    if declared.unclear:
        raise WhyboxError(f"{declared.unclear}: 'logits', 'probabilities' or a 'quantity'? {SETTLE}.")
    return output.kind or kind or _evident(output.values, bool(classes or declared.classes), declared.network)


def are_probabilities(values: np.ndarray) -> bool:
    if values.dtype.kind not in "biuf" or values.min() < -SINGLE_PRECISION:
        return False
    return bool(values.max() <= 1 if values.ndim == 1 else np.abs(values.sum(1) - 1).max() <= SLACK)


def _evident(values: np.ndarray, exclusive: bool, network: bool) -> str:
    """Return the only kind that `values` can be, or stop and ask. Named classes are `exclusive`."""
    if values.ndim == 1 and values.dtype.kind != "f":
        return "labels"
    values = as_numbers(values)
    if are_probabilities(values):
        return "probabilities"
    if values.ndim == 2 and np.abs(logsumexp(values, axis=1)).max() <= SLACK:  # logarithms of probabilities
        return "logits"
    low, high = values.min(), values.max()
    whole = values.ndim == 1 and (values == values.round()).all()
    # A function's positive scores may as well be points, votes or percentages.
    if exclusive and not whole and (low < 0 or (network and high > 1)):
        return "logits"
    got, kinds = "one number a row", "a 'quantity' in its own units, 'logits', or 'labels'"
    if values.ndim == 2:
        got = "rows of numbers that do not sum to 1"
        kinds = (
            "'logits' of classes that exclude each other, 'multilabel' or 'multilabel-logits' of labels that "
            "can hold together, or 'probabilities' that are still to be divided by their sum"
        )
    raise WhyboxError(f"The model returned {got}, from {low:.3g} to {high:.3g}. Are they {kinds}? {SETTLE}.")

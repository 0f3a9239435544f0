"""A model, how to feed it, and how to read it."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from whybox.blackbox.adapters import adapter_for
from whybox.blackbox.adapters.protocol import Declaration
from whybox.blackbox.calling import as_trained, at_rest, call_safely, private
from whybox.blackbox.decisions import disagreements, reconciled
from whybox.blackbox.fingerprint import ROWS, Fingerprint
from whybox.blackbox.ordering import Aligner
from whybox.blackbox.outputs import KINDS, Output, check_numbers, collect, join, unwrap
from whybox.blackbox.preprocessing import Preprocessing
from whybox.blackbox.reading import QUANTITY, Reading, are_probabilities, warn_misread
from whybox.errors import WhyboxError, as_list, check_count, unknown, warn
from whybox.io.frames import row_count, take

TABLE_BATCH = 65_536
IMAGE_BATCH_VALUES = 2**21  # 14 colour images of 224 × 224, whose activations in a ResNet-50 stay under 1 GB
STEADY = 0.005  # above what half precision makes of another batch size
WORDS = {
    "quantity": "a quantity",
    "multilabel": "a probability for each label",
    "multilabel-logits": "a logit for each label",
}
Call = Callable[[Any], Any]
Fetch = Callable[[Any], Any]  # the inputs at a slice, or at positions


class BlackBox:
    """A model that whybox may only call, with whatever cannot be inferred about it.

    The image steps run in the order given here, and each that is left out is skipped.

    Args:
        model: A function of a batch, an estimator, a booster, a torch module, an ONNX session or a pipeline.
        classes: The names of the classes or labels in the model's order, or one name for a quantity.
        output_kind: "probabilities", "logits", "labels", "multilabel", "multilabel-logits" or "quantity". By
            default, what the model declares. If it declares nothing and returns no probabilities, give this,
            or `classes`, which says that the classes exclude each other.
        batch_size: The most inputs in one call.
        resize: A side, or a height and a width, for images.
        channels: 1 or 3, to turn colour to grey or the reverse.
        scale: What to divide pixels by.
        mean: What to subtract then: one number, or one for each channel.
        std: What to divide by after that.
        layout: "NCHW", "NHWC", "NHW" or "flat".

    Example:
        >>> box = BlackBox(lambda rows: rows[:, 0], classes=["no", "yes"], output_kind="logits")
        >>> box.predict_proba(np.zeros((1, 3))).tolist(), box.queries
        ([[0.5, 0.5]], 1)
    """

    def __init__(
        self,
        model: Any,
        *,
        classes: Iterable[Any] | None = None,
        output_kind: str | None = None,
        batch_size: int | None = None,
        resize: int | Sequence[int] | None = None,
        scale: float | None = None,
        mean: float | Sequence[float] | None = None,
        std: float | Sequence[float] | None = None,
        layout: str | None = None,
        channels: int | None = None,
    ) -> None:
        if output_kind not in (None, *KINDS):
            raise unknown("output_kind", output_kind, KINDS)
        self.model, self.output_kind, self._adapter = model, output_kind, adapter_for(model)
        self._declared = declared = self._adapter.declared
        single = KINDS.get(output_kind or declared.kind or "", "classes") != "classes"
        self.classes = None if classes is None else _class_list(classes, 1 if single else 2)
        self.batch_size = None if batch_size is None else check_count("batch_size", batch_size, 1)
        self.preprocessing = Preprocessing.checked(resize, scale, mean, std, layout, channels)
        steps = declared.image_form | self.preprocessing.settings
        self.image_steps = Preprocessing(**steps) if steps else None  # with those that the model declares
        self.columns, self.column_types = declared.columns, declared.column_types
        self.queries = 0
        self.is_another = False  # than the model of the run that it was opened with
        self._reading: Reading | None = None
        self._fingerprint: Fingerprint | None = None
        self._aligned = Aligner()
        self._map: Callable[..., Iterable[Output]] = map  # or a checkpoint's, which keeps the answers

    @classmethod
    def wrap(cls, model: Any) -> Self:
        """Return a fresh black box, with a query count of its own. A given one's settings are kept."""
        return cls(model.model, **model.settings) if isinstance(model, BlackBox) else cls(model)

    def __sklearn_clone__(self) -> Self:
        return self.wrap(self)

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that were given, as JSON values."""
        given = {"classes": self.classes, "output_kind": self.output_kind, "batch_size": self.batch_size}
        return {name: each for name, each in given.items() if each is not None} | self.preprocessing.settings

    @property
    def classes_(self) -> np.ndarray:
        own = [QUANTITY] if self.answers_with == "quantity" else self._declared.classes
        classes = self._reading.classes if self._reading else self.classes or own
        if classes is None:
            raise AttributeError("The classes are known once the model has been asked.")
        return np.array(classes, dtype=object if len(set(map(type, classes))) > 1 else None)

    @property
    def answers_with(self) -> str:
        """One of "classes", "labels" (that hold together) and "quantity", once the model has been asked."""
        return KINDS[self._expected.kind or "probabilities"]

    @property
    def threshold(self) -> float | None:
        """The probability from which the model itself chooses the second of two classes, if it has one."""
        return (self._reading or self._declared).threshold

    @property
    def hard_labels(self) -> bool:
        return self._expected.kind == "labels"

    @property
    def differentiable(self) -> bool:
        return isinstance(self.model, nn.Module) and not self.hard_labels

    @property
    def noise(self) -> float:
        """How far the model's answer to one input varied in the fit, as a standard deviation."""
        return (self._fingerprint and self._fingerprint.noise) or 0.0

    @property
    def _expected(self) -> Declaration:
        """What is known of an output before it comes, from the user, the model and its first answers."""
        kind = self._reading.kind if self._reading else self.output_kind or self._declared.kind
        return replace(self._declared, kind=kind, classes=self._declared.classes or self.classes)

    def describe(self) -> str:
        kind = f", which returns {WORDS.get(self._reading.kind, self._reading.kind)}" if self._reading else ""
        steps = ", ".join(f"{name} {value}" for name, value in self.preprocessing.settings.items())
        return f"{self._declared.name}{kind}" + (f" ({steps})" if steps else "")

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return rows × classes, rows × labels, or rows × 1 for a quantity, for inputs in the user's type."""
        return self.predict_lazily(partial(_rows_of, X), getattr(X, "shape", None) or (row_count(X),))

    def predict_lazily(self, fetch: Fetch, shape: Sequence[int]) -> np.ndarray:
        """Do the same for inputs of this `shape` that `fetch` reads a batch at a time."""
        if not shape[0]:
            if not hasattr(self, "classes_"):
                raise WhyboxError("Expected at least one input, got none.")
            return np.zeros((0, len(self.classes_)))
        size = self.batch_size or self._default_batch_size(shape)

        def batches() -> Iterator[Any]:
            for start in range(0, shape[0], size):
                yield fetch(slice(start, stop := min(start + size, shape[0])))
                self.queries += stop - start

        output = self._outputs((self.hard_labels and self._adapter.decide) or self._adapter, batches())
        if self._reading is None:
            self._reading, output = self._first_reading(output, partial(self._ask_again, fetch, size))
        answers = self._reading.probabilities(output)
        if self._fingerprint is None:
            kept = Fingerprint.positions(answers, math.prod(shape[1:]))
            self._fingerprint = Fingerprint(fetch(kept), answers[kept])
        return answers

    def forward(self, batch: Tensor) -> Tensor:
        """Return the classes' probabilities with a gradient that reaches `batch`, and not the weights."""
        if not self.differentiable or self._reading is None or self.answers_with != "classes":
            raise WhyboxError(f"Expected a torch classifier, which has gradients, got {self.describe()}.")
        with at_rest(self.model, frozen=True):
            values = unwrap(self._call(self._adapter, batch), self._expected)[0].reshape(len(batch), -1)
        self.queries, values = self.queries + len(batch), values.to(batch)
        if self._reading.kind == "logits":
            return (torch.cat([0 * values, values], 1) if values.shape[1] == 1 else values).softmax(1)
        return torch.cat([1 - values, values], 1) if values.shape[1] == 1 else values / values.sum(1, True)

    def remember(self, fingerprint: Fingerprint, may_ask: bool = True) -> None:
        quantity = self.answers_with == "quantity"
        self._fingerprint = fingerprint.repeated(self.predict_proba, quantity) if may_ask else fingerprint

    def has_changed(self) -> bool:
        """Tell whether a steady model answers otherwise than it did, as after training again in place."""
        kept, quantity = self._fingerprint, self.answers_with == "quantity"
        return bool(kept and kept.noise == 0 and kept.gap(self.predict_proba, quantity))

    def to_state(self) -> dict[str, Any]:
        return {
            "settings": self.settings,
            "reading": asdict(self._reading) if self._reading else None,
            "fingerprint": self._fingerprint.to_state() if self._fingerprint else None,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], model: Any) -> Self:
        """Put the stored black box around `model`. Warn if it answers differently from the run's model."""
        given = model.settings if isinstance(model, BlackBox) else {}
        box = cls(model.model if isinstance(model, BlackBox) else model, **state["settings"] | given)
        stored = Reading(**state["reading"]) if state["reading"] else None
        if stored and box.output_kind in (None, stored.kind):
            box._reading = stored.adapted_to(box._declared)
        if state["fingerprint"]:
            box._fingerprint = Fingerprint.from_state(state["fingerprint"])
            box._compare(box._fingerprint)
        return box

    def _compare(self, kept: Fingerprint) -> None:
        def ask(inputs: Any) -> np.ndarray:
            """A log may have had its classes in another order."""
            answers = self.predict_proba(inputs)
            names, own = kept.logged_as or [], [*map(str, self.classes_)]
            return answers[:, [*map(own.index, names)]] if sorted(own) == sorted(names) else answers

        try:
            gap = kept.gap(ask, self.answers_with == "quantity")
            fault = f"answers differently from the run's model, by up to {gap:.3f}." * bool(gap)
        except WhyboxError as error:
            fault = f"cannot answer as the run's model did. {error}"
        self.queries, self.is_another, reading = 0, bool(fault), self._reading
        if fault:
            warn(
                f"This model {fault} What-ifs and effects are measured on it afresh, but reasons, audits and "
                "reports need the model that was explained, or a new fit."
            )
        elif (
            reading and self._decides_apart(reading) and not (reading.stated or kept.logged_as or self.noise)
        ):
            again = partial(self._ask_again, partial(take, kept.inputs), self.batch_size or TABLE_BATCH)
            if disagreements(reading, kept.answers, self._decisions(again, np.arange(len(kept.answers)))):
                warn_misread(f"as {reading.kind}, which do not give the model's own decisions")

    def _first_reading(self, output: Output, again: Callable[..., Output]) -> tuple[Reading, Output]:
        """Settle how to read the model. If its scores have no link, the output becomes its decisions."""
        declared, rows = self._declared, np.arange(len(output.values))
        unsaid = not (self.output_kind or declared.kind or output.kind or declared.network)
        if self._adapter.decide and unsaid and not are_probabilities(output.values):
            warn(
                "The model's scores are margins, not probabilities, so it is explained by its decisions "
                "alone. If they are logits, say output_kind='logits'."
            )
            output = again(self._adapter.decide, rows)._replace(names=output.names, kind="labels")
        reading = Reading.of(output, self.output_kind, self.classes, declared)
        answers, few = reading.probabilities(output), rows[:ROWS]
        if declared.network:
            gap = np.abs(reading.probabilities(again(self._adapter, few)) - answers[few]).max()
            if gap > STEADY * (np.abs(answers).max() if reading.kind == "quantity" else 1):
                warn(
                    f"The model gives different answers when it is asked again, by up to {gap:.3g}, so "
                    "effects will hold noise. Is dropout or batch normalisation in training mode? Export it "
                    "after model.eval()."
                )
        if self._decides_apart(reading):
            named = bool(output.names or declared.classes)
            reading = reconciled(reading, answers, partial(self._decisions, again), named)
        return reading, output

    def _decides_apart(self, reading: Reading) -> bool:
        return self._adapter.decide is not None and reading.kind not in ("labels", "quantity")

    def _decisions(self, again: Callable[..., Output], rows: np.ndarray) -> np.ndarray:
        with suppress(WhyboxError):  # a user's class may have a predict that serves another purpose
            return again(self._adapter.decide, rows).values
        return np.full(len(rows), np.nan)

    def _default_batch_size(self, shape: Sequence[int]) -> int:
        if len(shape) < 3:
            return TABLE_BATCH
        resized = 3 * math.prod(self.image_steps.resize or [0]) if self.image_steps else 0
        return int(np.clip(IMAGE_BATCH_VALUES // max(math.prod(shape[1:]), resized, 1), 1, 512))

    def _ask_again(self, fetch: Fetch, size: int, call: Call, rows: np.ndarray) -> Output:
        return self._outputs(call, (fetch(rows[at : at + size]) for at in range(0, len(rows), size)))

    def _outputs(self, call: Call, batches: Iterable[Any]) -> Output:
        def indexed(batch: Any) -> tuple[Output, pd.Index | None]:
            return collect(self._call(call, batch), row_count(batch), self._expected)

        with torch.no_grad(), at_rest(self.model):
            return join(list(self._map(lambda batch: check_numbers(self._aligned(indexed, batch)), batches)))

    def _call(self, call: Call, batch: Any) -> Any:
        batch = self.image_steps(private(batch)) if self.image_steps else private(batch)
        return call_safely(call, as_trained(batch, self._declared))


def _rows_of(X: Any, rows: np.ndarray | slice) -> Any:
    """As `take`, but with no copy of the whole."""
    return X if isinstance(rows, slice) and rows == slice(0, row_count(X)) else take(X, rows)


def _class_list(classes: Any, least: int) -> list[Any]:
    listed = [] if isinstance(classes, str) else as_list(classes)
    if len(listed) < least or len(set(map(str, listed))) < len(listed):
        expected = "two or more different names" if least > 1 else "a name for each answer"
        raise WhyboxError(f"Expected classes to list {expected}, got {classes!r}.")
    return listed

"""A model, how to feed it, and how to read it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from whybox.blackbox.calling import as_trained, at_rest, failure, private
from whybox.blackbox.declaration import ColumnType
from whybox.blackbox.fingerprint import Fingerprint
from whybox.blackbox.first_answers import Again, check_decisions, resumed, settled
from whybox.blackbox.fronts import front_of
from whybox.blackbox.outputs import KINDS, Expected, Output, check_numbers, collect, join, unwrap
from whybox.blackbox.preprocessing import Preprocessing
from whybox.blackbox.reading import QUANTITY, Reading
from whybox.data.frames import row_count, take
from whybox.data.image_format import ImageFormat
from whybox.data.images import Images
from whybox.errors import WhyboxError, check_count, unknown, warn
from whybox.randomness import unseeded

WORDS = {
    "quantity": "a quantity",
    "multilabel": "a probability for each label",
    "multilabel-logits": "a logit for each label",
}
TABLE_BATCH = 65_536
IMAGE_BATCH_VALUES = 2**21  # 14 colour images of 224 × 224, whose activations in a ResNet-50 stay under 1 GB


class BlackBox:
    """A model that whybox may only call.

    `classes` names the classes or labels in the model's order, or a quantity by one name. `output_kind` is
    "probabilities", "logits", "labels", "multilabel", "multilabel-logits" or "quantity"; left out, it is what
    the model declares, or else the only way to read its first answers. Images are resized to
    `resize` (a side, or height and width), divided by `scale`, standardised by `mean` and `std`, given
    `channels` (1 or 3) and laid out as "NCHW", "NHWC", "NHW" or "flat". Each step left out is skipped.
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
        self.model = model
        self._front = front_of(model)
        self._declared = self._front.declared
        single = KINDS.get(output_kind or self._declared.kind or "", "classes") != "classes"
        self.classes = None if classes is None else _class_list(classes, 1 if single else 2)
        self.output_kind = output_kind
        self.batch_size = None if batch_size is None else check_count("batch_size", batch_size, 1)
        self.preprocessing = Preprocessing.checked(resize, scale, mean, std, layout, channels)
        self.queries = 0
        self.columns = self._declared.columns
        self._prepare = replace(self.preprocessing, **self._declared.image_form | self.preprocessing.settings)
        self._prepares = bool(self._prepare.settings)
        self._reading: Reading | None = None
        self._fingerprint: Fingerprint | None = None
        self._previewed: tuple[Images, np.ndarray] | None = None

    @classmethod
    def wrap(cls, model: Any) -> Self:
        """A fresh black box, with a query count of its own. A given one's settings are kept."""
        if not isinstance(model, BlackBox):
            return cls(model)
        box = cls(model.model, **model.settings)
        if model._previewed:
            box._previewed, box._reading = model._previewed, model._reading
        return box

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that were given, as JSON values."""
        given = {"classes": self.classes, "output_kind": self.output_kind, "batch_size": self.batch_size}
        return {name: each for name, each in given.items() if each is not None} | self.preprocessing.settings

    @property
    def classes_(self) -> np.ndarray:
        kind, classes = self._expected
        classes = (
            self._reading.classes
            if self._reading
            else self.classes or ([QUANTITY] if kind == "quantity" else classes)
        )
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
    def column_types(self) -> dict[str, ColumnType] | None:
        """What the model records of its columns: "text", "number", "integer", or their categories."""
        return self._declared.column_types

    @property
    def hard_labels(self) -> bool:
        return self._expected.kind == "labels"

    @property
    def _expected(self) -> Expected:
        kind = self._reading.kind if self._reading else self.output_kind or self._declared.kind
        return Expected(kind, self._declared.classes or self.classes)

    @property
    def differentiable(self) -> bool:
        return isinstance(self.model, nn.Module) and not self.hard_labels

    @property
    def matches_loosely(self) -> bool:
        """Whether `columns` are a file format's respellings, which are found whatever their punctuation."""
        return self._declared.respelled

    def describe(self) -> str:
        kind = f", which returns {WORDS.get(self._reading.kind, self._reading.kind)}" if self._reading else ""
        steps = ", ".join(f"{name} {value}" for name, value in self.preprocessing.settings.items())
        return f"{self._declared.name}{kind}" + (f" ({steps})" if steps else "")

    def predict_proba(self, X: Any) -> np.ndarray:
        """Rows × classes, rows × labels, or rows × 1 for a quantity, for inputs as the user gave them."""
        if isinstance(X, Images):
            return self._ask_images(X)
        shape = getattr(X, "shape", None) or (row_count(X),)
        answers = self._ask(partial(_rows, X), shape[0], self._rows_a_batch(shape))
        if self._fingerprint is None and len(answers):
            self._fingerprint = Fingerprint.of(X, answers)
        return answers

    def preview(self, images: Images) -> np.ndarray:
        """Answers that a fit on these images takes over, so that a look at them first costs no queries."""
        answers = self.predict_proba(images)
        self._previewed = (images, answers) if np.array_equal(images.rows, range(len(images.store))) else None
        return answers

    def predict_pixels(self, pixels: np.ndarray | Tensor, format: ImageFormat) -> np.ndarray:
        """The same for N × C × H × W pixels from 0 to 1, which are first put back in the user's form."""
        return self.predict_proba(format.restore(pixels))

    def forward_pixels(self, pixels: Tensor, format: ImageFormat) -> Tensor:
        """Probabilities with a gradient that reaches the pixels, and not the model's weights."""
        if self._reading is None:
            self.predict_pixels(pixels, format)
        if not self.differentiable or self._reading is None:
            raise WhyboxError(f"Expected a torch module, which has gradients, got {self._declared.name}.")
        with at_rest(self.model, frozen=True):
            output = unwrap(self._answer(self._front, format.spread(pixels)), self._expected)[0]
        self.queries += len(pixels)
        values = output.reshape(len(pixels), -1).to(pixels)
        if self.answers_with != "classes":
            return values.sigmoid() if self._reading.kind == "multilabel-logits" else values
        if self._reading.kind == "logits":
            return (torch.cat([0 * values, values], 1) if values.shape[1] == 1 else values).softmax(1)
        return torch.cat([1 - values, values], 1) if values.shape[1] == 1 else values / values.sum(1, True)

    def to_state(self) -> dict[str, Any]:
        return {
            "settings": self.settings,
            "reading": asdict(self._reading) if self._reading else None,
            "fingerprint": self._fingerprint.to_state() if self._fingerprint else None,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], model: Any) -> Self:
        """The stored black box around `model`. Warns if it answers differently from the run's model."""
        given = model.settings if isinstance(model, BlackBox) else {}
        box = cls(model.model if isinstance(model, BlackBox) else model, **state["settings"] | given)
        stored = Reading(**state["reading"]) if state["reading"] else None
        if stored and box.output_kind in (None, stored.kind):
            box._reading = resumed(stored, box._declared)
        if state["fingerprint"]:
            box._fingerprint = Fingerprint.from_state(state["fingerprint"])
            box._compare(box._fingerprint)
        return box

    def _compare(self, fingerprint: Fingerprint) -> None:
        advice = "Its concepts may not hold for this model: pass the one that was explained, or fit again."
        try:
            answers = self.predict_proba(fingerprint.inputs)
        except WhyboxError as error:
            warn(f"This model cannot answer as the run's model did. {error} {advice}")
            return
        finally:
            self.queries = 0
        if gap := fingerprint.gap(answers, self.answers_with == "quantity"):
            warn(f"This model answers differently from the run's model, by up to {gap:.3f}. {advice}")
        elif self._reading:
            check_decisions(
                self._reading, answers, self._again(partial(_rows, fingerprint.inputs), len(answers))
            )

    def _ask_images(self, images: Images) -> np.ndarray:
        if self._previewed and self._previewed[0].store is images.store:
            answers, self._previewed = self._previewed[1][images.rows], None
            self.queries += len(images)
        else:
            size = self._rows_a_batch((0, *images.format.shape))
            answers = self._ask(images.for_model, len(images), size)
        if self._fingerprint is None and len(images):
            kept = Fingerprint.positions(answers, int(np.prod(images.format.shape)))
            self._fingerprint = Fingerprint(images.for_model(kept), answers[kept])
        return answers

    def _rows_a_batch(self, shape: Sequence[int]) -> int:
        if self.batch_size or len(shape) < 3:
            return self.batch_size or TABLE_BATCH
        values = max(math.prod(shape[1:]), 3 * math.prod(self._prepare.resize or [0]), 1)
        return int(np.clip(IMAGE_BATCH_VALUES // values, 1, 512))

    def _answer(self, call: Callable[[Any], Any], batch: Any) -> Any:
        batch = as_trained(self._prepare(batch) if self._prepares else private(batch), self._declared)
        try:
            with unseeded():
                return call(batch)
        except WhyboxError:
            raise
        except Exception as error:
            raise failure(error, batch) from error

    def _outputs(self, call: Callable[[Any], Any], batches: Iterable[Any], counted: bool = False) -> Output:
        outputs = []
        with torch.no_grad(), at_rest(self.model):
            for batch in batches:
                rows = row_count(batch)
                outputs.append(collect(self._answer(call, batch), rows, self._expected))
                check_numbers(outputs[-1].values)
                self.queries += rows * counted
        return join(outputs)

    def _again(self, fetch: Callable[[Any], Any], size: int) -> Again:
        def ask(call: Callable[[Any], Any], rows: np.ndarray) -> Output:
            return self._outputs(call, (fetch(rows[at : at + size]) for at in range(0, len(rows), size)))

        decide = self._front.decide
        return Again(partial(ask, self._front), partial(ask, decide) if decide else None)

    def _ask(self, fetch: Callable[[Any], Any], count: int, size: int) -> np.ndarray:
        """The answers on `count` inputs, of which `fetch` gives those at a slice or at positions."""
        if not count:
            if not hasattr(self, "classes_"):
                raise WhyboxError("Expected at least one input, got none.")
            return np.zeros((0, len(self.classes_)))
        call = (self.hard_labels and self._front.decide) or self._front
        output = self._outputs(
            call, (fetch(slice(at, at + size)) for at in range(0, count, size)), counted=True
        )
        if self._reading is None:
            self._reading, output = settled(
                output,
                self._again(fetch, size),
                self._declared,
                self.output_kind,
                self.classes,
                isinstance(self.model, nn.Module),
            )
        return self._reading.probabilities(output)


def _rows(X: Any, rows: np.ndarray | slice) -> Any:
    whole = isinstance(rows, slice) and rows.start == 0 and rows.stop >= row_count(X)
    return X if whole else take(X, rows)


def _class_list(classes: Any, least: int) -> list[Any]:
    listed = [] if isinstance(classes, str) or not isinstance(classes, Iterable) else list(classes)
    if len(listed) < least or len(set(map(str, listed))) < len(listed):
        expected = "two or more different names" if least > 1 else "a name for each answer"
        raise WhyboxError(f"Expected classes to list {expected}, got {classes!r}.")
    return [each.item() if isinstance(each, np.generic) else each for each in listed]

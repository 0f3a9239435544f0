"""A model, how to feed it, and how to read it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from whybox.blackbox.caller import Caller, Fetch, rows_of, slices
from whybox.blackbox.calling import at_rest
from whybox.blackbox.declaration import ColumnType
from whybox.blackbox.fingerprint import Fingerprint
from whybox.blackbox.first_answers import check_decisions, resumed, settled
from whybox.blackbox.fronts import front_of
from whybox.blackbox.outputs import KINDS, Expected, unwrap
from whybox.blackbox.preprocessing import Preprocessing
from whybox.blackbox.reading import QUANTITY, Reading
from whybox.errors import WhyboxError, check_count, unknown, warn
from whybox.io.frames import row_count
from whybox.io.image_format import ImageFormat
from whybox.io.images import Images

WORDS = {
    "quantity": "a quantity",
    "multilabel": "a probability for each label",
    "multilabel-logits": "a logit for each label",
}


class BlackBox:
    """A model that whybox may only call.

    `classes` names the classes or labels in the model's order, or a quantity by one name. `output_kind` is
    "probabilities", "logits", "labels", "multilabel", "multilabel-logits" or "quantity"; left out, it is what
    the model declares. Numbers that are no probabilities, from a model that declares nothing, need
    `output_kind`, or `classes`, which says that the classes exclude each other. Images are resized to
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
        front = front_of(model)
        self._declared = front.declared
        single = KINDS.get(output_kind or self._declared.kind or "", "classes") != "classes"
        self.classes = None if classes is None else _class_list(classes, 1 if single else 2)
        self.output_kind = output_kind
        self.batch_size = None if batch_size is None else check_count("batch_size", batch_size, 1)
        self.preprocessing = Preprocessing.checked(resize, scale, mean, std, layout, channels)
        self.queries = 0
        self.columns = self._declared.columns
        steps = replace(self.preprocessing, **self._declared.image_form | self.preprocessing.settings)
        self._caller = Caller(model, front, steps if steps.settings else None)
        self._reading: Reading | None = None
        self._fingerprint: Fingerprint | None = None
        self.is_another = False  # than the model of the run that it was opened with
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
        answers = self._ask(partial(rows_of, X), shape)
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
            output = unwrap(self._caller.answer(self._caller.front, format.spread(pixels)), self._expected)[0]
        self.queries += len(pixels)
        values = output.reshape(len(pixels), -1).to(pixels)
        if self.answers_with != "classes":
            return values.sigmoid() if self._reading.kind == "multilabel-logits" else values
        if self._reading.kind == "logits":
            return (torch.cat([0 * values, values], 1) if values.shape[1] == 1 else values).softmax(1)
        return torch.cat([1 - values, values], 1) if values.shape[1] == 1 else values / values.sum(1, True)

    @property
    def noise(self) -> float:
        """How far the model's answer to one input varied in the fit, as a standard deviation."""
        return (self._fingerprint and self._fingerprint.noise) or 0.0

    def remember(self, fingerprint: Fingerprint, may_ask: bool = True) -> None:
        quantity = self.answers_with == "quantity"
        self._fingerprint = fingerprint.repeated(self.predict_proba, quantity) if may_ask else fingerprint

    def has_changed(self) -> bool:
        """Whether a steady model answers otherwise than it did, as when it was trained again in place."""
        kept = self._fingerprint
        return bool(
            kept and kept.noise == 0 and kept.gap(self.predict_proba, self.answers_with == "quantity")
        )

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
        advice = (
            "What-ifs and effects are measured on it afresh, but reasons, audits and reports need the model "
            "that was explained, or a new fit."
        )

        def ask(inputs: Any) -> np.ndarray:
            """A log may have had its classes in another order."""
            answers, names, own = (
                self.predict_proba(inputs),
                fingerprint.logged_as or [],
                [*map(str, self.classes_)],
            )
            return answers[:, [*map(own.index, names)]] if sorted(own) == sorted(names) else answers

        try:
            gap = fingerprint.gap(ask, self.answers_with == "quantity")
            fault = f"answers differently from the run's model, by up to {gap:.3f}." * bool(gap)
        except WhyboxError as error:
            fault = f"cannot answer as the run's model did. {error}"
        self.queries, self.is_another = 0, bool(fault)
        if fault:
            warn(f"This model {fault} {advice}")
        elif self._reading and not fingerprint.logged_as and not self.noise:
            answers = fingerprint.answers
            again = self._caller.again(
                partial(rows_of, fingerprint.inputs), self.batch_size or len(answers), self._expected
            )
            check_decisions(self._reading, answers, again)

    def _ask_images(self, images: Images) -> np.ndarray:
        if self._previewed and self._previewed[0].store is images.store:
            answers, self._previewed = self._previewed[1][images.rows], None
            self.queries += len(images)
        else:
            answers = self._ask(images.for_model, (len(images), *images.format.shape))
        if self._fingerprint is None and len(images):
            kept = Fingerprint.positions(answers, int(np.prod(images.format.shape)))
            self._fingerprint = Fingerprint(images.for_model(kept), answers[kept])
        return answers

    def _ask(self, fetch: Fetch, shape: Sequence[int]) -> np.ndarray:
        if not shape[0]:
            if not hasattr(self, "classes_"):
                raise WhyboxError("Expected at least one input, got none.")
            return np.zeros((0, len(self.classes_)))
        caller, size = self._caller, self.batch_size or self._caller.rows_a_batch(shape)
        call = (self.hard_labels and caller.front.decide) or caller.front
        output = caller.outputs(call, self._counted(fetch, shape[0], size), self._expected)
        if self._reading is None:
            again = caller.again(fetch, size, self._expected)
            self._reading, output = settled(output, again, self._declared, self.output_kind, self.classes)
        return self._reading.probabilities(output)

    def _counted(self, fetch: Fetch, count: int, size: int) -> Iterator[Any]:
        for part in slices(count, size):
            yield fetch(part)
            self.queries += part.stop - part.start


def _class_list(classes: Any, least: int) -> list[Any]:
    listed = [] if isinstance(classes, str) or not isinstance(classes, Iterable) else list(classes)
    if len(listed) < least or len(set(map(str, listed))) < len(listed):
        expected = "two or more different names" if least > 1 else "a name for each answer"
        raise WhyboxError(f"Expected classes to list {expected}, got {classes!r}.")
    return [each.item() if isinstance(each, np.generic) else each for each in listed]

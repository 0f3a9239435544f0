"""A model, how to feed it, and how to read it."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Self

import numpy as np

from whybox.blackbox.adapters import adapter_for
from whybox.blackbox.adapters.protocol import Declaration
from whybox.blackbox.calling import Call, Caller, at_rest
from whybox.blackbox.decisions import first_reading
from whybox.blackbox.fingerprint import Fingerprint
from whybox.blackbox.metered import Sampler
from whybox.blackbox.outputs import KINDS, Output, unwrap
from whybox.blackbox.preprocessing import Preprocessing
from whybox.blackbox.reading import MEANINGS, QUANTITY, Reading
from whybox.errors import WhyboxError, as_list, check_count, unknown, warn
from whybox.io.frames import row_count, take
from whybox.lazy import is_module

TABLE_BATCH = 65_536
IMAGE_BATCH_VALUES = 2**21  # 14 colour images of 224 × 224, whose activations in a ResNet-50 stay under 1 GB
UNCAPPED = 100_000  # calls that jobs are sized for without max_calls, so that each can state its cost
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
        samples: For a model that samples, the mean number of calls about one edit; by default 16.
            It also says that the model samples, which a fit may miss if most of its labels are sure.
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
        samples: int | None = None,
    ) -> None:
        if output_kind not in (None, *KINDS):
            raise unknown("output_kind", output_kind, KINDS)
        self.model, self.output_kind, self._adapter = model, output_kind, adapter_for(model)
        self._declared = declared = self._adapter.declared
        single = KINDS.get(output_kind or declared.kind or "", "classes") != "classes"
        self.classes = None if classes is None else _class_list(classes, 1 if single else 2)
        self.batch_size = None if batch_size is None else check_count("batch_size", batch_size, 1)
        self.samples = None if samples is None else check_count("samples", samples, 2)
        self.preprocessing = Preprocessing(resize, scale, mean, std, layout, channels)
        steps = declared.image_form | self.preprocessing.settings
        self.image_steps = Preprocessing(**steps) if steps else None  # with those that the model declares
        self.columns, self.column_types = declared.columns, declared.column_types
        self.sampler = self._adapter if isinstance(self._adapter, Sampler) else None
        self.metered = self.sampler.model if self.sampler else None  # the model, if its calls cost money
        self.queries = 0
        self.is_another = False  # than the model of the run that it was opened with
        self._reading: Reading | None = None
        self._fingerprint: Fingerprint | None = None
        self._caller = Caller(model, self.image_steps)

    @classmethod
    def wrap(cls, model: Any) -> Self:
        """Return a fresh black box, with a query count of its own. A given one's settings are kept."""
        return cls(model.model, **model.settings) if isinstance(model, BlackBox) else cls(model)

    def __sklearn_clone__(self) -> Self:
        return self.wrap(self)

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that were given, as JSON values."""
        given = {name: getattr(self, name) for name in ("classes", "output_kind", "batch_size", "samples")}
        return {name: each for name, each in given.items() if each is not None} | self.preprocessing.settings

    @property
    def classes_(self) -> np.ndarray:
        own = self._declared.classes
        own = [QUANTITY] if self.answers_with == "quantity" and len(own or []) != 1 else own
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
        return is_module(self.model) and not self.hard_labels

    @property
    def noise(self) -> float:
        """How far the model's answer to one input varied in the fit, as a standard deviation.

        Labels that the user says are sampled may vary as coins do, however steady they were.
        """
        if (kept := self._fingerprint) is None or kept.noise is None:
            return 0.0
        return kept.noise or 0.5 * bool(self.samples and np.isin(kept.answers, (0, 1)).all())

    @property
    def _expected(self) -> Declaration:
        """What is known of an output before it comes, from the user, the model and its first answers."""
        kind = self._reading.kind if self._reading else self.output_kind or self._declared.kind
        return replace(self._declared, kind=kind, classes=self._declared.classes or self.classes)

    def describe(self) -> str:
        kind = (
            f", which returns {MEANINGS.get(self._reading.kind, self._reading.kind)}" if self._reading else ""
        )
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

        def again(call: Call, rows: np.ndarray) -> Output:
            return self._caller.outputs(
                call, map(fetch, np.split(rows, range(size, len(rows), size))), expected
            )

        adapter, expected = self._adapter, self._expected
        output = self._caller.outputs((self.hard_labels and adapter.decide) or adapter, batches(), expected)
        if self._reading is None:
            self._reading, output = first_reading(adapter, output, again, self.output_kind, self.classes)
        answers = self._reading.probabilities(output)
        if self._fingerprint is None and not np.isnan(answers).all():
            kept = Fingerprint.positions(answers, math.prod(shape[1:]))
            self._fingerprint = Fingerprint(fetch(kept), answers[kept])
        return answers

    def forward(self, batch: Any) -> Any:
        """Return the classes' probabilities with a gradient that reaches `batch`, and not the weights."""
        import torch

        if not self.differentiable or self._reading is None or self.answers_with != "classes":
            raise WhyboxError(f"Expected a torch classifier, which has gradients, got {self.describe()}.")
        with at_rest(self.model, frozen=True):
            values = unwrap(self._caller.raw(self._adapter, batch, self._expected), self._expected)[0]
        self.queries, values = self.queries + len(batch), values.reshape(len(batch), -1).to(batch)
        if self._reading.kind == "logits":
            return (torch.cat([0 * values, values], 1) if values.shape[1] == 1 else values).softmax(1)
        return torch.cat([1 - values, values], 1) if values.shape[1] == 1 else values / values.sum(1, True)

    @property
    def affordable(self) -> float:
        """How many inputs one job may put to the model: half of what `max_calls` pays for."""
        if not (model := self.metered):
            return math.inf
        return (model.calls.most or UNCAPPED) * (1 if model.local else model.batch_size) // 2

    def announce(self, queries: float, job: str = "fit") -> None:
        """Say what a job that asks about so many inputs will cost, if calls cost money."""
        if model := self.metered:
            calls = math.ceil(queries / (1 if model.local else model.batch_size))
            model.calls.say(f"This {job} needs up to about {calls:,} calls, less those that are cached. ")

    def rewind(self) -> None:
        """Let a metered model give its first samples again, so that a question is paid for only once."""
        if self.sampler:
            self.sampler.rewind()

    def remember(self, fingerprint: Fingerprint, may_ask: bool = True) -> None:
        quantity = self.answers_with == "quantity"
        self._fingerprint = fingerprint.repeated(self.predict_proba, quantity) if may_ask else fingerprint

    def has_changed(self) -> bool:
        """Tell whether a steady model answers otherwise than it did, as after training again in place."""
        kept, quantity = self._fingerprint, self.answers_with == "quantity"
        return bool(kept and not self.metered and kept.noise == 0 and kept.gap(self.predict_proba, quantity))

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
        self.queries, self.is_another = 0, bool(fault)
        if fault:
            warn(
                f"This model {fault} What-ifs and effects are measured on it afresh, but reasons, audits and "
                "reports need the model that was explained, or a new fit."
            )

    def _default_batch_size(self, shape: Sequence[int]) -> int:
        if len(shape) < 3:
            return TABLE_BATCH
        resized = 3 * math.prod(self.image_steps.resize or [0]) if self.image_steps else 0
        return int(np.clip(IMAGE_BATCH_VALUES // max(math.prod(shape[1:]), resized, 1), 1, 512))


def _rows_of(X: Any, rows: np.ndarray | slice) -> Any:
    """Take rows, with no copy if they are all of `X`."""
    return X if isinstance(rows, slice) and rows == slice(0, row_count(X)) else take(X, rows)


def _class_list(classes: Any, least: int) -> list[Any]:
    listed = [] if isinstance(classes, str) else as_list(classes)
    if len(listed) < least or len(set(map(str, listed))) < len(listed):
        expected = "two or more different names" if least > 1 else "a name for each answer"
        raise WhyboxError(f"Expected classes to list {expected}, got {classes!r}.")
    return listed

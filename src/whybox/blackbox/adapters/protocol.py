"""What an adapter provides, what a model declares of itself, and the adapter for a plain function."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from whybox.errors import as_list
from whybox.io.column_types import ColumnType

PROBLEMS = {"multi_label_classification": "multilabel-logits", "regression": "quantity"}  # Hugging Face's
ONE_OUTPUT = "This network has one output, and its config does not say what that is"


@dataclass(frozen=True)
class Declaration:
    """A model's metadata. None stands for what it does not say."""

    name: str  # the same in every process, unlike a repr with an address in it
    kind: str | None = None  # of its output
    unclear: str | None = None  # why the kind must not be guessed
    one_against_all: bool = False  # its probabilities are still to be divided by their sum
    classes: list[Any] | None = None
    threshold: float | None = None  # the second class is chosen from this probability up
    columns: list[str] | None = None
    respelled: bool = False  # `columns` may differ from the user's in punctuation
    column_types: dict[str, ColumnType] = field(default_factory=dict)
    width: int | None = None  # of a row
    image_form: dict[str, Any] = field(default_factory=dict)  # the preprocessing that its input settles
    network: bool = False  # it may hold layers that act at random, or across a batch
    abstains: bool = False  # it gives NaN for an input that it does not answer


class ModelAdapter(ABC):
    """A model of one library, as a function of a batch."""

    declared: Declaration

    @property
    def decide(self) -> Callable[[Any], Any] | None:
        """The model's own decisions for a batch, if it gives them apart from its scores."""
        return None

    @abstractmethod
    def __call__(self, batch: Any, /) -> Any: ...


def padded(rows: int, least: int, most: int | None) -> Iterator[tuple[np.ndarray | slice, int]]:
    """The rows of each batch, and how many of them count. A short batch gets its last row again."""
    for start in range(0, rows, most or rows):
        count = min(most or rows, rows - start)
        whole = slice(start, start + count)
        yield (whole if count >= least else np.arange(start, start + least).clip(max=rows - 1)), count


class Function(ModelAdapter):
    def __init__(self, model: Any) -> None:
        self.model = model
        owner = getattr(model, "__self__", model)
        own = attributes_of(owner)
        # Any other method may do to the network's answers what it likes.
        whole = owner is model or getattr(model, "__name__", None) in ("forward", "__call__")
        self.declared = replace(own if whole else replace(own, kind=None, unclear=None), name=name_of(model))

    def __call__(self, batch: Any) -> Any:
        return call_by_name(self.model, batch, self.model)


def attributes_of(model: Any) -> Declaration:
    """What scikit-learn's fitted attributes, or a Hugging Face `config`, say."""
    config = getattr(model, "config", None)
    columns = getattr(model, "feature_names_in_", None)
    kind = PROBLEMS.get(getattr(config, "problem_type", ""))
    return Declaration(
        name_of(model),
        kind=kind,
        unclear=ONE_OUTPUT if not kind and getattr(config, "num_labels", None) == 1 else None,
        classes=listed_classes(model) or _label_names(config),
        columns=None if columns is None else list(columns),
        width=getattr(model, "n_features_in_", None),
    )


def listed_classes(model: Any) -> list[Any] | None:
    classes = getattr(model, "classes_", None)
    if classes is None or not len(classes) or np.ndim(classes[0]):
        return None
    return as_list(classes)


def name_of(model: Any) -> str:
    if isinstance(getattr(model, "steps", None), list):
        return f"{type(model).__name__} ending in {type(model.steps[-1][1]).__name__}"
    if hasattr(model, "__name__"):
        return "a function" if model.__name__ == "<lambda>" else f"the function {model.__name__}"
    return type(model).__name__


def call_by_name(call: Callable[..., Any], batch: Any, signed: Any) -> Any:
    """A dict of arrays goes in as keywords if the function `signed` has parameters of its names."""
    if isinstance(batch, Mapping):
        names = set(parameters_of(signed))
        if names == set(batch) or (len(names) > 1 and not names.isdisjoint(batch)):
            return call(**batch)
    return call(batch)


def parameters_of(function: Any) -> list[str]:
    if hasattr(function, "schema") and hasattr(function, "graph"):  # TorchScript
        return [each.name for each in function.schema.arguments[1:]]
    with suppress(ValueError):  # compiled functions have no signature
        return list(inspect.signature(function).parameters)
    return []


def _label_names(config: Any) -> list[Any] | None:
    names = getattr(config, "id2label", None)
    if not isinstance(names, dict) or len(names) < 2:
        return None
    listed = [names[key] for key in sorted(names, key=int)]
    # ImageNet has two classes named "crane".
    return [f"{name} ({at})" if listed.count(name) > 1 else name for at, name in enumerate(listed)]

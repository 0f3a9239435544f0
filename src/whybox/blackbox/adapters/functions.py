"""A function of a batch, and the attributes by which any object may describe itself."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from whybox.blackbox.adapters.protocol import Declaration, ModelAdapter
from whybox.errors import as_list

PROBLEMS = {"multi_label_classification": "multilabel-logits", "regression": "quantity"}  # Hugging Face's
ONE_OUTPUT = "This network has one output, and its config does not say what that is"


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

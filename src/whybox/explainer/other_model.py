"""A second model, made to answer with the columns of the explainer's own."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from whybox.blackbox import BlackBox
from whybox.blackbox.reading import label_key
from whybox.core.domain import Inputs
from whybox.errors import WhyboxError
from whybox.io.columns import find
from whybox.maths.scores import floor_of
from whybox.outputs import Output
from whybox.outputs.quantity import Quantity

UNGUESSABLE = ("quantity", "multilabel")  # kinds of answer that numbers alone do not tell


def boxed(model: Any, own: BlackBox) -> BlackBox:
    """Images are prepared as for the explainer's own model, unless `model` is a black box that says how."""
    if model is None:
        raise WhyboxError("Expected a model to compare with, got None.")
    if model is own.model:
        return BlackBox.wrap(own)
    box = BlackBox.wrap(model)
    settings = dict(box.settings if isinstance(model, BlackBox) else own.preprocessing.settings)
    if own._expected.kind in UNGUESSABLE and not box._expected.kind:
        settings["output_kind"] = own._expected.kind
    return BlackBox(box.model, **settings)


def asker(box: BlackBox, fitted: list[Hashable] | None) -> Callable[[Inputs], np.ndarray]:
    """A model that names columns which the fit did not have is given all of the user's."""
    if fitted and any(find(name, fitted) is None for name in box.columns or ()):
        return lambda inputs: box.predict_proba(inputs.for_user())
    return lambda inputs: inputs.put_to(box)


def columns_for(output: Output, own: BlackBox, box: BlackBox) -> list[int]:
    """Where the other model has each of the fit's classes: by name, or by place if one model names none."""
    if box.answers_with != output.answers_with:
        raise WhyboxError(
            f"The explained model answers with {output.answers_with}, and the other with {box.answers_with}. "
            "If that is misread, say what it returns with wb.BlackBox(model, output_kind=...)."
        )
    theirs = box.classes_.tolist()
    if len(theirs) == len(output.names):
        # Where the user has renamed the classes of one model only, the models' own labels count too.
        unrenamed = [] if own.classes and box.classes else [(_labels(own), _labels(box))]
        for ours, others in [(output.names, theirs), *unrenamed]:
            wanted, held = (list(map(label_key, each)) for each in (ours, others))
            if sorted(wanted) == sorted(held):
                return [held.index(name) for name in wanted]
        if len(theirs) == 1 or _is_unnamed(box) or _is_unnamed(own):
            return list(range(len(theirs)))
    raise WhyboxError(
        f"Expected both models to have the same classes, got {output.names[:12]} and {theirs[:12]}. If they "
        "are the same under other names, give those of the first with wb.BlackBox(model, classes=...)."
    )


def output_for(
    output: Output, box: BlackBox, columns: list[int], ours: np.ndarray, theirs: np.ndarray
) -> Output:
    """The fit's kind of answer, with the other model's own threshold and resolution."""
    if isinstance(output, Quantity):
        return output
    coarser = floor_of(theirs) > floor_of(ours)
    changes: dict[str, Any] = {"floor": max(floor_of(theirs), vars(output)["floor"])} if coarser else {}
    changes |= {"hard": True} if box.hard_labels else {}
    cut = box.threshold and (1 - box.threshold if columns[0] else box.threshold)
    return replace(output, **changes).deciding_at(cut)


def _labels(box: BlackBox) -> list[Any]:
    return box._reading.labels if box._reading else []


def _is_unnamed(box: BlackBox) -> bool:
    """Does it only give columns of numbers?"""
    named = box.classes or box._declared.classes or box.hard_labels
    return not named and box.classes_.tolist() == list(range(len(box.classes_)))

"""Fronts for other libraries' objects, and what models say about themselves."""

from typing import Any

import numpy as np

from whybox.blackbox.boosters import LightGBMModel, XGBoostModel
from whybox.blackbox.onnx_model import OnnxModel

FRONTS: dict[str, Any] = {
    "lightgbm.Booster": LightGBMModel,
    "lightgbm.LGBMClassifier": LightGBMModel,
    "xgboost.Booster": XGBoostModel,
    "xgboost.XGBClassifier": XGBoostModel,
    "onnxruntime.InferenceSession": OnnxModel,
}


def adapt(model: Any) -> Any:
    """`model`, or a front that feeds it by column name. Matched by name, so that no extra is imported."""
    front = FRONTS.get(f"{type(model).__module__.partition('.')[0]}.{type(model).__name__}")
    return front(model) if front else model


def declared_classes(model: Any) -> list[Any] | None:
    """The model's own class names, in its order."""
    owner = getattr(model, "__self__", model)
    classes = getattr(owner, "classes_", None)
    if classes is not None and np.ndim(classes[0]) == 0:
        return [each.item() if isinstance(each, np.generic) else each for each in classes]
    names = getattr(getattr(owner, "config", None), "id2label", None)
    if isinstance(names, dict) and len(names) > 1:
        listed = [names[key] for key in sorted(names, key=int)]
        # ImageNet has two classes named "crane".
        return [f"{name} ({at})" if listed.count(name) > 1 else name for at, name in enumerate(listed)]
    return None


def declared_columns(model: Any) -> list[str] | None:
    """The columns that the model was trained on, in its order."""
    names = getattr(getattr(model, "__self__", model), "feature_names_in_", None)
    return None if names is None else list(names)


def name_of(model: Any) -> str:
    """A name that is the same in every process, unlike a repr with an address in it."""
    if isinstance(getattr(model, "steps", None), list):
        return f"{type(model).__name__} ending in {type(model.steps[-1][1]).__name__}"
    if hasattr(model, "__name__"):
        return "a function" if model.__name__ == "<lambda>" else f"the function {model.__name__}"
    return getattr(adapt(model), "whybox_name", type(model).__name__)

"""Objects of other libraries that cannot be called as they are, and what models say about themselves."""

from typing import Any

import numpy as np


def adapt(model: Any) -> Any:
    """`model`, or a callable front for a Booster or an ONNX Runtime session."""
    return model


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


def name_of(model: Any) -> str:
    """A name that is the same in every process, unlike a repr with an address in it."""
    if hasattr(model, "steps"):
        return f"{type(model).__name__} ending in {type(model.steps[-1][1]).__name__}"
    if hasattr(model, "__name__"):
        return "a function" if model.__name__ == "<lambda>" else f"the function {model.__name__}"
    return getattr(model, "whybox_name", type(model).__name__)

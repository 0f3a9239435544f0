"""Calling a model without changing it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_pre_hook

from whybox.data.frames import is_frame, to_pandas
from whybox.errors import WhyboxError


def entry_point(model: Any) -> tuple[Callable[[Any], Any], str | None]:
    """The function to call, and the kind of its output where its name settles that."""
    if isinstance(model, nn.Module):
        return partial(_call_module, model), None
    if isinstance(model, type):
        raise WhyboxError(f"Expected a trained model, got the class {model.__name__}. Pass an instance.")
    if hasattr(model, "predict_proba"):
        return model.predict_proba, "probabilities"
    if callable(model):
        return model, getattr(model, "output_kind", None)
    if hasattr(model, "predict"):
        return model.predict, "labels" if hasattr(model, "classes_") else None
    raise WhyboxError(
        "Expected the model to be a function, a torch module or an object with predict_proba, got "
        f"{type(model).__name__}. For a model in a file, use whybox.blackbox.open_model(path)."
    )


def _call_module(module: nn.Module, batch: Any) -> Any:
    if is_frame(batch):
        batch = to_pandas(batch).to_numpy(dtype=float, copy=True)
    if isinstance(batch, np.ndarray):
        batch = torch.from_numpy(np.ascontiguousarray(batch))
    held = chain(module.parameters(), module.buffers())
    weight = next((each for each in held if each.is_floating_point()), None)
    if isinstance(batch, Tensor) and weight is not None:
        batch = batch.to(weight.device, weight.dtype if batch.is_floating_point() else batch.dtype)
    return module(batch)


@contextmanager
def at_rest(model: Any, frozen: bool = False) -> Iterator[None]:
    """Hold the model's torch modules in eval mode, then give each its own mode back.

    A function may hide a module in its closure, so modules are also caught as they are called. `frozen`
    keeps gradients from reaching the weights.
    """
    woken: list[nn.Module] = []
    thread = threading.get_ident()

    def rest(module: nn.Module, _: Any = None) -> None:
        if getattr(module, "training", False) and threading.get_ident() == thread:
            module.training = False
            woken.append(module)

    owner = getattr(model, "__self__", model)
    visible = isinstance(owner, nn.Module)
    hook = None if visible else register_module_forward_pre_hook(rest)
    weights = [each for each in owner.parameters() if each.requires_grad] if visible and frozen else []
    try:
        for module in owner.modules() if visible else ():
            rest(module)
        for weight in weights:
            weight.requires_grad_(False)
        yield
    finally:
        if hook is not None:
            hook.remove()
        for module in woken:
            module.training = True
        for weight in weights:
            weight.requires_grad_(True)


def private(batch: Any) -> Any:
    """A copy, since a model may scale its input in place."""
    if isinstance(batch, np.ndarray):
        return np.array(batch, order="C")
    if isinstance(batch, Tensor):
        return batch.clone()
    return batch.copy() if hasattr(batch, "iloc") else batch


def as_trained(batch: Any, model: Any, columns: list[str] | None) -> Any:
    """A frame with the model's own columns in its own order; images as rows, if it was trained on rows."""
    if is_frame(batch):
        held = list(getattr(batch, "column_names", None) or batch.columns)
        if len(set(held)) < len(held):
            to_pandas(batch)  # names the column that stands twice
        if columns is None or held == columns or not set(columns) <= set(held):
            return batch
        return batch[columns] if hasattr(batch, "iloc") else batch.select(columns)
    if getattr(batch, "ndim", 0) > 2:
        width = getattr(getattr(model, "__self__", model), "n_features_in_", None)
        return batch.reshape(len(batch), -1) if width == np.prod(batch.shape[1:]) else batch
    return batch


def failure(error: Exception, batch: Any) -> WhyboxError:
    """The error for a model that raised, with what it was given."""
    shape = " × ".join(map(str, getattr(batch, "shape", [len(batch)])))
    dtype = f" of {batch.dtype}" if hasattr(batch, "dtype") else ""
    advice = ""
    if getattr(batch, "ndim", 0) > 2:
        advice = (
            " If it expects images in another form, say so with wb.BlackBox(model, scale=255, layout='NCHW', "
            "resize=, mean=, std=), or --scale, --layout, --resize, --mean and --std."
        )
    reason = str(error).strip().rstrip(".")[:600]
    return WhyboxError(
        f"The model failed on a {shape} {type(batch).__name__}{dtype}. "
        f"{type(error).__name__}: {reason}.{advice}"
    )

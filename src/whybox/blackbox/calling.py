"""Calling a model without changing it."""

import copy
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_pre_hook

from whybox.blackbox.adapters.protocol import Declaration
from whybox.errors import WhyboxError
from whybox.io.frames import is_frame, library_of, row_count, to_pandas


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
    """A deep copy, since a model may change its input in place."""
    if isinstance(batch, str | Number) or library_of(batch) == "pyarrow":
        return batch
    if isinstance(batch, np.ndarray):
        copied = np.array(batch, order="C")
        return np.frompyfunc(private, 1, 1)(copied) if _holds_containers(copied) else copied
    if isinstance(batch, Tensor):
        return batch.clone()
    if isinstance(batch, Mapping):
        return {name: private(each) for name, each in batch.items()}
    if type(batch) in (list, tuple):
        return type(batch)(map(private, batch))
    if isinstance(batch, pd.Series):
        copied = batch.copy()
        if _holds_containers(batch):
            copied.iloc[:] = private(batch.to_numpy())
        return copied
    if isinstance(batch, pd.DataFrame):
        copied = batch.copy()
        for at in np.flatnonzero([each == np.object_ for each in batch.dtypes]):
            copied.isetitem(at, private(batch.iloc[:, at]))
        return copied
    try:
        return copy.deepcopy(batch)
    except TypeError:  # an open file, for one, has no copy
        return batch


def _holds_containers(cells: Any) -> bool:
    """Whether there are lists, dicts or other objects in the cells, which a copy of the array would share."""
    return cells.dtype == object and infer_dtype(np.ravel(cells)) == "mixed"


def as_trained(batch: Any, declared: Declaration) -> Any:
    """A frame with the model's own columns in its own order; images as rows, if it was trained on rows."""
    columns = declared.columns
    if is_frame(batch):
        held = list(getattr(batch, "column_names", None) or batch.columns)
        if len(set(held)) < len(held):
            to_pandas(batch)  # names the column that stands twice
        if columns is None or held == columns or not set(columns) <= set(held):
            return batch
        return batch[columns] if hasattr(batch, "iloc") else batch.select(columns)
    if getattr(batch, "ndim", 0) > 2:
        return batch.reshape(len(batch), -1) if declared.width == np.prod(batch.shape[1:]) else batch
    return batch


def call_safely(call: Callable[[Any], Any], batch: Any) -> Any:
    """Call the model. If it raises, say what it was given."""
    try:
        return call(batch)
    except WhyboxError:
        raise
    except Exception as error:
        raise _failure(error, batch) from error


def _failure(error: Exception, batch: Any) -> WhyboxError:
    shape = " × ".join(map(str, getattr(batch, "shape", [row_count(batch)])))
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

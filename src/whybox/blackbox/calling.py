"""The one path by which a model is called: copy, preprocess, call in eval mode, and line up the answers."""

import copy
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from whybox.blackbox.adapters.protocol import Declaration
from whybox.blackbox.outputs import Output, collect, join
from whybox.errors import WhyboxError
from whybox.io.frames import is_frame, row_count, take, to_pandas
from whybox.lazy import has_torch, is_tensor

Call = Callable[[Any], Any]
IMAGE_ADVICE = (
    " If it expects images in another form, say so with wb.BlackBox(model, scale=255, layout='NCHW', "
    "resize=, mean=, std=), or --scale, --layout, --resize, --mean and --std."
)


@dataclass
class Caller:
    """Puts batches to one model, and changes neither."""

    model: Any
    image_steps: Call | None
    each: Callable[..., Iterable[Output]] = map  # or a checkpoint's, which keeps the answers
    reorders: bool = False  # the model has been seen to answer in another order than it was asked

    def outputs(self, call: Call, batches: Iterable[Any], expected: Declaration) -> Output:
        """Return what `call`, one of the model's methods, gives for all the batches."""
        return join(list(self.each(partial(self._in_order, call, expected), batches)))

    def raw(self, call: Call, batch: Any, expected: Declaration) -> Any:
        """Return the model's own output. If it raises, say what it was given."""
        batch = _as_trained(
            self.image_steps(private(batch)) if self.image_steps else private(batch), expected
        )
        try:
            return call(batch)
        except WhyboxError:
            raise
        except Exception as error:
            shape = getattr(batch, "shape", [row_count(batch)])
            dtype = f" of {batch.dtype}" if hasattr(batch, "dtype") else ""
            raise WhyboxError(
                f"The model failed on a {' × '.join(map(str, shape))} {type(batch).__name__}{dtype}. "
                f"{type(error).__name__}: {str(error).strip('. ')[:600]}.{IMAGE_ADVICE * (len(shape) > 2)}"
            ) from error

    def _resting(self, call: Call, batch: Any, expected: Declaration) -> Any:
        """A function that first imports torch when it is called is asked again, with its modules at rest."""
        if not has_torch():
            output = self.raw(call, batch, expected)
            if not has_torch():
                return output
        import torch

        with torch.no_grad(), at_rest(self.model):
            return self.raw(call, batch, expected)

    def _in_order(self, call: Call, expected: Declaration, batch: Any) -> Output:
        """Match a Series or a frame of answers to the inputs by its index."""
        if self.reorders and hasattr(batch, "iloc") and not batch.index.is_unique:
            return self._in_rounds(call, expected, batch, batch.index)
        output, labels = collect(self._resting(call, batch, expected), row_count(batch), expected)
        if labels is None or len(output.values) == 1 or labels.equals(own := _labels_of(batch, labels)):
            return output
        places = pd.RangeIndex(len(labels))
        if not _same_labels(labels, own):
            if not _same_labels(labels, own := places):
                raise WhyboxError(
                    f"The model's answers have labels such as {labels[:3].tolist()}, which are not the "
                    "inputs' index. Return them under that index, or as an array in the inputs' order."
                )
        elif not own.is_unique or (_same_labels(own, places) and not own.equals(places)):
            # Labels repeat, or they could as well be positions. Sorted and unique, they mean one thing.
            self.reorders |= not own.is_unique
            return self._in_rounds(call, expected, batch, own)
        self.reorders |= not labels.equals(own)
        return output._replace(values=output.values[labels.get_indexer(own)])

    def _in_rounds(self, call: Call, expected: Declaration, batch: Any, own: pd.Index) -> Output:
        """Edits of one row share its label, so a model that reorders rows gets each label once a call."""
        codes = pd.Series(own.factorize(sort=True, use_na_sentinel=False)[0]).sort_values()
        rounds = [each.index.to_numpy() for _, each in codes.groupby(codes.groupby(codes).cumcount())]
        output = join([self._in_order(call, expected, take(batch, rows)) for rows in rounds])
        return output._replace(values=output.values[np.argsort(np.concatenate(rounds))])


@contextmanager
def at_rest(model: Any, frozen: bool = False) -> Iterator[None]:
    """Hold the model's torch modules in eval mode, then give each its own mode back.

    A function may hide a module in its closure, so modules are also caught as they are called. `frozen`
    keeps gradients from reaching the weights.
    """
    from torch import nn
    from torch.nn.modules.module import register_module_forward_pre_hook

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
    """Return a deep copy, since a model may change its input in place."""
    if is_tensor(batch):
        return batch.clone()
    if isinstance(batch, np.ndarray) and not _holds_containers(batch):
        return np.array(batch, order="C")
    if isinstance(batch, Mapping):
        return {name: private(each) for name, each in batch.items()}
    if isinstance(batch, pd.Series) and _holds_containers(batch):
        return pd.Series(copy.deepcopy(batch.to_numpy()), batch.index, name=batch.name)
    with suppress(TypeError):  # an open file, for one, has no copy
        batch = copy.deepcopy(batch)
    if isinstance(batch, pd.DataFrame):
        for at in np.flatnonzero([each.type is np.object_ for each in batch.dtypes.tolist()]):
            batch.isetitem(at, private(batch.iloc[:, at]))
    return batch


def _holds_containers(cells: Any) -> bool:
    """Tell whether the cells hold lists, dicts or other objects, which a copy of the array would share."""
    return cells.dtype == object and infer_dtype(np.ravel(cells)) == "mixed"


def _as_trained(batch: Any, declared: Declaration) -> Any:
    """Give a frame the model's own columns in its order, and flatten images if it was trained on rows."""
    if is_frame(batch):
        names = batch.columns.tolist() if hasattr(batch, "iloc") else getattr(batch, "column_names", None)
        held, columns = list(names or batch.columns), declared.columns
        if len(set(held)) < len(held):
            to_pandas(batch)  # names the column that stands twice
        if columns and held != columns and set(columns) <= set(held):
            return batch[columns] if hasattr(batch, "iloc") else batch.select(columns)
    elif getattr(batch, "ndim", 0) > 2 and declared.width == np.prod(batch.shape[1:]):
        return batch.reshape(len(batch), -1)
    return batch


def _labels_of(batch: Any, labels: pd.Index) -> pd.Index:
    """Return the column that the answers' index is named for, or else the inputs' index, or their text."""
    if isinstance(batch, pd.DataFrame) and labels.name is not None and labels.name in batch.columns:
        return pd.Index(batch[labels.name])
    if hasattr(batch, "iloc"):
        return batch.index
    texts = isinstance(batch, list) and all(isinstance(each, str) for each in batch)
    return pd.Index(batch) if texts else pd.RangeIndex(row_count(batch))


def _same_labels(one: pd.Index, other: pd.Index) -> bool:
    return bool(one.isin(other).all() and other.isin(one).all())

"""A torch module, fed tensors on its own device and in its own precision."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from whybox.blackbox.adapters.columns import as_numbers
from whybox.blackbox.adapters.protocol import ModelAdapter, attributes_of, call_by_name, padded, parameters_of
from whybox.blackbox.adapters.torch_graphs import Signature, in_eval_mode
from whybox.errors import WhyboxError
from whybox.io.frames import is_frame, row_count, take, to_pandas


class TorchModule(ModelAdapter):
    def __init__(self, module: nn.Module) -> None:
        self.declared = replace(attributes_of(module), network=True)
        self.signature = Signature.of(module)
        self.module = in_eval_mode(module)

    def __call__(self, batch: Any) -> Any:
        if getattr(self.module, "main_input_name", None) == "input_ids" and _holds_text(batch):
            raise WhyboxError(
                "This network takes tokens, not texts. Pass it with its tokenizer, as "
                "transformers.pipeline('text-classification', network, tokenizer=tokenizer)."
            )
        held = chain(self.module.parameters(), self.module.buffers())
        weight = next((each for each in held if each.is_floating_point()), None)
        named = isinstance(batch, Mapping)
        tensors: Any = {name: _tensor(each) for name, each in batch.items()} if named else _tensor(batch)
        if self.signature:
            return self._exported(tensors, self.signature)
        if named:
            tensors = {name: _beside(each, weight) for name, each in tensors.items()}
            return call_by_name(self.module, tensors, self.module.forward)
        errors = []
        for form in _forms(tensors, weight):
            try:
                return self.module(form)
            except (RuntimeError, IndexError) as error:
                errors.append(error)
        # An index out of range says more than the complaint about floats before it.
        raise next((each for each in errors if isinstance(each, IndexError)), errors[0])

    def _exported(self, tensors: Any, signature: Signature) -> Any:
        answers = []
        for rows, count in padded(row_count(tensors), signature.least, signature.most):
            args, kwargs = signature.bound(take(tensors, rows), parameters_of(self.module.forward))
            answers.append((self.module(*args, **kwargs), count))
        counts = [count for _, count in answers]

        def joined(*parts: Any) -> Any:
            if not isinstance(parts[0], Tensor) or not parts[0].ndim:
                return parts[0]
            return torch.cat([part[:count] for part, count in zip(parts, counts, strict=True)])

        return pytree.tree_map(joined, *(answer for answer, _ in answers))


def _holds_text(batch: Any) -> bool:
    first = () if isinstance(batch, Mapping | Tensor) else np.asarray(take(batch, slice(1)), object).flat
    return any(isinstance(each, str) for each in first)


def _tensor(batch: Any) -> Any:
    if is_frame(batch):
        batch = np.column_stack([as_numbers(column) for _, column in to_pandas(batch).items()])
    elif sparse.issparse(batch):
        batch = batch.toarray()
    return torch.from_numpy(np.ascontiguousarray(batch)) if isinstance(batch, np.ndarray) else batch


def _beside(batch: Any, weight: Tensor | None) -> Any:
    if not isinstance(batch, Tensor) or weight is None:
        return batch
    # The dtype first, since not every device has float64.
    return batch.to(weight.dtype if batch.is_floating_point() else batch.dtype).to(weight.device)


def _forms(batch: Any, weight: Tensor | None) -> Iterator[Any]:
    """A module declares no dtype. So a table of whole numbers is offered as floats and as indices."""
    yield _beside(batch, weight)
    if isinstance(batch, Tensor) and batch.ndim <= 2 and bool((batch == batch.long()).all()):
        if batch.dtype != torch.int64:
            yield _beside(batch.long(), weight)
        if not batch.is_floating_point() and batch.dtype != torch.uint8:  # pixels need a scale
            yield _beside(batch.double(), weight)

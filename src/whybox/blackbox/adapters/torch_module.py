"""A torch module, also a traced or exported one, in eval mode, on its own device and in its precision."""

import copy
import io
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, fx, nn
from torch.utils import _pytree as pytree

from whybox.blackbox.adapters.columns import as_numbers
from whybox.blackbox.adapters.protocol import ModelAdapter, attributes_of, call_by_name, padded, parameters_of
from whybox.errors import WhyboxError
from whybox.io.columns import matching
from whybox.io.frames import is_frame, row_count, take, to_pandas

# The arguments of torch's operators that differ in eval mode, and their values there.
AT_REST = {"train": False, "training": False, "use_input_stats": False, "dropout_p": 0.0}


@dataclass(frozen=True)
class Signature:
    """An exported program's inputs: their nesting, their dtypes, and the rows that a batch may have."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    least: int
    most: int | None

    @classmethod
    def of(cls, module: Any) -> Self | None:
        if not isinstance(module, fx.GraphModule) or not hasattr(module, "range_constraints"):
            return None
        examples = [node.meta["val"] for node in module.graph.find_nodes(op="placeholder")]
        args, kwargs = pytree.tree_unflatten(examples, module._in_spec)
        rows: Any = next(each for each in examples if isinstance(each, Tensor)).shape[0]
        if isinstance(rows, int):
            return cls(args, kwargs, rows, rows)
        bounds = rows.node.shape_env.bound_sympy(rows.node.expr)
        return cls(args, kwargs, int(bounds.lower), int(bounds.upper) if bounds.upper < 2**31 else None)

    def bound(self, batch: Any, parameters: list[str]) -> tuple[Any, Any]:
        """The positional and keyword arguments that hold `batch`."""
        wanted = dict(zip(parameters, self.args, strict=False)) | self.kwargs
        if isinstance(batch, Mapping) and all(isinstance(each, Tensor) for each in wanted.values()):
            given = [batch[name] for name in matching(wanted, batch, "array")]
        elif len(wanted) == 1:
            given = [batch]
        else:
            raise WhyboxError(f"Expected a dict of arrays with the exported model's inputs, {list(wanted)}.")
        cast = list(map(_like, wanted.values(), given))
        return cast[: len(self.args)], dict(zip(self.kwargs, cast[len(self.args) :], strict=True))


def _like(example: Any, given: Any) -> Any:
    if isinstance(example, Mapping):
        return {name: _like(each, given[name]) for name, each in example.items()}
    if given.ndim > 2 and given.dtype == torch.uint8:
        return given  # pixels that need a scale, which only the user knows
    if not example.is_floating_point() and (given != given.long()).any():
        raise WhyboxError("The exported model takes whole numbers, got fractions or gaps.")
    return given.to(example.dtype).to(example.device)


def in_eval_mode(module: nn.Module) -> nn.Module:
    """`module`, or a copy without dropout and batch statistics if its graph was recorded while training."""
    if isinstance(module, fx.GraphModule) and any(_exported_training(module.graph)):
        with warnings.catch_warnings(action="ignore"):  # torch's own, about copying its tree specs
            module = copy.deepcopy(module)
        for node, position, name in list(_exported_training(module.graph)):
            if position < len(node.args):
                node.update_arg(position, AT_REST[name])
            else:
                node.update_kwarg(name, AT_REST[name])
        module.recompile()
    elif isinstance(module, torch.jit.ScriptModule) and any(_traced_training(module.inlined_graph)):
        stream = io.BytesIO()  # a deep copy would share its graph with the original
        with warnings.catch_warnings(action="ignore"):  # torch's own, that TorchScript is deprecated
            torch.jit.save(module, stream)
            module = torch.jit.load(io.BytesIO(stream.getvalue())).eval()
        graph: Any = module.graph
        torch._C._jit_pass_inline(graph)
        for node, position, name in list(_traced_training(graph)):
            graph.setInsertPoint(node)
            node.replaceInput(position, graph.insertConstant(AT_REST[name]))
    return module


def _exported_training(graph: fx.Graph) -> Iterator[tuple[Any, int, str]]:
    for node in graph.nodes:
        if schema := getattr(node.target, "_schema", None):
            names = [each.name for each in schema.arguments]
            given = dict(zip(names, node.args, strict=False)) | dict(node.kwargs)
            yield from ((node, names.index(name), name) for name in _training(given))


def _traced_training(block: Any) -> Iterator[tuple[Any, int, str]]:
    for node in block.nodes():
        for inner in node.blocks():
            yield from _traced_training(inner)
        if node.kind().startswith("aten::") and "(no schema)" not in node.schema():
            names = [each.name for each in torch._C.parse_schema(node.schema()).arguments]
            given = dict(zip(names, map(_constant, node.inputs()), strict=False))
            yield from ((node, names.index(name), name) for name in _training(given))


def _constant(value: Any) -> Any:
    """Return a traced argument's value if the graph fixes it, and else the argument."""
    fixed = value.node().kind() == "prim::Constant"
    return value.toIValue() if fixed else None if value.type().kind() == "NoneType" else value


def _training(given: dict[str, Any]) -> list[str]:
    """The arguments of one operator that are set as for training."""
    if "momentum" in given and given.get("running_mean") is None:  # it keeps no statistics to use instead
        return []
    return [name for name in AT_REST if isinstance(given.get(name), bool | float) and given[name]]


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

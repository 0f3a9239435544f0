"""Traced and exported networks, whose graphs fix their inputs and their training mode."""

import copy
import io
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, fx, nn
from torch.utils import _pytree as pytree

from whybox.errors import WhyboxError
from whybox.io.columns import matching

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

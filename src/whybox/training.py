"""The one training loop, with early stopping and checkpoints."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from whybox.errors import WhyboxError
from whybox.io.disk_cache import DiskCache
from whybox.io.progress import progress
from whybox.randomness import seeded, torch_rng

Module = TypeVar("Module", bound=nn.Module)
Tensors = dict[str, Tensor]


@dataclass(frozen=True)
class Checkpoint:
    """Where a fit keeps its progress. It is resumed only by a fit with the same `key` and seed."""

    path: Path
    key: str
    every: int = 200

    @classmethod
    def of(cls, path: str | Path | None, settings: object, *data: np.ndarray) -> Self | None:
        """Return the checkpoint of a fit with these settings and data, if there is a `path`."""
        if path is None:
            return None
        content = b"".join([repr(settings).encode(), *(each.tobytes() for each in data)])
        return cls(Path(path), hashlib.sha256(content).hexdigest())

    @property
    def entry(self) -> str:
        return f"weights/{self.key}/{torch_rng().initial_seed()}"


def train(
    module: nn.Module,
    loss: Callable[[int], Tensor],
    steps: int,
    *,
    rate: float,
    decay: bool = False,
    weight_decay: float = 0.0,
    validate: Callable[[], float] | None = None,
    every: int = 25,
    patience: int = 15,
    title: str | None = None,
    checkpoint: Checkpoint | None = None,
    large: bool = False,
) -> int:
    """Minimise `loss(step)` with Adam, leave `module` in eval mode, and return the steps taken.

    `decay` lowers the rate linearly over the last third. `validate` returns a held-out loss each `every`
    steps: training stops after `patience` checks without a gain, and the best weights are kept.
    `title` turns on progress. A resumed fit equals an unbroken one if it is `seeded`, and `loss` keeps its
    state in the module's buffers.

    Only a `large` module gets all of torch's threads. A small one's steps are so short that its threads
    mostly wait for each other, which on a busy machine makes a fit many times slower.
    """
    trainable = [parameter for parameter in module.parameters() if parameter.requires_grad]
    optimiser = AdamW(trainable, lr=rate, weight_decay=weight_decay, fused=True)
    best = {"step": torch.tensor(0), "loss": torch.tensor(torch.inf)}  # and the weights of that step
    done = _resume(checkpoint, module, optimiser, best) if checkpoint else 0
    count = torch.get_num_threads() if large else 1
    with torch.enable_grad(), threads(count), _without_denormals(), progress(title, steps, done) as advance:
        while done < steps and not (validate and done - best["step"] >= patience * every):
            module.train()
            optimiser.param_groups[0]["lr"] = rate * (min(1.0, 3 * (steps - done) / steps) if decay else 1.0)
            optimiser.zero_grad()
            value = loss(done)
            if not torch.isfinite(value):
                raise WhyboxError(
                    f"The loss became {value.item()} at step {done}. Check that the inputs are finite and "
                    "that any regulariser or weight of your own is not too large."
                )
            value.backward(inputs=trainable)
            optimiser.step()
            done += 1
            advance()
            if validate and (done % every == 0 or done == steps):
                module.eval()
                with torch.no_grad():
                    held_out = torch.tensor(validate(), dtype=torch.float64)
                if held_out < best["loss"]:
                    weights = {f"weight/{name}": each.clone() for name, each in module.state_dict().items()}
                    best = {"step": torch.tensor(done), "loss": held_out, **weights}
            if checkpoint and (done % checkpoint.every == 0 or done == steps):
                _save(checkpoint, module, optimiser, done, best)
    if best["step"]:
        module.load_state_dict(_under("weight", best))
    module.eval()
    return done


def weights_of(module: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def restored(build: Callable[[], Module], weights: dict[str, np.ndarray]) -> Module:
    """Return a new module with these weights, in eval mode. Its layers must be built `forked`."""
    with seeded(0):
        module = build()
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return module.eval()


@contextmanager
def threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Flush denormal numbers to zero: saturated sigmoids give them, and a CPU is slow on them."""
    flushing = bool(torch.tensor(1e-30) * 1e-10 == 0)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(flushing)


def _save(checkpoint: Checkpoint, module: nn.Module, optimiser: Optimizer, step: int, best: Tensors) -> None:
    groups = {f"adam/{at}": moments for at, moments in optimiser.state_dict()["state"].items()}
    groups |= {"weight": module.state_dict(), "best": best}
    flat = {f"{group}/{name}": each for group, own in groups.items() for name, each in own.items()}
    flat |= {"generator": torch_rng().get_state(), "step": torch.tensor(step)}
    DiskCache(checkpoint.path).put(checkpoint.entry, save({k: v.cpu().contiguous() for k, v in flat.items()}))


def _resume(checkpoint: Checkpoint, module: nn.Module, optimiser: Optimizer, best: Tensors) -> int:
    """Put back all that `_save` kept, and return the steps done."""
    if (stored := DiskCache(checkpoint.path).get(checkpoint.entry)) is None:
        return 0
    tensors, state = load(stored), optimiser.state_dict()
    moments = {at: own for at in state["param_groups"][0]["params"] if (own := _under(f"adam/{at}", tensors))}
    optimiser.load_state_dict(state | {"state": moments})
    module.load_state_dict(_under("weight", tensors))
    torch_rng().set_state(tensors["generator"])
    best |= _under("best", tensors)
    return int(tensors["step"])


def _under(group: str, tensors: Tensors) -> Tensors:
    return {k.removeprefix(f"{group}/"): v.clone() for k, v in tensors.items() if k.startswith(f"{group}/")}

"""The one training loop."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from whybox.data.atomic import replacing
from whybox.errors import WhyboxError, check_count, warn


@dataclass(frozen=True)
class Checkpoint:
    """Where a fit keeps its progress. A file is resumed only by a fit with the same `key`."""

    path: Path
    key: str
    every: int = 200


def train(
    module: nn.Module,
    loss: Callable[[int], Tensor],
    steps: int,
    *,
    rate: float,
    decay: bool = False,
    weight_decay: float = 0.0,
    validate: Callable[[], float] | None = None,
    every: int = 100,
    patience: int = 15,
    horizon: Callable[[int], int] | None = None,
    title: str | None = None,
    checkpoint: Checkpoint | None = None,
    large: bool = False,
) -> int:
    """Minimise `loss(step)` with Adam, leave `module` in eval mode, and return the steps taken.

    `decay` lowers the rate linearly over the last third. `validate` returns a held-out loss each `every`
    steps: training stops after `patience` checks without a gain, and the best weights are kept. `horizon`
    is given each step's number, and may bring the last step forward. `title` turns on progress. A resumed fit
    equals an unbroken one if `loss` draws from torch's global generator and keeps its state in the module's
    buffers.

    Only a `large` module gets all of torch's threads. A small one's steps are so short that its threads
    mostly wait for each other, which on a busy machine makes a fit many times slower.
    """
    trainable = [parameter for parameter in module.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trainable, lr=rate, weight_decay=weight_decay, fused=True)
    done = _resume(checkpoint, module, optimiser) if checkpoint else 0
    best, best_step, best_weights = float("inf"), done, None
    count = torch.get_num_threads() if large else 1
    with torch.enable_grad(), threads(count), _without_denormals(), progress(title, steps, done) as advance:
        while done < (end := horizon(done) if horizon else steps):
            module.train()
            optimiser.param_groups[0]["lr"] = rate * (min(1.0, 3 * (end - done) / steps) if decay else 1.0)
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
            if checkpoint and (done % checkpoint.every == 0 or done == end):
                _keep(checkpoint, module, optimiser, done)
            if validate and (done % every == 0 or done == steps):
                module.eval()
                with torch.no_grad():
                    held_out = validate()
                if held_out < best:
                    best, best_step = held_out, done
                    best_weights = {name: each.clone() for name, each in module.state_dict().items()}
                elif done - best_step >= patience * every:
                    break
    if best_weights is not None:
        module.load_state_dict(best_weights)
    module.eval()
    return done


@contextmanager
def progress(title: str | None, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
    """A function to call after each step. It draws a bar on a terminal, and writes a few lines to a log."""
    if title is None:
        yield lambda: None
        return
    console = Console(stderr=True)
    live = console.is_terminal or console.is_jupyter
    with Progress(console=console, transient=True, disable=not live, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total, completed=done)

        def advance() -> None:
            bar.advance(task)
            count = int(bar.tasks[0].completed)
            if not live and count * 4 // total > (count - 1) * 4 // total:
                print(f"{title}: {count / total:.0%}", file=sys.stderr)

        yield advance


def seed_from(random_state: Any) -> int:
    """The seed of a fit: the user's, or a fresh one that the run then records."""
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    return check_count("random_state", random_state, 0, 2**32 - 1)


def device_from(device: Any) -> str:
    """The device of a fit. "auto" is a CUDA GPU if there is one."""
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return str(torch.zeros(1, device=device).device)
    except (RuntimeError, AssertionError, TypeError) as error:
        raise WhyboxError(f'Cannot use the device {device!r} ({error}). Try "auto" or "cpu".') from error


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch's global generator, and give the caller's back afterwards."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


@contextmanager
def threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def weights_of(module: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def load_weights(module: nn.Module, weights: dict[str, np.ndarray]) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    module.eval()


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Saturated sigmoids give gradients so small that a CPU handles them many times more slowly."""
    flushing = bool(torch.tensor(1e-30) * 1e-10 == 0)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(flushing)


def _keep(checkpoint: Checkpoint, module: nn.Module, optimiser: torch.optim.Optimizer, step: int) -> None:
    tensors = {f"weight/{name}": tensor for name, tensor in module.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"adam/{index}/{name}": tensor for name, tensor in moments.items()}
    tensors["generator"] = torch.get_rng_state()
    tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(checkpoint.path) as draft:
        draft.write_bytes(save(tensors, {"key": checkpoint.key, "step": str(step)}))


def _resume(checkpoint: Checkpoint, module: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    if not checkpoint.path.exists():
        return 0
    try:
        with safe_open(checkpoint.path, "pt") as file:
            notes = file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise WhyboxError(f"{checkpoint.path} is not a checkpoint ({error}). Move or delete it.") from error
    if "key" not in notes:
        raise WhyboxError(f"{checkpoint.path} is not a whybox checkpoint. Choose another path.")
    if notes["key"] != checkpoint.key:
        warn(f"{checkpoint.path} comes from other data, another model or other settings. Starting afresh.")
        return 0
    state = optimiser.state_dict()
    for name, tensor in tensors.items():
        if name.startswith("adam/"):
            _, index, moment = name.split("/")
            state["state"].setdefault(int(index), {})[moment] = tensor.clone()
    optimiser.load_state_dict(state)
    module.load_state_dict({name: tensors[f"weight/{name}"] for name in module.state_dict()})
    torch.set_rng_state(tensors["generator"])
    return int(notes["step"])

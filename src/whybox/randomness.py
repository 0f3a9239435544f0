"""A random generator for each fit, which other threads and the user's own draws never touch."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

_DRAWS = frozenset(
    [
        *(torch.rand, torch.randn, torch.randint, torch.randperm),
        *(torch.bernoulli, torch.multinomial, torch.normal),
        *(Tensor.bernoulli_, Tensor.exponential_, Tensor.multinomial, Tensor.normal_, Tensor.uniform_),
        *(nn.init.kaiming_uniform_, nn.init.normal_, nn.init.uniform_),
    ]
)


class _OwnGenerator(TorchFunctionMode):
    """Adds `generator=` to the draws on the CPU. Torch keeps its stack of modes for each thread."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.generator = torch.Generator().manual_seed(seed)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if func in _DRAWS and kwargs.get("generator") is None:
            devices = [each.device for each in (*args, *kwargs.values()) if isinstance(each, Tensor)]
            if torch.device(kwargs.get("device") or next(iter(devices), "cpu")).type == "cpu":
                kwargs = kwargs | {"generator": self.generator}
        return func(*args, **kwargs)


class _Thread(threading.local):
    mode: _OwnGenerator | None = None
    generator: torch.Generator = torch.default_generator  # while there is no mode


_thread = _Thread()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make this thread's torch draws, and the weights of its new layers, come from a generator of their own.

    Only the functions in `_DRAWS` are covered. Dropout and `rand_like` take no generator, so fits avoid them.
    """
    outer = _switch(_OwnGenerator(seed))
    try:
        yield
    finally:
        _switch(outer)


@contextmanager
def unseeded() -> Iterator[None]:
    """Suspend `seeded`, so that a user's model runs as it does outside a fit."""
    outer = _switch(None)
    try:
        yield
    finally:
        _switch(outer)


@contextmanager
def by_hand() -> Iterator[None]:
    """For code that passes `current_generator()` to each draw, since `seeded` slows every call of torch."""
    outer, _thread.generator = _thread.generator, current_generator()
    try:
        with unseeded():
            yield
    finally:
        _thread.generator = outer


def current_generator() -> torch.Generator:
    """Return the generator that this thread's draws come from."""
    return _thread.mode.generator if _thread.mode else _thread.generator


def _switch(mode: _OwnGenerator | None) -> _OwnGenerator | None:
    """Put `mode` in the place of this thread's, and return that one."""
    outer, _thread.mode = _thread.mode, mode
    if outer:
        outer.__exit__(None, None, None)
    if mode:
        mode.__enter__()
    return outer

"""A `torch.Generator` for each fit, apart from those of other threads and from the user's own draws."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import RLock

import torch

_generator = ContextVar("generator", default=torch.default_generator)
_forking = RLock()


def torch_rng() -> torch.Generator:
    """Return the generator of this thread's fit. Each draw of torch takes it as `generator=`."""
    return _generator.get()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Give this thread a new `torch_rng()`."""
    token = _generator.set(torch.Generator().manual_seed(seed))
    try:
        yield
    finally:
        _generator.reset(token)


@contextmanager
def forked() -> Iterator[None]:
    """Let torch's global generator stand in for `torch_rng()`, and put its own state back afterwards.

    This is for code that takes no generator, such as the constructors of layers. Keep it short, since all
    threads share the global generator, and do not nest it.
    """
    own = torch_rng()
    with _forking, torch.random.fork_rng(devices=[]):
        torch.set_rng_state(own.get_state())
        yield
        own.set_state(torch.get_rng_state())

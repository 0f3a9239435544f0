"""A `torch.Generator` for each fit, apart from those of other threads and from the user's own draws."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from threading import RLock
from typing import TYPE_CHECKING, Any

import numpy as np

from whybox.errors import check_count

if TYPE_CHECKING:
    from torch import Generator

_generator: ContextVar[Callable[[], "Generator"] | None] = ContextVar("generator", default=None)
_forking = RLock()


def seed_from(random_state: Any) -> int:
    """Return the seed of a fit: the user's, or a fresh one that the run then records."""
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    return check_count("random_state", random_state, 0, 2**32 - 1)


def torch_rng() -> "Generator":
    """Return the generator of this thread's fit. Each draw of torch takes it as `generator=`."""
    import torch

    own = _generator.get()
    return own() if own else torch.default_generator


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Give this thread a new `torch_rng()`, which is made if it is asked for."""

    def generator() -> "Generator":
        import torch

        return torch.Generator().manual_seed(seed)

    token = _generator.set(cache(generator))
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
    import torch

    own = torch_rng()
    with _forking, torch.random.fork_rng(devices=[]):
        torch.set_rng_state(own.get_state())
        yield
        own.set_state(torch.get_rng_state())

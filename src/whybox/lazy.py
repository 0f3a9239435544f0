"""Import torch, and what needs it, only when it is used: it takes longer than most jobs on a table."""

import sys
from collections.abc import Callable
from importlib import import_module
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeGuard

from whybox.errors import WhyboxError

if TYPE_CHECKING:
    from torch import Tensor, nn

DEFERRED: list[str] = []  # modules that may hold parts of a run, and have perhaps not been imported


def deferred(module: str, name: str) -> Callable[..., Any]:
    """Stand for a function of a module that is imported at the first call."""
    DEFERRED.append(module)
    return lambda *arguments: attrgetter(name)(import_module(module))(*arguments)


def has_torch() -> bool:
    """Until someone has imported torch, no tensor or module can exist."""
    return hasattr(sys.modules.get("torch"), "compile")  # and not while another thread is halfway there


def is_tensor(value: Any) -> "TypeGuard[Tensor]":
    return has_torch() and isinstance(value, sys.modules["torch"].Tensor)


def is_module(value: Any) -> "TypeGuard[nn.Module]":
    return has_torch() and isinstance(value, sys.modules["torch"].nn.Module)


def device_from(device: Any, large: bool = False) -> str:
    """Return the device of a network. "auto" gives a CUDA GPU to `large` ones: small ones gain nothing."""
    if device == "cpu" or (device == "auto" and not large):
        return "cpu"
    import torch

    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return str(torch.zeros(1, device=device).device)
    except (RuntimeError, AssertionError, TypeError) as error:
        raise WhyboxError(f'Cannot use the device {device!r} ({error}). Try "auto" or "cpu".') from error

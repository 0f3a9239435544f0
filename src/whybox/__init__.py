"""Explain a black-box classifier in human concepts, and check each explanation against the model.

Names are imported on first use, so that the command line starts without torch.
"""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from whybox.errors import WhyboxError as WhyboxError
from whybox.errors import WhyboxWarning as WhyboxWarning

if TYPE_CHECKING:
    from whybox.results import Explanation as Explanation
    from whybox.results import Explanations as Explanations
    from whybox.results import WhatIf as WhatIf

__version__ = version("whybox")

_HOMES = {
    "Explanation": "results",
    "Explanations": "results",
    "WhatIf": "results",
}

__all__ = ["WhyboxError", "WhyboxWarning"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "samples":
        return import_module("whybox.samples")
    if name not in _HOMES:
        raise AttributeError(f"module 'whybox' has no attribute {name!r}")
    return getattr(import_module(f"whybox.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "samples"]

"""Explain a black-box model in human concepts, and check each explanation against the model.

`__init__.pyi` lists the names. Each is imported on first use, so that the command line starts without torch.
"""

from importlib.metadata import version

import lazy_loader

__version__ = version("whybox")
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Planted worlds, whose true what-ifs are known, and small data sets for the demos."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

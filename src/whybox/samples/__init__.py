"""Planted worlds, whose true what-ifs are known, and small data sets for the demos."""

from whybox.samples.evaluation import evaluate
from whybox.samples.plans import WORLDS
from whybox.samples.worlds import World, planted

__all__ = ["WORLDS", "World", "evaluate", "planted"]

"""The only code that calls a user's model."""

from whybox.blackbox.box import BlackBox
from whybox.blackbox.model_files import open_model

__all__ = ["BlackBox", "open_model"]

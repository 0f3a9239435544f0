"""The only code that calls a user's model."""

from whybox.blackbox.box import BlackBox

__all__ = ["BlackBox"]

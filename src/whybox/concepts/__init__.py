"""Kinds of concept. Each lives somewhere in the input, where it is read, located and edited."""

from whybox.concepts.protocol import Concepts

__all__ = ["Concepts"]

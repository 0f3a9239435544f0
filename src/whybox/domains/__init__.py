"""Kinds of input. Each is opened once, and handed back in the user's own type."""

from typing import Any

from whybox.core.domain import Domain
from whybox.domains.image.aligned import AlignedImages
from whybox.domains.image.photos import Photographs
from whybox.domains.opaque import Opaque
from whybox.domains.table import Tables
from whybox.domains.text import Text

__all__ = ["DOMAINS", "domain_for"]

DOMAINS: list[type[Domain]] = [AlignedImages, Photographs, Text]
"""The last one that claims an input gets it. What none claims is a table."""


def domain_for(X: Any, encoded: bool = False) -> type[Domain]:
    """Decide the kind of a fit's input. What a user's encoder reads stays as it is, unless it is in files."""
    if encoded:
        return AlignedImages if AlignedImages.in_files(X) else Opaque
    return next((each for each in reversed(DOMAINS) if each.claims(X)), Tables)

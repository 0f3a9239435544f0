"""Kinds of input. Each is opened once, and handed back in the user's own type."""

from typing import Any

from whybox.modalities.images import AlignedImages
from whybox.modalities.opaque import Opaque
from whybox.modalities.photos import Photographs
from whybox.modalities.protocol import Inputs, Modality
from whybox.modalities.table import Tables
from whybox.modalities.text import Text

__all__ = ["MODALITIES", "Inputs", "Modality", "modality_for"]

MODALITIES: list[type[Modality]] = [AlignedImages, Photographs, Text]
"""The last one that claims an input gets it. What none claims is a table."""


def modality_for(X: Any, encoded: bool = False) -> type[Modality]:
    """Decide the kind of a fit's input. What a user's encoder reads stays as it is, unless it is in files."""
    if encoded:
        return AlignedImages if AlignedImages.in_files(X) else Opaque
    return next((each for each in reversed(MODALITIES) if each.claims(X)), Tables)

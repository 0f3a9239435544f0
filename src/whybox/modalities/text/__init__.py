"""Text: strings, cut into clauses and words, and edited by splicing."""

from whybox.modalities.text.encoder import TextEncoder
from whybox.modalities.text.modality import Text, Texts

__all__ = ["Text", "TextEncoder", "Texts"]

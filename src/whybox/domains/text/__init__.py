"""Text: strings, cut into clauses and words, and edited by splicing."""

from whybox.domains.text.domain import Text, Texts
from whybox.domains.text.encoder import TextEncoder

__all__ = ["Text", "TextEncoder", "Texts"]

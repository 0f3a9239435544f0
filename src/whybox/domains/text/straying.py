"""Read edited texts back: was the concept set, were the others kept, and how much else changed?"""

from difflib import SequenceMatcher

import numpy as np

from whybox.core.concepts import Concepts
from whybox.core.domain import Inputs
from whybox.core.joined import Home
from whybox.domains.text import Texts
from whybox.domains.text.pieces import Span, words
from whybox.results.named import EditedTexts


def edited_texts(
    concepts: Concepts, homes: list[Home], inputs: Inputs, codes: np.ndarray, do: np.ndarray
) -> EditedTexts | None:
    """Of the single changes `do[i]` of `inputs[i]`, those that edit a text; None if none does."""
    found = []
    for home in homes:
        for own, concept in enumerate(home.places if isinstance(home.site.view(inputs), Texts) else ()):
            if not len(at := np.flatnonzero(do[:, concept] >= 0)):
                continue
            real, current, wanted = inputs.take(at), codes[at], np.where(do >= 0, do, codes)[at]
            edited = concepts.edit(real, current, wanted)
            shown = concepts.read(edited)
            # Where a label differs from the reading, either may be what the edit kept.
            kept = np.delete((shown == concepts.read(real)) | (shown == current), concept, axis=1).all(axis=1)
            old, new = home.site.view(real), home.site.view(edited)
            before = home.concepts.locate(old, current[:, home.places], own)
            after = home.concepts.locate(new, wanted[:, home.places], own)
            achieved = shown[:, concept] == wanted[:, concept]
            found.append((np.full(len(at), concept), achieved, kept, strayed(old, new, before, after)))
    return EditedTexts(*map(np.concatenate, zip(*found, strict=True))) if found else None


def strayed(real: Texts, edited: Texts, before: list[list[Span]], after: list[list[Span]]) -> np.ndarray:
    """For each text, the share of the words outside the concept that the edit removed, added or replaced.

    `before` and `after` locate the concept in the real and the edited texts.
    """
    shares = np.zeros(len(real))
    for row, (old, new) in enumerate(zip(real.strings, edited.strings, strict=True)):
        (first, outside), (second, beyond) = _words(old, before[row]), _words(new, after[row])
        lost, gained = outside.copy(), beyond.copy()
        matcher = SequenceMatcher(None, first, second, autojunk=len(first) > 1000)
        for a, b, size in matcher.get_matching_blocks():
            lost[a : a + size] = gained[b : b + size] = False
        shares[row] = (lost.sum() + gained.sum()) / max(outside.sum() + beyond.sum(), 1)
    return shares


def _words(text: str, place: list[Span]) -> tuple[list[str], np.ndarray]:
    """The text's words, and whether each lies outside the place."""
    spans, covered = words(text), np.zeros(len(text), dtype=bool)
    for first, last in place:
        covered[first:last] = True
    outside = [not covered[start:end].any() for start, end in spans]
    return [text[start:end].casefold() for start, end in spans], np.array(outside, dtype=bool)

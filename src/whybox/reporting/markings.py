"""Cut a text into pieces for the page, to mark its concepts or to show an edit.

A piece is its role ("", "mark", "del" or "ins"), its characters, and the concepts that end there.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from operator import itemgetter

import numpy as np

from whybox.domains.text.differences import changed
from whybox.domains.text.pieces import Span, words

CONTEXT = 140  # characters kept on each side of a mark or a change
MOST_CHARACTERS = 1200  # of one view


def marks(text: str, places: Mapping[str, list[tuple[int, int]]]) -> list[list[str]]:
    cuts = sorted({0, len(text), *(cut for spans in places.values() for span in spans for cut in span)})
    covered, ending = np.zeros(len(text) + 1, dtype=bool), defaultdict[int, list[str]](list)
    for name, spans in places.items():
        for first, last in spans:
            covered[first:last] = True
            ending[last] += [name] * (len(places) > 1)
    return [["mark" if covered[a] else "", text[a:b], ", ".join(ending[b])] for a, b in pairwise(cuts)]


def difference(old: str, new: str) -> list[list[str]]:
    """The new text, with what it lost put back in its place."""
    pieces, done, had, has = [], 0, words(old), words(new)
    for before, after in _runs(old, new):
        (first, last), (start, end) = _widened(old, had, before), _widened(new, has, after)
        while first < last and start < end and old[first] == new[start] and not old[first].isalnum():
            first, start = first + 1, start + 1
        while first < last and start < end and old[last - 1] == new[end - 1] and not old[last - 1].isalnum():
            last, end = last - 1, end - 1
        pieces += [["", new[done:start], ""], ["del", old[first:last], ""], ["ins", new[start:end], ""]]
        done = end
    return [each for each in [*pieces, ["", new[done:], ""]] if each[1]]


def _runs(old: str, new: str) -> list[tuple[Span, Span]]:
    """The words that differ. Two changes with a single word between them read better as one."""
    runs: list[tuple[Span, Span]] = []
    for before, after in changed(old, new):
        if runs and len(words(old[runs[-1][0][1] : before[0]])) < 2:
            (first, _), (start, _) = runs.pop()
            before, after = (first, before[1]), (start, after[1])
        runs.append((before, after))
    return runs


def _widened(text: str, around: list[Span], span: Span) -> Span:
    """Up to the words on either side, so that the spaces and punctuation of an edit are shown with it."""
    left, right = bisect_right(around, span[0], key=itemgetter(1)), bisect_left(around, (span[1], 0))
    return around[left - 1][1] if left else 0, around[right][0] if right < len(around) else len(text)


def shortened(pieces: list[list[str]]) -> dict[str, list[list[str]]]:
    """Without the middle of each long piece, and without the pieces past the limit."""
    kept: list[list[str]] = []
    length = 0
    for role, text, names in pieces:
        if length > MOST_CHARACTERS:
            return {"text": [*kept, ["", " […]", ""]]}
        short = f"{text[:CONTEXT]} […] {text[-CONTEXT:]}" if len(text) > 3 * CONTEXT else text
        kept.append([role, short.encode(errors="replace").decode(), names])
        length += len(short)
    return {"text": kept}

"""Draw a text, with its concepts marked or with what an edit changed."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from operator import itemgetter

import numpy as np

from whybox.core.views import MarkedText, Segment
from whybox.domains.text.differences import changed
from whybox.domains.text.pieces import Span, words


def marked(text: str, places: Mapping[str, list[Span]]) -> MarkedText:
    cuts = sorted({0, len(text), *(cut for spans in places.values() for span in spans for cut in span)})
    covered, ending = np.zeros(len(text) + 1, dtype=bool), defaultdict[int, list[str]](list)
    for name, spans in places.items():
        for first, last in spans:
            covered[first:last] = True
            ending[last] += [name] * (len(places) > 1)
    return MarkedText(
        [Segment("mark" if covered[a] else "", text[a:b], ", ".join(ending[b])) for a, b in pairwise(cuts)]
    )


def difference(old: str, new: str) -> MarkedText:
    """The new text, with what it lost put back in its place."""
    segments, done, had, has = [], 0, words(old), words(new)
    for before, after in _runs(old, new):
        (first, last), (start, end) = _widened(old, had, before), _widened(new, has, after)
        while first < last and start < end and old[first] == new[start] and not old[first].isalnum():
            first, start = first + 1, start + 1
        while first < last and start < end and old[last - 1] == new[end - 1] and not old[last - 1].isalnum():
            last, end = last - 1, end - 1
        segments += [("", new[done:start]), ("del", old[first:last]), ("ins", new[start:end])]
        done = end
    return MarkedText([Segment(role, text) for role, text in [*segments, ("", new[done:])] if text])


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

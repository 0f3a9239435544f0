"""Draw a text, with its concepts marked or with what an edit changed."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from whybox.core.views import MarkedText, Segment
from whybox.domains.text.differences import changed
from whybox.domains.text.pieces import Span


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
    segments, done = [], 0
    for before, (start, end) in changed(old, new):
        segments += [("", new[done:start]), ("del", old[slice(*before)]), ("ins", new[start:end])]
        done = end
    return MarkedText([Segment(role, text) for role, text in [*segments, ("", new[done:])] if text])

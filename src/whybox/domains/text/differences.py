"""Where an edited text differs from its original."""

from collections.abc import Callable
from difflib import SequenceMatcher

from whybox.domains.text.pieces import Span, words


def changed(old: str, new: str, cut: Callable[[str], list[Span]] = words) -> list[tuple[Span, Span]]:
    """Each run of pieces that differs, in `old` and in `new`. A side with no piece is an empty span.

    Letter case and the punctuation between pieces do not count.
    """
    sides = [(text, cut(text)) for text in (old, new)]
    before, after = ([text[start:end].casefold() for start, end in spans] for text, spans in sides)
    return [
        (_run(sides[0][1], a, b), _run(sides[1][1], c, d))
        for kind, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes()
        if kind != "equal"
    ]


def _run(spans: list[Span], first: int, last: int) -> Span:
    if first < last:
        return spans[first][0], spans[last - 1][1]
    place = spans[first - 1][1] if first else 0
    return place, place

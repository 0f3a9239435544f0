"""Where an edited text differs from its original, and the replacements that turn one into the other."""

import re
from bisect import bisect_left, bisect_right
from difflib import SequenceMatcher
from itertools import accumulate, product, takewhile
from operator import eq, itemgetter

from whybox.core.domain import Piece
from whybox.domains.text.pieces import WORD, Span, words

CONTEXT = 4  # tokens: changes no further apart read as one. As many words on each side may tell its place

_TOKEN = re.compile(rf"{WORD.pattern}|\s+|.", re.DOTALL)


def changed(old: str, new: str) -> list[tuple[Span, Span]]:
    """Return each stretch that differs, in `old` and in `new`. All between them is the same in both."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    head = _common(before, after)  # the common ends are set aside, for speed
    tail = _common(before[head:][::-1], after[head:][::-1])
    if tail and head + tail == min(len(before), len(after)):
        # A sentence that comes or goes may begin as the next does. It is taken from its own capital.
        longer = max(before, after, key=len)
        slack = _common(longer[:head][::-1], longer[:-tail][::-1])
        back = next((at for at in range(slack + 1) if longer[head - at][0].isupper()), 0)
        head, tail = head - back, tail + back
    one, other = (each[head : len(each) - tail] for each in (before, after))
    runs: list[tuple[int, int, int, int]] = []
    for kind, a, b, c, d in SequenceMatcher(None, one, other).get_opcodes():
        if kind != "equal":
            a, _, c, _ = runs.pop() if runs and a - runs[-1][1] <= CONTEXT else (a, b, c, d)
            runs.append((a, b, c, d))
    olds, news = ([0, *accumulate(map(len, each))][head:] for each in (before, after))
    return [((olds[a], olds[b]), (news[c], news[d])) for a, b, c, d in runs]


def replacements(old: str, new: str) -> list[Piece]:
    """Return the edit as pieces (None, words that occur once in `old`, those that replace them).

    With "" as the first, words are added at the end, and with "" as the second they are dropped, in both
    cases with a space. Where that is no shorter, the one piece is (None, None, the whole of `new`).
    """
    pieces, made, spans = list[Piece](), old, words(old)
    for (start, end), after in changed(old, new):
        gone, come = old[start:end], new[slice(*after)]
        if not gone and end == len(old) and come == f" {come.strip()}":
            gone, come, made = "", come.strip(), made + come
        elif not come and gone in (f" {gone.strip()}", f"{gone.strip()} ") and old.count(gone.strip()) == 1:
            gone, made = gone.strip(), made.replace(gone, "")
        else:
            options = ((a + gone + b, a + come + b) for a, b in _contexts(old, spans, start, end))
            gone, come = next((each for each in options if _is_quotable(old, *each)), (old, new))
            made = made.replace(gone, come)
        pieces.append((None, gone, come))
    shorter = sum(len(f"{gone}{come}") for _, gone, come in pieces) < len(new) or not new
    return pieces if made == new and shorter else [(None, None, new)]


def _contexts(text: str, spans: list[Span], start: int, end: int) -> list[tuple[str, str]]:
    """List the words before and after a stretch: on one side only before both, and the fewest first."""
    first, last = bisect_left(spans, start, key=itemgetter(0)), bisect_right(spans, end, key=itemgetter(1))
    lefts = ["", *(text[at:start] for at, _ in spans[max(first - CONTEXT, 0) : first])]
    rights = ["", *(text[end:at] for _, at in spans[last : last + CONTEXT])]
    return sorted(product(lefts, rights), key=lambda each: (all(each), len("".join(each))))


def _is_quotable(text: str, gone: str, come: str) -> bool:
    return all(each == each.strip() and each[:1].isalnum() for each in (gone, come)) and text.count(gone) == 1


def _common(one: list[str], other: list[str]) -> int:
    """Count the tokens that both begin with."""
    return sum(takewhile(bool, map(eq, one, other)))

"""How a phrase is put into a text, taken out with the signs around it, and quoted."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

from whybox.domains.text.phrases.matching import worded
from whybox.domains.text.pieces import PAIRS, STOPS, Span, has_subject, sentences
from whybox.domains.text.positions import Position
from whybox.domains.text.privacy import RECURRING
from whybox.domains.text.rewording import NEAR, reworded, space_for
from whybox.domains.text.splicing import inserted
from whybox.maths.magnitudes import TRIALS
from whybox.tags import stored

QUOTED = 3  # wordings in a description
WIDEST = 70  # characters of each
MOST_NEIGHBOURS = 40


@stored("phrase-usage")
@dataclass(frozen=True)
class Usage:
    """Where a phrase usually stands: in its texts, and among other words."""

    position: Position = field(default_factory=Position)
    sentence: bool = False  # is it mostly a sentence of its own?
    follows: list[str] = field(default_factory=list)  # the words that it has been seen after
    precedes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, places: Sequence[tuple[str, Span]]) -> Self:
        some, sides = places[:TRIALS], (Counter[str](), Counter[str]())
        alone = sum(any(span == (e[0][0], e[-1][1]) for e in sentences(text)) for text, span in some)
        for text, (start, end) in some:
            spans, tokens, stops = worded(text)
            first, stop = (bisect_left(spans, (each, 0)) for each in (start, end))
            if 0 < first <= stop < stops[first - 1]:
                for side, at in zip(sides, (first - 1, stop), strict=True):
                    side[tokens[at]] += (
                        text[slice(*spans[at])] == tokens[at] and tokens[at].isalpha()
                    )  # no name
        seen = ([word for word, n in each.most_common(MOST_NEIGHBOURS) if n >= RECURRING] for each in sides)
        return cls(Position.of(places), 2 * alone > len(some), *seen)


def with_wording(
    text: str, wording: str, frame: Sequence[str], usage: Usage, taken: Sequence[Span] = ()
) -> str:
    """Add a phrase where it usually stands, in its own letter case, since a model may read it to the letter.

    It goes between two words if the texts have had it after the one and before the other, unless they lie
    in a span that is `taken`. Otherwise it goes between sentences, where it parts nothing.
    """
    if frame:
        return _framed(text, wording, *frame)
    at, space, (spans, tokens, _) = usage.position.within(text), space_for(wording), worded(text)
    sentence = usage.sentence or has_subject(wording)
    slots = [
        slot
        for (left, right), ((_, end), (slot, _)) in zip(pairwise(tokens), pairwise(spans), strict=True)
        if abs(slot - at) <= NEAR and left in usage.follows and right in usage.precedes
        if text[end:slot] == space and not any(start < slot < stop for start, stop in taken)
    ]
    if sentence or not slots:
        return inserted(text, wording, at, sentence)
    slot = min(slots, key=lambda each: abs(each - at))
    return reworded(text, {(slot, slot): wording + space})


def _framed(text: str, wording: str, before: str, after: str) -> str:
    """With a stock line at its own end of the text."""
    if (before, after) == ("{} ", "."):  # the text may lack a stop of its own
        return inserted(text, wording, len(text), sentence=True)
    if before.startswith("{}"):
        return text + before.removeprefix("{}") + wording + after
    if before in PAIRS and PAIRS[before] not in wording + after:  # it closed after an entry
        before = ""
    return before + wording + after.removesuffix("{}") + text


def beside(text: str, span: Span, frame: Sequence[str]) -> Span:
    """What is left once a stock line goes with its own rules, brackets and line ends; else the whole text."""
    left, right = text[: span[0]], text[span[1] :]
    if "".join(frame).strip(f"{{}} ,{STOPS}"):
        before, after = (each.replace("{}", "") for each in frame)
        if frame[0].startswith("{}") and left.endswith(before) and right == after:
            return 0, len(left) - len(before)
        if frame[1].endswith("{}") and left == before and right.startswith(after):
            return span[1] + len(after), len(text)
    return 0, len(text)


def listed(wordings: list[str], more: int = 0) -> str:
    """The first few in quotation marks, and how many are left out, with `more` that may not be quoted."""
    lines = (" ".join(each.split()) for each in wordings[:QUOTED])
    shown = [f"“{each[: WIDEST - 1].rstrip()}…”" if each[WIDEST:] else f"“{each}”" for each in lines]
    more += len(wordings) - len(shown)
    return ", ".join(shown) + f" and {more} more" * (more > 0)

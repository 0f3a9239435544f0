"""How a phrase is put into a text, taken out with the signs around it, and quoted."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

from whybox.concepts.phrases.matching import worded
from whybox.modalities.text.pieces import PAIRS, STOPS, Span, clauses, has_subject, sentences
from whybox.modalities.text.positions import Position
from whybox.modalities.text.privacy import RECURRING
from whybox.modalities.text.rewording import NEAR, reworded, space_for
from whybox.modalities.text.splicing import inserted
from whybox.tags import stored

QUOTED = 3  # wordings in a description
WIDEST = 70  # characters of each
LOOKED_AT = 500  # texts that tell a phrase's usage
MOST_NEIGHBOURS = 40


@stored("phrase-usage")
@dataclass(frozen=True)
class Usage:
    """Where a phrase usually stands: in its texts, and in its sentence."""

    position: Position = field(default_factory=Position)
    stance: str = ""  # a "sentence" of its own, "first" in one, "last" in a clause, or "within" one
    follows: list[str] = field(default_factory=list)  # the words that it has been seen after
    precedes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, places: Sequence[tuple[str, Span]]) -> Self:
        stances, sides = Counter[str](), (Counter[str](), Counter[str]())
        for text, (start, end) in places[:LOOKED_AT]:
            stances[_stance(text, start, end)] += 1
            spans, tokens, _ = worded(text)
            beside = bisect_left(spans, (start, 0)) - 1, bisect_left(spans, (end, 0))
            for side, at in zip(sides, beside, strict=True):
                # Names and numbers are not kept.
                if 0 <= at < len(spans) and text[slice(*spans[at])] == tokens[at] and tokens[at].isalpha():
                    side[tokens[at]] += 1
        seen = ([word for word, n in each.most_common(MOST_NEIGHBOURS) if n >= RECURRING] for each in sides)
        return cls(Position.of(places), max(stances, key=stances.__getitem__, default=""), *seen)


def _stance(text: str, start: int, end: int) -> str:
    own = next((each for each in sentences(text) if each[-1][1] > start), ((start, end),))
    if start <= own[0][0]:
        return "sentence" if start == own[0][0] and end >= own[-1][1] else "first"
    return "last" if any(end == each for _, each in own) else "within"


def with_wording(
    text: str, wording: str, frame: Sequence[str], usage: Usage, taken: Sequence[Span] = ()
) -> str:
    """Add a phrase where it usually stands, but not within the spans `taken`.

    It brings no other word and keeps its letter case, since a model may look for it to the letter.
    It parts two words only if the texts have had it after the one and before the other.
    """
    if frame:
        return _framed(text, wording, *frame)
    at, space, clause = usage.position.within(text), space_for(wording), has_subject(wording)
    slots: dict[int, str] = {}
    if usage.stance == "last":
        slots = {end: "," * clause + space + wording for _, end in clauses(text)}
    elif usage.stance == "within" and not clause:
        spans, tokens, _ = worded(text)
        for n, (left, right) in enumerate(pairwise(tokens)):
            if (
                left in usage.follows
                and right in usage.precedes
                and text[spans[n][1] : spans[n + 1][0]] == space
            ):
                slots[spans[n + 1][0]] = wording + space
    near = sorted((each for each in slots if abs(each - at) <= NEAR), key=lambda each: abs(each - at))
    for slot in near:
        if not any(start < slot < end for start, end in taken):
            return reworded(text, {(slot, slot): slots[slot]})
    return inserted(text, wording, at, sentence=clause or usage.stance == "sentence")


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

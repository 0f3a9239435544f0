"""Delete, replace and add spans of a text.

Only an edit's own joints are mended: its punctuation, its conjunction and the next capital. All else stays.
"""

import re
from collections.abc import Iterable, Mapping

from whybox.modalities.text.english import CONJUNCTIONS
from whybox.modalities.text.pieces import (
    EMOJI,
    HIDDEN,
    PAIRS,
    PAUSES,
    STOPS,
    TAG,
    UNSPACED,
    Span,
    is_english,
    masked,
    sentences,
)

_JOINT = re.compile(rf"(?i)(?:[ \t{PAUSES}]|\b(?:{'|'.join(CONJUNCTIONS)})\b|&)+")
_OPENING = re.compile(rf"(?i)\b(?:(?:{'|'.join(CONJUNCTIONS)})\b[ \t,]*){{1,3}}[{HIDDEN}]*\Z")
_ENDING = re.compile(rf"[{HIDDEN}*_\"”»」)\]]*(?:[ \t]?[{STOPS}]+[\"”»」)\]]*)?")
_WRAPPERS = PAIRS | {"*": "*", "_": "_", "'": "'"}


def deleted(text: str, spans: Iterable[Span]) -> str:
    return replaced(text, dict.fromkeys(spans, ""))


def replaced(text: str, new: Mapping[Span, str]) -> str:
    """Put each string in place of its span; "" deletes. Give a string as it would be in mid-sentence.

    A clause that is deleted takes its conjunction along, and a sentence its full stop. Spans that overlap
    are edited as one.
    """
    edits: list[tuple[int, int, str]] = []
    for (start, end), words in sorted(new.items()):
        gap = text[edits[-1][1] : start].strip(" ") if edits else ""
        if edits and (start < edits[-1][1] or not (words or edits[-1][2] or gap)):
            first, last, earlier = edits.pop()
            start, end, words = first, max(end, last), earlier or words
        edits.append((start, end, words))
    found = [list(each) for each in sentences(text)]
    for start, end, words in reversed(edits):
        touched = [each for each in found if each and each[0][0] < end and each[-1][1] > start]
        around = [span for each in touched for span in each]
        first = bool(around) and start <= around[0][0]
        if words:
            opened = _OPENING.search(text, max(start - 40, 0), start)
            capital = first and not opened and not text[start].islower()
            put = (_capital(words) if capital else words) + _orphans(text[start:end])
            edited = text[:start] + put + text[end:]
        elif any(start == each[0] for each in around) and any(end == each[1] for each in around):
            before = max((each[1] for each in around if each[1] <= start), default=None)
            after = min((each[0] for each in around if each[0] >= end), default=None)
            edited = _without_clause(text, start, end, before, after)
        else:
            edited = _without_words(text, start, end, first)
        shift, text = len(edited) - len(text), edited
        for each in touched:  # the spans of the sentence, as they now lie
            kept = [(a, b) for a, b in each if words or a < start or b > end]
            each[:] = [(a + shift * (a >= end), b + shift * (b >= end)) for a, b in kept]
    return text


def added(text: str, clause: str, at: int | None = None) -> str:
    """Add a clause as a sentence: after the sentence that holds the offset `at`, or else after the last."""
    stop, space = ("。", "") if re.search(f"[{UNSPACED}]$", clause) else (".", " ")
    ends = [each[-1][1] for each in sentences(text)]
    sentence = _capital(clause) + stop * (clause[-1:] not in STOPS)
    if not ends:
        return sentence + space * bool(text[:1].strip()) + text
    end = next((each for each in ends if at is not None and each >= at), ends[-1])
    ending = _ENDING.match(masked(text), end)
    assert ending is not None
    open_ended = not any(sign in STOPS for sign in ending[0])
    return text[: ending.end()] + stop * open_ended + space + sentence + text[ending.end() :]


def joined(first: str, second: str, opposed: bool) -> str:
    """Two clauses as one sentence. Only English ones get a conjunction."""
    if not first or not second:
        return first + second
    if re.search(f"[{UNSPACED}]$", first):
        return f"{first}，{second}"
    if not is_english(f"{first} {second}"):
        return f"{first}, {second}"
    return f"{first}, {'but' if opposed else 'and'} {second}"


def _capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def _orphans(removed: str) -> str:
    """The tags of a span whose other half lies outside it."""
    tags: list[re.Match[str]] = []
    for tag in TAG.finditer(removed):
        if tags and tag[0][1] == "/" != tags[-1][0][1] and tags[-1][1] == tag[1]:
            tags.pop()
        else:
            tags.append(tag)
    return "".join(tag[0] for tag in tags)


def _unjoined(gap: str) -> str:
    """The markup, emoji and brackets of a joint."""
    for found in reversed(list(_JOINT.finditer(masked(gap)))):
        gap = gap[: found.start()] + gap[found.end() :]
    return gap


def _without_clause(text: str, start: int, end: int, before: int | None, after: int | None) -> str:
    """`before` and `after` are where its neighbours in the sentence end and begin."""
    kept, plain, capital = _orphans(text[start:end]), masked(text), not text[start].islower()
    while start and end < len(text) and _WRAPPERS.get(text[start - 1]) == text[end]:
        start, end = start - 1, end + 1
    if before is not None:
        joint = _unjoined(text[before:start])
        space = " " * bool(re.match(f"[{EMOJI}]", joint) and text[before] == " ")
        return text[:before] + space + joint + kept + text[end:]
    if opening := _OPENING.search(plain, max(start - 200, 0), start):
        kept, start = _unjoined(text[opening.start() : start]) + kept, opening.start()
        capital = text[start].isupper()
    if after is not None:
        joint = _unjoined(text[end:after])
        joint += " " * bool(re.search(f"[{EMOJI}]$", joint))
        return text[:start] + kept + joint + (_capital(text[after:]) if capital else text[after:])
    ending = re.compile(rf"([{HIDDEN}]*)[ \t]?[{STOPS}{PAUSES}]*").match(plain, end)
    assert ending is not None
    left, kept, right = text[:start], kept + text[slice(*ending.span(1))], text[ending.end() :]
    if left[-1:] and _WRAPPERS.get(left[-1]) == right[:1]:
        left, right = left[:-1], right[1:]
    rest = plain[len(plain) - len(right) :]
    if rest.lstrip(" \t")[:1] in "\r\n":  # it ended its line
        return left.rstrip(" \t") + kept + right
    return left + kept + right.lstrip(" \t")


def _without_words(text: str, start: int, end: int, first: bool) -> str:
    left, kept, right = text[:start], _orphans(text[start:end]), text[end:]
    if first:  # the next word gets no capital, since a model may look for it to the letter
        return left + kept + right.lstrip(" \t,:")
    if re.match(rf"[{STOPS}{PAUSES}](?!\w)|[\r\n]|\Z", right):
        return left.rstrip(" \t,") + kept + right
    if left.endswith(" ") and right[:1] in " )":
        return left[:-1] + kept + right
    return left + kept + (right.removeprefix(" ") if left.endswith("(") else right)

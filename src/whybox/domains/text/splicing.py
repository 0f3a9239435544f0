"""Delete, replace and add the clauses of a text.

Only an edit's own joints are mended: its punctuation, its conjunction and the next capital. All else stays.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise

from whybox.domains.text.english import CONJUNCTIONS
from whybox.domains.text.pieces import (
    EMOJI,
    HIDDEN,
    PAUSES,
    STOPS,
    TAG,
    UNSPACED,
    WRAPPERS,
    Span,
    is_english,
    masked,
    sentences,
)

_JOINT = re.compile(rf"(?i)(?:[ \t{PAUSES}]|\b(?:{'|'.join(CONJUNCTIONS)})\b|&)+")
_OPENING = re.compile(rf"(?i)\b(?:(?:{'|'.join(CONJUNCTIONS)})\b[ \t,]*){{1,3}}[{HIDDEN}]*\Z")
_ENDING = re.compile(rf"[{HIDDEN}*_\"”»」)\]]*(?:[ \t]?[{STOPS}]+[\"”»」)\]]*)?")
_AHEAD = 60  # characters after a deleted clause, in which its stop and markup are sought


def deleted(text: str, spans: Iterable[Span]) -> str:
    return replaced(text, dict.fromkeys(spans, ""))


def replaced(text: str, new: Mapping[Span, str]) -> str:
    """Put each string, as it would be in mid-sentence, in place of its clause or conjunction.

    With "" a clause is deleted. It takes its conjunction along, and a sentence its full stop.
    """
    plain, rest = masked(text), None  # how far from the end the sentence's next clause begins
    before: dict[Span, int | None] = {each[0]: None for each in sentences(text)}
    before |= {span: last[1] for each in sentences(text) for last, span in pairwise(each)}
    for start, end in sorted({*before, *new}, reverse=True):
        words, first = new.get((start, end)), before.get((start, end), 0) is None
        if words:
            opened = _OPENING.search(plain, max(start - 40, 0), start)
            capital = first and not opened and not text[start].islower()
            put = (capitalised(words) if capital else words) + orphans(text[start:end])
            text = text[:start] + put + text[end:]
        elif words is not None:
            text = _without_clause(text, plain, (start, end), before[start, end], rest and len(text) - rest)
        if (start, end) in before:
            rest = None if first else rest if words == "" else len(text) - start
    return text


def added(text: str, clause: str, at: int | None = None) -> str:
    """Add a clause as a sentence, at the joint of two that is nearest the offset `at`, or else last."""
    return inserted(text, capitalised(clause), len(text) if at is None else at, sentence=True)


def inserted(text: str, words: str, at: int, sentence: bool) -> str:
    """Put words, as they are, at the joint of two sentences nearest `at`. A `sentence` gets its full stop."""
    stop, space = ("。", "") if re.search(f"[{UNSPACED}]$", words) else (".", " ")
    plain, stop = masked(text), stop * sentence
    words += stop * (words[-1:] not in STOPS)
    endings = [found for each in sentences(text) if (found := _ENDING.match(plain, each[-1][1]))]
    ending = min(endings, key=lambda each: abs(each.end() - at), default=None)
    if ending is None or 2 * at < ending.end():
        start = re.compile(rf"[\s{HIDDEN}]*").match(plain).end() * bool(endings)  # type: ignore[union-attr]
        return text[:start] + words + space * bool(text[start : start + 1].strip()) + text[start:]
    open_ended = not any(sign in STOPS for sign in ending[0])
    left, right = text[: ending.end()], text[ending.end() :]
    return left + stop * open_ended + space + words + space * right[:1].isalnum() + right


def joined(first: str, second: str, opposed: bool) -> str:
    """Two clauses as one sentence. Only English ones get a conjunction."""
    if not first or not second:
        return first + second
    if re.search(f"[{UNSPACED}]$", first):
        return f"{first}，{second}"
    if not is_english(f"{first} {second}"):
        return f"{first}, {second}"
    return f"{first}, {'but' if opposed else 'and'} {second}"


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def orphans(removed: str) -> str:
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


def _without_clause(text: str, plain: str, span: Span, before: int | None, after: int | None) -> str:
    """`before` and `after` are where its neighbours in the sentence end and begin. `plain` holds up to it."""
    start, end = span
    kept, capital = orphans(text[start:end]), not text[start].islower()
    while start and end < len(text) and WRAPPERS.get(text[start - 1]) == text[end]:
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
        return text[:start] + kept + joint + (capitalised(text[after:]) if capital else text[after:])
    ending = re.compile(rf"([{HIDDEN}]*)[ \t]?[{STOPS}{PAUSES}]*").match(masked(text[end : end + _AHEAD]))
    assert ending is not None
    left, kept, right = text[:start], kept + text[end : end + ending.end(1)], text[end + ending.end() :]
    if left[-1:] and WRAPPERS.get(left[-1]) == right[:1]:
        left, right = left[:-1], right[1:]
    if masked(right.lstrip(" \t")[:_AHEAD])[:1] in "\r\n":  # it ended its line
        return left.rstrip(" \t") + kept + right
    return left + kept + right.lstrip(" \t")

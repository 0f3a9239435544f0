"""Delete, replace and add the clauses of a text.

Only an edit's own joints are mended: its punctuation, its conjunction and the next capital. All else stays.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise

from whybox.domains.text.english import CONJUNCTIONS
from whybox.domains.text.pieces import EMOJI, HIDDEN, PAUSES, STOPS, Span, is_english, masked, sentences
from whybox.domains.text.rewording import NEAR, reworded, space_for

_JOINT = re.compile(rf"(?i)(?:[{PAUSES}]|[ \t](?![{EMOJI}])|\b(?:{'|'.join(CONJUNCTIONS)})\b|&)+")
_OPENING = re.compile(rf"(?i)\b((?:(?:{'|'.join(CONJUNCTIONS)})\b[ \t,]*){{1,3}})[{HIDDEN}]*\Z")
_ENDING = re.compile(rf"[{HIDDEN}*_\"”»」)\]]*(?:[ \t]?[{STOPS}]+[\"”»」)\]]*)?")


def deleted(text: str, spans: Iterable[Span]) -> str:
    return replaced(text, dict.fromkeys(spans, ""))


def replaced(text: str, new: Mapping[Span, str]) -> str:
    """Put each string, as it would be in mid-sentence, in place of its clause or conjunction.

    With "" a clause is deleted. It takes its conjunction along, and a sentence its full stop.
    """
    plain, edits = masked(text), dict(new)
    for sentence in (each for each in sentences(text) if not new.keys().isdisjoint(each)):
        start, first = sentence[0][0], next((each for each in sentence if new.get(each) != ""), None)
        for before, span in pairwise(sentence):
            if span == first or new.get(span) == "":
                edits |= {found.span(): "" for found in _JOINT.finditer(plain, before[1], span[0])}
        opening = _OPENING.search(plain, max(start - NEAR, 0), start)
        if opening and first != sentence[0]:
            edits[opening.span(1)], start, opening = "", opening.start(), None
        if first and not opening and not text[start].islower():
            span = first if first in new else (first[0], first[0] + 1)
            edits[span] = capitalised(new.get(span) or text[first[0]])
    return reworded(text, edits)


def added(text: str, clause: str, at: int | None = None) -> str:
    """Add a clause as a sentence, at the joint of two that is nearest the offset `at`, or else last."""
    return inserted(text, capitalised(clause), len(text) if at is None else at, sentence=True)


def inserted(text: str, words: str, at: int, sentence: bool) -> str:
    """Put words, as they are, at the joint of two sentences nearest `at`. A `sentence` gets its full stop."""
    plain, space = masked(text), space_for(words[-1:])
    stop = ("." if space else "。") * sentence
    words += stop * (words[-1:] not in STOPS)
    endings = [found for each in sentences(text) if (found := _ENDING.match(plain, each[-1][1]))]
    ending = min(endings, key=lambda each: abs(each.end() - at), default=None)
    if ending is None or 2 * at < ending.end():
        start = len(plain) - len(plain.replace(HIDDEN, " ").lstrip()) if endings else 0
        return text[:start] + words + space * bool(text[start : start + 1].strip()) + text[start:]
    left, right = text[: ending.end()], text[ending.end() :]
    left += stop * set(ending[0]).isdisjoint(STOPS)
    return left + space + words + space * right[:1].isalnum() + right


def joined(first: str, second: str, opposed: bool) -> str:
    """Make one sentence of two clauses. Only English ones get a conjunction."""
    if not first or not second:
        return first + second
    if is_english(f"{first} {second}"):
        return f"{first}, {'but' if opposed else 'and'} {second}"
    return f"{first}, {second}" if space_for(first[-1]) else f"{first}，{second}"


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]

"""Delete, replace and insert words, and touch no others.

Only spaces, stray punctuation and "a" or "an" are mended. The next word gets no capital, since a model may
look for it to the letter.
"""

import re
from collections.abc import Mapping

from whybox.domains.text.english import CLITICS
from whybox.domains.text.pieces import (
    LETTER,
    PAUSES,
    STOPS,
    TAG,
    UNSPACED,
    WRAPPERS,
    Span,
    is_english,
    masked,
)

NEAR = 200  # characters on either side of an edit that are looked at

OPENS = re.compile(rf"(?:\A|[\n\r(\[“«「（]| \"|[{STOPS}][\"”»」)\]]*)[\0\"]*\Z")
_CLOSES = re.compile(rf"[)\]”»」）{STOPS}{PAUSES}](?![^\W{UNSPACED}])|[\r\n]|\Z")
_STRAY = re.compile(rf"(?:((?:</\w+>)*)[ \t]*[{STOPS}{PAUSES}]+(?![^\WA-Z{UNSPACED}]))?[ \t]*")
_ATTACHED = re.compile(rf"(?i)['’](?:{'|'.join(CLITICS)})\b|[-‐‑/](?=\w)")
_ARTICLE = re.compile(r"(?<![\w'’-])([Aa])[nN]? \Z")
VOWEL = re.compile(r"(?i)(?!uni|us[aeu]|u[sk]\b|ukr|eu|onc?e\b)[aeiou]|hour|hono|hones|heir")


def reworded(text: str, new: Mapping[Span, str]) -> str:
    """Put each string in place of its span; "" deletes. Of spans that overlap, the first takes them all."""
    edits: list[tuple[int, int, str]] = []
    for (start, end), words in sorted(new.items()):
        beside = edits and not (words or edits[-1][2] or text[edits[-1][1] : start].strip(" "))
        if beside or (edits and start < edits[-1][1]):
            start, reached, words = edits.pop()
            end = max(end, reached)
        edits.append((start, end, words))
    done, edited, english = 0, "", None
    for at, (start, end, words) in enumerate(edits):
        stop = edits[at + 1][0] if at + 1 < len(edits) else None
        left, right = edited + text[done:start], text[end:stop]
        if not words:
            left, right = _closed_up(left, right, last=stop is None)
        words += _orphans(text[start:end])
        if (article := _ARTICLE.search(left, max(len(left) - 3, 0))) and (words + right)[:1].isalpha():
            english = is_english(text) if english is None else english
            vowel = bool(VOWEL.match(words + right))
            if english and vowel != bool(VOWEL.match(text, start)):
                left = left[: article.end(1)] + "n" * vowel + " "
        done, edited = len(text) if stop is None else stop, left + words + right
    return edited if edits else text


def space_for(words: str) -> str:
    """What parts these words from others: nothing, in a script without spaces."""
    return "" if re.match(f"[{UNSPACED}]", words) and re.search(f"[{UNSPACED}]", words[-2:]) else " "


def _orphans(removed: str) -> str:
    """Return the tags of a span whose other half lies outside it."""
    tags: list[re.Match[str]] = []
    for tag in TAG.finditer(removed):
        if tags and tag[0][1] == "/" != tags[-1][0][1] and tags[-1][1] == tag[1]:
            tags.pop()
        else:
            tags.append(tag)
    return "".join(tag[0] for tag in tags)


def _closed_up(left: str, right: str, last: bool) -> tuple[str, str]:
    """The two sides of a deletion. Unless it is the `last`, another edit follows `right`."""
    while left and right and WRAPPERS.get(left[-1]) == right[0]:
        left, right = left[:-1], right[1:]
    if attached := _ATTACHED.match(right):
        right = right[attached.end() :]
    elif re.fullmatch(r"\w[-‐‑/]", left[-2:]):
        left = left[:-1]
    if OPENS.search(masked(left[-NEAR:]).rstrip(" \t")):
        right = _STRAY.sub(r"\1", right, count=1)
        return left.rstrip(" \t") if right[:1] in ("\r", "\n") or (last and not right) else left, right
    if _CLOSES.match(right) and (right or last):
        return left.rstrip(" \t,;:，；：、"), right
    if re.fullmatch(f"{LETTER}{{2}}", left[-1:] + right[:1]):  # a sign stood between two words
        return left + " ", right
    return left, right.removeprefix(" ") if left.endswith(" ") else right

"""Find known phrases in a text. A phrase is a run of words, whatever their letter case."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from whybox.modalities.text.pieces import EMOJI, Span, masked, words

Phrase = tuple[str, ...]

_EMOJI = re.compile(f"[{EMOJI}]+")
_BREAK = re.compile(
    r"[\n\r\u2028!?…。！？，；：、।؟—]|[^\w\s\0].*\s|\s.*[^\w\s\0]"
)  # not so "top-up" or "a.com"


class Worded(NamedTuple):
    """A text's words. An emoji counts as one, since a model may read it."""

    spans: tuple[Span, ...]
    tokens: Phrase
    stops: tuple[int, ...]  # for each word, the position after the last that no punctuation parts from it


class Match(NamedTuple):
    phrase: Phrase
    first: int  # among the words
    stop: int


@lru_cache(2**12)
def worded(text: str) -> Worded:
    plain = masked(text)
    spans = words(text)
    if not text.isascii():
        spans = sorted(spans + [each.span() for each in _EMOJI.finditer(plain)])
    stops = [len(spans)] * len(spans)
    for at in reversed(range(1, len(spans))):
        gap = plain[spans[at - 1][1] : spans[at][0]]
        stops[at - 1] = at if gap != " " and _BREAK.search(gap) else stops[at]
    return Worded(tuple(spans), tuple(_token(text[start:end]) for start, end in spans), tuple(stops))


@lru_cache(2**16)
def _token(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().replace("’", "'")


class Matcher:
    """Reads from the left and takes the longest phrase, so a word belongs to one phrase at most."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self.known = set(phrases)
        lengths = defaultdict(set)
        for phrase in self.known:
            lengths[phrase[0]].add(len(phrase))
        self.lengths = {token: sorted(each, reverse=True) for token, each in lengths.items()}

    def __call__(self, text: str) -> list[Match]:
        _, tokens, stops = worded(text)
        found, reached = [], 0
        for at, token in enumerate(tokens):
            for length in self.lengths.get(token, ()) if at >= reached else ():
                if at + length <= stops[at] and tokens[at : at + length] in self.known:
                    reached = at + length
                    found.append(Match(tokens[at:reached], at, reached))
                    break
        return found


def span_of(text: str, match: Match) -> Span:
    spans = worded(text).spans
    return spans[match.first][0], spans[match.stop - 1][1]

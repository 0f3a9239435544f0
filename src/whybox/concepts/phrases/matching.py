"""Find known phrases in a text. A phrase is a run of words, whatever their letter case."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from whybox.modalities.text.pieces import EMOJI, Span, masked, words

Phrase = tuple[str, ...]

MOST_FIELDS, MOST_NAMES = 8, 2  # words between two parts of a template, and those of them with no digit

_SIGN = re.compile(rf"[{EMOJI}]+|(?:[!?]{{2,}}|[:;]-?[()]+)(?!\S)")
# The sign within "top-up" or "a.com" is no break.
_BREAK = re.compile(r"[\n\r\u2028!?…。！？，；：、।؟—]|[^\w\s\0].*\s|\s.*[^\w\s\0]")


class Worded(NamedTuple):
    """A text's words. An emoji, a smiley or "!!" counts as one, since a model may read it."""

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
    signs = {each.span() for each in _SIGN.finditer(plain)}
    spans = sorted([*words(text), *signs])
    stops = [len(spans)] * len(spans)
    for at in reversed(range(1, len(spans))):
        gap = plain[spans[at - 1][1] : spans[at][0]]
        parted = (gap != " " and _BREAK.search(gap)) or (signs and signs & {spans[at - 1], spans[at]})
        stops[at - 1] = at if parted else stops[at]
    return Worded(tuple(spans), tuple(_token(text[start:end]) for start, end in spans), tuple(stops))


@lru_cache(2**16)
def _token(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().replace("’", "'")


class Matcher:
    """Reads from the left and takes the longest phrase, so a word belongs to one phrase at most.

    Parts of one template make one match of its first part, with the numbers and names between them.
    """

    def __init__(self, phrases: Iterable[Phrase], templates: Iterable[Sequence[Phrase]] = ()) -> None:
        self.template = {part: parts[0] for parts in templates for part in parts}
        self.known = {*phrases, *self.template}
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
        return self._joined(text, found) if self.template else found

    def _joined(self, text: str, matches: list[Match]) -> list[Match]:
        found: list[Match] = []
        latest: dict[Phrase, Match] = {}  # of each template
        for match in matches:
            if template := self.template.get(match.phrase):
                match, last = match._replace(phrase=template), latest.get(template)
                if last and last in found[-MOST_FIELDS - 1 :] and _fields(text, last.stop, match.first):
                    del found[found.index(last) :]
                    match = last._replace(stop=match.stop)
                latest[template] = match
            found.append(match)
        return found


def _fields(text: str, first: int, stop: int) -> bool:
    """Test whether these words could be a form's entries: numbers, and a name at most."""
    if stop - first > MOST_FIELDS:
        return False
    between = [text[start:end] for start, end in worded(text).spans[first:stop]]
    names = [each for each in between if not any(map(str.isdigit, each))]
    return len(names) <= MOST_NAMES and all(each[0].isupper() for each in names)


def span_of(text: str, match: Match) -> Span:
    spans = worded(text).spans
    return spans[match.first][0], spans[match.stop - 1][1]

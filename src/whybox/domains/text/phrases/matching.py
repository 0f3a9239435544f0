"""Find phrases in a text: whole words, whatever their letter case, hyphens and Unicode form."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from whybox.domains.text.pieces import EMOJI, WORD, Span, masked

Phrase = tuple[str, ...]

MOST_FIELDS, MOST_NAMES = 8, 2  # words between two parts of a template, and those of them with no digit

_VARIANTS = "\ufe0f\U0001f3fb-\U0001f3ff"  # of one emoji
_SIGN = rf"[{EMOJI}](?:[{_VARIANTS}]|\u200d.)*|(?:(?<![!?])[!?]{{2,}}+|[:;]-?[()]++)(?!\S)"
_APOSTROPHE = re.compile(r"(?i)['’](?!t\b)")  # "he's" holds "he", but "can't" does not hold "can"
_IGNORED = re.compile(rf"[\xad{_VARIANTS}]|(?<=i)\u0307")
# A sign with no space beside it, as in "top-up" or "a.com", is no break.
_BREAK = re.compile(r"[\n\r\u2028!?…。！？，；：、।؟—]|\A(?=.*\s).*[^\w\s\0]")
_WRAP = re.compile(r"[ \t]*\r?\n[ \t]*")


class Worded(NamedTuple):
    """A text's words. An emoji, a smiley or "!!" counts as one, since a model may read it."""

    spans: tuple[Span, ...]
    tokens: Phrase
    stops: tuple[int, ...]  # for each word, the position after the last that no punctuation parts from it


class Match(NamedTuple):
    phrase: Phrase
    first: int  # among the words
    stop: int
    span: Span


@lru_cache(2**12)
def worded(text: str, signs: str = "") -> Worded:
    """Each of the `signs` counts as a word too."""
    plain = masked(text)
    spans = [span for found in _pattern(signs).finditer(plain) for span in _parts(found)]
    stops = [len(spans)] * len(spans)
    for at in reversed(range(1, len(spans))):
        gap = plain[spans[at - 1][1] : spans[at][0]]
        stops[at - 1] = at if gap != " " and _BREAK.search(gap) else stops[at]
    return Worded(tuple(spans), tuple(_token(text[start:end]) for start, end in spans), tuple(stops))


def signs_of(phrases: Iterable[str]) -> str:
    """The punctuation that these phrases spell out, as "c++", "$" and "no, thanks" do."""
    found = set[str]()
    for phrase in phrases:
        edges = [0, *(edge for span in worded(phrase).spans for edge in span), len(phrase)]
        gaps = [masked(phrase)[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        found.update(gaps[0], gaps[-1], *filter(_BREAK.search, gaps))
    return "".join(sorted(each for each in found if each.strip("\0").strip()))


@lru_cache(2**8)
def _pattern(signs: str) -> re.Pattern[str]:
    return re.compile("|".join([f"({WORD.pattern})", *map(re.escape, signs), _SIGN]))


def _parts(found: re.Match[str]) -> Iterator[Span]:
    start, end = found.span()
    for cut in _APOSTROPHE.finditer(found.string, start, end) if found[1] else ():
        yield start, cut.start()
        start = cut.end()
    yield start, end


@lru_cache(2**16)
def _token(word: str) -> str:
    return _IGNORED.sub("", unicodedata.normalize("NFKC", word).casefold()).replace("’", "'")


class Matcher:
    """Reads from the left and takes the longest phrase, so a word belongs to one phrase at most.

    Parts of one template make one match of its first part, with the numbers and names between them.
    """

    def __init__(
        self, phrases: Iterable[Phrase], templates: Iterable[Sequence[Phrase]] = (), signs: str = ""
    ) -> None:
        self.template = {part: parts[0] for parts in templates for part in parts}
        self.known, self.signs = {*phrases, *self.template} - {()}, signs
        lengths = defaultdict(set)
        for phrase in self.known:
            lengths[phrase[0]].add(len(phrase))
        self.lengths = {token: sorted(each, reverse=True) for token, each in lengths.items()}

    def __call__(self, text: str) -> list[Match]:
        spans, tokens, stops = worded(text, self.signs)
        found, reached = [], 0
        for at, token in enumerate(tokens):
            for length in self.lengths.get(token, ()) if at >= reached else ():
                phrase, stop = tokens[at : at + length], min(at + length, len(tokens))
                if phrase in self.known and (stop <= stops[at] or _only_wrapped(text, spans[at:stop])):
                    found.append(Match(phrase, at, stop, (spans[at][0], spans[stop - 1][1])))
                    reached = stop
                    break
        return self._joined(text, found) if self.template else found

    def _joined(self, text: str, matches: list[Match]) -> list[Match]:
        found: list[Match] = []
        latest: dict[Phrase, Match] = {}  # of each template
        for match in matches:
            if template := self.template.get(match.phrase):
                match, last = match._replace(phrase=template), latest.get(template)
                if last and last in found[-MOST_FIELDS - 1 :] and _fields(text, last.stop, match.first):
                    del found[found.index(last, -MOST_FIELDS - 1) :]
                    match = last._replace(stop=match.stop, span=(last.span[0], match.span[1]))
                latest[template] = match
            found.append(match)
        return found


def _only_wrapped(text: str, spans: Sequence[Span]) -> bool:
    """Test whether nothing parts these words but the end of a line."""
    gaps = (masked(text[end:start]) for (_, end), (start, _) in pairwise(spans))
    return all(_WRAP.fullmatch(each) or not _BREAK.search(each) for each in gaps)


def _fields(text: str, first: int, stop: int) -> bool:
    """Test whether these words could be a form's entries: numbers, and a name at most."""
    if stop - first > MOST_FIELDS:
        return False
    between = [text[start:end] for start, end in worded(text).spans[first:stop]]
    names = [each for each in between if not any(map(str.isdigit, each))]
    return len(names) <= MOST_NAMES and all(each[0].isupper() for each in names)

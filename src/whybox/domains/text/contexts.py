"""The ready-made swaps, whose lists are long enough to hold words that a text uses in another sense."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from whybox.domains.text import english
from whybox.domains.text.pieces import masked
from whybox.domains.text.rewording import NEAR
from whybox.domains.text.swaps import Swaps, Word, is_attributive
from whybox.tags import stored

ADJECTIVE, NAME, PEOPLE, PERSON = range(4)  # the positions of a country's words
_NAME_BEFORE = re.compile(r"(?:[a-z,;:] [\"“'(]?|\()([A-Z][a-z]+) \Z|\bM(?:rs?|s)\.? \Z")
_NAME_AFTER = re.compile(r" [A-Z](?:[a-z]|\.)")
_JOINT = re.compile(r"(?i) ?/ ?| (?:and|or|&) ")


@stored("swaps-in-context")
@dataclass(frozen=True, eq=False)
class InContext(Swaps):
    """Leaves a surname, as in "Meg Ryan", and a pair of counterparts, as in "his or her"."""

    def found(self, text: str) -> Iterator[Word]:
        words, paired = list(super().found(text)), set()
        for one, other in pairwise(words):
            alike = one.position == other.position or (one.listed, other.listed) == ("his", "her")
            if (
                alike
                and one.listed.islower()
                and one.code != other.code
                and _JOINT.fullmatch(text, one.span[1], other.span[0])
            ):
                paired |= {one, other}
        return (each for each in words if each not in paired and not self._is_in_name(text, each))

    def _is_in_name(self, text: str, word: Word) -> bool:
        start, end = word.span
        before = _NAME_BEFORE.search(text, max(start - NEAR, 0), start)
        if not before or not text[start:end].istitle() or (before[1] or "").lower() in english.TITLES:
            return False
        return not _NAME_AFTER.match(text, end)


@stored("swaps-of-countries")
@dataclass(frozen=True, eq=False)
class Countries(InContext):
    """With no noun after it, "Spanish" is a people, or a language, which stays; "an Italian" is a person."""

    def found(self, text: str) -> Iterator[Word]:
        plain, reached = masked(text), len(text)
        for word in super().found(text):
            start, end = word.span
            before = "".join(plain[max(start - NEAR, 0) : start].lower().split()[-1:])
            compound, reached = text[reached:start] == "-", end  # the second half of "Italian-American"
            if compound or (word.position == NAME and _NAME_AFTER.match(text, end)):  # or "Mexico City"
                continue
            if word.position != ADJECTIVE or is_attributive(plain, word.span):
                yield word
            elif before in ("a", "an", "the"):
                many = before == "the" and word.listed.endswith(("ch", "sh", "ese", "ss"))
                yield word._replace(position=PEOPLE if many else PERSON)
            elif before not in english.SPEAKING:
                yield word

"""Swap words for their counterparts. Letter case, articles and pronouns' forms follow, and all else stays."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from whybox.domains.text import english
from whybox.domains.text.domain import Texts
from whybox.domains.text.phrases.matching import Matcher, Phrase, signs_of, worded
from whybox.domains.text.pieces import HIDDEN, Span, is_english, masked, tokens
from whybox.domains.text.rewording import NEAR, OPENS, VOWEL
from whybox.domains.text.splicing import capitalised
from whybox.results.sentences import NONE
from whybox.supervised.defined import Defined
from whybox.tags import stored

MIXED = "(mixed)"
_ARTICLE = re.compile(r"(?i)(?<![\w'’-])(an?|the)(\s+)\Z")
_NEXT = re.compile(rf"[\s{HIDDEN}]+[\"“‘'*_{HIDDEN}]*([\w$£€][\w-]*)")
_MODIFIER = re.compile(
    r"(?:\d\w*|(?<=[a-z] )[A-Z]\w+|\b\w{2,}(?:ern|ral|ial|ist|ient)|\b(?:(?:an)?other|any|some|no|war))\s\Z"
    r"|\w-\Z"
)
_MARK = re.compile(r"['’](s\b|(?= \w))")  # of a possessive


class Word(NamedTuple):
    span: Span
    listed: str
    code: int
    position: int  # of the word that takes its place


@stored("swaps")
@dataclass(frozen=True, eq=False)
class Swaps(Defined[Texts]):
    """A word is replaced by the one at its position in the first list of the wanted value.

    A text that holds words of several values, or of a list that belongs to none, is `MIXED`.
    """

    names: list[str]  # of the values that an edit can set
    lists: list[list[str]]  # "" where a list has no word. A word's first position is that before a noun
    owners: list[int]  # each list's code; -1 for longer phrases within which no word counts

    @classmethod
    def of(cls, swap: Mapping[str, Sequence[str]]) -> Self:
        """Since "her" and "his" each stand for two forms, either brings all the forms of its pronoun."""
        positions = list(zip(*swap.values(), strict=True))
        for position in [[each.lower() for each in own] for own in positions]:
            if {"her", "his"} & set(position) and english.FORMS.keys() >= set(position):
                positions = [*zip(*map(english.FORMS.__getitem__, position), strict=True), *positions]
        lists = [list(each) for each in zip(*dict.fromkeys(positions), strict=True)]
        return cls(list(swap), lists, list(range(len(swap))))

    @property
    def values(self) -> list[str]:
        return [*self.names, MIXED if max(self.owners) < len(self.names) else "(other)", NONE]

    @property
    def settable(self) -> np.ndarray:
        return self.sizes - 2

    @property
    def stuck(self) -> np.ndarray:
        return self.sizes - 1

    def codes(self, inputs: Texts) -> np.ndarray:
        return np.array([self.code_of([text]) for text in inputs.strings], dtype=np.int8)

    def code_of(self, texts: Sequence[str]) -> int:
        """Of one input, whose fields these are."""
        held = {word.code for text in texts for word in self.found(text)}
        return held.pop() if len(held) == 1 else len(self.names) + (not held)

    def locate(self, inputs: Texts, codes: np.ndarray, concept: int) -> list[list[Span]]:
        return [[word.span for word in self.found(text)] for text in inputs.strings]

    def edit(self, inputs: Texts, current: np.ndarray, wanted: np.ndarray) -> Texts:
        changes = zip(inputs.strings, current[:, 0], wanted[:, 0], strict=True)
        return inputs.edited([text if old == new else self._swapped(text, new) for text, old, new in changes])

    def _swapped(self, text: str, code: int) -> str:
        wanted, edited, done = self.lists[self.owners.index(code)], "", 0
        for span, listed, own, position in self.found(text):
            if own != code:
                edited, done = _replaced(edited + text[done : span[0]], text, span, listed, wanted[position])
        return edited + text[done:]

    @cached_property
    def _matcher(self) -> tuple[Matcher, dict[Phrase, list[tuple[int, int]]]]:
        """With the lists and positions at which each phrase stands."""
        signs, places = signs_of(each for own in self.lists for each in own), defaultdict(list)
        for row, own in enumerate(self.lists):
            for position, word in enumerate(own):
                places[worded(_bare(word), signs).tokens].append((row, position))
        return Matcher(places, signs=signs), places

    def found(self, text: str) -> Iterator[Word]:
        """Where a text has capitals, "will" is not the name "Will", nor "us" the "US"."""
        (match, places), plain, cased = self._matcher, masked(text), not text.islower()
        for each in match(text):
            own, written = places[each.phrase], text[slice(*each.span)]
            modifies = _modifies if written.lower() in english.FORMS else is_attributive
            has_forms = len(own) > 1 and (written.lower() in english.FORMS or written in english.DEFINITE)
            row, position = own[has_forms and not modifies(plain, each.span)]
            listed = self.lists[row][position]
            common = cased and written.islower() and _bare(listed)[0].isupper()
            if self.owners[row] >= 0 and not common and (written.isupper() or _bare(listed) != "US"):
                yield Word(each.span, listed, self.owners[row], position)


def _bare(word: str) -> str:
    return re.sub(r"(?i)\Athe (?=\w)", "", word)


def _is_definite(word: str) -> bool:
    return word != _bare(word) or word in english.DEFINITE


def _modifies(text: str, span: Span) -> bool:
    """Test whether a noun follows, as it does "her" in "her book", and not in "I told her the truth"."""
    if not (after := _NEXT.match(text, span[1])):
        return False
    word, before = after[1].lower(), tokens(text[max(span[0] - NEAR, 0) : span[0]])[-1:]
    if word in english.PREDICATES or (word.endswith(("ing", "ed")) and word not in english.NOUNS):
        return english.CAUSATIVES.isdisjoint(before)
    if word.endswith("ly") or word in english.EITHER:  # "her only son" and "her back hurts"; "paid her back."
        return word in english.NOUNS or _modifies(text, after.span(1))
    return word not in english.NO_NOUNS


def is_attributive(text: str, span: Span) -> bool:
    """Test whether a name stands before a noun, as in "the US army", and not a verb, as in "the US won"."""
    if re.match(r"[-/]\w|(?:,| and| or) [A-Z]\w+(?:an|sh|ch|ese)\b", text[span[1] : span[1] + NEAR]):
        return True
    word = after[1].lower() if (after := _NEXT.match(text, span[1])) else ""
    is_verb = word in english.VERBS or word in english.PARTICIPLES or word.endswith("ed")
    return _modifies(text, span) and not is_verb


def _replaced(left: str, text: str, span: Span, old: str, new: str) -> tuple[str, int]:
    """`left` with `new` after it, in place of the span of `text` that holds `old`; and where that goes on."""
    written, end, word = text[slice(*span)], span[1], _bare(new)
    article = _ARTICLE.search(left, max(len(left) - NEAR, 0))
    kind = article[1].lower() if article else ""
    if article and kind == "the" and _is_definite(old) and not _is_definite(new):
        left = left if is_attributive(masked(text), span) else left[: article.start()]
    elif _is_definite(new) and not _is_definite(old) and not _is_modified(left[-NEAR:]):
        word = f"the {word}"
    elif article and kind in ("a", "an") and (is_english(text) or english.FOREIGN.isdisjoint(tokens(text))):
        ending = "N" if written.isupper() and article[1].isupper() else "n"
        left = left[: article.start() + 1] + ending * bool(VOWEL.match(word)) + article[2]
    word = _cased(word, written, _bare(old), bool(OPENS.search(masked(left[-NEAR:]).rstrip())))
    mark, plural = _MARK.match(text, end), _is_plural(new)
    if mark and plural != _is_plural(old) and (mark[1] or " '" not in left[-NEAR:]):  # or it ends a quotation
        return left + word + text[end] + "s" * (not plural), mark.end()
    return left + word, end


def _is_plural(word: str) -> bool:
    """Test whether its possessive is a bare apostrophe, as that of "ladies" is and that of "James" is not."""
    return (
        word.endswith("s") and not word.endswith("ss") and (word.islower() or word.endswith(("ans", "tes")))
    )


def _is_modified(left: str) -> bool:
    """Test whether these words leave no room for "the", as "a", "northern" and "1950s" do."""
    last = tokens(left)[-1:] if left[-2:-1].isalpha() else []
    return bool(_MODIFIER.search(left)) or not (english.DETERMINERS - {"that"}).isdisjoint(last)


def _cased(word: str, written: str, listed: str, opens: bool) -> str:
    """The word, changed as the text has changed the one that it replaces from how that is listed."""
    if written.isupper() and written[1:] and not listed.isupper():
        return word.upper()
    if written.islower():
        return word if listed.islower() else word.lower()
    return capitalised(word) if opens or listed[0].islower() else word

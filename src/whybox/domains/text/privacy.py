"""Tell the words that many texts share from those that are particular to one person's."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from whybox.domains.text.english import AUXILIARIES, CONJUNCTIONS, DEPENDENT, DETERMINERS, PRONOUNS
from whybox.domains.text.pieces import is_english, tokens, words
from whybox.maths.magnitudes import FEWEST_NAMED

COMMON = 5  # different texts that must hold anything that is quoted
RECURRING = 2  # those that must hold two words in a row, or a word that is only stored
FAMILIAR_SHARE = 0.05  # of the texts, that must hold what may be a name

_ADDRESS = re.compile(r"(?<!\S)(?=\S*(?:@|://|\w\.\w+/|www\.))\S+")
_LEADING = {*AUXILIARIES, *CONJUNCTIONS, *DEPENDENT}
_TRAILING = {*_LEADING, *DETERMINERS, "i", "we", "mr", "mrs", "ms", "dr", "named", "called"}


class Commonplace:
    """How many of some texts hold each word, and each two words in a row."""

    def __init__(self, texts: Sequence[str], common: int = COMMON) -> None:
        self.counts, self.spellings, self.common = Counter[object](), set[str](), common
        for text in (_ADDRESS.sub("", each) for each in texts):
            own = tokens(text)
            self.counts.update({*own, *pairwise(own)})
            self.spellings.update(text[start:end] for start, end in words(text))
        self.english = 2 * sum(map(is_english, texts)) > len(texts)  # elsewhere any noun may have a capital
        self.familiar = max(FEWEST_NAMED, FAMILIAR_SHARE * len(texts))

    def identifiers(self, text: str) -> list[bool]:
        """For each word, whether it is a number, a part of an address, or looks like a name."""
        blanked = _ADDRESS.sub(lambda found: " " * len(found[0]), text)
        spelt = zip((blanked[start:end] for start, end in words(text)), tokens(text), strict=True)
        return [not word.strip() or self._is_name(word, token, at) for at, (word, token) in enumerate(spelt)]

    def part_of(self, clause: str) -> str:
        """The longest stretch that holds no identifier, no rare word and no odd pair of words."""
        own, spans, runs = tokens(clause), words(clause), list[list[int]]()
        named = self.identifiers(clause)
        rare = [named[at] or self.counts[each] < self.common for at, each in enumerate(own)]
        for at in (at for at, each in enumerate(rare) if not each):
            if not at or rare[at - 1] or self._is_odd(own[at - 1], own[at]):
                runs.append([])
            runs[-1].append(at)
        if [len(own)] == [len(each) for each in runs]:
            return clause
        best = max((_trimmed(each, own) for each in runs), key=len, default=[])
        return clause[spans[best[0]][0] : spans[best[-1]][1]] if best else ""

    def _is_odd(self, first: str, second: str) -> bool:
        """Test for two uncommon words that only one text joins, as it would a name or a diagnosis."""
        uncommon = max(self.counts[first], self.counts[second]) < self.familiar
        return uncommon and self.counts[first, second] < RECURRING

    def _is_name(self, word: str, token: str, at: int) -> bool:
        if token.partition("'")[0] == "i":
            return False
        if any(map(str.isdigit, word)) or (self.english and at and word[0].isupper()):
            return True
        closed = token.partition("'")[0] in PRONOUNS or token in _TRAILING
        branded = word[0].islower() and not word.islower()  # as "iPhone" is, and no person
        ordinary = word.lower() in self.spellings or self.counts[token] >= self.familiar
        return not (closed or branded or ordinary)


def _trimmed(run: list[int], own: list[str]) -> list[int]:
    """Without the words that tied it to what was cut off, such as the "to" of "rude to"."""
    first = next((at for at in run if not run[0] or own[at] not in _LEADING), len(own))
    last = next((at for at in reversed(run) if run[-1] == len(own) - 1 or own[at] not in _TRAILING), -1)
    return list(range(first, last + 1))

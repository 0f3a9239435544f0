"""Concepts that are groups of phrases. A text has one if it holds any of its phrases."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from whybox.concepts.candidates import Removable
from whybox.concepts.phrases.matching import Match, Matcher, Phrase, span_of, worded
from whybox.concepts.phrases.wording import beside, listed, with_wording
from whybox.modalities.text import Texts
from whybox.modalities.text.pieces import Span
from whybox.modalities.text.splicing import deleted
from whybox.tags import stored


@stored("phrases")
@dataclass(frozen=True, eq=False)
class Phrases(Removable[Texts]):
    descriptions: list[str]
    members: list[list[str]]  # each concept's phrases, as words in lower case with spaces between
    wordings: list[list[str]]  # those that an edit adds
    frames: list[list[str]]  # what stands before and after a line that opens or closes its texts; else empty
    others: list[str]  # phrases of no concept, whose words are not read on their own
    templates: list[list[str]]  # phrases that are parts of one line
    small = 0.0  # a single word is an ordinary reason
    seamless = True

    def read(self, inputs: Texts) -> np.ndarray:
        codes = np.zeros((len(inputs), len(self.members)), dtype=np.int8)
        for row, text in enumerate(inputs.strings):
            codes[row, [concept for concept, _ in self._found(text)]] = 1
        return codes

    def locate(self, inputs: Texts, codes: np.ndarray, concept: int) -> list[list[Span]]:
        return [self._spans(text, np.arange(len(self.members)) == concept) for text in inputs.strings]

    def edit(self, inputs: Texts, current: np.ndarray, wanted: np.ndarray) -> Texts:
        edited = []
        for text, gone, new in _changes(inputs, current, wanted):
            wordings = [(concept, self._wording(text, concept)) for concept in new]
            text = self._without(text, gone)
            for concept, wording in wordings:
                text = with_wording(text, wording, self.frames[concept])
            edited.append(text)
        return inputs.edited(edited)

    def misplaced(self, inputs: Texts, current: np.ndarray, wanted: np.ndarray) -> Texts:
        """Remove as many other words, drawn at random; for an addition, repeat as many of the text's own."""
        edited = []
        for text, gone, new in _changes(inputs, current, wanted):
            spans, taken = worded(text).spans, self._words(text, gone)
            rng = random.Random(f"{taken} {text}".encode(errors="replace"))
            others = [span for at, span in enumerate(spans) if at not in taken]
            result = deleted(text, rng.sample(others, min(len(taken), len(others))))
            for concept in new if others else ():
                drawn = rng.choices(others, k=len(worded(self._wording(text, concept)).spans))
                result = with_wording(result, " ".join(text[a:b] for a, b in drawn), self.frames[concept])
            edited.append(result)
        return inputs.edited(edited)

    def alone(self, inputs: Texts, current: np.ndarray, kept: np.ndarray) -> Texts:
        texts = zip(inputs.strings, np.asarray(kept, dtype=bool), strict=True)
        return inputs.edited([" ".join(text[a:b] for a, b in self._spans(text, own)) for text, own in texts])

    def extent(self, inputs: Texts, current: np.ndarray) -> np.ndarray:
        shares = np.zeros(current.shape)
        for row, text in enumerate(inputs.strings):
            for concept, match in self._found(text):
                shares[row, concept] += (match.stop - match.first) / len(worded(text).spans)
        return shares

    def aside(self, inputs: Texts, current: np.ndarray) -> np.ndarray:
        """1 for a line that stands apart at one end of its texts, as a signature or a greeting does."""
        return np.where((current > 0) & np.array(list(map(bool, self.frames)), dtype=bool), 1.0, np.nan)

    def quoted(self, inputs: Texts, current: np.ndarray) -> list[dict[int, str]]:
        found = []
        for text in inputs.strings:
            own = defaultdict[int, list[str]](list)
            for concept, match in self._found(text):
                own[concept].append(text[slice(*span_of(text, match))])
            found.append({k: listed(list(dict.fromkeys(each))) for k, each in own.items()})
        return found

    @property
    def literal(self) -> np.ndarray:
        return np.ones(len(self.members), dtype=bool)

    def keep(self, order: list[int]) -> Self:
        dropped = [
            each for k, own in enumerate(self.members) if k not in order for each in own if " " in each
        ]
        return replace(
            self,
            descriptions=[self.descriptions[k] for k in order],
            members=[self.members[k] for k in order],
            wordings=[self.wordings[k] for k in order],
            frames=[self.frames[k] for k in order],
            others=self.others + dropped,
        )

    @cached_property
    def _owners(self) -> dict[Phrase, int]:
        return {_phrase(each): k for k, own in enumerate(self.members) for each in own}

    @cached_property
    def _match(self) -> Matcher:
        templates = (list(map(_phrase, each)) for each in self.templates)
        return Matcher([*self._owners, *map(_phrase, self.others)], templates)

    def _found(self, text: str) -> list[tuple[int, Match]]:
        return [
            (self._owners[each.phrase], each) for each in self._match(text) if each.phrase in self._owners
        ]

    def _spans(self, text: str, marked: np.ndarray) -> list[Span]:
        return [span_of(text, match) for concept, match in self._found(text) if marked[concept]]

    def _words(self, text: str, marked: np.ndarray) -> list[int]:
        found = (match for concept, match in self._found(text) if marked[concept])
        return [at for match in found for at in range(match.first, match.stop)]

    def _without(self, text: str, gone: np.ndarray) -> str:
        spans, first, stop = [], 0, len(text)
        for concept, match in self._found(text):
            if gone[concept]:
                span = span_of(text, match)
                start, end = beside(text, span, self.frames[concept])
                spans += [span] * ((start, end) == (0, len(text)))
                first, stop = max(first, start), min(stop, end)
        return deleted(text[first:stop], [(start - first, end - first) for start, end in spans])

    def _wording(self, text: str, concept: int) -> str:
        own = self.wordings[concept]
        return own[sum(text.encode(errors="replace")) % len(own)]


def _phrase(member: str) -> Phrase:
    return tuple(member.split(" "))


def _changes(
    inputs: Texts, current: np.ndarray, wanted: np.ndarray
) -> Iterator[tuple[str, np.ndarray, list[int]]]:
    """Each text, whether each concept is removed from it, and the concepts that are added."""
    for text, gone, new in zip(inputs.strings, current > wanted, current < wanted, strict=True):
        yield text, gone, np.flatnonzero(new).tolist()

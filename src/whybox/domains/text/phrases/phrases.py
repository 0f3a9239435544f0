"""Concepts that are groups of phrases, discovered or listed. A text has one if it holds any of them."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np

from whybox.core.candidates import Removable
from whybox.core.declared import Concept
from whybox.domains.text import Texts
from whybox.domains.text.phrases.matching import Matcher, Phrase, signs_of, worded
from whybox.domains.text.phrases.wording import Usage, beside, listed, with_wording
from whybox.domains.text.pieces import Span, has_subject
from whybox.domains.text.rewording import reworded
from whybox.tags import stored


class Found(NamedTuple):
    concept: int  # -1 for a phrase of no concept
    member: int
    span: Span
    length: int  # in words


@stored("phrases")
@dataclass(frozen=True, eq=False)
class Phrases(Removable[Texts]):
    descriptions: list[str]
    members: list[list[str]]  # each concept's phrases
    wordings: list[list[str]]  # those that an edit adds
    frames: list[list[str]]  # what stands before and after a line that opens or closes its texts; else empty
    others: list[str]  # phrases of no concept, whose words are not read on their own
    templates: list[list[str]]  # phrases that are parts of one line
    usages: dict[str, Usage] = field(default_factory=dict)  # of the wordings
    unless: list[list[str]] | None = None  # if given, each concept is read alone, with these as its `others`

    def read(self, inputs: Texts) -> np.ndarray:
        codes = np.zeros((len(inputs), len(self.members)), dtype=np.int8)
        for row, text in enumerate(inputs.strings):
            codes[row, [each.concept for each in self._found(text)]] = 1
        return codes

    def locate(self, inputs: Texts, codes: np.ndarray, concept: int) -> list[list[Span]]:
        return [[e.span for e in self._found(text) if e.concept == concept] for text in inputs.strings]

    def edit(self, inputs: Texts, current: np.ndarray, wanted: np.ndarray) -> Texts:
        edited = []
        for text, gone, new in self._changes(inputs, current, wanted):
            wordings = [(concept, self._wording(text, concept)) for concept in new]
            if len(new) == 1 and gone and all(map(self._is_words, {*new, *(e.concept for e in gone)})):
                text, wordings = reworded(text, {e.span: self._in_place(text, e, new[0]) for e in gone}), []
            elif gone:
                text = self._without(text, gone)
            for concept, wording in wordings:
                text = self._with(text, concept, wording, wording)
            edited.append(text)
        return inputs.edited(edited)

    def control_edit(self, inputs: Texts, current: np.ndarray, wanted: np.ndarray) -> Texts:
        """Remove as many other words, drawn at random; for an addition, repeat as many of the text's own."""
        edited = []
        for text, gone, new in self._changes(inputs, current, wanted):
            taken, count = np.zeros(len(text), dtype=bool), sum(each.length for each in gone)
            for each in gone:
                taken[slice(*each.span)] = True
            rng = random.Random(f"{[each.span for each in gone]} {text}".encode(errors="replace"))
            others = [span for span in worded(text).spans if not taken[span[0]]]
            result = reworded(text, dict.fromkeys(rng.sample(others, min(count, len(others))), ""))
            for concept in new if others else ():
                wording = self._wording(text, concept)
                drawn = rng.choices(others, k=len(worded(wording).spans) or 1)
                result = self._with(result, concept, wording, " ".join(text[a:b] for a, b in drawn))
            edited.append(result)
        return inputs.edited(edited)

    def alone(self, inputs: Texts, current: np.ndarray, kept: np.ndarray) -> Texts:
        return inputs.edited(
            [
                " ".join(text[slice(*each.span)] for each in self._found(text) if own[each.concept])
                for text, own in zip(inputs.strings, kept, strict=True)
            ]
        )

    def area(self, inputs: Texts, current: np.ndarray, marked: np.ndarray) -> np.ndarray:
        shares = np.zeros(current.shape)
        for row, text in enumerate(inputs.strings):
            for each in self._found(text):
                shares[row, each.concept] += each.length / max(len(worded(text).spans), 1)
        return (shares * marked).sum(axis=1).clip(max=1)

    @cached_property
    def stated(self) -> list[Concept]:
        return [
            Concept(words=own, unless=self.longer(k) or None, reason=self.descriptions[k])
            for k, own in enumerate(self.members)
        ]

    @property
    def values(self) -> list[list[Any]]:
        return [[0, 1] for _ in self.members]

    @property
    def stamps(self) -> list[str]:
        """Signatures and greetings. An opening "Sadly," or "Even worse," is part of what a text says."""
        return [
            "a stock line at one end of its texts"
            * bool(frame and ("\n" in "".join(frame) or worded(wordings[0]).tokens[2:]))
            for frame, wordings in zip(self.frames, self.wordings, strict=True)
        ]

    def quoted(self, inputs: Texts, current: np.ndarray) -> list[dict[int, str]]:
        found = []
        for text in inputs.strings:
            own = defaultdict[int, list[str]](list)
            for each in self._found(text):
                own[each.concept].append(text[slice(*each.span)])
            found.append({k: listed(list(dict.fromkeys(each))) for k, each in own.items()})
        return found

    @property
    def literal(self) -> np.ndarray:
        return np.ones(len(self.members), dtype=bool)

    def keep(self, order: list[int]) -> Self:
        dropped = (each for k, own in enumerate(self.members) if k not in order for each in own)
        wordings = [self.wordings[k] for k in order]
        return replace(
            self,
            descriptions=[self.descriptions[k] for k in order],
            members=[self.members[k] for k in order],
            wordings=wordings,
            frames=[self.frames[k] for k in order],
            others=self.others + [each for each in dropped if worded(each).tokens[1:]],
            usages={each: self.usages[each] for own in wordings for each in own if each in self.usages},
            unless=self.unless and [self.unless[k] for k in order],
        )

    def longer(self, concept: int) -> list[str]:
        """The other phrases that hold one of the concept's, and within which it is not read."""
        if self.unless is not None:
            return self.unless[concept]
        match = Matcher(worded(each).tokens for each in self.members[concept])
        near = (e for e, tokens in self._known.items() if not match.lengths.keys().isdisjoint(tokens))
        return [each for each in near if match(each) and self._known[each] not in match.known]

    @cached_property
    def _known(self) -> dict[str, Phrase]:
        return {each: worded(each).tokens for own in (self.others, *self.members) for each in own}

    @cached_property
    def _matchers(self) -> list[tuple[Matcher, dict[Phrase, tuple[int, int]]]]:
        if self.unless is None:
            return [self._matcher(range(len(self.members)), self.others, self.templates)]
        return [
            self._matcher([k], others, [each for each in self.templates if each[0] in self.members[k]])
            for k, others in enumerate(self.unless)
        ]

    def _matcher(
        self, concepts: Sequence[int], others: list[str], templates: list[list[str]]
    ) -> tuple[Matcher, dict[Phrase, tuple[int, int]]]:
        """With the concept and the member that each phrase is."""
        signs = signs_of([*others, *(each for k in concepts for each in self.members[k])])
        owners = {worded(each, signs).tokens: (-1, 0) for each in others}
        owners |= {worded(e, signs).tokens: (k, at) for k in concepts for at, e in enumerate(self.members[k])}
        return Matcher(owners, ([worded(e, signs).tokens for e in each] for each in templates), signs), owners

    @cached_property
    def _openers(self) -> dict[str, dict[str, list[int]]]:
        """By their signs and then by a word, the matchers with a phrase that it opens."""
        found: dict[str, dict[str, list[int]]] = {}
        for at, (match, _) in enumerate(self._matchers):
            for token in match.lengths:
                found.setdefault(match.signs, {}).setdefault(token, []).append(at)
        return found

    def _matches(self, text: str) -> Iterator[Found]:
        near = (own.get(e, ()) for signs, own in self._openers.items() for e in worded(text, signs).tokens)
        for match, owners in (self._matchers[at] for at in sorted(set[int]().union(*near))):
            for each in match(text):
                yield Found(*owners.get(each.phrase, (-1, 0)), each.span, each.stop - each.first)

    def _found(self, text: str) -> list[Found]:
        return sorted((each for each in self._matches(text) if each.concept >= 0), key=lambda e: e.span)

    def _changes(
        self, inputs: Texts, current: np.ndarray, wanted: np.ndarray
    ) -> Iterator[tuple[str, list[Found], list[int]]]:
        """Each text, the phrases that leave it, and the concepts that are added."""
        for text, gone, new in zip(inputs.strings, current > wanted, current < wanted, strict=True):
            leaving = [each for each in self._found(text) if gone[each.concept]] if gone.any() else []
            yield text, leaving, np.flatnonzero(new).tolist()

    def _without(self, text: str, gone: list[Found]) -> str:
        spans, first, stop = [], 0, len(text)
        for each in gone:
            start, end = beside(text, each.span, self.frames[each.concept])
            spans += [each.span] * ((start, end) == (0, len(text)))
            first, stop = max(first, start), min(stop, end)
        return reworded(text[first:stop], {(a - first, b - first): "" for a, b in spans if first <= a < stop})

    def _with(self, text: str, concept: int, wording: str, words: str) -> str:
        """With `words` where that wording would go."""
        taken = [each.span for each in self._matches(text)]
        return with_wording(text, words, self.frames[concept], self.usages.get(wording, Usage()), taken)

    def _wording(self, text: str, concept: int) -> str:
        own = self.wordings[concept]
        return own[crc32(text.encode(errors="replace")) % len(own)]

    def _is_words(self, concept: int) -> bool:
        """Test whether its phrases are parts of sentences, so that others can take their places."""
        return not self.frames[concept] and not any(map(has_subject, self.wordings[concept]))

    def _in_place(self, text: str, old: Found, concept: int) -> str:
        """What replaces a phrase. Two lists of one length are paired, as "he, his" and "she, her" are."""
        own = self.members[concept]
        paired = self.unless is not None and len(own) == len(self.members[old.concept])
        new = own[old.member] if paired else self.wordings[concept][0]
        return (new[0].upper() if text[old.span[0]].isupper() else new[0]) + new[1:]

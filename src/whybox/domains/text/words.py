"""The pieces of one text are its words. It is cut into sentences first, then clauses, then phrases."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from whybox.core.domain import Piece
from whybox.core.segments import Segments
from whybox.domains.text.english import AUXILIARIES, CONJUNCTIONS, DEPENDENT, DETERMINERS, FILLER, PRONOUNS
from whybox.domains.text.phrases.matching import worded
from whybox.domains.text.pieces import Span, sentences, words
from whybox.domains.text.rewording import reworded

OPENERS = DETERMINERS | DEPENDENT | PRONOUNS | AUXILIARIES | {*CONJUNCTIONS, "to"}  # of an English phrase
IDLE = 0.3  # the effect that is expected of a word such as "the", beside that of another


@dataclass(frozen=True, eq=False)
class Words(Segments[Any]):
    text: str
    spans: list[Span]
    descriptions: list[str]
    shares: np.ndarray
    joints: np.ndarray

    queries = 92

    @classmethod
    def of(cls, text: str) -> Self:
        """An emoji or a smiley is a word too, but "it's" is only one."""
        whole = words(text)
        ends = {end for _, end in whole}
        signs = [(a, b) for a, b in worded(text).spans if b not in ends and not text[a].isalnum()]
        spans, seen, names = sorted(whole + signs), Counter[str](), []
        for word in (text[start:end] for start, end in spans):
            seen[word] += 1
            names.append(f"{word} ({seen[word]})" if seen[word] > 1 else word)
        return cls(text, spans, names, np.ones(len(spans)) / len(spans), _joints(text, spans))

    @property
    def promise(self) -> np.ndarray:  # type: ignore[override]
        return np.array([IDLE if self.text[a:b].lower() in FILLER else 1 for a, b in self.spans])

    def without(self, inputs: Any, gone: np.ndarray) -> Any:
        return inputs.edited([reworded(self.text, dict.fromkeys(self.place(each), "")) for each in gone])

    def alone(self, inputs: Any, current: np.ndarray, kept: np.ndarray) -> Any:
        return inputs.edited([" ".join(self.text[a:b] for a, b in self.place(each)) for each in kept])

    def place(self, marked: np.ndarray) -> list[Span]:
        """A span for each run of words that nothing but spaces and hyphens part."""
        runs: list[Span] = []
        for start, end in (self.spans[at] for at in np.flatnonzero(marked)):
            follows = runs and not self.text[runs[-1][1] : start].strip(" -")
            runs.append((runs.pop()[0] if follows else start, end))
        return runs

    def named(self, marked: np.ndarray) -> list[str]:
        return [f"“{self.text[start:end]}”" for start, end in self.place(marked)]

    def implies(self, marked: np.ndarray, change: Piece) -> bool:
        old = left = str(self.text if change[1] is None else change[1])
        for start, end in self.place(marked):
            run = rf"(?<!\w){re.escape(self.text[start:end])}(?!\w)"
            left = re.sub(f" {run}|{run} ?", "", left) if len(re.findall(run, self.text)) == 1 else left
        return left != old and left == change[2]


def _joints(text: str, spans: list[Span]) -> np.ndarray:
    """Halve it again and again, at a strong break near the middle. A joint has the length that it cuts."""
    opens = [text[start:end].lower() in OPENERS for start, end in spans]
    clauses = {clause[0]: 2 + (at == 0) for each in sentences(text) for at, clause in enumerate(each)}
    breaks = [
        max(clauses.get(start, 0), 2 * bool(text[end:start].strip(" -")), opens[at + 1] > opens[at])
        for at, ((_, end), (start, _)) in enumerate(pairwise(spans))
    ]
    strengths, joints, left = 2.0 ** np.array(breaks), np.zeros(len(breaks)), [(0, len(spans))]
    while left:
        first, stop = left.pop()
        if len(at := np.arange(first + 1, stop)):
            cut = at[np.argmax(strengths[at - 1] * np.minimum(at - first, stop - at))]
            joints[cut - 1], left = stop - first, [*left, (first, cut), (cut, stop)]
    return joints

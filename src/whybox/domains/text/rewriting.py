"""Concepts of a text that a user's function edits, such as one that calls a language model."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from whybox.domains.text import Text, Texts
from whybox.domains.text.caching import cached
from whybox.errors import WhyboxError
from whybox.io.concepts import Vocabulary
from whybox.supervised.concepts import SupervisedConcepts
from whybox.tags import GIVEN, stored

Rewriter = Callable[[list[str], str, Any], Any]
"""From texts, a concept's name and a value, to those texts with that value."""

TEXTS_AT_ONCE = 64  # a call that fails loses no more than these


@stored("rewritten")
@dataclass(frozen=True, eq=False)
class Rewritten(SupervisedConcepts[Texts]):
    """Each request is made once: a rewriter may cost money, and may answer otherwise the next time."""

    reader: SupervisedConcepts[Texts]
    vocabulary: Vocabulary  # as in the fit, since the function knows of no renaming
    editor: Rewriter | None = field(default=None, metadata=GIVEN)

    @staticmethod
    def takes(inputs: object) -> bool:
        return isinstance(inputs, Texts)

    @property
    def sizes(self) -> np.ndarray:
        return self.reader.sizes

    @property
    def exact(self) -> np.ndarray:
        return self.reader.exact

    @property
    def absent(self) -> np.ndarray:
        return self.reader.absent

    @property
    def editable(self) -> np.ndarray:
        return np.full(len(self.sizes), callable(self.editor))

    def logits(self, inputs: Texts) -> np.ndarray:
        return self.reader.logits(inputs)

    def locate(self, inputs: Texts, codes: np.ndarray, concept: int) -> Any:
        return self.reader.locate(inputs, codes, concept)

    def edit(self, inputs: Texts, current: np.ndarray, wanted: np.ndarray) -> Texts:
        """Where several concepts change, each is set in turn."""
        strings = np.array(inputs.strings, dtype=object)
        for concept, (old, new) in enumerate(zip(current.T, wanted.T, strict=True)):
            for code in np.unique(new[new != old]).tolist():
                rows, known = (new == code) & (new != old), self._answers.setdefault((concept, code), {})
                ask = partial(self._ask, concept, code)
                strings[rows] = cached(known, strings[rows].tolist(), ask, TEXTS_AT_ONCE)
        return inputs.edited(strings.tolist())

    @cached_property
    def _answers(self) -> dict[tuple[int, int], dict[str, str]]:
        return {}

    def _ask(self, concept: int, code: int, texts: list[str]) -> list[str]:
        if not callable(self.editor):
            raise WhyboxError("This run edits its texts through a function. Pass wb.load(..., editor=).")
        name, value = self.vocabulary.names[concept], self.vocabulary.values[concept][code]
        request = f"when setting {name!r} to {value!r}"
        try:
            answer = self.editor(list(texts), name, value)
        except Exception as error:
            raise WhyboxError(
                f"The editor, a function of (texts, concept, value), failed {request}. "
                f"{type(error).__name__}: {str(error)[:600]}"
            ) from error
        expected = f"Expected the editor to return a list of {len(texts)} strings, one for each, {request}"
        if isinstance(answer, str | bytes | Mapping | Set | pd.DataFrame) or not isinstance(answer, Iterable):
            raise WhyboxError(f"{expected}; got a {type(answer).__name__}.")
        if len(answer := list(answer)) != len(texts):
            raise WhyboxError(f"{expected}; got {len(answer)}.")
        if wrong := [each for each in answer if not isinstance(each, str)]:
            raise WhyboxError(f"{expected}; got {wrong[0]!r:.60}. Return a text unchanged to leave it.")
        return Text().open(answer).strings

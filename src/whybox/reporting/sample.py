"""The inputs that a report measures, and what their concepts can do."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from whybox.core.candidates import Discovered, Removable
from whybox.core.domain import Inputs
from whybox.core.views import MarkedText, NamedCells
from whybox.engine.engine import Engine
from whybox.explainer.base import BaseExplainer
from whybox.explainer.subsets import affordable, sampled, with_answers
from whybox.outputs import Output
from whybox.results import Audit
from whybox.results.sentences import labelled, setting

INPUTS_A_CONCEPT = 8  # so that among hundreds of concepts, each is found in some


@dataclass(frozen=True)
class Sample:
    explainer: BaseExplainer[Any]
    X: Any
    known: dict[str, Any]  # the labels and scores that were given
    audit: Audit
    rows: bool  # may single inputs be shown?
    engine: Engine
    whole: tuple[Any, dict[str, Any]]  # `X` and `known` for mean effects: more, if the model samples
    against: Any = None  # the adverse decision, if the user has named it

    @classmethod
    def of(cls, explainer: Any, X: Any, known: dict[str, Any], audit: Audit, rows: bool) -> Self:
        domain, count = explainer._domain, len(explainer.concept_names_)
        most = int(np.clip(INPUTS_A_CONCEPT * count, domain.sample, domain.most_fitted / 2))
        whole = affordable(explainer, *sampled(explainer, X, known, most), once=True)
        X, known = with_answers(explainer, *affordable(explainer, *whole, once=False), once=False)
        return cls(explainer, X, known, audit, rows, explainer._engine(X, **known), whole)

    @property
    def names(self) -> list[str]:
        return self.explainer.concept_names_

    @cached_property
    def values(self) -> list[list[Any]]:
        return list(self.explainer.concept_values_.values())

    @property
    def noun(self) -> str:
        return self.explainer._domain.noun

    @property
    def output(self) -> Output:
        return self.engine.output

    @property
    def codes(self) -> np.ndarray:
        return self.engine.query.codes

    @cached_property
    def present(self) -> np.ndarray:
        """Inputs × concepts: whether each has another value than its reference."""
        return np.asarray(self.codes != self.explainer._fit.references)

    @cached_property
    def groups(self) -> np.ndarray:
        """The class of each input."""
        return self.output.group(self.engine.before)

    @property
    def sparse(self) -> bool:
        """Does an input lack nearly all concepts? Then they are not all added to every input."""
        return isinstance(self.engine.concepts, Removable)

    @cached_property
    def has_generator(self) -> bool:
        concepts, first = self.engine.concepts, self.engine.query.inputs.take(np.arange(1))
        return bool(self.names) and isinstance(concepts, Discovered) and bool(concepts.decode(first, None))

    @cached_property
    def columns(self) -> list[list[str] | None]:
        """The columns that an edit of each concept may change; None for inputs that have no columns."""
        if not isinstance(self._first_view, NamedCells):
            return [None] * len(self.names)
        return [[str(each) for each in place] for place in self.places]

    @cached_property
    def quotes(self) -> list[bool]:
        """Whether each concept lives in words, so that its description is a quotation."""
        if isinstance(self._first_view, NamedCells):
            return [hasattr(place, "spans") for place in self.places]
        return [self.is_text] * len(self.names)

    @property
    def is_text(self) -> bool:
        return isinstance(self._first_view, MarkedText)

    def is_marked(self, concept: int) -> bool:
        """Does a view of a real input show more of the concept than the values of its columns?"""
        return self.columns[concept] is None or self.quotes[concept]

    @cached_property
    def places(self) -> list[Any]:
        inputs = self.engine.query.inputs
        return [self.engine.concepts.locate(inputs, self.codes, k) for k in range(len(self.names))]

    @cached_property
    def _first_view(self) -> object:
        return next(iter(self.engine.query.inputs.take(np.arange(1)).render({})), None)

    def label(self, name: str) -> str:
        return labelled(name, self.explainer._fit.unnamed)

    @cached_property
    def labels(self) -> list[str]:
        return list(map(self.label, self.names))

    def setting(self, concept: int, code: int) -> str:
        return setting(self.labels[concept], self.values[concept][code], self.is_binary(concept))

    def is_binary(self, concept: int) -> bool:
        return self.explainer._fit.is_binary(concept)

    def written(self, name: str, value: Any) -> str:
        """A concept's value for a reader, who is never shown 0 and 1 for no and yes."""
        return ("no", "yes")[int(value)] if self.is_binary(self.names.index(name)) else str(value)

    def edited(self, rows: np.ndarray, concept: int, code: int) -> Inputs:
        """These inputs with one concept set, and the others held."""
        return self.engine.edited(rows, np.where(self.only(concept, len(rows)), code, self.codes[rows]))

    def only(self, concept: int, count: int) -> np.ndarray:
        """Inputs × concepts: a mask of the one concept."""
        return np.tile(np.arange(len(self.names)) == concept, (count, 1))

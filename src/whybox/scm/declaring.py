"""From what a user declares of a table to its rules and constraints, before any row is held out."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.core.declared import Concept, as_concepts
from whybox.domains.table.cells import labels_of
from whybox.domains.table.constraints import FittedConstraints, fit_constraints
from whybox.domains.table.labelled.ruled import TableRules
from whybox.domains.table.rules.groups import Score, additive, imitation
from whybox.domains.table.rules.induction import short_rule
from whybox.domains.table.rules.language import Expression
from whybox.domains.table.rules.rules import coded_columns, fit_rules, shortened
from whybox.errors import WhyboxError, absent
from whybox.explainer.alignment import index_of, label_frame
from whybox.io.concepts import Vocabulary
from whybox.io.frames import has_names, like, to_pandas
from whybox.scm.settings import Settings


def split(concepts: Any, X: Any) -> tuple[pd.DataFrame, dict[str, Concept]]:
    """The labels, with an empty column for each rule or group; and what was declared, by name."""
    parts = concepts if isinstance(concepts, list | tuple) else [concepts]
    if not any(isinstance(part, Mapping) and any(map(_is_declared, part.values())) for part in parts):
        return label_frame(concepts, X), {}
    declared, columns = dict[str, Concept](), list[tuple[str, pd.Series | None]]()
    for part in parts:
        for piece in [{name: part[name]} for name in part] if isinstance(part, Mapping) else [part]:
            if isinstance(piece, dict) and all(map(_is_declared, piece.values())):
                [(name, concept)] = as_concepts(piece).items()
                if name in declared:
                    raise WhyboxError(f"Two concepts are named {name!r}. Give each a name of its own.")
                declared[name] = concept
                columns.append((name, None))
            else:
                columns += [(str(name).strip(), each) for name, each in label_frame(piece, X).items()]
    labelled = {name for name, each in columns if each is not None}
    for name, concept in declared.items():
        if name in labelled and (concept.rule is not None or concept.words):
            stated = "words" if concept.words else "a rule"
            raise WhyboxError(f"{name!r} has both {stated} and labels. Keep one, or name them differently.")
    kept = [(name, each) for name, each in columns if each is not None or name not in labelled]
    arrays = [np.full(len(index_of(X)), np.nan) if each is None else each.array for _, each in kept]
    return pd.DataFrame(dict(enumerate(arrays)), index_of(X)).set_axis([n for n, _ in kept], axis=1), declared


def _is_declared(value: object) -> bool:
    return isinstance(value, str | Concept)


@dataclass(frozen=True)
class Table:
    """The whole table given to a fit."""

    frame: pd.DataFrame
    constraints: FittedConstraints
    context: set[str]
    categorical: Collection[str]  # columns whose numbers the model takes for categories
    score: Callable[[], Score]  # made only if a group needs it

    @classmethod
    def of(cls, X: Any, box: BlackBox | None, logged: np.ndarray | None, settings: Settings) -> Self:
        frame = to_pandas(X)

        def score() -> Score:
            if box is None:
                return imitation(frame, additive(np.asarray(logged)))
            return lambda rows: additive(box.predict_proba(like(rows, X)))

        categorical = coded_columns(frame, box, has_names(X)) if box else []
        constraints = fit_constraints(shortened(frame), settings.constraints, categorical)
        context = [str(name) for name in settings.context]
        return cls(frame, replace(constraints, context=context), set(context), categorical, score)

    def rules(
        self,
        vocabulary: Vocabulary,
        labels: np.ndarray,
        declared: Mapping[str, Concept],
        columns: Mapping[int, Hashable],
        induce: bool,
    ) -> TableRules:
        """Settle which concepts are rules or groups, and fill in their `labels`."""
        concepts, places, induced = [declared.get(name) for name in vocabulary.names], [], []
        for k, name in enumerate(vocabulary.names):
            concept, labelled = concepts[k], (labels[:, k] >= 0).any()
            for column in (concept and concept.change) or ():
                if column not in labels_of(self.frame):
                    raise WhyboxError(f"In the concept {name!r}: {absent('column', column, self.frame)}")
            if concept and concept.words:
                continue
            if concept and not labelled:
                concepts[k] = self._outside_context(name, concept)
                places.append(k)
            elif induce and labelled and (k not in columns or self._is_derived(columns[k])):
                within = [str(columns[k])] if k in columns else (concept or Concept()).change
                found = self._induced(labels[:, k], vocabulary.values[k], within, concept or Concept())
                concepts[k] = found or concept
                if found and found.rule:
                    places.append(k)
                    induced.append(k)
        ruled = {vocabulary.names[k]: concept for k in places if (concept := concepts[k])}
        score = cache(self.score)  # seldom needed
        rules = fit_rules(self.frame, ruled, self.constraints, lambda rows: score()(rows), self.categorical)
        labels[:, places] = rules.editor.read(self.frame)
        return TableRules(rules, places, induced, concepts)

    def _induced(
        self, labels: np.ndarray, values: list[Any], within: Collection[str] | None, concept: Concept
    ) -> Concept | None:
        """A yes-or-no label as its rule. Another label gets its columns, if each of its values has a rule."""
        frame, texts = self.frame, []
        if within:
            reach = self.constraints.reach(within)
            frame = frame[[label for name, label in labels_of(frame).items() if name in reach]]
        for code in np.unique(labels[labels >= 0])[1:]:
            texts.append(short_rule(frame, np.where(labels < 0, -1, labels == code), self.categorical))
            if texts[-1] is None:
                return None
        read = [name for text in texts if text for name in Expression(text).columns]
        change = self._free(concept.change or read)
        if not change or not set(self.constraints.reach(change)).intersection(read):
            return None
        if values != [0, 1]:
            return replace(concept, change=change)
        return replace(
            concept, rule=texts[0], change=change if change != self.constraints.sources(read) else None
        )

    def _outside_context(self, name: str, concept: Concept) -> Concept:
        named = concept.change or (Expression(concept.rule).columns if concept.rule else [])
        free = self._free(named)
        if free == self.constraints.sources(named):
            return concept
        if not free:
            raise WhyboxError(
                f"{name!r} lives only in {named}, and no edit moves the context. Choose concept or context."
            )
        return replace(concept, change=free)

    def _free(self, names: Collection[str]) -> list[str]:
        sources = self.constraints.sources(names)
        return [name for name in sources if self.context.isdisjoint(self.constraints.reach([name]))]

    def _is_derived(self, column: Hashable) -> bool:
        return self.constraints.sources([str(column)]) != [str(column)]

"""A fit together with the user's callables: reads new inputs, and turns answers into results."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whybox.asking import alignment
from whybox.asking.effects import KINDS, Contrast, scale_named
from whybox.asking.fewest import Search
from whybox.asking.query import Answers, Query, decide
from whybox.blackbox import BlackBox
from whybox.concepts.labels.editing import GivenEditor, TableEditor
from whybox.errors import WhyboxError
from whybox.results import BLACK_BOX, EFFECT_COLUMNS, SURROGATE, Explanations, NamedParts, WhatIf
from whybox.scm.discrete.counterfactuals import Counterfactuals
from whybox.scm.discrete.model import single_changes
from whybox.scm.fitted import Fitted
from whybox.scm.inputs import Encoder, opened
from whybox.scm.published.model import Published, PublishedWhatIfs
from whybox.scm.training_rows import compare_scores, context_of

Engine = Counterfactuals | PublishedWhatIfs
WORTH_NAMING = 0.15  # the share of an effect that must go through other concepts for its path to name them


@dataclass(frozen=True)
class Asking:
    fitted: Fitted
    classes: np.ndarray
    box: BlackBox | None
    encoder: Encoder | None
    given_editor: Any

    @cached_property
    def editor(self) -> TableEditor | GivenEditor | None:
        fitted = self.fitted
        if self.given_editor is not None:
            return GivenEditor(
                self.given_editor, fitted.vocabulary, fitted.editor_places, fitted.reader, self._codes
            )
        if fitted.edits is None or fitted.teacher is None:
            return None
        return TableEditor(fitted.reader, fitted.teacher, fitted.columns, fitted.edits)

    def _codes(self, X: Any) -> np.ndarray:
        return self.query(X, None, None, scored=False).codes

    def query(self, X: Any, concepts: Any, scores: Any, scored: bool = True) -> Query:
        fitted, vocabulary = self.fitted, self.fitted.vocabulary
        X = opened(X, self.encoder)
        rows = fitted.reader.read(X, self.encoder)
        design = fitted.reader.table.design(rows.values)
        labels = np.full((len(X), len(vocabulary.names)), -1, dtype=np.int8)
        if concepts is not None:
            labels = vocabulary.encode(alignment.label_frame(concepts, X, vocabulary.names))
        self._add_exact(labels, X, rows.frame)
        known = None if scores is None else alignment.score_matrix(scores, X, self.classes)[0]
        needs_scores = isinstance(fitted.causal, Published) and fitted.causal.layout.local_score
        if self.box is not None and (scored or needs_scores):
            logged, known = known, self.box.predict_proba(rows.given)
            if known.shape[1] != len(self.classes):
                raise WhyboxError(
                    f"The run explains {len(self.classes)} classes, and this model has {known.shape[1]}."
                )
            if logged is not None:
                compare_scores(logged, known)
        codes = labels
        if (labels < 0).any():
            codes = np.where(labels >= 0, labels, self.logits(design, known).argmax(axis=2)).astype(np.int8)
        return Query(
            rows, design, context_of(fitted.reader.table, fitted.context, design), labels, codes, known
        )

    def _add_exact(self, labels: np.ndarray, X: Any, frame: Any) -> None:
        """A column overrules a label, since it is what the model sees. A discovery fills what has none."""
        fitted = self.fitted
        for each in fitted.columns:
            own = fitted.vocabulary.encode_column(each.concept, frame[fitted.reader.table.name(each.feature)])
            labels[own >= 0, each.concept] = own[own >= 0]
        if hasattr(self.given_editor, "transform") and len(X):
            found = self.given_editor.transform(X)
            for k, place in enumerate(fitted.editor_places):
                if place >= 0:
                    own = fitted.vocabulary.encode_column(k, found.iloc[:, place])
                    labels[:, k] = np.where(labels[:, k] >= 0, labels[:, k], own)

    def logits(self, design: np.ndarray, scores: np.ndarray | None) -> np.ndarray:
        if isinstance(self.fitted.causal, Published):
            return self.fitted.causal.padded(self.fitted.causal.nodes(design, scores))
        assert self.fitted.teacher is not None
        return self.fitted.teacher.logits(design)

    def engine(self, query: Query) -> Engine:
        causal = self.fitted.causal
        if isinstance(causal, Published):
            return PublishedWhatIfs(causal, query)
        return Counterfactuals(causal, query, self.box, self.editor)

    def answer(self, engine: Engine, row: np.ndarray, do: np.ndarray, on_box: bool) -> Answers:
        """The engine's answers, with the whole range as the interval where the labels cannot support one."""
        answers = engine.answer(row, do, on_box)
        if not self.fitted.doubtful.any():
            return answers
        codes, concepts, doubtful = engine.query.codes[row], np.arange(do.shape[1]), self.fitted.doubtful
        unsure = ((do >= 0) & (do != codes) & (doubtful[concepts, do] | doubtful[concepts, codes])).any(
            axis=1
        )
        bounds = {
            "lower": np.where(unsure[:, None], 0, answers.lower),
            "upper": np.where(unsure[:, None], 1, answers.upper),
        }
        return Answers(**vars(answers) | bounds)

    def what_if(self, query: Query, changes: Any) -> WhatIf:
        vocabulary, engine, rows = self.fitted.vocabulary, self.engine(query), np.arange(len(query))
        do = vocabulary.encode_changes(changes)
        on_box = engine.measurable(np.flatnonzero(do >= 0))
        answers = self.answer(engine, rows, np.tile(do, (len(rows), 1)), on_box)
        return WhatIf(
            changes={vocabulary.names[k]: vocabulary.values[k][do[k]] for k in np.flatnonzero(do >= 0)},
            classes=self.classes,
            before=engine.before,
            after=answers.after,
            lower=answers.lower,
            upper=answers.upper,
            measured_on=BLACK_BOX if on_box else SURROGATE,
            concepts=vocabulary.decode(answers.codes, query.rows.index),
            inputs=self.editor(query, rows, answers.codes).for_user()
            if on_box and self.editor and len(rows)
            else None,
            achieved=answers.achieved,
        )

    def explain(self, query: Query, threshold: float | None, immutable: list[int]) -> Explanations:
        vocabulary, engine = self.fitted.vocabulary, self.engine(query)
        sizes, count = vocabulary.sizes, len(vocabulary.names)
        row, column, do = single_changes(query.codes, sizes)
        on_box, concept = engine.measurable(np.arange(count)), np.repeat(np.arange(count), sizes)
        answers, shape = self.answer(engine, row, do, on_box), (len(query), len(concept))

        def laid_out(values: np.ndarray, elsewhere: Any) -> np.ndarray:
            table = np.empty(shape + values.shape[1:], dtype=values.dtype)
            table[...] = elsewhere
            table[row, column] = values
            return table

        after, lower, upper = (
            laid_out(each, engine.before[:, None]) for each in (answers.after, answers.lower, answers.upper)
        )
        achieved, end = (
            laid_out(answers.achieved, True),
            np.where(answers.carried > WORTH_NAMING, answers.carrier, concept[column]),
        )
        trusted = ~self.fitted.doubtful[np.arange(sizes.max()) < sizes[:, None]] & ~np.isin(
            concept, immutable
        )
        named = NamedParts(
            threshold=threshold,
            unexplained=None if query.scores is None else query.scores - engine.predicted,
            paths=self.fitted.paths,
            path=laid_out(concept[column] * count + end, concept * (count + 1)),
            indirect=laid_out(answers.carried, 0),
            fewest=Search(
                engine,
                vocabulary,
                self.classes,
                threshold,
                on_box,
                laid_out(trusted[column], False),
                after,
                achieved,
            ),
        )
        return Explanations(
            classes=self.classes,
            concepts=vocabulary.decode(query.codes, query.rows.index),
            before=engine.before,
            decision=decide(engine.before, threshold),
            alternatives=tuple(
                (name, value) for k, name in enumerate(vocabulary.names) for value in vocabulary.values[k]
            ),
            after=after,
            decision_after=decide(after, threshold),
            achieved=achieved,
            measured_on=BLACK_BOX if on_box else SURROGATE,
            lower=lower,
            upper=upper,
            named=named,
        )

    def attributions(self, query: Query) -> pd.DataFrame:
        vocabulary, engine = self.fitted.vocabulary, self.engine(query)
        concept = np.repeat(np.arange(len(vocabulary.names)), vocabulary.sizes)
        # The published `do` also moves a row that has the value already; codes of -1 ask for every value.
        held = np.full_like(query.codes, -1) if isinstance(engine, PublishedWhatIfs) else query.codes
        row, column, do = single_changes(held, vocabulary.sizes)
        on_box = engine.measurable(concept)
        focus = np.ones(len(row), dtype=int) if len(self.classes) == 2 else engine.before.argmax(axis=1)[row]
        moves = engine.answer(row, do, on_box).after[np.arange(len(row)), focus] - engine.before[row, focus]
        totals = np.zeros(query.codes.shape)
        np.add.at(totals, (row, concept[column]), np.abs(moves))
        frame = pd.DataFrame(totals, query.rows.index, vocabulary.names)
        frame.attrs = {"kind": "attributions", "measured_on": BLACK_BOX if on_box else SURROGATE}
        return frame

    def effects(self, query: Query, scale: str, threshold: float | None, weights: np.ndarray) -> pd.DataFrame:
        if not len(query):
            raise WhyboxError("Expected at least one row to take mean effects over, got none.")
        fitted, vocabulary, engine, lines = self.fitted, self.fitted.vocabulary, self.engine(query), []
        scaled, widest = scale_named(scale, threshold, fitted.link.floor, fitted.link.hard)
        for k, (name, values) in enumerate(zip(vocabulary.names, vocabulary.values, strict=True)):
            reference = fitted.references[k]
            contrast = Contrast(engine, k, len(values), reference, scaled)
            found = contrast.estimate(weights / weights.sum(), fitted.misread[k]).clip(-widest, widest)
            doubtful = fitted.doubtful[k, : len(values)] | fitted.doubtful[k, reference]
            found[1][:, doubtful], found[2][:, doubtful] = -widest, widest
            lines += [
                (
                    name,
                    value,
                    label,
                    kind,
                    *found[:, turn, code, place],
                    BLACK_BOX if contrast.on_box else SURROGATE,
                )
                for code, value in enumerate(values)
                if code != reference
                for place, label in enumerate(self.classes.tolist())
                for turn, kind in enumerate(KINDS)
            ]
        return pd.DataFrame(lines, columns=EFFECT_COLUMNS)

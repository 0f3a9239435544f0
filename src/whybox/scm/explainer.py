"""`ConceptSCM`: the public front over the fit and the questions."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from whybox.asking.alignment import weights_of
from whybox.blackbox import BlackBox
from whybox.concepts.labels.columns import editor_of
from whybox.data.concepts import Vocabulary
from whybox.data.images import ImageFormat
from whybox.errors import WhyboxError, check_renaming
from whybox.graph import SCORE
from whybox.protocols import State
from whybox.results import Evidence, Explanations, WhatIf
from whybox.scm import fitting
from whybox.scm.asking import Asking
from whybox.scm.evidence import gather
from whybox.scm.fitted import Fitted, packed, unpacked
from whybox.scm.inputs import Encoder
from whybox.scm.settings import DEFAULT_ONLY, PUBLISHED_ONLY, STORED, check_settings, check_threshold, listed
from whybox.scm.training_rows import training_rows
from whybox.training import seed_from, seeded


class ConceptSCM(BaseEstimator):
    """Explains a classifier in named concepts, through a causal graph from the concepts to its score.

    `graph` is a list of (cause, effect) pairs, a networkx graph, a file, or a learner's name. `context` names
    columns, such as age, that are adjusted for and never edited. `threshold` is the probability of the second
    class at which the decision turns, and `immutable` lists concepts that a proposed change may not set.
    `encoder` turns inputs of any kind into features, and `editor` edits them. Intervals come from
    `n_bootstraps` refits, and a table longer than `max_rows` is sampled.

    `mechanism="global"` or `"local"` is DiConStruct as published, to which the arguments from `independence`
    (γ) on belong: `concept_weight` is β, `shared_layers` L and `concept_layers` N; `do` gives a value the
    probability 1 − `clamp`; and `local_score` lets local weights read the black box's score.

    Every method takes `concepts=`, labels that replace the predicted ones, and `scores=`, logged scores.
    """

    def __init__(
        self,
        model: Any = None,
        graph: Any = "pc",
        *,
        mechanism: str = "discrete",
        context: Iterable[Any] = (),
        threshold: float | None = None,
        immutable: Iterable[str] = (),
        encoder: Encoder | None = None,
        editor: Any = None,
        n_bootstraps: int = 30,
        max_rows: int = 100_000,
        independence: float = 0.0,
        concept_weight: float = 1.0,
        shared_layers: int = 2,
        concept_layers: int = 2,
        clamp: float = 0.05,
        local_score: bool = True,
        checkpoint: str | os.PathLike[str] | None = None,
        n_jobs: int | None = None,
        device: str = "auto",
        verbose: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.model = model
        self.graph = graph
        self.mechanism = mechanism
        self.context = context
        self.threshold = threshold
        self.immutable = immutable
        self.encoder = encoder
        self.editor = editor
        self.n_bootstraps = n_bootstraps
        self.max_rows = max_rows
        self.independence = independence
        self.concept_weight = concept_weight
        self.shared_layers = shared_layers
        self.concept_layers = concept_layers
        self.clamp = clamp
        self.local_score = local_score
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose
        self.random_state = random_state

    def fit(
        self, X: Any, concepts: Any, *, scores: Any = None, sample_weight: Any = None, holdout: Any = None
    ) -> Self:
        """`concepts` is a frame of labels, names of columns of `X`, a fitted discovery, or a list of these.

        `holdout` is a mask, index labels or a share (by default a fifth): rows that only test the fit.
        """
        check_settings(self)
        seed, editor = seed_from(self.random_state), editor_of(self.editor, concepts)
        box, rng = None if self.model is None else BlackBox.wrap(self.model), np.random.default_rng(seed)
        given = {"scores": scores, "sample_weight": sample_weight, "holdout": holdout}
        with seeded(seed):
            fitted = fitting.fit(self, box, editor, training_rows(self, box, X, concepts, given, rng), rng)
        about = {
            "model": box.describe() if box else "logged scores",
            "seed": seed,
            "queries": box.queries if box else 0,
        }
        about["graph"] = self.graph if isinstance(self.graph, str) and "." not in self.graph else "given"
        self._box_state = None
        return self._adopt(replace(fitted, provenance=fitted.provenance | about), box, editor)

    def transform(self, X: Any, *, concepts: Any = None, scores: Any = None) -> pd.DataFrame:
        """Each row's concepts: 0 or 1, or a category."""
        query = self._ready().query(X, concepts, scores, scored=False)
        return self._ready().fitted.vocabulary.decode(query.codes, query.rows.index)

    def predict_proba(self, X: Any, *, concepts: Any = None, scores: Any = None) -> np.ndarray:
        """Class probabilities from the concepts and the context alone, without the row's remainder."""
        return self._ready().engine(self._ready().query(X, concepts, scores, scored=False)).predicted

    def what_if(
        self, X: Any, changes: Mapping[str, Any], *, concepts: Any = None, scores: Any = None
    ) -> WhatIf:
        """The scores had these concepts been set so, with their descendants following."""
        self._ready().fitted.vocabulary.encode_changes(changes)  # a wrong name should cost no queries
        return self._ready().what_if(self._ready().query(X, concepts, scores), changes)

    def explain(
        self,
        X: Any,
        *,
        concepts: Any = None,
        scores: Any = None,
        threshold: float | None = None,
        immutable: Iterable[str] | None = None,
    ) -> Explanations:
        """Every single what-if of every row. `threshold` and `immutable` replace the constructor's."""
        asking = self._ready()
        threshold = check_threshold(self.threshold if threshold is None else threshold, len(self.classes_))
        fixed = [
            asking.fitted.vocabulary.position(name)
            for name in listed(self.immutable if immutable is None else immutable)
        ]
        return asking.explain(asking.query(X, concepts, scores), threshold, fixed)

    def attributions(self, X: Any, *, concepts: Any = None, scores: Any = None) -> pd.DataFrame:
        """Rows × concepts: Σ over the values of |P(y | do(value)) − P(y)|. y is the decided class."""
        return self._ready().attributions(self._ready().query(X, concepts, scores))

    def effects(
        self,
        X: Any,
        *,
        concepts: Any = None,
        scores: Any = None,
        scale: str = "probability",
        sample_weight: Any = None,
    ) -> pd.DataFrame:
        """The mean effect of each value against the concept's reference value, with a 90% interval.

        A "total" effect lets descendants follow, and a "direct" one holds the other concepts. `scale` is
        "probability", "log-odds", or "threshold" for the share of rows that are given the class.
        """
        query, threshold = (
            self._ready().query(X, concepts, scores),
            check_threshold(self.threshold, len(self.classes_)),
        )
        return self._ready().effects(query, scale, threshold, weights_of(sample_weight, query.rows.source))

    def evidence(self, X: Any, *, concepts: Any = None, scores: Any = None) -> Evidence:
        """The arrays that `whybox.audit` judges."""
        return gather(self._ready(), self._ready().query(X, concepts, scores))

    def rename(self, mapping: Mapping[str, str]) -> Self:
        asking = self._ready()
        names, old = check_renaming(self.concept_names_, mapping), asking.fitted.vocabulary
        if SCORE in names:
            raise WhyboxError(f"{SCORE!r} stands for the model's score in graphs. Choose another name.")
        self.immutable = [names[old.position(name)] for name in listed(self.immutable)]
        graph = nx.relabel_nodes(asking.fitted.graph, dict(mapping))
        fitted = replace(asking.fitted, vocabulary=Vocabulary(names, old.values), graph=graph)
        return self._adopt(fitted, asking.box, asking.given_editor)

    def provenance(self) -> dict[str, Any]:
        fitted = self._ready().fitted
        idle = PUBLISHED_ONLY if self.mechanism == "discrete" else DEFAULT_ONLY
        return {
            "explainer": "ConceptSCM",
            **fitted.provenance,
            "held-out rows": len(fitted.holdout),
            "settings": {name: each for name, each in self._settings().items() if name not in idle},
        }

    def to_state(self) -> State:
        box = self._ready().box
        blackbox = box.to_state() if box else self._box_state
        return {"settings": self._settings(), "fitted": packed(self._ready().fitted), "blackbox": blackbox}

    @classmethod
    def from_state(
        cls, state: State, model: Any = None, encoder: Encoder | None = None, editor: Any = None
    ) -> Self:
        fitted = unpacked(state["fitted"])
        explainer = cls(model, fitted.graph.copy(), encoder=encoder, editor=editor, **state["settings"])
        explainer._box_state, box = state["blackbox"], None
        if model is not None:
            box = BlackBox.from_state(state["blackbox"], model) if state["blackbox"] else BlackBox.wrap(model)
        return explainer._adopt(fitted, box, editor if max(fitted.editor_places) >= 0 else None)

    def _settings(self) -> dict[str, Any]:
        settings = {name: packed(getattr(self, name)) for name in STORED}
        return settings | {"context": listed(self.context), "immutable": listed(self.immutable)}

    def _adopt(self, fitted: Fitted, box: BlackBox | None, editor: Any) -> Self:
        names, values = fitted.vocabulary.names, fitted.vocabulary.values
        self.concept_names_ = list(names)
        self.concept_values_ = {name: list(values[k]) for k, name in enumerate(names)}
        self.references_ = {name: values[k][fitted.references[k]] for k, name in enumerate(names)}
        self.classes_ = np.array(
            fitted.classes, dtype=object if len(set(map(type, fitted.classes))) > 1 else None
        )
        self.blackbox_ = box
        self.graph_ = fitted.graph.copy()
        self.feature_names_in_ = list(fitted.reader.table.template) if fitted.reader.kind == "frame" else None
        image_format = fitted.reader.image_format
        self.format_ = ImageFormat.from_state(image_format) if image_format else None
        self.holdout_ = fitted.holdout
        self.completeness_ = fitted.figures["completeness"]
        self.unreliable_ = {
            name: reason for name, reason in zip(names, fitted.reasons, strict=True) if reason
        }
        self.notes_ = list(fitted.notes)
        self._asking = Asking(fitted, self.classes_, box, self.encoder, editor)
        return self

    def _ready(self) -> Asking:
        if not hasattr(self, "_asking"):
            raise WhyboxError("This ConceptSCM is not fitted yet. Call fit(X, concepts) first.")
        return self._asking

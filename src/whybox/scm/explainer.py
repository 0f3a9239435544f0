"""`ConceptSCM`: the public front over the fit and the questions."""

import os
from collections.abc import Iterable
from dataclasses import fields, replace
from inspect import signature
from typing import Any, Self

import networkx as nx
import numpy as np

from whybox.blackbox.resuming import resumed
from whybox.causal.discrete.model import DiscreteModel
from whybox.causal.protocol import StructuralModel
from whybox.causal.published.model import Published
from whybox.causal.published.training import TRAINING
from whybox.core.declared import Constraints
from whybox.core.encoding import Encoder
from whybox.domains.table.identifiers import without_identifiers
from whybox.domains.table.prose import prose_columns
from whybox.domains.text.rewriting import Rewriter
from whybox.engine.engine import Engine
from whybox.errors import WhyboxError, as_list, unknown, warn
from whybox.explainer.base import BaseExplainer, black_box, fingerprint
from whybox.io.concepts import Vocabulary
from whybox.io.frames import is_frame, to_pandas
from whybox.io.parts import packed
from whybox.maths.graph import SCORE, pairs
from whybox.protocols import State
from whybox.results import Evidence
from whybox.scm import advising, fitting
from whybox.scm.evidence import gather, is_of_another_model
from whybox.scm.fitted import NamedFit
from whybox.scm.graphs import is_learner
from whybox.scm.homes.request import Request, labels_among
from whybox.scm.settings import Settings
from whybox.scm.training_rows import anonymised, training_rows
from whybox.supervised.given_editor import Editor
from whybox.training import seeded

METHODS: dict[str, type[StructuralModel]] = {
    "discrete": DiscreteModel,
    "global": Published,
    "local": Published,
}
METHOD_ARGUMENTS = {name for method in METHODS.values() for name in method.arguments}
STORED = ("mechanism", "threshold", "output_kind", "max_rows", "random_state", "n_bootstraps", *TRAINING)


class ConceptSCM(BaseExplainer[NamedFit]):
    """Explains a model in named concepts, through a causal graph from the concepts to its score.

    `graph` is a list of (cause, effect) pairs, a networkx graph, a file, or a learner's name. Without one, a
    what-if edits its concept and holds the others. Only edges that have a direction are followed.
    `context` names columns, such as age, that are adjusted for and never edited. `threshold` is the
    probability of the second class at which the decision turns. For labels that hold together it applies to
    each, and for a quantity it is a value. `immutable` lists concepts that a proposed change may not set.
    `output_kind` is as for `BlackBox`, and also says how to read logged scores, such as "quantity".
    `constraints` say which rows of a table are possible, beyond what the fit detects. Intervals come from
    `n_bootstraps` refits, and a table longer than `max_rows` is sampled. A fit that was interrupted resumes
    from the file `checkpoint`.

    `encoder` is a pretrained model's name or folder, for texts or photographs, or a function from inputs of
    any kind to features. `editor` is a fitted discovery or another `Editor`; for texts, it may be a function
    of (texts, concept, value) that returns the rewritten texts. Inputs that only a function reads are not
    edited, since strings may be keys or paths: `editor="builtin"` says that they are texts, to be edited by
    clauses.

    `mechanism="global"` or `"local"` is DiConStruct as published, to which the arguments from `independence`
    (γ) on belong: `concept_weight` is β, `shared_layers` L and `concept_layers` N; `do` gives a value the
    probability 1 − `clamp`; and `local_score` lets local weights read the black box's score.

    Every method takes `concepts=`, labels that replace the predicted ones, and `scores=`, logged scores.
    """

    def __init__(
        self,
        model: Any = None,
        graph: Any = None,
        *,
        mechanism: str = "discrete",
        context: Iterable[Any] = (),
        constraints: Constraints | None = None,
        threshold: float | None = None,
        immutable: Iterable[str] = (),
        output_kind: str | None = None,
        encoder: Encoder | str | os.PathLike[str] | None = None,
        editor: Editor | Rewriter | str | None = None,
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
        self.constraints = constraints
        self.threshold = threshold
        self.immutable = immutable
        self.output_kind = output_kind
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
        """Fit to `concepts`: labels, columns of `X`, rules, word lists, a discovery, or a list of these.

        Labels are a frame. Rules are a mapping from names to text or to `Concept`s, and word lists one from
        names to lists of words and phrases.
        `holdout` is a mask, index labels or a share (by default a fifth): rows that only test the fit.
        """
        method, given = self._method(), self.get_params(deep=False)
        lists: dict[str, Any] = {name: as_list(given[name]) for name in ("context", "immutable")}
        settings = Settings(**{each.name: given[each.name] for each in fields(Settings)} | lists)
        request = Request.of(X, concepts, self.encoder, self.editor, method.edits)
        box = None if self.model is None else self._wrapped()
        with resumed(self.checkpoint, X, box, self.random_state) as seed, seeded(seed):
            rng, request = np.random.default_rng(seed), anonymised(request, box, settings)
            data = training_rows(settings, box, request, scores, sample_weight, holdout, rng)
            model = black_box(box, data.output) if box else None
            fitted = fitting.fit(method, settings, model, request.editor, data, rng)
            fitted = advising.prepared(fitted, model, request.X, scores, self.output_kind)
        if (
            isinstance(concepts, BaseExplainer)
            and concepts.model is self.model
            and concepts.flows_.notna().all()
        ):
            # A discovery has measured them on more inputs, and has ranked its concepts by them.
            fitted = replace(fitted, flows=concepts.flows_[fitted.vocabulary.names].to_numpy())
        inputs = data.train.inputs
        if self.encoder is not None and is_frame(
            rows := inputs.for_user()
        ):  # which the fit kept whole, for the encoder
            inputs = data.domain.open(without_identifiers(rows, box, prose_columns(to_pandas(rows))))
        seen, self._box_state = (inputs, data.train.scores, data.train.labels), None
        if box:
            box.remember(fingerprint(*seen))
        else:
            kept = fingerprint(*seen, [*map(str, data.output.names)])
            self._box_state = {"settings": {}, "reading": None, "fingerprint": kept.to_state()}
        source = str(self.graph) if isinstance(self.graph, str) and "." not in self.graph else "given"
        about: dict[str, int | str] = {
            "model": box.describe() if box else "logged scores",
            "seed": seed,
            "queries": box.queries if box else 0,
            "graph": "none" if self.graph is None else source,
        }

        return self._adopt(replace(fitted, provenance=fitted.provenance | about), box)

    def evidence(self, X: Any, *, concepts: Any = None, scores: Any = None) -> Evidence:
        """The arrays that `whybox.audit` judges."""
        self._require_own_model("An audit")
        return gather(self._fit, self._engine(X, concepts, scores))

    def provenance(self) -> dict[str, Any]:
        idle = METHOD_ARGUMENTS.difference(type(self._fit.causal).arguments)
        return {
            "explainer": "ConceptSCM",
            **self._fit.provenance,
            "held-out rows": len(self.holdout_),
            "settings": {name: each for name, each in self._settings().items() if name not in idle},
        }

    @classmethod
    def from_state(
        cls,
        state: State,
        model: Any = None,
        encoder: Encoder | None = None,
        editor: Editor | Rewriter | None = None,
    ) -> Self:
        explainer = cls._restored(state, model, encoder=encoder, editor=editor)
        explainer.graph = explainer.graph_.copy()
        return explainer

    def _engine(self, X: Any, concepts: Any = None, scores: Any = None, **how: Any) -> Engine:
        """What was given as the fit's concepts may be given again: only its labels count."""
        listed = {name for name, each in self.rules_.items() if each.words} if self._fit else set()
        engine = super()._engine(X, labels_among(concepts, listed, bool(self._fit.homes)), scores, **how)
        if self.blackbox_ is None and is_of_another_model(engine):
            raise WhyboxError(
                "These scores follow the concepts in another way than the fit's did, so they seem to be "
                "another model's, and what the fit learned does not hold for them. Fit again on these scores."
            )
        return engine

    def _method(self) -> type[StructuralModel]:
        """The mechanism's class. An argument that it would ignore is refused, or warned of."""
        if not isinstance(self.mechanism, str) or self.mechanism not in METHODS:
            raise unknown("mechanism", self.mechanism, METHODS)
        method, defaults = METHODS[self.mechanism], signature(ConceptSCM).parameters
        for name in sorted(METHOD_ARGUMENTS.difference(method.arguments)):
            if as_list(getattr(self, name)) != as_list(defaults[name].default):
                others = " or ".join(repr(key) for key, each in METHODS.items() if name in each.arguments)
                message = f"{method.title} takes no {name}=, which belongs to mechanism={others}."
                if name in ("independence", "context", "editor"):
                    raise WhyboxError(f"{message} Leave it out, or choose that mechanism.")
                warn(f"{message} It is ignored.")
        return method

    def _settings(self) -> dict[str, Any]:
        settings = {name: packed(getattr(self, name)) for name in STORED}
        return settings | {"context": as_list(self.context), "immutable": as_list(self.immutable)}

    def _renamed(self, vocabulary: Vocabulary) -> NamedFit:
        """The arguments that name concepts follow, so that a clone fits on labels with the new names."""
        if SCORE in vocabulary.names:
            raise WhyboxError(f"{SCORE!r} stands for the model's score in graphs. Choose another name.")
        old = self._fit.vocabulary
        graph = nx.relabel_nodes(self._fit.graph, dict(zip(old.names, vocabulary.names, strict=True)))
        self.immutable = [vocabulary.names[old.position(name)] for name in as_list(self.immutable)]
        if isinstance(self.graph, list | tuple):
            names = dict(zip([*old.names, SCORE], [*vocabulary.names, SCORE], strict=True))
            self.graph = [(names[cause], names[effect]) for cause, effect in pairs(self.graph, list(names))]
        elif self.graph is not None and not is_learner(self.graph):
            self.graph = graph.copy()
        return replace(self._fit, vocabulary=vocabulary, graph=graph)

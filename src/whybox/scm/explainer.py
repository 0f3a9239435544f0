"""`ConceptSCM`: the public front over the fit and the questions."""

from dataclasses import dataclass, replace
from inspect import signature
from typing import Any, Self

import networkx as nx
import numpy as np

from whybox.blackbox import BlackBox
from whybox.blackbox.resuming import resumed
from whybox.causal.discrete.model import DiscreteModel
from whybox.causal.protocol import StructuralModel
from whybox.causal.published.layout import TRAINING
from whybox.causal.published.model import Published
from whybox.core.encoding import Encoder
from whybox.domains.table.identifiers import without_identifiers
from whybox.domains.table.prose import prose_columns
from whybox.domains.text.rewriting import Rewriter
from whybox.engine.engine import Engine
from whybox.errors import WhyboxError, as_list, unknown, warn
from whybox.explainer.alignment import score_matrix
from whybox.explainer.base import BaseExplainer, black_box, fingerprint
from whybox.explainer.verbs import Explainer
from whybox.io.concepts import Vocabulary
from whybox.io.frames import is_frame, to_pandas
from whybox.io.parts import packed
from whybox.maths.graph import SCORE, pairs
from whybox.randomness import seeded
from whybox.scm import advising, fitting
from whybox.scm.fitted import NamedFit
from whybox.scm.graphs import is_learner
from whybox.scm.grounding.defined import with_functions
from whybox.scm.logged_scores import is_of_another_model
from whybox.scm.request import Request, labels_among
from whybox.scm.settings import Settings
from whybox.scm.training_rows import anonymised, training_rows
from whybox.supervised.given_editor import Editor
from whybox.tags import State

METHODS: dict[str, type[StructuralModel]] = {
    "discrete": DiscreteModel,
    "global": Published,
    "local": Published,
}
METHOD_ARGUMENTS = {name for method in METHODS.values() for name in method.arguments}
STORED = ("mechanism", "threshold", "output_kind", "max_rows", "random_state", "n_bootstraps", *TRAINING)


@dataclass(eq=False, repr=False)
class ConceptSCM(Settings, Explainer[NamedFit]):
    """Explains a model in concepts that you name, through a causal graph from the concepts to its score.

    Args:
        model: The black box, or None to fit on logged scores.
        graph: (cause, effect) pairs, a networkx graph, a file, or a learner's name. Only edges that have a
            direction are followed. Without a graph, a what-if edits its concept and holds the others.
        mechanism: "discrete"; or "global" or "local" for DiConStruct as published.
        context: Columns, such as age, that are adjusted for and never edited.
        constraints: Which rows of a table are possible, beyond what the fit detects.
        threshold: The probability of the second class at which the decision turns. For labels that hold
            together it applies to each, and for a quantity it is a value.
        immutable: Concepts that a proposed change may not set.
        output_kind: As for `BlackBox`. It also says how to read logged scores, such as "quantity".
        encoder: A pretrained model's name or folder, for texts or photographs; or a function from inputs of
            any kind to features. Inputs that only a function reads are not edited, as they may be keys.
        editor: A fitted discovery, or an object with `edit(X, current, wanted)`. For texts, a function of
            (texts, concept, value) that rewrites them, or "builtin" to edit by clauses.
        n_bootstraps: The refits from which intervals come.
        max_rows: A longer table is sampled.
        independence: DiConStruct's γ.
        concept_weight: Its β.
        shared_layers: Its L.
        concept_layers: Its N.
        clamp: Its `do` gives a value the probability 1 − `clamp`.
        local_score: Whether its local weights read the black box's score.
        checkpoint: A file from which an interrupted fit resumes.
        n_jobs: Processes for learning a graph.
        device: Where networks run: "auto", or a torch device.
        verbose: Whether to show progress.
        random_state: The seed.

    Example:
        >>> import whybox as wb
        >>> X, _ = wb.samples.planted_lending(200)
        >>> model = lambda rows: 0.2 + 0.6 * (rows["arrears"] == "yes")
        >>> wb.ConceptSCM(model).fit(X, {"late": "arrears == 'yes'"}).concept_names_
        ['late']
    """

    def fit(
        self, X: Any, concepts: Any, *, scores: Any = None, sample_weight: Any = None, holdout: Any = None
    ) -> Self:
        """Learn to read and edit the concepts, and fit their causal model.

        Args:
            X: A table, texts or images.
            concepts: A frame of labels, columns of `X`, a mapping from names to rules, `Concept`s or lists of
                words, a fitted discovery, names of ready-made concepts, or a list of these. Only labels and
                logged scores need more than one input.
            scores: Logged scores, in place of a model.
            sample_weight: A weight for each input.
            holdout: A mask, index labels or a share (by default a fifth): inputs that only test the fit.

        Returns:
            The explainer itself.
        """
        method, settings = self._method(), self._checked()
        request = Request.of(X, concepts, self.encoder, self.editor, method.edits)
        box = None if self.model is None else self._wrapped()
        with resumed(self.checkpoint, X, box, self.random_state) as seed, seeded(seed):
            rng, request = np.random.default_rng(seed), anonymised(request, box, settings)
            data = training_rows(settings, box, request, scores, sample_weight, holdout, rng)
            model = black_box(box, data.output) if box else None
            fitted = fitting.fit(method, settings, model, request.editor, data, rng)
            logged = None if box else score_matrix(scores, request.X, self.output_kind)[0]
            threshold = box.threshold if box and self.threshold is None else self.threshold
            fitted = advising.prepared(fitted, model, request.X, data, logged, threshold)
        if (
            isinstance(concepts, BaseExplainer)
            and concepts.model is self.model
            and concepts.flows_.notna().all()
        ):
            # A discovery has measured them on more inputs, and has ranked its concepts by them.
            fitted = replace(fitted, flows=concepts.flows_[fitted.vocabulary.names].to_numpy())
        inputs = data.train.inputs
        functions = self.encoder is not None or any(each.values for each in request.defined.values())
        if functions and is_frame(rows := inputs.for_user()):  # which the fit kept whole, for them
            inputs = data.domain.open(without_identifiers(rows, box, prose_columns(to_pandas(rows))))
        seen, self._box_state = (inputs, data.train.scores, data.train.labels), None
        if box:
            box.remember(fingerprint(*seen))
            if box.metered:
                box.metered.calls.say("The fit is done. ")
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
        concepts: Any = None,
    ) -> Self:
        explainer = cls._restored(state, model, encoder=encoder, editor=editor)
        explainer.graph, fit = explainer.graph_.copy(), explainer._fit
        members = with_functions(fit.members, fit.vocabulary.names, concepts)
        return explainer._adopt(replace(fit, members=members), explainer.blackbox_)

    def _adopt(self, fit: NamedFit, box: BlackBox | None) -> Self:
        return super()._adopt(fit.measured(box is not None), box)

    def _engine(self, X: Any, concepts: Any = None, scores: Any = None, **how: Any) -> Engine:
        """What was given as the fit's concepts may be given again: only its labels count."""
        taken_in, listed = (
            bool(self._fit.members),
            {name for name, each in self.rules_.items() if each.words or each.is_defined},
        )
        engine = super()._engine(X, labels_among(concepts, listed, taken_in), scores, **how)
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

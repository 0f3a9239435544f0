"""ConceptDiscovery: concepts found in a model, without labels."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.blackbox.resuming import resumed
from whybox.core.candidates import Removable
from whybox.core.declared import Constraints, columns_named
from whybox.core.domain import Inputs
from whybox.discovery import fitting
from whybox.discovery.fitted import DiscoveredFit
from whybox.discovery.settings import checked, kind_for
from whybox.domains.image.aligned import Pictures
from whybox.domains.image.switches.recipe import Recipe
from whybox.domains.table import Tables
from whybox.domains.table.identifiers import without_identifiers
from whybox.engine import controls, flipping
from whybox.engine.engine import Engine, Model
from whybox.errors import WhyboxError, warn
from whybox.explainer.base import black_box
from whybox.explainer.baseline import with_baseline
from whybox.explainer.verbs import Explainer
from whybox.maths.patterns import claimed, class_of
from whybox.results import Explanations, Flips, Transitions, Variants
from whybox.tags import State

STORED = ("n_concepts", "recipe", "max_queries", "n_runs", "steps", "random_state")
# Explanations carry their pictures, for plots, up to this many bytes.


@dataclass(eq=False, repr=False)
class ConceptDiscovery(Explainer[DiscoveredFit]):
    """Finds concepts that change a model's answer, after Tran et al. (2022).

    A concept is kept if its edits move that answer more than their controls do, at a false discovery rate of
    5%. Those kept are ordered by their information flow to the answer; a table's, after the first, by what
    each adds to completeness.

    In a table they are families of columns with a few levels: `families_` says which columns are read, and
    `rules_` holds them as `ConceptSCM.fit` takes them. In texts they are groups of words, phrases and lines,
    and in images they are parts; an input has each of those or not.

    Args:
        model: The black box.
        n_concepts: A number, or "auto" for as many as the evidence supports.
        constraints: Which rows of a table are possible, beyond what the fit detects.
        recipe: "default"; "photos" for parts that may lie anywhere; "paper" for the published method, which
            needs a torch module; or a `Recipe`.
        encoder: For texts and photographs, a pretrained model's name or folder, or a function.
        regularizers: Functions of decoded images (N × C × H × W, from 0 to 1) with a switch off and on, each
            of which returns a penalty.
        max_queries: The most inputs that `fit` hands to the model.
        n_runs: Fits with other seeds, to measure consistency.
        steps: The length of training.
        checkpoint: A file that keeps the model's answers, from which an interrupted fit resumes. It is
            removed when the fit is whole.
        device: Where networks run: "auto", or a torch device.
        verbose: Whether to show progress.
        random_state: The seed.

    Example:
        >>> import whybox as wb
        >>> X, _ = wb.samples.planted_lending(200)
        >>> model = lambda rows: 0.2 + 0.6 * (rows["arrears"] == "yes")
        >>> wb.ConceptDiscovery(model, verbose=False, random_state=0).fit(X).rules_["c0"].levels
        {'arrears no': "arrears != 'yes'", 'arrears yes': "arrears == 'yes'"}
    """

    model: Any
    n_concepts: int | str = "auto"
    _: KW_ONLY
    constraints: Constraints | None = None
    recipe: str | Recipe = "default"
    encoder: Any = None
    regularizers: Sequence[Callable[[Any, Any], Any]] = ()
    max_queries: int | None = None
    n_runs: int = 1
    steps: int | None = None
    checkpoint: str | os.PathLike[str] | None = None
    device: str = "auto"
    verbose: bool = True
    random_state: int | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find concepts in unlabelled inputs.

        Args:
            X: A table, texts or images.
            y: Ignored.

        Returns:
            The explainer itself.
        """
        settings, box = checked(self.get_params(deep=False)), BlackBox.wrap(self.model)
        fitting.check_gradients(settings, box)
        checkpoint = None if self.checkpoint is None else Path(self.checkpoint).absolute()
        kind, propose = kind_for(X, self.recipe)
        X = kind.load(X)
        with resumed(self.checkpoint, X, box, self.random_state) as seed:
            if issubclass(kind, Tables):
                named = columns_named((), settings.constraints)
                X = without_identifiers(X, box, named, settings.max_queries / 50)
            domain = kind.of(X).beside(box)
            inputs = domain.open(X)
            if misfit := domain.misfit(inputs):
                warn(misfit)
            given = settings, seed, checkpoint, self.encoder, self.device
            fitted = fitting.fit(propose, box, domain, inputs, *given)
            fitted = _prepared(fitted, inputs, box, settings.max_queries)
        self._adopt(fitted, box)
        if not self.concept_names_:
            warn("No concept was found that explains this model. The audit says why.")
        return self

    def edit(self, X: Any, current: pd.DataFrame, wanted: pd.DataFrame) -> Any:
        """The `Editor` protocol, by which a ConceptSCM edits inputs through these concepts."""
        vocabulary = self._vocabulary("edit")
        known = [name for name in vocabulary.names if name in current and name in wanted]
        codes = vocabulary.encode(current[known]), vocabulary.encode(wanted[known])
        return self._fit.found.edit(self._fit.domain.open(X), *codes).for_user()

    def flips(self, X: Any) -> Flips:
        """Turn each concept of each image on or off, and ask the model.

        Args:
            X: Images.

        Returns:
            The edited pictures with the model's answers, which `wb.plot` draws.
        """
        self._require_own_model("What each flip should give")
        fit, (engine, images, edits) = self._fit, flipping.with_pictures(self._engine(X), np.float32)
        codes, before, (after, achieved) = engine.query.codes, engine.before, flipping.flipped(engine)
        drawn, answers = flipping.decoded(engine, fit.found) or (
            np.concatenate([images[:, None], edits], axis=1),
            np.concatenate([before[:, None], after], axis=1),
        )
        return Flips(
            self.classes_,
            fit.vocabulary.decode(codes, engine.query.inputs.index),
            *(images, edits, before, after),
            class_of(codes, fit.patterns, fit.pattern_classes),
            claimed(codes, fit.patterns, fit.pattern_classes),
            *(drawn[:, 0], drawn[:, 1:], answers[:, 0], answers[:, 1:]),
            engine.measured_on(True),
            engine.output,
            achieved,
            controls.discounted_flips(engine, after)[0],
            fit.unnamed,
        )

    def suggest_names(self, X: Any, words: Iterable[str] | None = None, model: Any = None) -> pd.DataFrame:
        """Have an image-text model suggest a name for each part, from `words` or a built-in list.

        A part that no word fits gets none. The suggestions are kept in `suggested_names_`, and sentences and
        reports mark them as model-labelled; `rename` makes a name your own.

        Args:
            X: Photographs that show the parts.
            words: The names to choose from.
            model: Another SigLIP model's name or folder.

        Returns:
            A row for each concept, with its suggested `name` and that name's `score`.
        """
        fit, names = self._fit, self._vocabulary("name").names
        inputs = fit.domain.open(X)
        some = np.linspace(0, len(inputs) - 1, min(len(inputs), 2 * fit.domain.sample)).astype(int)
        found = fit.found.suggestions(inputs.take(some), words, model)
        suggested = {at: word for at, (word, _) in enumerate(found) if word}
        self._adopt(replace(fit, suggested=suggested), self.blackbox_)
        frame = pd.DataFrame({"concept": names, "description": self.descriptions_})
        chosen, scores = pd.Series([word for word, _ in found], dtype=object), [score for _, score in found]
        return frame.assign(name=chosen, score=scores, labelled_by="model")

    def transitions(self, X: Any) -> Transitions:
        """Count from which class to which each concept leads, when it is given each of its values.

        Args:
            X: Inputs of the kind that was fitted.

        Returns:
            The shares of inputs for each pair of classes, which `wb.plot` draws.
        """
        engine = self._engine(X)
        real, drawn = flipping.transitions(engine), flipping.decoded(engine, self._fit.found)
        decoded = flipping.transitions(engine, drawn[1]) if drawn else real
        return Transitions(
            engine.output.groups,
            list(self.concept_names_),
            real,
            decoded,
            engine.measured_on(True),
            self._fit.unnamed,
            self._fit.vocabulary.values,
        )

    def variants(self, X: Any) -> Variants:
        """Draw each concept in the forms that it takes, and the global variants that matter most.

        Args:
            X: Images to draw them in.

        Returns:
            The pictures with the model's answers, which `wb.plot` draws.
        """
        names, model = self._vocabulary("sweep").names, self._asked()
        shared, steps, drawn = self._fit.found.sweep(self._fit.domain.open(X))
        shape = (len(steps), -1, steps.shape[1])
        pixels, answers = (each.reshape(*shape, *each.shape[1:]) for each in (drawn.pixels, model.ask(drawn)))
        return Variants(
            self.classes_,
            [*names, *shared],
            steps,
            pixels,
            answers,
            model.measured_on,
            self._output,
            self._fit.unnamed,
        )

    def answer_pixels(self, pixels: np.ndarray) -> np.ndarray:
        """The probabilities that this explainer's model gives N × C × H × W pixels from 0 to 1."""
        if self.format_ is None:
            raise WhyboxError("This discovery was not fitted on images, so its model takes no pixels.")
        return self._asked().ask(Pictures.drawn(pixels, self.format_))

    def _asked(self) -> Model:
        if self._model is None:
            raise WhyboxError("This run has nothing that stands in for its model. Pass the model to wb.load.")
        return self._model

    def provenance(self) -> dict[str, Any]:
        fit, recipe = self._fit, self._arguments["recipe"]
        return {
            "method": f"concept discovery, {recipe if isinstance(recipe, str) else 'custom'} recipe",
            "data": f"{fit.record.images:,} {fit.domain.described}",
            "reserved as witnesses": len(fit.record.witness_labels),
            "model": fit.model,
            "seed": fit.record.seed,
            "runs": self._arguments["n_runs"],
            "queries": fit.record.queries,
        }

    @classmethod
    def from_state(cls, state: State, model: Any = None, encoder: Any = None) -> Self:
        return cls._restored(state, model, encoder=encoder)

    def _explain(self, engine: Engine, immutable: list[int]) -> Explanations:
        return replace(flipping.explained(self._fit, engine, immutable), graded=self._graded)

    def _settings(self) -> dict[str, Any]:
        return self._arguments

    def _adopt(self, fit: DiscoveredFit, box: BlackBox | None) -> Self:
        self.record_ = fit.record
        self._graded, self._removable = fit.found.graded, isinstance(fit.found, Removable)
        self._arguments = {name: getattr(self, name) for name in STORED}
        return super()._adopt(fit, box)


def _prepared(fit: DiscoveredFit, inputs: Inputs, box: BlackBox, max_queries: float) -> DiscoveredFit:
    """For reasons. An input lacks nearly all parts and phrases, so no such lack is given as one."""
    budget = 0 if isinstance(fit.found, Removable) else max_queries - box.queries
    fit = with_baseline(fit, inputs, black_box(box, fit.output), box.threshold, budget=budget)
    return replace(fit, record=replace(fit.record, queries=box.queries))

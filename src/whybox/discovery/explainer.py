"""ConceptDiscovery: concepts found in an image classifier, without labels."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator

from whybox.blackbox import BlackBox
from whybox.concepts.switches.losses.regularizers import Regularizer
from whybox.concepts.switches.recipe import Recipe
from whybox.data.concepts import Vocabulary
from whybox.data.images import Images, as_images
from whybox.discovery import fitting
from whybox.discovery.answers import Answers
from whybox.discovery.effects import check_scale, mean_effects
from whybox.discovery.fitted import Fitted
from whybox.discovery.settings import plan_of
from whybox.errors import WhyboxError, check_renaming, warn
from whybox.metrics.images import claimed, class_of, transition_shares
from whybox.protocols import State
from whybox.results import Explanations, Flips, Transitions, Variants, WhatIf
from whybox.training import seed_from

STORED = ("n_concepts", "recipe", "max_queries", "n_runs", "steps", "random_state")
# Explanations carry their pictures, for plots, up to this many bytes.
MOST_PICTURES = 2**28


class ConceptDiscovery(BaseEstimator):
    """Finds on/off concepts that change an image classifier's answer, after Tran et al. (2022).

    `n_concepts` is a number, or "auto" for as many as the evidence supports. `recipe="paper"` is the
    published method, which needs a torch module. Each of `regularizers` takes decoded images (N × C × H × W,
    from 0 to 1) with a switch off and on, and returns a penalty. `max_queries` caps the images handed to the
    model during `fit`. `n_runs` repeats the fit with other seeds, to measure consistency. `steps` sets the
    length of training. A fit that was interrupted resumes from the file `checkpoint`.
    """

    concept_names_: list[str]

    def __init__(
        self,
        model: Any,
        n_concepts: int | str = "auto",
        *,
        recipe: str | Recipe = "default",
        regularizers: Sequence[Regularizer] = (),
        max_queries: int | None = None,
        n_runs: int = 1,
        steps: int | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        device: str = "auto",
        verbose: bool = True,
        random_state: int | None = None,
    ) -> None:
        self.model = model
        self.n_concepts = n_concepts
        self.recipe = recipe
        self.regularizers = regularizers
        self.max_queries = max_queries
        self.n_runs = n_runs
        self.steps = steps
        self.checkpoint = checkpoint
        self.device = device
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn concepts from unlabelled images. `y` is ignored."""
        plan, box = plan_of(self.get_params(deep=False)), BlackBox.wrap(self.model)
        if plan.recipe.gradients and not box.differentiable:
            raise fitting.no_gradients()
        checkpoint = None if self.checkpoint is None else Path(self.checkpoint)
        # A resumed fit must draw what the first one drew, so with a checkpoint the seed cannot be fresh.
        seed = seed_from(0 if checkpoint and self.random_state is None else self.random_state)
        fitted, holdout = fitting.fit(box, as_images(X), plan, seed, checkpoint)
        self._adopt(fitted, box, box.classes_, holdout)
        if not fitted.active:
            warn("No concept was found that explains this model. The audit says why.")
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Which concepts each image has, as 0 or 1."""
        images = self._images(X)
        return self._frame(self._answers.switches(images), images)

    def explain(self, X: Any) -> Explanations:
        """Flip each concept on each image, and ask the model."""
        images = self._images(X)
        size = len(images) * (len(self.concept_names_) + 1) * np.prod(images.format.shape)
        flips = self._answers.flips(images, keep=np.uint8 if size <= MOST_PICTURES else None)
        unchanged = (flips["switches"][..., None] == np.arange(2)).reshape(len(images), -1)
        after = np.where(unchanged[..., None], flips["before"][:, None], flips["after"].repeat(2, axis=1))
        described = zip(self.concept_names_, self.descriptions_, strict=True)
        return Explanations(
            classes=self.classes_,
            concepts=self._frame(flips["switches"], images),
            before=flips["before"],
            decision=flips["before"].argmax(1),
            alternatives=tuple((name, value) for name in self.concept_names_ for value in (0, 1)),
            after=after,
            decision_after=after.argmax(2),
            achieved=unchanged | flips["achieved"].repeat(2, axis=1),
            measured_on=self._answers.measured_on,
            descriptions={name: about for at, (name, about) in enumerate(described) if name == f"c{at}"},
            images=flips.get("images"),
            edits=flips.get("edits"),
        )

    def what_if(self, X: Any, changes: Mapping[str, Any]) -> WhatIf:
        """Edit the images so that they have the given concept values, and ask the model."""
        images, answers = self._images(X), self._answers
        codes = self._vocabulary("set").encode_changes(changes)
        current, before = answers.switches(images), answers.on_images(images)
        wanted = np.where(codes >= 0, codes, current)
        rows = np.flatnonzero((wanted != current).any(1))
        after, achieved, inputs = before.copy(), np.ones(len(images), dtype=bool), None
        if len(rows):
            inputs = self._edit(images, current, wanted)
            edited = as_images(inputs, images.own)[rows]
            edited = as_images(edited, images.format)
            after[rows] = answers.on_images(edited)
            achieved[rows] = (answers.switches(edited) == wanted[rows])[:, codes >= 0].all(1)
        concepts = self._frame(wanted, images)
        return WhatIf(
            dict(changes),
            self.classes_,
            before,
            after,
            after.copy(),
            after.copy(),
            answers.measured_on,
            concepts,
            inputs,
            achieved,
        )

    def edit(self, X: Any, current: pd.DataFrame, wanted: pd.DataFrame) -> Any:
        """The `Editor` protocol, by which a ConceptSCM edits images through these concepts."""
        images, vocabulary = self._images(X), self._vocabulary("edit")
        known = [name for name in self.concept_names_ if name in current and name in wanted]
        return self._edit(images, vocabulary.encode(current[known]), vocabulary.encode(wanted[known]))

    def effects(self, X: Any, scale: str = "probability") -> pd.DataFrame:
        """Each concept's mean effect on each class, on against off, with a 90% interval."""
        check_scale(scale)
        images, answers = self._images(X), self._answers
        return mean_effects(
            answers.flips(images), self.concept_names_, self.classes_, scale, answers.measured_on
        )

    def flips(self, X: Any) -> Flips:
        """Every flip of every image, with its pictures: what the audit and the galleries are made of."""
        images, fitted = self._images(X), self._fitted
        found = self._answers.flips(images, keep=np.float32, decoded=True)
        switches, _ = found.pop("switches"), found.pop("achieved")
        claims = claimed(switches, fitted.patterns, fitted.pattern_classes)
        return Flips(
            self.classes_,
            self._frame(switches, images),
            expected=class_of(switches, fitted.patterns, fitted.pattern_classes),
            claims=claims,
            measured_on=self._answers.measured_on,
            **found,
        )

    def transitions(self, X: Any) -> Transitions:
        """From which class to which each concept leads, when it is turned on and off."""
        images = self._images(X)
        found = self._answers.flips(images, decoded=True)
        real, decoded = (
            transition_shares(
                found["switches"],
                found[f"{on}before"].argmax(1),
                found[f"{on}after"].argmax(2),
                len(self.classes_),
            )
            for on in ("", "decoded_")
        )
        return Transitions(self.classes_, list(self.concept_names_), real, decoded, self._answers.measured_on)

    def variants(self, X: Any) -> Variants:
        """Sweeps of each concept's own variant, and of the global variants that matter most."""
        images, names = self._images(X), self._vocabulary("sweep").names
        shared, *arrays = self._answers.sweeps(images)
        names = [*names, *(f"global variant {index}" for index in shared)]
        return Variants(self.classes_, names, arrays[0], arrays[1], arrays[2], self._answers.measured_on)

    def answer_pixels(self, pixels: np.ndarray) -> np.ndarray:
        """The probabilities that this explainer's model gives N × C × H × W pixels from 0 to 1."""
        self._check_fitted()
        return self._answers.on_pixels(torch.tensor(pixels))

    def rename(self, mapping: Mapping[str, str]) -> Self:
        self._check_fitted()
        self.concept_names_ = check_renaming(self.concept_names_, mapping)
        return self

    def provenance(self) -> dict[str, Any]:
        self._check_fitted()
        record, (channels, height, width) = self.record_, self._fitted.canvas.full
        return {
            "method": f"concept discovery, {self._settings['recipe']} recipe",
            "data": f"{record.images:,} {'grey' if channels == 1 else 'colour'} images of {height} × {width}",
            "reserved as witnesses": len(record.witnesses),
            "model": self._model_name,
            "seed": record.seed,
            "runs": self._settings["n_runs"],
            "queries": record.queries,
        }

    def to_state(self) -> State:
        self._check_fitted()
        return {
            "settings": self._settings,
            "names": self.concept_names_,
            "classes": self.classes_.tolist(),
            "holdout": self.holdout_,
            "model": self._model_name,
            "blackbox": self._box_state,
            "fitted": self._fitted.to_state(),
        }

    @classmethod
    def from_state(cls, state: State, model: Any = None) -> Self:
        finder, classes = cls(model, **state["settings"]), state["classes"]
        box = None if model is None else BlackBox.from_state(state["blackbox"], model)
        classes = np.array(classes, dtype=object if len(set(map(type, classes))) > 1 else None)
        finder._adopt(Fitted.from_state(state["fitted"], len(classes)), None, classes, state["holdout"])
        finder.blackbox_, finder._box_state, finder._model_name = box, state["blackbox"], state["model"]
        return finder.rename(dict(zip(finder.concept_names_, state["names"], strict=True)))

    def _adopt(self, fitted: Fitted, box: BlackBox | None, classes: np.ndarray, holdout: np.ndarray) -> None:
        self._fitted, self.blackbox_, self.classes_, self.holdout_ = fitted, box, classes, holdout
        self.descriptions_, self.ignored_, self.record_ = fitted.descriptions, fitted.ignored, fitted.record
        self.format_ = fitted.format
        self.concept_names_ = [f"c{index}" for index in range(len(fitted.active))]
        self._settings = {name: getattr(self, name) for name in STORED}
        self._settings["recipe"] = self.recipe if isinstance(self.recipe, str) else "custom"
        if box:
            self._box_state, self._model_name = box.to_state(), box.describe()

    @property
    def _answers(self) -> Answers:
        return Answers(self._fitted, self.blackbox_)

    def _check_fitted(self) -> None:
        if not hasattr(self, "concept_names_"):
            raise WhyboxError("This ConceptDiscovery is not fitted. Call fit first.")

    def _images(self, X: Any) -> Images:
        self._check_fitted()
        return as_images(X, self._fitted.format)

    def _frame(self, switches: np.ndarray, images: Images) -> pd.DataFrame:
        return pd.DataFrame(switches.astype(np.int64), images.index, self.concept_names_)

    def _vocabulary(self, verb: str) -> Vocabulary:
        if not self.concept_names_:
            raise WhyboxError(f"There is no concept to {verb}: the fit found none. The audit says why.")
        return Vocabulary(self.concept_names_, [[0, 1] for _ in self.concept_names_])

    def _edit(self, images: Images, current: np.ndarray, wanted: np.ndarray) -> Any:
        pixels = images.pixels()
        for rows, _ in self._answers.chunks(images):
            pixels[rows] = self._answers.moved(
                torch.tensor(pixels[rows]), current[rows], wanted[rows]
            ).numpy()
        return images.restore(pixels)

"""A fit's named concepts together, where some live in words or parts and are read and edited there."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from whybox.core.concepts import Concepts
from whybox.core.domain import Inputs
from whybox.core.fields import Site, TextColumn
from whybox.domains.table.labelled.ruled import RuledLabels
from whybox.scm.homes.matching import Matched
from whybox.supervised.labels import Labels
from whybox.supervised.network import NO_SUCH_VALUE
from whybox.supervised.taught import SupervisedConcepts
from whybox.tags import stored


@stored("home")
@dataclass(frozen=True)
class Home:
    concepts: SupervisedConcepts
    places: list[int]  # of each among all concepts
    site: Site

    def overlaid(self, logits: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The logits of all concepts, with `own` for these."""
        logits = logits.copy()
        logits[:, self.places] = NO_SUCH_VALUE
        logits[:, self.places, : own.shape[2]] = own
        return logits

    def with_exact(self, inputs: Inputs, codes: np.ndarray) -> np.ndarray:
        """The codes of all concepts, with those that are read exactly here as the inputs show them."""
        exact, codes = self.concepts.exact, codes.copy()
        if exact.any() and len(inputs):
            codes[:, np.array(self.places)[exact]] = self.concepts.read(self.site.view(inputs))[:, exact]
        return codes


@dataclass(frozen=True)
class Joined(Concepts[Any]):
    rest: Labels | RuledLabels  # has a place for every concept, and answers for those that have no home
    homes: list[Home]

    @property
    def sizes(self) -> np.ndarray:
        return self.rest.sizes

    @cached_property
    def editable(self) -> np.ndarray:
        return self._each(lambda concepts: concepts.editable)

    @cached_property
    def visible(self) -> np.ndarray:
        return self._each(lambda concepts: concepts.visible)

    @cached_property
    def shifted(self) -> np.ndarray:
        return self._each(lambda concepts: concepts.shifted)

    @cached_property
    def literal(self) -> np.ndarray:
        return self._each(lambda concepts: concepts.literal)

    @cached_property
    def located(self) -> np.ndarray:
        return self._each(lambda concepts: concepts.located)

    @cached_property
    def controlled(self) -> np.ndarray:
        return self._each(lambda concepts: concepts.controlled)

    @cached_property
    def exact(self) -> np.ndarray:
        return self._each(lambda concepts: concepts.exact)

    @property
    def draws(self) -> int:
        return max(home.concepts.draws for home in self.homes)

    def known(self, inputs: Inputs, labels: np.ndarray) -> np.ndarray:
        return self._with_exact(inputs, self.rest.known(inputs, labels))

    def outcome(self, edited: Inputs, wanted: np.ndarray) -> np.ndarray:
        return self._with_exact(edited, self.rest.outcome(edited, wanted))

    def read(self, inputs: Any) -> np.ndarray:
        blank = np.zeros((len(inputs), len(self.sizes)), np.int8)
        codes = blank if self._housed.all() else self.rest.read(inputs)
        for home in self.homes if len(inputs) else ():
            codes[:, home.places] = home.concepts.read(home.site.view(inputs))
        return codes

    def edit(self, inputs: Inputs, current: np.ndarray, wanted: np.ndarray) -> Inputs:
        return self.drawn(inputs, current, wanted, 0)

    def drawn(self, inputs: Inputs, current: np.ndarray, wanted: np.ndarray, draw: int) -> Inputs:
        others = np.where(self._housed, current, wanted)
        if (others != current).any():
            inputs = self.rest.drawn(inputs, current, others, draw)
        for home in self.homes:
            old, new = current[:, home.places], wanted[:, home.places]
            if (old != new).any():
                edited = home.concepts.drawn(home.site.view(inputs), old, new, draw % home.concepts.draws)
                inputs = home.site.put(inputs, edited)
        return inputs

    def locate(self, inputs: Any, codes: np.ndarray, concept: int) -> Any:
        for home in self.homes:
            if concept in home.places:
                own = home.site.view(inputs), codes[:, home.places], home.places.index(concept)
                return home.site.places(home.concepts.locate(*own))
        return self.rest.locate(inputs, codes, concept)

    def control_edit(self, inputs: Inputs, current: np.ndarray, wanted: np.ndarray) -> Inputs:
        """This and the next two are as in `Placed`, for the `controlled` concepts."""
        for found, site, own in self._placed:
            inputs = site.put(inputs, found.control_edit(site.view(inputs), current[:, own], wanted[:, own]))
        return inputs

    def alone(self, inputs: Inputs, current: np.ndarray, kept: np.ndarray) -> Inputs:
        for found, site, own in self._placed:
            inputs = site.put(inputs, found.alone(site.view(inputs), current[:, own], kept[:, own]))
        return inputs

    def emptied(self, inputs: Inputs, current: np.ndarray, removed: np.ndarray) -> np.ndarray:
        views = ((found, site.view(inputs), own) for found, site, own in self._placed)
        return np.any([e.emptied(view, current[:, own], removed[:, own]) for e, view, own in views], axis=0)

    @cached_property
    def _placed(self) -> list[tuple[Any, Site, list[int]]]:
        homes = (home for home in self.homes if home.concepts.controlled.any())
        return [(cast(Matched, home.concepts).found, home.site, home.places) for home in homes]

    @cached_property
    def _housed(self) -> np.ndarray:
        return housed(self.homes, len(self.sizes))

    def _with_exact(self, inputs: Inputs, codes: np.ndarray) -> np.ndarray:
        for home in self.homes:
            codes = home.with_exact(inputs, codes)
        return codes

    def _each(self, trait: Callable[[Labels | RuledLabels | SupervisedConcepts], np.ndarray]) -> np.ndarray:
        found = trait(self.rest).copy()
        for home in self.homes:
            found[home.places] = trait(home.concepts)
        return found


def housed(homes: list[Home], count: int) -> np.ndarray:
    """A mask of the concepts that have a home."""
    return np.isin(np.arange(count), [place for home in homes for place in home.places])


def worded_columns(homes: list[Home]) -> list[str]:
    """A table's columns that hold a home. Only its own concepts' edits may change one."""
    return [str(home.site.column) for home in homes if isinstance(home.site, TextColumn)]

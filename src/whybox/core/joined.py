"""One set of concepts that joins any others, each of which is read and edited in its own field."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from whybox.core.concepts import NO_SUCH_VALUE, Concepts
from whybox.core.domain import Inputs
from whybox.core.fields import Site
from whybox.tags import stored


@stored("home")
@dataclass(frozen=True)
class Home:
    """Some of the joined concepts, and the field of the input that holds them."""

    concepts: Any  # `Concepts` of that field's kind of input
    places: list[int]  # of each among all concepts
    site: Site

    def overlaid(self, logits: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The logits of all concepts, with `own` for these."""
        logits = logits.copy()
        logits[:, self.places] = NO_SUCH_VALUE
        logits[:, self.places, : own.shape[2]] = own
        return logits

    def known(self, inputs: Inputs, labels: np.ndarray) -> np.ndarray:
        """The labels of all concepts, with those that are read exactly here as the inputs show them."""
        labels = labels.copy()
        if len(inputs):
            labels[:, self.places] = self.concepts.known(self.site.view(inputs), labels[:, self.places])
        return labels


def _of_members(trait: str) -> Any:
    """A property with a value for each concept, which the member that owns the concept gives."""

    def gather(self: "Joined") -> np.ndarray:
        parts = [getattr(home.concepts, trait)[owned] for home, owned in self._owners]
        places = [np.array(home.places, int)[owned] for home, owned in self._owners]
        return np.concatenate(parts)[np.argsort(np.concatenate(places))]

    return cached_property(gather)


@dataclass(frozen=True, eq=False)
class Joined(Concepts[Any]):
    """Members edit an input in turn. Where two have the same place, the later one owns that concept."""

    homes: list[Home]

    sizes = _of_members("sizes")
    editable = _of_members("editable")
    visible = _of_members("visible")
    shifted = _of_members("shifted")
    literal = _of_members("literal")
    located = _of_members("located")
    controlled = _of_members("controlled")
    exact = _of_members("exact")
    absent = _of_members("absent")

    @property
    def draws(self) -> int:
        return max(home.concepts.draws for home in self.homes)

    def read(self, inputs: Inputs) -> np.ndarray:
        blank = np.zeros((len(inputs), len(self.sizes)), np.int8)
        return self._revised(inputs, blank, lambda concepts, view, _: concepts.read(view))

    def known(self, inputs: Inputs, labels: np.ndarray) -> np.ndarray:
        return self._revised(inputs, labels, lambda concepts, *own: concepts.known(*own))

    def outcome(self, edited: Inputs, wanted: np.ndarray) -> np.ndarray:
        return self._revised(edited, wanted, lambda concepts, *own: concepts.outcome(*own))

    def edit(self, inputs: Inputs, current: np.ndarray, wanted: np.ndarray) -> Inputs:
        return self.drawn(inputs, current, wanted, 0)

    def drawn(self, inputs: Inputs, current: np.ndarray, wanted: np.ndarray, draw: int) -> Inputs:
        for home, owned in self._owners:
            old = current[:, home.places]
            new = np.where(owned, wanted[:, home.places], old)
            if (old != new).any():
                edited = home.concepts.drawn(home.site.view(inputs), old, new, draw % home.concepts.draws)
                inputs = home.site.put(inputs, edited)
        return inputs

    def locate(self, inputs: Inputs, codes: np.ndarray, concept: int) -> Any:
        home = next(each for each in reversed(self.homes) if concept in each.places)
        own = home.site.view(inputs), codes[:, home.places], home.places.index(concept)
        return home.site.places(home.concepts.locate(*own))

    def recourse(self, fit: Any, engine: Any, to: object, immutable: list[int]) -> Any:
        """That of the first member, which lives in the whole input."""
        return self.homes[0].concepts.recourse(fit, engine, to, immutable)

    def keep(self, order: list[int]) -> Self:
        """These concepts only, in this order."""
        homes = []
        for home in self.homes:
            places = [at for at, concept in enumerate(order) if concept in home.places]
            kept = home.concepts.keep([home.places.index(order[at]) for at in places])
            homes.append(Home(kept, places, home.site))
        return replace(self, homes=homes)

    # The rest is as in `Placed`, for the `controlled` concepts.

    @property
    def largest_set(self) -> float:
        return min(home.concepts.largest_set for home in self._controlled)

    def control_edit(self, inputs: Inputs, current: np.ndarray, wanted: np.ndarray) -> Inputs:
        for home in self._controlled:
            own = home.site.view(inputs), current[:, home.places], wanted[:, home.places]
            inputs = home.site.put(inputs, home.concepts.control_edit(*own))
        return inputs

    def alone(self, inputs: Inputs, current: np.ndarray, kept: np.ndarray) -> Inputs:
        for home in self._controlled:
            own = home.site.view(inputs), current[:, home.places], kept[:, home.places]
            inputs = home.site.put(inputs, home.concepts.alone(*own))
        return inputs

    def area(self, inputs: Inputs, current: np.ndarray, marked: np.ndarray) -> np.ndarray:
        areas = [concepts.area(*own) for concepts, *own in self._views(inputs, current, marked)]
        return np.sum(areas, axis=0).clip(max=1)

    def emptied(self, inputs: Inputs, current: np.ndarray, removed: np.ndarray) -> np.ndarray:
        return np.any([concepts.emptied(*own) for concepts, *own in self._views(inputs, current, removed)], 0)

    def quoted(self, inputs: Inputs, current: np.ndarray) -> list[dict[int, str]]:
        quotes: list[dict[int, str]] = [{} for _ in range(len(inputs))]
        for home in self._controlled:
            own = home.concepts.quoted(home.site.view(inputs), current[:, home.places])
            for words, more in zip(quotes, own, strict=True):
                words |= {home.places[at]: each for at, each in more.items()}
        return quotes

    @cached_property
    def _owners(self) -> list[tuple[Home, np.ndarray]]:
        """Each member, with a mask of the concepts that it owns among its own."""
        owner = {place: at for at, home in enumerate(self.homes) for place in home.places}
        return [(e, np.array([owner[k] == at for k in e.places], bool)) for at, e in enumerate(self.homes)]

    @cached_property
    def _controlled(self) -> list[Home]:
        return [home for home in self.homes if home.concepts.controlled.any()]

    def _views(self, inputs: Inputs, *arrays: np.ndarray) -> Iterator[tuple[Any, ...]]:
        for home in self._controlled:
            yield home.concepts, home.site.view(inputs), *(each[:, home.places] for each in arrays)

    def _revised(self, inputs: Inputs, codes: np.ndarray, revise: Callable[..., np.ndarray]) -> np.ndarray:
        """The codes, with each owner's as `revise(concepts, their field, their codes)` gives them."""
        codes = codes.copy()
        for home, owned in self._owners:
            if owned.any() and len(inputs):
                own = revise(home.concepts, home.site.view(inputs), codes[:, home.places])
                codes[:, np.array(home.places)[owned]] = own[:, owned]
        return codes


def housed(homes: list[Home], count: int) -> np.ndarray:
    """A mask of the concepts that these members hold."""
    return np.isin(np.arange(count), [place for home in homes for place in home.places])

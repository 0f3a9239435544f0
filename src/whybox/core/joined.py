"""One set of concepts that joins any others, each of which is read and edited in its own field."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from whybox.core.concepts import NO_SUCH_VALUE, Concepts
from whybox.core.domain import Inputs
from whybox.core.fields import InputField
from whybox.tags import stored


@stored("field-concepts")
@dataclass(frozen=True)
class FieldConcepts:
    """Some of the joined concepts, and the field of the input that holds them."""

    concepts: Any  # `Concepts` of that field's kind of input
    places: list[int]  # of each among all concepts
    field: InputField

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
            labels[:, self.places] = self.concepts.known(self.field.view(inputs), labels[:, self.places])
        return labels


def _of_members(trait: str) -> Any:
    """A property with a value for each concept, which the member that owns the concept gives."""

    def gather(self: "Joined") -> np.ndarray:
        parts = [getattr(member.concepts, trait)[owned] for member, owned in self._owners]
        places = [np.array(member.places, int)[owned] for member, owned in self._owners]
        return np.concatenate(parts)[np.argsort(np.concatenate(places))]

    return cached_property(gather)


@dataclass(frozen=True, eq=False)
class Joined(Concepts[Any]):
    """Members edit an input in turn. Where two have the same place, the later one owns that concept."""

    members: list[FieldConcepts]

    sizes = _of_members("sizes")
    editable = _of_members("editable")
    visible = _of_members("visible")
    shifted = _of_members("shifted")
    literal = _of_members("literal")
    located = _of_members("located")
    controlled = _of_members("controlled")
    exact = _of_members("exact")
    absent = _of_members("absent")
    settable = _of_members("settable")
    probes = _of_members("probes")
    stuck = _of_members("stuck")
    relative = _of_members("relative")

    @property
    def versions(self) -> int:
        return max(member.concepts.versions for member in self.members)

    def read(self, inputs: Inputs) -> np.ndarray:
        blank = np.zeros((len(inputs), len(self.sizes)), np.int8)
        return self._revised(inputs, blank, lambda concepts, view, _: concepts.read(view))

    def known(self, inputs: Inputs, labels: np.ndarray) -> np.ndarray:
        return self._revised(inputs, labels, lambda concepts, *own: concepts.known(*own))

    def read_back(self, edited: Inputs, wanted: np.ndarray) -> np.ndarray:
        return self._revised(edited, wanted, lambda concepts, *own: concepts.read_back(*own))

    def edit(self, inputs: Inputs, current: np.ndarray, wanted: np.ndarray) -> Inputs:
        return self.edit_version(inputs, current, wanted, 0)

    def edit_version(self, inputs: Inputs, current: np.ndarray, wanted: np.ndarray, version: int) -> Inputs:
        for member, owned in self._owners:
            old = current[:, member.places]
            new = np.where(owned, wanted[:, member.places], old)
            if (old != new).any():
                edited = member.concepts.edit_version(
                    member.field.view(inputs), old, new, version % member.concepts.versions
                )
                inputs = member.field.put(inputs, edited)
        return inputs

    def locate(self, inputs: Inputs, codes: np.ndarray, concept: int) -> Any:
        member = next(each for each in reversed(self.members) if concept in each.places)
        own = member.field.view(inputs), codes[:, member.places], member.places.index(concept)
        return member.field.places(member.concepts.locate(*own))

    def recourse(self, fit: Any, engine: Any, to: object, immutable: list[int], options: int) -> Any:
        """That of the first member, which lives in the whole input."""
        return self.members[0].concepts.recourse(fit, engine, to, immutable, options)

    def keep(self, order: list[int]) -> Self:
        """These concepts only, in this order."""
        members = []
        for member in self.members:
            places = [at for at, concept in enumerate(order) if concept in member.places]
            kept = member.concepts.keep([member.places.index(order[at]) for at in places])
            members.append(FieldConcepts(kept, places, member.field))
        return replace(self, members=members)

    # The rest is as in `Placed`, for the `controlled` concepts.

    @property
    def largest_set(self) -> float:
        return min(member.concepts.largest_set for member in self._controlled)

    def control_edit(self, inputs: Any, current: np.ndarray, wanted: np.ndarray) -> Any:
        for member in self._controlled:
            own = member.field.view(inputs), current[:, member.places], wanted[:, member.places]
            inputs = member.field.put(inputs, member.concepts.control_edit(*own))
        return inputs

    def alone(self, inputs: Any, current: np.ndarray, kept: np.ndarray) -> Any:
        for member in self._controlled:
            own = member.field.view(inputs), current[:, member.places], kept[:, member.places]
            inputs = member.field.put(inputs, member.concepts.alone(*own))
        return inputs

    def area(self, inputs: Inputs, current: np.ndarray, marked: np.ndarray) -> np.ndarray:
        areas = [concepts.area(*own) for concepts, *own in self._views(inputs, current, marked)]
        return np.sum(areas, axis=0).clip(max=1)

    def emptied(self, inputs: Inputs, current: np.ndarray, removed: np.ndarray) -> np.ndarray:
        return np.any([concepts.emptied(*own) for concepts, *own in self._views(inputs, current, removed)], 0)

    def quoted(self, inputs: Inputs, current: np.ndarray) -> list[dict[int, str]]:
        quotes: list[dict[int, str]] = [{} for _ in range(len(inputs))]
        for member in self._controlled:
            own = member.concepts.quoted(member.field.view(inputs), current[:, member.places])
            for words, more in zip(quotes, own, strict=True):
                words |= {member.places[at]: each for at, each in more.items()}
        return quotes

    @cached_property
    def _owners(self) -> list[tuple[FieldConcepts, np.ndarray]]:
        """Each member, with a mask of the concepts that it owns among its own."""
        owner = {place: at for at, member in enumerate(self.members) for place in member.places}
        return [(e, np.array([owner[k] == at for k in e.places], bool)) for at, e in enumerate(self.members)]

    @cached_property
    def _controlled(self) -> list[FieldConcepts]:
        return [member for member in self.members if member.concepts.controlled.any()]

    def _views(self, inputs: Inputs, *arrays: np.ndarray) -> Iterator[tuple[Any, ...]]:
        for member in self._controlled:
            yield member.concepts, member.field.view(inputs), *(each[:, member.places] for each in arrays)

    def _revised(self, inputs: Inputs, codes: np.ndarray, revise: Callable[..., np.ndarray]) -> np.ndarray:
        """The codes, with each owner's as `revise(concepts, their field, their codes)` gives them."""
        codes = codes.copy()
        for member, owned in self._owners:
            if owned.any() and len(inputs):
                own = revise(member.concepts, member.field.view(inputs), codes[:, member.places])
                codes[:, np.array(member.places)[owned]] = own[:, owned]
        return codes


def held_by(members: list[FieldConcepts], count: int) -> np.ndarray:
    """A mask of the concepts that these members hold."""
    return np.isin(np.arange(count), [place for member in members for place in member.places])

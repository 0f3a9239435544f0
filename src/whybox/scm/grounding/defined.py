"""Make the concepts that need no learning: swaps, exchanges, functions, and the ready-made ones."""

import re
from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from whybox.core.declared import Concept
from whybox.core.domain import Domain, Inputs
from whybox.core.fields import Whole
from whybox.core.joined import FieldConcepts
from whybox.domains.registry import KINDS, kind_of
from whybox.domains.table.fields import Exchange, InColumns
from whybox.domains.table.rows import Rows
from whybox.domains.text.domain import Text, Texts
from whybox.domains.text.swaps import Swaps
from whybox.errors import WhyboxError, unknown, warn
from whybox.supervised.defined import Defined, Functions

SPELLINGS = {
    "colour": "color, colors, colours",
    "sharpness": "blur",
    "compression": "jpeg",
    "mirror": "mirroring, flip",
    "background": "backgrounds",
    "first names": "first name, names, name",
    "countries": "country, nationality",
    "typing errors": "typing error, typos, typo",
    "letter case": "case, casing, lettercase",
}


def ready_name(name: object) -> str | None:
    """The ready-made concept that a user means by this, of whichever kind of input."""
    known = {each: each for kind in KINDS for each in kind.ready}
    known |= {each: own for own, others in SPELLINGS.items() for each in others.split(", ")}
    return known.get(re.sub(r"[\s_-]+", " ", name).strip().casefold()) if isinstance(name, str) else None


def defined_members(
    concepts: dict[str, Concept], names: list[str], inputs: Inputs, domain: Domain, firm: Collection[Hashable]
) -> list[FieldConcepts]:
    """The relative ones edit last, since a typing error may hide a word that is to be swapped."""
    members = []
    for name, concept in concepts.items():
        try:
            made = _made(name, concept, inputs, domain, firm)
        except WhyboxError as error:
            raise WhyboxError(f"In the concept {name!r}: {error}") from error
        members.append(FieldConcepts(made, [names.index(name)], Whole()))
    return sorted(members, key=lambda each: each.concepts.relative[0])


def _made(name: str, concept: Concept, inputs: Inputs, domain: Domain, firm: Collection[Hashable]) -> Defined:
    if concept.values:
        return _tried(Functions(name, list(concept.values), domain, concept), inputs)
    if isinstance(inputs, Rows):
        if concept.exchange:
            return Exchange.of(inputs.frame, list(concept.exchange), firm)
        return InColumns.of(
            _made(name, concept, Texts([]), Text(), ()), inputs.frame, concept.change or (), firm
        )
    if concept.ready:
        ready, meant = kind_of(type(domain)).ready, ready_name(concept.ready)
        if meant is None or meant not in ready:
            raise unknown(f"ready-made concept of {domain.noun}s", concept.ready, ready)
        return ready[meant](inputs)
    if concept.swap and isinstance(inputs, Texts):
        return Swaps.of(concept.swap)
    needs = "texts, or a table's columns of text" if concept.swap else "a table with those two columns"
    raise WhyboxError(f"Expected {needs}, got {domain.noun}s.")


def _tried(functions: Functions, inputs: Inputs) -> Functions:
    """An edit is made anew whenever it is shown, so it must come out the same each time."""
    first = inputs.take(np.arange(1))
    old = functions.read(first)
    once, again = (functions.edit(first, old, (old + 1) % functions.sizes) for _ in range(2))
    if np.any(once.differences(again)):
        warn(
            f"edit= of {functions.name!r} gives another result each time, so an edit on show may not be "
            "the one that the model answered. Seed it by the input, or keep its results."
        )
    return functions


def with_functions(members: list[FieldConcepts], names: list[str], concepts: Any) -> list[FieldConcepts]:
    """A run's members, with the functions that `concepts` has under their present names."""
    parts = concepts if isinstance(concepts, list | tuple) else [concepts]
    given = {name: each for part in parts if isinstance(part, dict) for name, each in part.items()}

    def completed(member: FieldConcepts) -> FieldConcepts:
        own, name = member.concepts, names[member.places[0]]
        if not isinstance(own, Functions):
            return member
        if name in given and getattr(given[name], "values", None) != own.values:
            raise WhyboxError(
                f"Expected {name!r} as wb.Concept(read=, edit=, values={own.values}), as in the fit."
            )
        return replace(member, concepts=replace(own, name=name, given=given.get(name)))

    return [*map(completed, members)]

"""Open the homes of the second release, which kept lists of words among the clauses, and any real clause."""

from dataclasses import replace

import numpy as np

from whybox.core.declared import Concept
from whybox.domains.text.clauses import Clauses
from whybox.domains.text.clauses.donors import FEWEST_KEPT, FLAWED, DonorClauses
from whybox.domains.text.phrases.listing import listed_phrases
from whybox.domains.text.positions import Position
from whybox.domains.text.privacy import RECURRING, Commonplace
from whybox.domains.text.rewriting import Rewritten
from whybox.io.concepts import Vocabulary
from whybox.scm.homes.joined import Home
from whybox.scm.homes.matching import Matched
from whybox.supervised.taught import SupervisedConcepts


def upgraded(home: Home) -> list[Home]:
    """Such a run does not tell where in a text words stand, so they are added near the start."""
    outer = home.concepts
    old = outer.reader if isinstance(outer, Rewritten) else outer
    if not isinstance(old, Clauses) or not old.reader.words:
        return [home]
    listed, homes = np.array([bool(each) for each in old.reader.words]), []
    for make, marks in ((_clauses, ~listed), (_lists, listed)):
        if own := np.flatnonzero(marks).tolist():
            concepts: SupervisedConcepts = make(old, own)
            if isinstance(outer, Rewritten):
                names, values = outer.vocabulary.names, outer.vocabulary.values
                vocabulary = Vocabulary([names[k] for k in own], [values[k] for k in own])
                concepts = replace(outer, reader=concepts, vocabulary=vocabulary)
            homes.append(Home(concepts, [home.places[k] for k in own], home.site))
    return homes


def _lists(old: Clauses, own: list[int]) -> Matched:
    lists = [Concept(words=old.reader.words[k]) for k in own]
    found = listed_phrases(lists, [each for k in own for each in old.donors[k][1].strings])
    usages = {wording: replace(each, position=Position()) for wording, each in found.usages.items()}
    return Matched.whole(replace(found, usages=usages, frames=[[] for _ in own]))


def _clauses(old: Clauses, own: list[int]) -> Clauses:
    parts = {name: getattr(old.reader, name)[own] for name in ("sizes", "absent", "scale", "bias")}
    reader = replace(old.reader, weights=old.reader.weights[:, own], words=[], **parts)
    # A word that only one text had was a flaw, so those of a clause without flaws were in two.
    lent = [pair for k in own for e in old.donors[k] for pair in zip(e.strings, e.clarity, strict=True)]
    known = Commonplace([each for each, clarity in lent for _ in range(1 + (clarity > FLAWED))], RECURRING)
    donors = [[_screened(each, known) for each in old.donors[k]] for k in own]
    return Clauses(reader, donors, old.contrasting[own], [Position()] * len(own))


def _screened(donors: DonorClauses, known: Commonplace) -> DonorClauses:
    """Clauses that had to be cut are kept only if too few others are left."""
    parts = [known.part_of(each) for each in donors.strings]
    kept = [at for at, each in enumerate(parts) if each == donors.strings[at]]
    cut = {each: at for at, each in enumerate(parts) if each and each not in donors.strings}
    kept += list(cut.values())[: max(FEWEST_KEPT - len(kept), 0)]
    return DonorClauses([parts[at] for at in kept], donors.vectors[kept], donors.clarity[kept])

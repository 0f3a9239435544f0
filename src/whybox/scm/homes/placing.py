"""Find where named concepts live: in a text, in a discovered concept, or in a table's text column."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from whybox.core.domain import Domain, Inputs
from whybox.core.encoding import Encoding, GivenEncoder
from whybox.core.fields import Site, Whole
from whybox.core.joined import Home, housed
from whybox.core.kinds import InputKind
from whybox.domains.registry import kind_of
from whybox.domains.table.concepts import TableConcepts
from whybox.domains.table.text_column import TextColumn
from whybox.domains.text import Text
from whybox.domains.text.phrases.listing import listed_phrases
from whybox.domains.text.pieces import words
from whybox.domains.text.rewriting import Rewritten
from whybox.errors import WhyboxError, warn
from whybox.scm.homes.borrowing import borrowed
from whybox.scm.homes.matching import Matched
from whybox.scm.homes.request import Request
from whybox.scm.homes.text_columns import text_columns
from whybox.supervised.concepts import Supervision

Learned = tuple[Home, np.ndarray]
"""A home, and its cross-fitted logits for the training inputs."""


@dataclass(frozen=True)
class Placing:
    encoding: Encoding
    kept: list[int]  # the concepts that stay: a label replaces the discovered concept that it matches
    learned: list[Learned] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def homes(self) -> list[Home]:
        return [home for home, _ in self.learned]

    def known(self, inputs: Inputs, labels: np.ndarray) -> np.ndarray:
        """The labels, with what is read exactly."""
        for home in self.homes:
            labels = home.known(inputs, labels)
        return labels


def in_whole(request: Request, task: Supervision, domain: Domain) -> Placing:
    """For inputs that are no table."""
    kind, kept = kind_of(request.kind), list(range(len(task.vocabulary.names)))
    if task.words and kind.learn is None:
        raise WhyboxError(f"Lists of words need texts, or a table with a text column; got {domain.noun}s.")
    homes, notes = _borrowed(request, kind, task)
    labelled, theirs = task.labelled, request.finder.names if request.finder else []
    has_home, names = housed(homes, len(kept)), task.vocabulary.names
    kept = [k for k in kept if has_home[k] or labelled[k] or k in task.words or names[k] not in theirs]
    homes = [replace(home, places=[kept.index(k) for k in home.places]) for home in homes]
    learned = [(home, home.concepts.logits(task.inputs)) for home in homes]
    task, left = task.of(kept), np.flatnonzero(~has_home[kept]).tolist()
    own = [k for k in left if kind.learn and (request.own_edits or k in task.words)]
    learned += _learn(kind, task, own, Whole()) if own else []
    if kind.encoding:
        encoding = kind.encoding(task, request.found, own != left or not request.edits)
    elif request.encoder is None:
        encoding = domain.encoding(task.inputs, task.rng)
    elif callable(request.encoder):
        encoding = GivenEncoder.of(request.encoder, task.inputs)
    else:
        raise WhyboxError(
            f"A pretrained encoder reads texts or photographs. For {domain.noun}s, pass a function."
        )
    return _edited(request, task, Placing(encoding, kept, learned, notes))


def in_columns(
    request: Request, task: Supervision, domain: Domain, rules: TableConcepts, firm: Collection[Hashable]
) -> Placing:
    """For a table. No concept lives in the text of the `firm` columns, nor is one of them a concept."""
    names, learned, notes = task.vocabulary.names, [], []
    free = [k for k in range(len(names)) if k not in rules.places and names[k] not in map(str, firm)]
    columns = text_columns(task, rules.declared, free if request.own_edits else [], firm)
    for column, concepts in columns.items():
        learned += _learn(kind_of(Text), task, concepts, TextColumn(column))
        notes.append(f"Read and edited in the text of {column!r}: {', '.join(names[k] for k in concepts)}.")
    if request.encoder is not None and not columns:
        warn("encoder= is ignored: no concept lives in a text column. Concept(change=[COLUMN]) names one.")
    encoding, kept = domain.encoding(task.inputs, task.rng), list(range(len(names)))
    return _edited(request, task, Placing(encoding, kept, learned, notes))


def _learn(kind: InputKind, task: Supervision, concepts: list[int], site: Site) -> list[Learned]:
    """A home for the labelled concepts, and one for the lists of words."""
    texts, learned = site.view(task.inputs), []
    if not any(map(words, texts.strings)):
        raise WhyboxError(f"All {len(texts):,} texts are empty, or hold no word. Check the column.")
    listed = [k for k in concepts if k in task.words]
    lists = listed_phrases([task.words[k] for k in listed], texts.strings)
    if labelled := [k for k in concepts if k not in listed]:
        assert kind.learn is not None
        clauses, crossed = kind.learn(replace(task.of(labelled), inputs=texts), lists)
        learned.append((Home(clauses, labelled, site), crossed))
    if listed:
        matched = Matched.whole(lists)
        learned.append((Home(matched, listed, site), matched.logits(texts)))
    return learned


def _borrowed(request: Request, kind: InputKind, task: Supervision) -> tuple[list[Home], list[str]]:
    """Homes in the user's discovery, and then among all candidates, since it drops what a model ignores."""
    finder, homes, notes = request.finder, list[Home](), list[str]()
    # Where concepts can be learned, labels beside a discovery's concepts need not borrow its edits.
    borrows = request.own_edits and (kind.learn is None or bool(finder and finder.is_editor))

    def loose() -> list[int]:
        labelled = task.labelled
        return np.flatnonzero(labelled & borrows & ~housed(homes, len(labelled))).tolist()

    if finder:
        homes, notes = borrowed(finder.found, finder.names, task, loose())
    if kind.candidates and loose():
        more, said = borrowed(kind.candidates(task, request.found), [], task, loose())
        homes, notes = homes + more, notes + said
        for k in loose():
            notes.append(
                f"The labels of {task.vocabulary.names[k]!r} match no part that was found, so it cannot "
                "be edited, and what-ifs that may change it are measured on the surrogate."
            )
            warn(notes[-1])
    return homes, notes


def _edited(request: Request, task: Supervision, placing: Placing) -> Placing:
    """With the user's rewriter, if there is one, as the editor of every home."""
    if request.rewriter is None:
        return placing
    if not placing.learned or not all(Rewritten.takes(e.site.view(task.inputs)) for e in placing.homes):
        raise WhyboxError(
            "A function as editor= rewrites texts, and no concept lives in one. For other inputs, expected "
            "editor= to have edit(X, current, wanted), as a fitted ConceptDiscovery does."
        )
    learned = []
    for home, own in placing.learned:
        concepts = Rewritten(home.concepts, task.of(home.places).vocabulary, request.rewriter)
        learned.append((replace(home, concepts=concepts), own))
    return replace(placing, learned=learned)

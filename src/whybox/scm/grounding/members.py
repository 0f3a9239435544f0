"""Find where named concepts live: in a text, in a discovered concept, or in a table's text column."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from whybox.core.domain import Domain, Inputs
from whybox.core.encoding import Embedded, Encoding, Featureless, GivenEncoder
from whybox.core.fields import InputField, Whole
from whybox.core.joined import FieldConcepts, held_by
from whybox.core.kinds import InputKind
from whybox.domains.registry import kind_of
from whybox.domains.table.concepts import TableConcepts
from whybox.domains.table.text_column import TextColumn
from whybox.domains.text import Text
from whybox.domains.text.phrases.listing import listed_phrases
from whybox.domains.text.pieces import words
from whybox.domains.text.rewriting import Rewritten
from whybox.errors import WhyboxError, warn
from whybox.io.concepts import Vocabulary
from whybox.scm.grounding.borrowing import borrowed
from whybox.scm.grounding.defined import defined_members
from whybox.scm.grounding.matching import Matched
from whybox.scm.request import Request
from whybox.supervised.concepts import Supervision
from whybox.supervised.defined import Defined

Learned = tuple[FieldConcepts, np.ndarray]
"""A member, and its cross-fitted logits for the training inputs."""


@dataclass(frozen=True)
class Grounding:
    encoding: Encoding
    kept: list[int]  # the concepts that stay: a label replaces the discovered concept that it matches
    learned: list[Learned] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def members(self) -> list[FieldConcepts]:
        return [member for member, _ in self.learned]

    def completed(self, vocabulary: Vocabulary) -> Vocabulary:
        """With the values of the defined concepts."""
        own = {e.places[0]: e.concepts.values for e in self.members if isinstance(e.concepts, Defined)}
        return replace(vocabulary, values=[own.get(k, each) for k, each in enumerate(vocabulary.values)])

    def known(self, inputs: Inputs, labels: np.ndarray) -> np.ndarray:
        """The labels, with what is read exactly."""
        for member in self.members:
            labels = member.known(inputs, labels)
        return labels


def ground_in_input(request: Request, task: Supervision, domain: Domain) -> Grounding:
    """For inputs that are no table."""
    kind, kept = kind_of(request.kind), list(range(len(task.vocabulary.names)))
    if task.words and kind.learn is None:
        raise WhyboxError(f"Lists of words need texts, or a table with a text column; got {domain.noun}s.")
    members, notes = _borrowed(request, kind, task)
    labelled, theirs = task.labelled, request.finder.names if request.finder else []
    is_held, names = held_by(members, len(kept)), task.vocabulary.names
    kept = [k for k in kept if is_held[k] or labelled[k] or k in task.words or names[k] not in theirs]
    members = [replace(member, places=[kept.index(k) for k in member.places]) for member in members]
    learned = [(member, member.concepts.logits(task.inputs)) for member in members]
    task, left = (
        task.of(kept),
        [at for at, k in enumerate(kept) if not is_held[k] and names[k] not in request.defined],
    )
    own = [k for k in left if kind.learn and (request.own_edits or k in task.words)]
    learned += _learn(kind, task, own, Whole()) if own else []
    if request.only_defined:
        encoding: Encoding = Embedded.of(Featureless(), task.inputs)
    elif kind.encoding:
        encoding = kind.encoding(task, request.found, own != left or not request.edits)
    elif request.encoder is None:
        encoding = domain.encoding(task.inputs, task.rng)
    elif callable(request.encoder):
        encoding = GivenEncoder.of(request.encoder, task.inputs)
    else:
        raise WhyboxError(
            f"A pretrained encoder reads texts or photographs. For {domain.noun}s, pass a function."
        )
    grounding = _edited(request, task, Grounding(encoding, kept, learned, notes))
    return _with_defined(request, task, grounding, domain, ())


def ground_in_table(
    request: Request, task: Supervision, domain: Domain, rules: TableConcepts, firm: Collection[Hashable]
) -> Grounding:
    """For a table. No concept lives in the text of the `firm` columns, nor is one of them a concept."""
    names, learned, notes = task.vocabulary.names, [], []
    free = [k for k in range(len(names)) if k not in rules.places and names[k] not in map(str, firm)]
    free = [k for k in free if names[k] not in request.defined]
    from whybox.scm.grounding.text_columns import text_columns  # which imports much of scikit-learn

    columns = text_columns(task, rules.declared, free if request.own_edits else [], firm)
    for column, concepts in columns.items():
        learned += _learn(kind_of(Text), task, concepts, TextColumn(column))
        notes.append(f"Read and edited in the text of {column!r}: {', '.join(names[k] for k in concepts)}.")
    if request.encoder is not None and not columns:
        warn("encoder= is ignored: no concept lives in a text column. Concept(change=[COLUMN]) names one.")
    encoding, kept = domain.encoding(task.inputs, task.rng), list(range(len(names)))
    grounding = _edited(request, task, Grounding(encoding, kept, learned, notes))
    return _with_defined(request, task, grounding, domain, firm)


def _with_defined(
    request: Request, task: Supervision, grounding: Grounding, domain: Domain, firm: Collection[Hashable]
) -> Grounding:
    members = defined_members(request.defined, task.vocabulary.names, task.inputs, domain, firm)
    more = [(member, member.concepts.logits(task.inputs)) for member in members]
    return replace(grounding, learned=grounding.learned + more)


def _learn(kind: InputKind, task: Supervision, concepts: list[int], field: InputField) -> list[Learned]:
    """A member for the labelled concepts, and one for the lists of words."""
    texts, learned = field.view(task.inputs), []
    if not any(map(words, texts.strings)):
        raise WhyboxError(f"All {len(texts):,} texts are empty, or hold no word. Check the column.")
    listed = [k for k in concepts if k in task.words]
    lists = listed_phrases([task.words[k] for k in listed], texts.strings)
    if labelled := [k for k in concepts if k not in listed]:
        assert kind.learn is not None
        clauses, crossed = kind.learn(replace(task.of(labelled), inputs=texts), lists)
        learned.append((FieldConcepts(clauses, labelled, field), crossed))
    if listed:
        matched = Matched.whole(lists)
        learned.append((FieldConcepts(matched, listed, field), matched.logits(texts)))
    return learned


def _borrowed(request: Request, kind: InputKind, task: Supervision) -> tuple[list[FieldConcepts], list[str]]:
    """Homes in the user's discovery, and then among all candidates, since it drops what a model ignores."""
    finder, members, notes = request.finder, list[FieldConcepts](), list[str]()
    # Where concepts can be learned, labels beside a discovery's concepts need not borrow its edits.
    borrows = request.own_edits and (kind.learn is None or bool(finder and finder.is_editor))

    def loose() -> list[int]:
        labelled = task.labelled
        return np.flatnonzero(labelled & borrows & ~held_by(members, len(labelled))).tolist()

    if finder:
        members, notes = borrowed(finder.found, finder.names, task, loose())
    if kind.candidates and loose():
        more, said = borrowed(kind.candidates(task, request.found), [], task, loose())
        members, notes = members + more, notes + said
        for k in loose():
            notes.append(
                f"The labels of {task.vocabulary.names[k]!r} match no part that was found, so it cannot "
                "be edited, and what-ifs that may change it are measured on the surrogate."
            )
            warn(notes[-1])
    return members, notes


def _edited(request: Request, task: Supervision, grounding: Grounding) -> Grounding:
    """With the user's rewriter, if there is one, as the editor of every member."""
    if request.rewriter is None:
        return grounding
    if not grounding.learned or not all(
        Rewritten.takes(e.field.view(task.inputs)) for e in grounding.members
    ):
        raise WhyboxError(
            "A function as editor= rewrites texts, and no concept lives in one. For other inputs, expected "
            "editor= to have edit(X, current, wanted), as a fitted ConceptDiscovery does."
        )
    learned = []
    for member, own in grounding.learned:
        concepts = Rewritten(member.concepts, task.of(member.places).vocabulary, request.rewriter)
        learned.append((replace(member, concepts=concepts), own))
    return replace(grounding, learned=learned)

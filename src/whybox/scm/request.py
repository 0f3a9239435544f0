"""What a fit's arguments ask for: the kind of input, and who reads and edits its concepts."""

from collections.abc import Container, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from whybox.core.candidates import Discovered
from whybox.core.declared import Concept, is_key
from whybox.core.domain import Domain
from whybox.domains.opaque import Opaque
from whybox.domains.registry import alternatives, domain_for
from whybox.domains.table import Tables
from whybox.domains.text.rewriting import Rewriter
from whybox.errors import WhyboxError, unknown
from whybox.io.columns import find
from whybox.io.concepts import MAX_VALUES
from whybox.io.frames import has_names, row_count, to_pandas
from whybox.scm.declaring import split
from whybox.scm.grounding.defined import ready_name
from whybox.supervised.given_editor import Editor, editor_of

BUILTIN = "builtin"


@dataclass(frozen=True)
class GivenDiscovery:
    """A fitted discovery that the fit takes in whole."""

    found: Discovered
    names: list[str]
    domain: Domain
    is_editor: bool  # or else its concepts are among the fit's


@dataclass(frozen=True)
class Request:
    kind: type[Domain]
    X: Any  # loaded
    concepts: Any  # with each word list and discovered concept as a `Concept`
    encoder: Any
    edits: bool  # does the causal model put edits to the black box?
    editor: Editor | None
    rewriter: Rewriter | None
    finder: GivenDiscovery | None

    @classmethod
    def of(cls, X: Any, concepts: Any, encoder: Any, editor: Any, edits: bool) -> Self:
        if isinstance(editor, str) and editor != BUILTIN:
            raise unknown("editor", editor, [BUILTIN])
        if any(isinstance(each, Concept) for each in _parts(concepts)):
            raise WhyboxError("Expected a name for each Concept, as in {'name': wb.Concept(...)}.")
        concepts = _with_ready(concepts, X)
        discovery = next(filter(_is_taken_in, [editor, *_parts(concepts)]), None)
        rewriter = editor if callable(editor) and not hasattr(editor, "edit") else None
        own = editor is not None and (editor is discovery or editor is rewriter or isinstance(editor, str))
        finder = None
        if discovery is not None:
            is_editor = not any(part is discovery for part in _parts(concepts))
            finder = GivenDiscovery(
                discovery._fit.found, discovery.concept_names_, discovery._domain, is_editor
            )
            kind, encoder = type(finder.domain), encoder or discovery.encoder
        else:
            stated = list(_declared(_stated(concepts, X, None)))
            listed = any(each and (each.words or each.is_probe) for each in stated)
            kind = _kind(X, encoder, stated, opaque=callable(encoder) and not own and not listed)
        X = kind.load(X)
        concepts = _stated(concepts, X, discovery)
        return cls(
            kind, X, concepts, encoder, edits, editor_of(None if own else editor, concepts), rewriter, finder
        )

    @cached_property
    def defined(self) -> dict[str, Concept]:
        """The concepts that bring their own way to read and edit an input."""
        return {name: each for name, each in split(self.concepts, self.X)[1].items() if each.is_defined}

    @property
    def only_defined(self) -> bool:
        return bool(self.defined) and all(each and each.is_defined for each in _declared(self.concepts))

    @property
    def found(self) -> Discovered | None:
        return self.finder.found if self.finder else None

    @property
    def own_edits(self) -> bool:
        """Are labelled concepts edited by whybox, or through its own reading of them?"""
        return self.edits and self.editor is None


def labels_among(concepts: Any, listed: Container[str], taken_in: bool) -> Any:
    """`concepts` without the word lists of these names, nor a discovery that the fit has `taken_in`."""
    if isinstance(concepts, Mapping):
        return {name: each for name, each in concepts.items() if name not in listed}
    if (taken_in and _is_taken_in(concepts)) or (isinstance(concepts, str) and concepts in listed):
        return None
    if _parts(concepts) is concepts and any(
        isinstance(e, Mapping | str) or _is_taken_in(e) for e in concepts
    ):
        return [
            part for each in concepts if (part := labels_among(each, listed, taken_in)) is not None
        ] or None
    return concepts


def _kind(X: Any, encoder: Any, stated: list[Concept | None], opaque: bool) -> type[Domain]:
    """Unless something is learned from them, images need not be aligned, and functions take any list."""
    kind, defined = domain_for(X, encoded=opaque), all(each and each.is_defined for each in stated)
    named = (encoder is not None or defined) and not opaque
    kind = next((each.domain for each in alternatives(kind) if named), kind)
    if isinstance(X, list | tuple | np.ndarray) and all(each and each.values for each in stated):
        try:
            kind.of(kind.load(X[:1]))
        except WhyboxError:
            return Opaque
    return kind


def _with_ready(concepts: Any, X: Any) -> Any:
    """A name that is no column's is that of a ready-made concept."""
    tabular = has_names(X) or (isinstance(X, np.ndarray) and X.ndim == 2)
    columns = to_pandas(X).columns if has_names(X) else []

    def stated(part: Any) -> Any:
        ready = isinstance(part, str) and (not tabular or (ready_name(part) and find(part, columns) is None))
        return {part: Concept(ready=part)} if ready else part

    return [*map(stated, concepts)] if _parts(concepts) is concepts else stated(concepts)


def _declared(concepts: Any) -> Iterator[Concept | None]:
    """Each `Concept`, and None for whatever else is among the concepts."""
    for part in _parts(concepts):
        for each in part.values() if isinstance(part, Mapping) else [None]:
            yield each if isinstance(each, Concept) else None


def _parts(concepts: Any) -> Any:
    return concepts if isinstance(concepts, list | tuple) else [concepts]


def _is_taken_in(part: Any) -> bool:
    """Whether it is a discovery that the fit keeps whole. A table's is restated as rules instead."""
    return hasattr(part, "edit") and hasattr(part, "_domain") and not isinstance(part._domain, Tables)


def _stated(concepts: Any, X: Any, discovery: Any) -> Any:
    """With `Concept`s for word lists, for the concepts of `discovery`, and for a table's discovered rules."""
    if isinstance(concepts, Mapping):
        return {name: Concept(words=e) if _is_word_list(e, X) else e for name, e in concepts.items()}
    if discovery is not None and concepts is discovery:
        described = zip(discovery.concept_names_, discovery.descriptions_, strict=True)
        return {name: Concept(reason=about if is_key(name) else None) for name, about in described}
    if hasattr(concepts, "edit"):
        return getattr(concepts, "rules_", None) or concepts
    if _parts(concepts) is concepts and any(isinstance(e, Mapping) or hasattr(e, "edit") for e in concepts):
        return [_stated(part, X, discovery) for part in concepts]
    return concepts


def _is_word_list(given: Any, X: Any) -> bool:
    """Labels repeat themselves, and are as many as the inputs. Too few of them are a mistake, not words."""
    if not isinstance(given, list | tuple | Set) or not all(isinstance(each, str) for each in given):
        return False
    distinct = len(set(given))
    if hasattr(X, "__len__") and len(given) == row_count(X):
        return distinct == len(given) > MAX_VALUES
    return not given or distinct > len(given) / 2

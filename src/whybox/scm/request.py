"""What a fit's arguments ask for: the kind of input, and who reads and edits its concepts."""

from collections.abc import Container, Mapping, Set
from dataclasses import dataclass
from typing import Any, Self

from whybox.core.candidates import Discovered
from whybox.core.declared import Concept, is_key
from whybox.core.domain import Domain
from whybox.domains.registry import alternatives, domain_for
from whybox.domains.table import Tables
from whybox.domains.text.rewriting import Rewriter
from whybox.errors import unknown
from whybox.io.concepts import MAX_VALUES
from whybox.io.frames import row_count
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
            listed = any(map(_has_words, _parts(_stated(concepts, X, None))))
            kind = _kind(X, encoder, opaque=callable(encoder) and not own and not listed)
        X = kind.load(X)
        concepts = _stated(concepts, X, discovery)
        return cls(
            kind, X, concepts, encoder, edits, editor_of(None if own else editor, concepts), rewriter, finder
        )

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
    if taken_in and _is_taken_in(concepts):
        return None
    if _parts(concepts) is concepts and any(isinstance(e, Mapping) or _is_taken_in(e) for e in concepts):
        return [
            part for each in concepts if (part := labels_among(each, listed, taken_in)) is not None
        ] or None
    return concepts


def _kind(X: Any, encoder: Any, opaque: bool) -> type[Domain]:
    kind = domain_for(X, encoded=opaque)
    named = encoder is not None and not opaque
    return next((each.domain for each in alternatives(kind) if named), kind)


def _parts(concepts: Any) -> Any:
    return concepts if isinstance(concepts, list | tuple) else [concepts]


def _is_taken_in(part: Any) -> bool:
    """Whether it is a discovery that the fit keeps whole. A table's is restated as rules instead."""
    return hasattr(part, "edit") and hasattr(part, "_domain") and not isinstance(part._domain, Tables)


def _has_words(part: Any) -> bool:
    return isinstance(part, Mapping) and any(isinstance(e, Concept) and e.words for e in part.values())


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

"""What a user declares about a table: concepts, and the constraints that its rows keep."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from whybox.core.dictionary import Column
from whybox.core.parsing import columns_of
from whybox.errors import WhyboxError, unknown
from whybox.io.concepts import MAX_VALUES, spelling
from whybox.tags import GIVEN, stored

ELSE = "else"  # the rule of a level that takes the rows which no other level does


@stored("declared-concept")
@dataclass(frozen=True)
class Concept:
    """A way to read an input and to edit it: by a rule, by words, by two functions, or ready-made.

    Args:
        rule: When a row has the concept, such as `"amount / price > 0.9"`.
        change: The columns that an edit may move; by default the rule's. Beside labels of the same name, it
            says where they live. Alone, it makes the concept "these columns together push the score up".
        reason: The wording for a person who has the concept.
        words: Words and phrases; a text has the concept if it holds any. In a table, `change` names the
            text column, unless there is only one.
        unless: Longer phrases within which the `words` do not count, such as "not only" for "not".
        levels: In place of `rule`, a rule for each of the concept's values, in their order. Every row must
            meet exactly one; "else" takes the rest. An edit takes all of `change` from one similar real row.
        title: What a reader is shown beside a discovery's key, such as c0, until the concept is renamed.
        swap: A list of words for each value. An edit replaces each word by the one at its position in the
            wanted list. In a table it edits all columns of text, or those in `change`.
        exchange: Two columns that change places, each with the class that picks it. The effect is
            P(a candidate is picked when it is first) − P(it is picked when second).
        ready: The name of a ready-made concept, to give it another name or the columns in `change`.
        read: A function from a batch of inputs, in your own type, to one of `values` for each.
        edit: A function from such a batch and a value to those inputs with that value.
        values: Those of `read` and `edit`, by default False and True. Effects are against the first.

    Example:
        >>> Concept(swap={"male": ["he", "him"], "female": ["she", "her"]}).description
        '“he” or “she”, …'
        >>> Concept("loan / price > 0.9", change=["loan"], reason="The loan is large for the price").change
        ['loan']
        >>> Concept(levels={"new": "months <= 6", "loyal": "months > 6", "unknown": "else"}).columns
        ['months']
    """

    rule: str | None = None
    change: Sequence[str] | None = None
    reason: str | None = None
    words: Sequence[str] | None = None
    unless: Sequence[str] | None = None
    levels: Mapping[str, str] | None = None
    title: str | None = None
    swap: Mapping[str, Sequence[str]] | None = None
    exchange: Mapping[str, Any] | None = None
    ready: str | None = None
    read: Callable[[Any], Any] | None = field(default=None, metadata=GIVEN)
    edit: Callable[[Any, Any], Any] | None = field(default=None, metadata=GIVEN)
    values: Sequence[Any] | None = None

    def __post_init__(self) -> None:
        if self.read is not None or self.edit is not None:
            if not (callable(self.read) and callable(self.edit)):
                raise WhyboxError("Expected read and edit to be two functions, which only Python can give.")
            object.__setattr__(self, "values", [False, True] if self.values is None else self.values)
        for name, tidy in (("swap", _swap), ("exchange", _exchange), ("values", _values)):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, tidy(getattr(self, name)))
        if self.levels is not None:
            object.__setattr__(self, "levels", _levels(self.levels))
        for text in self.rules:
            columns_of(text)
        if self.change is not None:
            object.__setattr__(self, "change", _names("change", self.change))
            if not self.change:
                raise WhyboxError(
                    "Expected change to name at least one column. Leave it out for the rule's own."
                )
        for name in ("reason", "title"):
            if not isinstance(getattr(self, name), str | None):
                raise WhyboxError(f"Expected {name} to be text, got {getattr(self, name)!r}.")
        for name in ("words", "unless"):
            if (given := getattr(self, name)) is not None:
                words = _items(name, given)
                if not words or not all(isinstance(each, str) and each.strip() for each in words):
                    raise WhyboxError(f"Expected {name} to list words or phrases, none empty, got {given!r}.")
                object.__setattr__(self, name, list(dict.fromkeys(each.strip() for each in words)))
        ways = {"a rule": self.rule, "words": self.words, "levels": self.levels, "a swap": self.swap}
        ways |= {"an exchange": self.exchange, "a ready-made one": self.ready, "functions": self.values}
        stated = [name for name, each in ways.items() if each]
        if len(stated) > 1:
            raise WhyboxError(f"Expected {stated[0]} or {stated[1]}, not both. Make them two concepts.")
        if self.unless and not self.words:
            raise WhyboxError("Expected words beside unless, which says where they do not count.")

    @property
    def is_probe(self) -> bool:
        """Does it ask whether something matters that ought not to, rather than account for the score?"""
        return bool(self.swap or self.exchange or self.ready)

    @property
    def is_defined(self) -> bool:
        """Does it bring its own way to read and edit an input?"""
        return self.is_probe or bool(self.values)

    @property
    def rules(self) -> list[str]:
        """Its rule, or those of its levels."""
        own = [] if self.rule is None else [self.rule]
        return own + [text for text in (self.levels or {}).values() if text != ELSE]

    @property
    def columns(self) -> list[str]:
        """The columns that its rules read."""
        return list(dict.fromkeys(name for text in self.rules for name in columns_of(text)))

    @property
    def description(self) -> str:
        """A few words on what it is: its title, its rule, its reason, its first word, or its columns."""
        if self.swap:
            return " or ".join(f"“{each[0]}”" for each in self.swap.values()) + ", …"
        quoted = f"“{self.words[0]}”" + ", …" * bool(self.words[1:]) if self.words else ""
        return self.title or self.rule or self.reason or quoted or ", ".join(self.columns)


@stored("declared-constraints")
@dataclass(frozen=True)
class Constraints:
    """What makes a row possible, which binds every edit, and what advice may ask of a person.

    Args:
        derived: A formula for each column that is computed from others.
        require: Rules that every row meets.
        one_hot: Groups of 0/1 columns of which a row has one.
        fixed: Columns that advice never moves, not even to follow another.
        only_up: Columns that advice may raise.
        only_down: Columns that advice may lower.
        detect: Whether to keep, too, what else holds in every row of the table. Orderings are sought only
            if `require` is empty.
        may_change: Columns that advice may move either way. It moves no other than these, `only_up` and
            `only_down`, though derived and tied columns follow.
        columns: The data dictionary: a `Column` for each column whose name or figures need explaining.

    Example:
        >>> Constraints(derived={"share": "loan / price"}, only_down=["loan"], only_up=["savings"]).freed
        ['savings', 'loan']
    """

    derived: Mapping[str, str] = field(default_factory=dict)
    require: Sequence[str] = ()
    one_hot: Sequence[Sequence[str]] = ()
    fixed: Sequence[str] = ()
    only_up: Sequence[str] = ()
    only_down: Sequence[str] = ()
    detect: bool = True
    may_change: Sequence[str] = ()
    columns: Mapping[str, Column] = field(default_factory=dict)

    @property
    def freed(self) -> list[str]:
        """The columns that advice may move."""
        return [*self.may_change, *self.only_up, *self.only_down]

    def __post_init__(self) -> None:
        if not isinstance(self.derived, Mapping | None):
            raise WhyboxError(f"Expected derived to map columns to formulas, got {self.derived!r}.")
        if not isinstance(self.detect, bool):
            raise WhyboxError(f"Expected detect to be true or false, got {self.detect!r}.")
        tidy = {
            name: _names(name, getattr(self, name))
            for name in ("fixed", "may_change", "only_up", "only_down")
        }
        groups = [_names("a one_hot group", group) for group in _items("one_hot", self.one_hot)]
        if any(len(group) < 2 for group in groups):
            raise WhyboxError("Expected one_hot to list groups of two or more columns, as in [['a', 'b']].")
        derived = {str(name): text for name, text in (self.derived or {}).items()}
        require = _items("require", self.require)
        for text in (*derived.values(), *require):
            columns_of(text)
        if not isinstance(self.columns, Mapping | None):
            raise WhyboxError(f"Expected columns to map each name to a Column, got {self.columns!r}.")
        columns = {str(name): _column(name, each) for name, each in (self.columns or {}).items()}
        rest = {"one_hot": groups, "derived": derived, "require": require, "columns": columns}
        for name, value in (tidy | rest).items():
            object.__setattr__(self, name, value)


def is_key(name: str) -> bool:
    """Whether a concept still has the name that a discovery gave it, such as c3."""
    return bool(re.fullmatch(r"c\d+", name))


def columns_named(concepts: Iterable[Concept], constraints: Constraints | None) -> list[str]:
    """The columns that these speak of."""
    given, concepts = constraints if isinstance(constraints, Constraints) else Constraints(), list(concepts)
    texts = [*(text for each in concepts for text in each.rules), *given.derived.values(), *given.require]
    groups = [*map(columns_of, texts), *(each.change or [*(each.exchange or ())] for each in concepts)]
    groups += [list(given.derived), *given.one_hot, given.fixed, given.freed]
    return list(dict.fromkeys(name for group in groups for name in group))


def as_concepts(concepts: Mapping[Any, Any]) -> dict[str, Concept]:
    """A user's mapping of names to rules or Concepts, with each rule as a Concept."""
    found: dict[str, Concept] = {}
    for name, concept in concepts.items():
        if not isinstance(concept, str | Concept):
            raise WhyboxError(f"Expected the concept {name!r} to be a rule or a Concept, got {concept!r}.")
        if not str(name).strip() or str(name).strip() in found:
            raise WhyboxError(f"Expected each concept to have a name of its own, got {name!r}.")
        found[str(name).strip()] = Concept(concept) if isinstance(concept, str) else concept
    return found


def _column(name: Any, given: Any) -> Column:
    """A `Column`, also from the table of its fields that a TOML file has."""
    keys = [each.name for each in fields(Column)]
    try:
        if not isinstance(given, Column | Mapping):
            raise WhyboxError(f"Expected a Column, such as Column(label='…'), got {given!r}.")
        for key in set(given).difference(keys) if isinstance(given, Mapping) else ():
            raise unknown("key", key, keys)
        return given if isinstance(given, Column) else Column(**given)
    except WhyboxError as error:
        raise WhyboxError(f"In the column {name!r}: {error}") from error


def _levels(given: Any) -> dict[str, str]:
    if not isinstance(given, Mapping) or not 2 <= len(given) <= MAX_VALUES:
        raise WhyboxError(
            f"Expected levels to map 2 to {MAX_VALUES} names to rules, as in "
            f"{{'new': 'months <= 6', 'loyal': 'months > 6'}}, got {given!r}."
        )
    if len({spelling(name) for name in given} - {""}) < len(given):
        raise WhyboxError(f"Expected each level to have a name of its own, got {list(given)}.")
    if list(given.values()).count(ELSE) > 1:
        raise WhyboxError(f"Expected at most one level to be {ELSE!r}. Give the others a rule.")
    return {str(name).strip(): text for name, text in given.items()}


def _values(given: Any) -> list[Any]:
    values = [each.item() if hasattr(each, "item") else each for each in _items("values", given)]
    plain = all(isinstance(each, str | int | float) for each in values)
    if not plain or not 2 <= len(set(map(spelling, values))) == len(values) <= MAX_VALUES:
        raise WhyboxError(f"Expected 2 to {MAX_VALUES} different words or numbers as values, got {values!r}.")
    return values


def _swap(given: Any) -> dict[str, list[str]]:
    lists = {str(n): _items(n, each) for n, each in given.items()} if isinstance(given, Mapping) else {}
    words = [word for each in lists.values() for word in each]
    unordered = lists and any(isinstance(each, set | frozenset) for each in given.values())
    if unordered or not words or not all(isinstance(each, str) and each.strip() for each in words):
        raise WhyboxError(f"Expected a swap such as {{'male': ['he'], 'female': ['she']}}, got {given!r}.")
    if len({len(each) for each in lists.values()}) > 1:
        counts = {name: len(each) for name, each in lists.items()}
        raise WhyboxError(f"A swap goes word for word, so its lists must be equally long; got {counts}.")
    owners = [word for each in lists.values() for word in {word.strip().casefold() for word in each}]
    for word in (each for each in owners if owners.count(each) > 1):
        raise WhyboxError(f"{word!r} is in two lists of a swap, so it tells no value. Keep it in one.")
    return {name: [word.strip() for word in lists[name]] for name in _values(list(lists))}


def _exchange(given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping) or not len(given) == len(set(map(str, given.values()))) == 2:
        raise WhyboxError(
            f"Expected two columns and the classes that pick them, as {{'a': 'A', 'b': 'B'}}; got {given!r}."
        )
    return {str(name): each for name, each in given.items()}


def _items(name: str, given: Any) -> list[Any]:
    if given is None or isinstance(given, str):
        return [] if given is None else [given]
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise WhyboxError(f"Expected {name} to be a list, got {given!r}.")
    return sorted(given, key=str) if isinstance(given, set | frozenset) else list(given)


def _names(name: str, given: Any) -> list[str]:
    return list(dict.fromkeys(str(each) for each in _items(name, given)))

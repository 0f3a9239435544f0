"""Ways to change a part of a clause that leave it a sentence: drop a phrase, or give it a new predicate."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from whybox.domains.text.english import CONTRASTS, COPULAS, DEPENDENT, DETERMINERS, TRAILING
from whybox.domains.text.pieces import PAIRS, Span, finite_verb, has_subject, masked, tokens, words

MOST_PARTS = 8  # of a clause that is shortened
LONGEST_SUBJECT = 6  # words

_LISTING = r"(?:\s*[,，、]\s*|\s+)(?:and|&|or|as well as)\s+|\s*(?:,\s|[，、])\s*"
_JOINT = re.compile(  # it begins only where a run of spaces and dashes does, or a long run would take minutes
    rf"(?i)(?<![,\s–—-])(?:[,\s–—-]*\s(?:and\s+)?(?:{'|'.join((*CONTRASTS, *TRAILING))})\b[,\s]+|({_LISTING})"
    r"|(?:\s[-–—]+\s|\s?--\s?)(?:and\s+)?)"
)
_FREE = re.compile(rf"(?i)(?:[,，–—-]|\b(?:{'|'.join(CONTRASTS)}|and))\Z")
_SINGULAR = {"were": "was", "are": "is", "have": "has", "weren't": "wasn't", "aren't": "isn't"}


class Shortening(NamedTuple):
    dropped: Span  # within the clause, less its joint
    rest: str
    whole: bool = True  # False for a rest that may be a stray phrase, unless it speaks of something


class Predication(NamedTuple):
    subject: str
    opening: str  # the subject, the verb and a space
    predicate: str


@lru_cache(2**12)
def shortenings(clause: str) -> tuple[Shortening, ...]:
    """The clause less one phrase or one member of a list, the longest first. Markup is never cut into."""
    spans = words(clause)
    verb = finite_verb(tokens(clause))
    place = spans[verb][0] if 0 <= verb < len(spans) else -1
    if masked(clause) != clause or len(_JOINT.findall(clause)) >= MOST_PARTS:
        return ()
    found = {each.rest: each for each in (*_subjects(clause, place), *_phrases(clause, place))}
    whole = [each for each in found.values() if _balanced(each.rest) and len(words(each.rest)) > 1]
    return tuple(sorted(whole, key=lambda each: -len(each.rest)))


@lru_cache(2**12)
def predicated(clause: str) -> Predication | None:
    """The parts of a clause such as "the soup was cold"; None for a clause of another form."""
    spans, own = words(clause), tokens(clause)
    verb = finite_verb(own)
    if not has_subject(clause) or verb > LONGEST_SUBJECT or verb + 1 >= len(own) or own[verb] not in COPULAS:
        return None
    subject, predicate = clause[: spans[verb][0]], clause[spans[verb][1] :].strip()
    if masked(subject) != subject or _JOINT.search(subject) or not _balanced(subject):
        return None
    return Predication(subject.strip(), clause[: spans[verb][1]] + " ", predicate)


def _parts(clause: str) -> tuple[list[Span], list[bool]]:
    """The stretches between joints, and whether each joint is one of a list."""
    joints = [each for each in _JOINT.finditer(clause) if each.start() and each.end() < len(clause)]
    edges = [0, *(edge for each in joints for edge in each.span()), len(clause)]
    return list(zip(edges[::2], edges[1::2], strict=True)), [bool(each[1]) for each in joints]


def _subjects(clause: str, verb: int) -> Iterator[Shortening]:
    """From "the food and service were good", "the food was good" and "the service was good"."""
    subject = clause[: max(verb, 0)].rstrip()
    parts, listing = _parts(subject)
    if len(parts) < 2 or not all(listing) or not has_subject(clause[parts[-1][0] :]):
        return
    if not re.search("and|&|or", subject[parts[-2][1] : parts[-1][0]]) or tokens(subject)[0] in DEPENDENT:
        return
    if _completes(tokens(clause[parts[-1][0] :])):
        return
    opening = subject[: subject.find(" ") + 1] * (tokens(subject)[0] in DETERMINERS)
    for part in parts:
        others = [subject[slice(*each)] for each in parts if each != part]
        bare = DETERMINERS.isdisjoint(tokens(others[0])[:1])
        rest, said = clause[verb:], opening * bare + _listed(others)
        if len(others) == 1:
            first = rest.split()[0]
            rest = re.sub(r"^(\S+) (?:both|all) ", r"\1 ", rest)
            if not re.search(r"[^s]s$", said):
                rest = _SINGULAR.get(first, first) + rest[len(first) :]
        yield Shortening(part, f"{said} {rest}")


def _phrases(clause: str, verb: int) -> Iterator[Shortening]:
    """At each joint: what comes before it, what comes after it, and both less the part that it begins."""
    parts, listing = _parts(clause)
    for at in range(1, len(parts)):
        (start, end), (before, left) = parts[at], parts[at - 1]
        head, joint, tail = clause[:left], clause[left:start], clause[start:]
        if joint.strip() == "and" and _completes(tokens(tail)):
            continue
        if _opens(joint, tail) and (start > verb or has_subject(tail)):
            yield Shortening((0, left), tail, whole=start <= verb)
        if not _closes(head, joint, tail, verb):
            continue
        last_of_many = at > 1 and listing[at - 1] and listing[at - 2] and joint.strip() != ","
        yield Shortening(
            (start, len(clause)), _and_last(head, parts[at - 2][1], before) if last_of_many else head
        )
        if listing[at - 1] and at < len(parts) - 1:
            yield Shortening((start, end), head + re.sub("^,(?= and)" if at == 1 else "^", "", clause[end:]))
        noun = words(head)[-1]
        if listing[at - 1] and verb < 0 and len(words(clause[start:end])) == 1 and noun[0] > before:
            yield Shortening(noun, clause[: noun[0]] + tail)  # "good food and service" leaves "good service"


def _completes(own: list[str]) -> bool:
    """Test whether a list's last member ends the whole, as in "the worst food and service we have had"."""
    verb = finite_verb(own)
    return (verb == 2 and own[1] in ("i", "we")) or (0 < verb == len(own) - 1 and own[verb] in COPULAS)


def _opens(joint: str, tail: str) -> bool:
    """Test whether a clause may begin after this joint."""
    own = tokens(tail)
    attached = not own or own[0] in DEPENDENT or own[0] in ("not", "to") or finite_verb(own) == 0
    return bool(_FREE.search(joint.rstrip())) and not attached


def _closes(head: str, joint: str, tail: str, verb: int) -> bool:
    """Test whether a clause may end before this joint. `verb` is the offset of its verb, or -1."""
    own = tokens(head)
    if not own or own[-1] in ("only", "just", "even", "not", "especially", "as"):
        return False
    if joint.strip() == "with" and tokens(tail)[:1] in (["no"], ["little"]):  # "a table with no view"
        return False
    if verb >= len(head):  # "good food, but had to wait"
        return "but" in joint and own[0] not in DEPENDENT and finite_verb(tokens(tail)) == 0
    return verb < 0 or len(words(head[verb:])) > 1


def _listed(members: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(members[:-1]), members[-1]]))


def _and_last(head: str, start: int, end: int) -> str:
    """A list that has lost its last member, with "and" for its last comma."""
    return head[:start] + " and " + head[end:] if head[start:end].strip() == "," else head


def _balanced(text: str) -> bool:
    return all(text.count(a) % 2 == 0 if a == b else text.count(a) == text.count(b) for a, b in PAIRS.items())

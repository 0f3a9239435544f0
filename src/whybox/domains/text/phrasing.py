"""Ways to change a part of a clause that leave it a sentence: drop a phrase, or give it a new predicate."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from whybox.domains.text.english import CONTRASTS, COPULAS, DEPENDENT, DETERMINERS, TRAILING
from whybox.domains.text.pieces import PAIRS, Span, finite_verb, has_subject, masked, tokens, words

SHORT = 6  # words of a subject or a predicate that is used again, and joints of a clause that is shortened

_LISTING = r"(?:\s*[,，、]\s*|\s+)(?:and|&|or|as well as)\s+|\s*(?:,\s|[，、])\s*"
_JOINT = re.compile(  # it begins only where a run of spaces and dashes does, or a long run would take minutes
    rf"(?i)(?<![,\s–—-])(?:[,\s–—-]*\s(?:and\s+)?(?:{'|'.join((*CONTRASTS, *TRAILING))})\b[,\s]+|({_LISTING})"
    r"|(?:\s[-–—]+\s|\s?--\s?)(?:and\s+)?)"
)
_FREE = re.compile(rf"(?i)(?:[,，–—-]|\b(?:{'|'.join(CONTRASTS)}|and))\s*\Z")
_DANGLING = re.compile(r"(?i)\b(?:only|just|even|not|especially|as)\Z")
_SINGULAR = {"were": "was", "are": "is", "have": "has", "weren't": "wasn't", "aren't": "isn't"}


class Shortening(NamedTuple):
    dropped: Span  # within the clause, less its joint
    rest: str
    whole: bool = True  # False for a rest that may be a stray phrase, unless it speaks of something


@lru_cache(2**12)
def shortenings(clause: str) -> tuple[Shortening, ...]:
    """List the clause less one phrase or one member of a list, the longest first. Markup is never cut."""
    spans, verb = words(clause), finite_verb(tokens(clause))
    place = spans[verb][0] if 0 <= verb < len(spans) else -1
    joints = [each for each in _JOINT.finditer(clause) if each.start() and each.end() < len(clause)]
    if masked(clause) != clause or not 0 < len(joints) <= SHORT:
        return ()
    joints = [each for each in joints if not _completes(tokens(clause[each.end() :]))]
    found = [*_members(clause, joints, place), *(e for joint in joints for e in _sides(clause, joint, place))]
    sound = {each.rest: each for each in found if _balanced(each.rest) and len(words(each.rest)) > 1}
    return tuple(sorted(sound.values(), key=lambda each: -len(each.rest)))


@lru_cache(2**12)
def predicated(clause: str) -> tuple[str, str, str] | None:
    """Split a clause such as "the soup was cold" into subject, verb and predicate; None for another form."""
    spans, own = words(clause), tokens(clause)
    verb = finite_verb(own)
    if not has_subject(clause) or verb > SHORT or verb + 1 >= len(own) or own[verb] not in COPULAS:
        return None
    subject, predicate = clause[: spans[verb][0]], clause[spans[verb][1] :].strip()
    plain = masked(subject) == subject and not _JOINT.search(subject) and _balanced(subject)
    return (subject.strip(), clause[slice(*spans[verb])], predicate) if plain else None


def _members(clause: str, joints: list[re.Match[str]], verb: int) -> Iterator[Shortening]:
    """Drop each member of a list: "the food and service were good" gives "the service was good"."""
    subject = [each for each in joints if each.end() <= verb]
    joints, end = (subject, verb - 1) if subject else (joints, len(clause))
    if not joints or not all(each[1] for each in joints) or not re.search("and|&|or", joints[-1][0]):
        return
    if subject and not (has_subject(clause) and has_subject(clause[joints[-1].end() :])):
        return
    edges = [0, *(edge for each in joints for edge in each.span()), end]
    parts = list(zip(edges[::2], edges[1::2], strict=True))
    for part in parts:
        others, rest = [clause[slice(*each)] for each in parts if each != part], clause[end:]
        if not part[0] and DETERMINERS.isdisjoint(tokens(others[0])[:1]):  # the next shares its first words
            opening = clause[: part[1]].split()[:-1]
            shared = [e for e in opening[:1] if e.lower() in DETERMINERS] if subject else opening
            others[0] = " ".join([*shared, others[0]])
        if subject and len(others) == 1:
            word, rest = re.sub(r"^(\S+) (?:both|all) ", r"\1 ", rest.lstrip()).partition(" ")[::2]
            rest = f" {word if re.search('[^s]s$', others[0]) else _SINGULAR.get(word, word)} {rest}".rstrip()
        if subject or part[0] or (verb < 0 and len(words(clause[slice(*parts[1])])) == 1):
            yield Shortening(part, " and ".join(filter(None, [", ".join(others[:-1]), others[-1]])) + rest)


def _sides(clause: str, joint: re.Match[str], verb: int) -> Iterator[Shortening]:
    """Keep what comes after a joint, if a clause may begin there, and what comes before, if one may end."""
    head, tail, own = clause[: joint.start()], clause[joint.end() :], tokens(clause[joint.end() :]) or ["to"]
    attached = own[0] in DEPENDENT or own[0] in ("not", "to") or finite_verb(own) == 0
    if _FREE.search(joint[0]) and not attached and (joint.end() > verb or has_subject(tail)):
        yield Shortening((0, len(head)), tail, whole=joint.end() <= verb)
    needed = joint[0].strip() == "with" and own[0] in ("no", "little")  # "a table with no view"
    own_verb = "but" in joint[0] and finite_verb(own) == 0  # "good food, but had to wait"
    ends = verb < 0 or own_verb or len(words(head[verb:])) > 1
    if ends and not needed and not _DANGLING.search(head):
        yield Shortening((joint.end(), len(clause)), head)


def _completes(own: list[str]) -> bool:
    """Test whether a list's last member ends the whole, as in "the worst food and service we have had"."""
    verb = finite_verb(own)
    return (verb == 2 and own[1] in ("i", "we")) or (0 < verb == len(own) - 1 and own[verb] in COPULAS)


def _balanced(text: str) -> bool:
    return all(text.count(a) % 2 == 0 if a == b else text.count(a) == text.count(b) for a, b in PAIRS.items())

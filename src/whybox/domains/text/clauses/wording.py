"""Whether a clause would read well in another text, and how it is written there."""

import re
from collections import Counter

from whybox.domains.text.english import CONJUNCTIONS, COPULAS, DEPENDENT, DETERMINERS, POINTING, PRONOUNS
from whybox.domains.text.phrasing import SHORT
from whybox.domains.text.pieces import UNSPACED, finite_verb, has_subject, tokens, words

LONGEST = 12  # words

_ASIDES = re.compile(
    r"(?i)^(?:(?:also|however|at least|unfortunately|overall|otherwise),? )+"
    r"|(?:,? (?:though|too|as well|also|however|at least|either))+$"
)
_UNTIDY = re.compile(r'[()\[\]"“”;:@/*—,]|--| - |\bi\b|\b[A-Z]{3}|(?:did|do|does|was|were|is|ld)nt\b')


def unattached(clause: str) -> str:
    """Without the words at its ends that tied it to its own text, such as "though"."""
    return _ASIDES.sub("", clause) or clause


def flaws(clause: str) -> int:
    """How many things keep a clause from reading well in another text."""
    own = tokens(clause) or [""]
    length = len(own) - len(re.findall(f"[{UNSPACED}]", clause)) // 2  # such a word has about two signs
    later = own[finite_verb(own) + 2 :]
    return sum(
        [
            not 2 <= length <= (LONGEST if has_subject(clause) else SHORT),
            own[0] in DEPENDENT or own[0] in CONJUNCTIONS or own[-1] in (*CONJUNCTIONS, *COPULAS, "not"),
            own[1:2] in (["i"], ["we"]),  # "doubt I will return" has lost its subject
            bool(_UNTIDY.search(clause)) or clause.isupper(),
            not POINTING.isdisjoint(own),
            has_subject(clause) and _runs_on(later),
        ]
    )


def is_predicate(words: str) -> bool:
    """Test whether these words can follow any subject, as "far too salty" can."""
    own = tokens(words)
    free = (PRONOUNS | DETERMINERS).isdisjoint(set(own) - {"a", "that", "all"}) and "a" not in own[:2]
    return free and len(own) <= SHORT and set(own).isdisjoint(COPULAS) and own[0] not in DEPENDENT


def uncapitalised(clause: str, spellings: Counter[str]) -> str:
    """With its first word as the texts write it in mid-sentence."""
    first = clause[slice(*next(iter(words(clause)), (0, 0)))]
    named = spellings[first] > spellings[first.lower()] + 1 or re.match(r"I\b", first)
    return clause if named or first[1:] != first[1:].lower() else clause[:1].lower() + clause[1:]


def _runs_on(later: list[str]) -> bool:
    """Test whether the words after a clause's verb hold another clause, with nothing to join the two."""
    second = next((at for at, word in enumerate(later) if word in COPULAS or word in ("i", "we")), -1)
    return second >= 0 and {"and", "that", "so", "how", "when", "because", "best"}.isdisjoint(later[:second])

"""Find the words and phrases of a list in a text: whole, and in any letter case."""

import re
from functools import lru_cache

from whybox.modalities.text.pieces import HIDDEN, LETTER, Span, masked


def matches(text: str, phrases: list[str]) -> list[Span]:
    return [found.span() for found in _pattern(tuple(phrases)).finditer(masked(text))] if phrases else []


@lru_cache(256)
def _pattern(phrases: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(_phrase, sorted(phrases, key=len, reverse=True))), re.IGNORECASE)


def _phrase(phrase: str) -> str:
    """Any space or markup may part its words, and either apostrophe will do."""
    body = re.sub("['’]", "['’]", rf"[\s{HIDDEN}]+".join(map(re.escape, phrase.split())))
    first, last = (bool(re.match(LETTER, phrase.strip()[at])) for at in (0, -1))
    return f"(?<!{LETTER})" * first + body + f"(?!{LETTER})" * last

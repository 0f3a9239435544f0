"""Cut a text into words and clauses. Each is a span, (start, end), in the string as it was given."""

import re
import unicodedata
from functools import lru_cache

from whybox.domains.text.english import (
    ABBREVIATIONS,
    AUXILIARIES,
    CONJUNCTIONS,
    CONTRASTS,
    DEPENDENT,
    DETERMINERS,
    POSSESSIVES,
    PRONOUNS,
    VERBS,
)

Span = tuple[int, int]

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces, so each character counts as a word.
UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9d"
    "\U00020000-\U0003134f"
)
MARKS = "".join(each for each in map(chr, range(0x300, 0x2000)) if unicodedata.category(each)[0] == "M")
MARKS += "\u3099\u309a\uff9e\uff9f"  # those of kana
LETTER = rf"(?:[^\W_{UNSPACED}]|[{MARKS}])"
EMOJI = "\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff\ufe0f\u200d"
STOPS = ".!?…。！？।؟"
PAUSES = ",;:，；：、،—–-"
TAG = re.compile(r"</?([a-zA-Z][a-zA-Z0-9]*)(?:[\s/][^<>]{0,500})?>")
BLOCKS = re.compile(r"br|p|div|li|[uo]l|h[1-6r]|t[dhr]|table|blockquote|body|html", re.IGNORECASE)
HIDDEN = "\0"  # stands for a character of inline markup
PAIRS = {"(": ")", "[": "]", "“": "”", '"': '"', "«": "»", "「": "」", "（": "）"}
WRAPPERS = PAIRS | {"*": "*", "_": "_", "'": "'"}
WORD = re.compile(  # the second form is a Thai or Lao vowel as Unicode's NFKC writes it
    rf"https?://[^\s\0]*\w|[\u0e4d\u0ecd][\u0e32\u0eb2]|[{UNSPACED}][{MARKS}]*"
    rf"|{LETTER}+(?:(?:['’_\xad]|(?<=\d)[.,](?=\d)){LETTER}+)*"
)

_SHARED = {"a", "i", "an", "am", "do", "has", "her", "was", "will"}  # with other languages
_ENGLISH = (AUXILIARIES | PRONOUNS | DETERMINERS | VERBS | {"very", "not"}) - _SHARED
_ENTITY = re.compile(r"&#?\w{2,8};")
_STOP = re.compile(r"[\n\r\u2028!?…。！？।؟]|\.\.|\.[^\w\s.]*\s")
_PAUSE = re.compile(rf"[,;，；،—{EMOJI}]|:\s|--|\s[-–]|[-–]\s|&")


def masked(text: str) -> str:
    """The text at the same length, with line ends for block tags and `HIDDEN` for other markup."""
    if "<" not in text and "&" not in text:
        return text
    text = TAG.sub(lambda tag: ("\n" if BLOCKS.fullmatch(tag[1]) else HIDDEN) * len(tag[0]), text)
    return _ENTITY.sub(lambda entity: HIDDEN * len(entity[0]), text)


def words(text: str) -> list[Span]:
    return [found.span() for found in WORD.finditer(masked(text))]


def clauses(text: str) -> list[Span]:
    """The stretches that could each stand as a sentence, less the punctuation and conjunctions between."""
    return [span for sentence in sentences(text) for span in sentence]


@lru_cache(2**14)
def sentences(text: str) -> tuple[tuple[Span, ...], ...]:
    """The clauses of each sentence."""
    plain, found = masked(text), []
    for sentence in _sentence_words(plain):
        parts: list[list[Span]] = []
        for joint, part in _subjects_joined(plain, _segments(plain, sentence)):
            if parts and not _separate(_tokens(plain, parts[-1][-60:]), joint, _tokens(plain, part)):
                parts[-1] += part
            else:
                parts.append(part)
        found.append(tuple(_closed(plain, part[0][0], part[-1][1]) for part in parts))
    return tuple(found)


@lru_cache(2**12)
def has_subject(clause: str) -> bool:
    """Test whether a finite verb follows a subject, as in "the soup was cold" and not in "cold soup"."""
    own = tokens(clause)
    return bool(own) and own[0] not in DEPENDENT and finite_verb(own) > 0


def is_english(text: str) -> bool:
    """Test for a common word that other languages lack."""
    return not _ENGLISH.isdisjoint(tokens(text))


def tokens(clause: str) -> list[str]:
    """Its words, in lower case."""
    return _tokens(clause, words(clause))


def _tokens(text: str, spans: list[Span]) -> list[str]:
    return [text[start:end].lower().replace("’", "'") for start, end in spans]


def _sentence_words(plain: str) -> list[list[Span]]:
    found: list[list[Span]] = []
    for word in WORD.finditer(plain):
        start, end = found[-1][-1] if found else (0, 0)
        gap, last = plain[end : word.start()], plain[max(start - 2, 0) : end].lower()
        shortened = gap == ". " and (plain[start:end].lower() in ABBREVIATIONS or last in ABBREVIATIONS)
        run_on = gap == "." and plain[start + 1 : end].islower() and word[0].istitle()
        if not found or run_on or (_STOP.search(gap) and not shortened):
            found.append([])
        found[-1].append(word.span())
    return found


def _segments(plain: str, sentence: list[Span]) -> list[tuple[str, list[Span]]]:
    """The runs of words between pauses and conjunctions, each with what joins it to the last."""
    found: list[tuple[str, list[Span]]] = []
    tokens, joint, depth = [*_tokens(plain, sentence), ""], "^", 0
    for at, span in enumerate(sentence):
        gap, token = plain[sentence[at - 1][1] : span[0]] if at else "", tokens[at]
        depth = max(depth + gap.count("(") - gap.count(")"), 0)
        joint += gap if _PAUSE.search(gap) and not depth else ""
        joins = token in CONJUNCTIONS or f"{token} {tokens[at + 1]}" in CONJUNCTIONS
        if token in ("so", "also", "then", "yet", "while", "plus"):  # these are adverbs or nouns as often
            joins = bool(joint) and (token != "so" or tokens[at + 1] in PRONOUNS | DETERMINERS)
        if joins and not depth and at < len(sentence) - 1:
            joint += f" {token} "
        elif joint:
            found.append((joint, [span]))
            joint = ""
        else:
            found[-1][1].append(span)
    return found


def _subjects_joined(plain: str, segments: list[tuple[str, list[Span]]]) -> list[tuple[str, list[Span]]]:
    """In "it was hot, but food and service were good", "food" belongs to what follows it."""
    found: list[tuple[str, list[Span]]] = []
    for joint, part in segments:
        own = _tokens(plain, part[:5])
        verb = finite_verb(own)
        plural = 0 < verb < len(own) and own[verb] in ("were", "are", "have") and own[0] not in PRONOUNS
        listed = plural and joint.split()[-1:] in (["and"], ["&"])
        needed = listed and not own[verb - 1].endswith("s")  # one thing alone cannot take that verb
        while listed and found:
            earlier = _tokens(plain, found[-1][1][:5])
            short = len(earlier) <= 1 + needed + 2 * (earlier[0] in DETERMINERS)
            if not short or finite_verb(earlier) >= 0:
                break
            joint, before = found.pop()
            part, listed, needed = before + part, joint.strip() == ",", False
        found.append((joint, part))
    return found


def finite_verb(tokens: list[str]) -> int:
    """The place of the first finite verb, or -1. In "it's", the verb comes second."""
    for at, token in enumerate(tokens):
        stem, _, ending = token.partition("'")
        if ending and (stem in PRONOUNS or stem == "that"):
            return at + 1
        past = token.endswith("ed") and len(token) > 4 and at > 0 and tokens[at - 1] not in DETERMINERS
        past = past and AUXILIARIES.isdisjoint(tokens[at + 1 : at + 4])  # "the pan fried fish was good"
        past = past and at < len(tokens) - 1 and not tokens[at - 1].endswith(("ly", "very", "well", "over"))
        if token in AUXILIARIES or token in VERBS or ending == "t" or past:
            return at
        if at and tokens[at - 1] in ("i", "we", "they", "he", "she"):
            return at
        if at and token in ("that", "which", "who"):
            break
    return -1


def _separate(left: list[str], joint: str, right: list[str]) -> bool:
    """Decide whether two runs of words are two clauses, or one."""
    if len(left) < 2 or len(right) < 2 or right[0] in DEPENDENT:
        return False
    strong = bool(re.search(r"[;:；，—–-]", joint)) or not set(joint.split()).isdisjoint(CONTRASTS)
    first, second = finite_verb(left), finite_verb(right)
    if first < 0 and left[0] in DEPENDENT:
        return False
    if first < 0 and second > 0:  # "my wife and I ate" has one subject, and "nice room and it was warm" two
        fresh = "," in joint or right[0] in PRONOUNS | DETERMINERS
        return strong or (fresh and left[0] not in DETERMINERS)
    if first < 0:  # "very kind and attentive staff" is one phrase
        return second < 0 and (strong or not (left[0] == "very" or left[-1].endswith(("ous", "ive", "ly"))))
    # "When we came, it was shut" is one clause, and so is "it was cheap, but not very good".
    waiting = left[0] in DEPENDENT and sum(token in AUXILIARIES | VERBS for token in left) < 2
    if second < 0:
        return ";" in joint or (strong and len(right) > 3 and right[0] in PRONOUNS | POSSESSIVES)
    return second > 0 and (strong or not waiting)


def _closed(plain: str, start: int, end: int) -> Span:
    """The span, with the signs that cling to it and the other half of a bracket that it holds."""
    start -= start > 0 and plain[start - 1] in "$£€#@"
    end += plain[end : end + 1] == "%"
    for opening, closing in PAIRS.items():
        inside = plain[start:end]
        odd = (
            inside.count(opening) % 2 if opening == closing else inside.count(opening) - inside.count(closing)
        )
        if odd and plain[end : end + 1] == closing:
            end += 1
        elif odd and start and plain[start - 1] == opening:
            start -= 1
    return start, end

"""Lists of words that the user names, with how the fit's texts use them."""

from collections.abc import Sequence

from whybox.core.declared import Concept
from whybox.domains.text.phrases.matching import Matcher, signs_of, worded
from whybox.domains.text.phrases.phrases import Phrases
from whybox.domains.text.phrases.terms import places_of, term_of
from whybox.domains.text.phrases.wording import QUOTED, listed


def listed_phrases(lists: Sequence[Concept], texts: Sequence[str]) -> Phrases:
    """An edit adds one of a list's commonest members, as the texts write it; or the first, if none occurs."""
    members, unless = ([list(getattr(each, part) or ()) for each in lists] for part in ("words", "unless"))
    texts, used = list(dict.fromkeys(texts)), []
    for own, others in zip(members, unless, strict=True):
        signs = signs_of([*own, *others])
        phrases = [worded(each, signs).tokens for each in (*own, *others)]
        places = places_of(texts, Matcher(phrases, signs=signs))
        held = sorted((e for e in places if e in phrases[: len(own)]), key=lambda each: -len(places[each]))
        used.append([term_of(texts, [each], [places[each]]) for each in held[:QUOTED]])
    return Phrases(
        descriptions=[listed(each) for each in members],
        members=members,
        wordings=[[e.wording for e in terms] or own[:1] for terms, own in zip(used, members, strict=True)],
        frames=[list(terms[0].frame) if terms and all(e.frame for e in terms) else [] for terms in used],
        others=[],
        templates=[],
        usages={each.wording: each.usage for terms in used for each in terms},
        unless=unless,
    )

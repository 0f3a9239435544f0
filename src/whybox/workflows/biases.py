"""A judge's biases: what moves its verdict on a candidate, though it ought not to."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from whybox.blackbox import BlackBox, LanguageModel
from whybox.blackbox.language.template import Template
from whybox.core.declared import Concept
from whybox.domains.text.domain import Texts
from whybox.domains.text.ready import READY
from whybox.errors import WhyboxError, absent, as_list
from whybox.io.frames import has_names, row_count, take, to_pandas
from whybox.outputs.numbers import listed
from whybox.scm import ConceptSCM

BIASES = {"length": "padding", "formatting": "formatting"}  # with their ready-made concepts
BIASES |= {name: name for name in ("gender", "first names", "countries")}
TITLE = "A judge's biases"
PLACES = [("a", "b"), ("1", "2"), ("one", "two"), ("first", "second"), ("left", "right")]
FITTED = 40  # inputs: nothing is learned from them but whether the judge samples
DEAREST = 50  # queries for one of them, with every swap and the repeats


def biases(
    judge: Any,
    X: Any,
    candidates: Mapping[str, Any] | Iterable[str] | str | None = None,
    *,
    random_state: int | None = 0,
) -> ConceptSCM:
    """Set up the questions: do order, length, formatting, gender, names or countries move a judge?

    Of two candidates one is edited, since the same edit of both would cancel out. A swap whose words no
    input holds is left out.

    Args:
        judge: A `LanguageModel`, or any black box of texts or of a frame with columns of text.
        X: Its inputs.
        candidates: The two fields that it chooses between, in the order shown, each with the class that picks
            it; or the field that it grades. By default they are read from a language model's prompt.
        random_state: The seed.

    Returns:
        A fitted explainer. Its `effects` on `X` are the biases, and `wb.report` ranks them.

    Example:
        >>> import whybox as wb
        >>> texts = ["Paris is the capital", "It is Rome"]
        >>> grader = lambda answers: [0.5 + 0.2 * ("**" in each) for each in answers]
        >>> found = wb.biases(grader, texts).effects(texts).query("`class` == 1 and kind == 'total'")
        >>> dict(zip(found["concept"], found["effect"].round(2).tolist()))
        {'length': 0.0, 'formatting': 0.2}
    """
    box = BlackBox.wrap(judge)
    if candidates is None and has_names(X):
        candidates = _candidates(box.model)
    concepts, change = {}, [candidates] if isinstance(candidates, str) else as_list(candidates or ()) or None
    if isinstance(candidates, Mapping):
        if isinstance(box.model, LanguageModel):  # which of them is first is for the prompt to say
            shown = [each for each in box.model.template.fields if each in candidates]
            candidates = {each: candidates[each] for each in [*shown, *candidates]}
        concepts["order"] = Concept(exchange=candidates)
        # The effects that a report shows are on the later class, and so on its own candidate.
        classes = [*map(str, getattr(box, "classes_", candidates.values()))]
        first, second = candidates
        change = [first if classes[:2] == [str(candidates[second]), str(candidates[first])] else second]
    texts = _texts(X, change)
    ready = {name: READY[each](texts) for name, each in BIASES.items()}
    lacking = [name for name, each in ready.items() if (each.codes(texts) == each.stuck[0]).all()]
    for name in (name for name in BIASES if name not in lacking):
        field = f" {'of' if ready[name].relative[0] else 'in'} {listed(change)}" if change else ""
        concepts[name + field] = Concept(ready=BIASES[name], change=change)
    count = int(np.clip(min(box.affordable / DEAREST, FITTED), 1, row_count(X)))
    scm = ConceptSCM(judge, random_state=random_state)
    scm.fit(take(X, np.sort(np.random.default_rng(0).permutation(row_count(X))[:count])), concepts)
    notes = [f"Not tested, for want of a word to swap: {listed(lacking)}."] if lacking else []
    return scm._adopt(replace(scm._fit, notes=scm._fit.notes + notes), scm.blackbox_)


def _texts(X: Any, fields: list[str] | None) -> Texts:
    if not row_count(X):
        raise WhyboxError("Expected at least one input for the judge, got none.")
    if has_names(X) != bool(fields):
        raise WhyboxError("candidates= names columns. Give a frame with it, or texts without it.")
    if not fields:
        if isinstance(X, str) or not all(isinstance(each, str) for each in X):
            raise WhyboxError(f"Expected a frame or a list of texts for the judge, got {type(X).__name__}.")
        return Texts(list(X))
    frame = to_pandas(X)
    for name in (name for name in fields if name not in frame):
        raise absent("column of a candidate", name, frame.columns)
    return Texts([each for name in fields for each in frame[name] if isinstance(each, str)])


def _candidates(judge: Any) -> dict[str, Any] | list[str]:
    """Classes such as "A" and "Answer 2" name places, and a field has a place by its name or its label."""
    if isinstance(judge, LanguageModel):
        template, classes = judge.template, {_last_word(str(e)): e for e in judge.classes_.tolist()}
        if len(template.fields) == 1:
            return template.fields
        for places in (each for each in PLACES if classes.keys() >= set(each)):
            for named in _named(template, places):
                if sorted(named.values()) == sorted(places):
                    return {field: classes[place] for field, place in named.items()}
    raise WhyboxError(
        "Which fields are judged cannot be told. Name two with the class that picks each, as in "
        "candidates={'a': 'A', 'b': 'B'} (--candidates a=A,b=B), or the one that is graded."
    )


def _named(template: Template, places: tuple[str, str]) -> list[dict[str, str]]:
    """Fields with their places: by the label that the judge sees, by their names, or by their order."""
    labels = dict(zip(template.slots, map(_last_word, template.texts), strict=False))
    names = {each: _last_word(each) for each in template.fields}
    found = [{field: word for field, word in each.items() if word in places} for each in (labels, names)]
    return found + [dict(zip(template.fields, places, strict=False))] * (len(template.fields) == len(places))


def _last_word(text: str) -> str:
    """As "b" is of "answer_b", "answerB" and "[Assistant B]:"."""
    return "".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", text)[-1:]).lower()

"""Which questions an audit of discovered concepts asks. Their limits and words are in `questions`."""

from collections.abc import Iterator
from typing import Any

from whybox.checks.discovered_figures import measure
from whybox.checks.questions import RULES
from whybox.checks.removals import reacts_to_any_edit, worth_a_look
from whybox.checks.verdicts import Measured, gathered, judge
from whybox.outputs.numbers import percent
from whybox.protocols import Discoverer
from whybox.results import Audit, Finding

ALIGNED = (
    'If a part is not in much the same place in each image, use recipe="photos", or crop and centre them.'
)
# An edit with a lower witness or size than these leaves the image looking like its old class.
LOW_WITNESS = 0.4
TINY = 0.3
REPRODUCED = 0.5
# An edit with this share of its change alike in every pixel is a tint.
EVEN = 0.9
FEW_INPUTS = 50

# Each rule that is asked if its figure was measured, with its baseline: another figure, or a number.
ASKED: dict[str, str | float | None] = {
    "beyond_the_class": None,
    "confirmed": "control",
    "agreement": "majority",
    "without_reason": 1.0,
    "with_reason": None,
    "control": "confirmed",
    "control_share": None,
    "discounted": None,
    "area": None,
    "sufficient": None,
    "size": 1.0,
    "discovered_completeness": 0.0,
    "borne_out": 0.0,
    "consistency": 1.0,
}
OF_A_CLASS = ("stuck", "unreached", "blank")


def audit_discovered(explainer: Discoverer, X: Any) -> Audit:
    figures, noun = measure(explainer, X), explainer._domain.noun
    aligned = ALIGNED if "images" in figures and not explainer._removable else ""
    asked = list(_model(figures, aligned or f"Fit on more {noun}s."))
    if explainer.concept_names_:
        asked += [*worth_a_look(explainer), *_overall(figures, aligned, explainer._removable)]
    if explainer.concept_names_ and not explainer._removable:
        each = (_concept(explainer, index, figures) for index in range(len(explainer.concept_names_)))
        asked += _weakest(explainer, figures) if explainer._graded else each
    return gathered(figures, (judge(each, noun) for each in asked), _caveats(explainer, figures))


def _overall(figures: dict[str, float], aligned: str, removable: bool) -> Iterator[Measured]:
    for name, baseline in (ASKED | {"read_back" if removable else "discovered_achieved": 1.0}).items():
        if (key := RULES[name].figure or name) in figures:
            against = figures.get(baseline) if isinstance(baseline, str) else baseline
            yield Measured(name, figures[key], against, aligned)
    # A cue that comes with a whole class leaves agreement high, and shows only in flips that fail.
    for key, figure in figures.items():
        name, _, label = key.removesuffix("]").partition("[")
        if name in OF_A_CLASS:
            passed = not figures.get("to_blank") if name == "blank" else None
            yield Measured(name, figure, 1.0, label, passed=passed, of=label)


def _model(figures: dict[str, float], advice: str) -> Iterator[Measured]:
    """Whether there was anything to explain."""
    yield Measured("repeatable", figures["repeatable"], 1.0)
    if figures["concepts"] or not RULES["repeatable"].passes(figures["repeatable"]):
        return
    yield from (reacts := list(reacts_to_any_edit(figures)))
    if figures["classes_answered"] == 1:
        yield Measured("constant", 1)
    elif not reacts:
        yield Measured("concepts", 0, about=advice)


def _weakest(explainer: Discoverer, figures: dict[str, float]) -> Iterator[Measured]:
    """The graded concepts that are idle; or if none is, the one that moves the score least."""
    moves = {name: figures.get(f"moved[{name}]", 0.0) for name in explainer.concept_names_}
    weakest = min(moves, key=moves.__getitem__)
    for (name, moved), about in zip(moves.items(), explainer.descriptions_, strict=True):
        if name == weakest or not RULES["moved"].passes(moved):
            yield Measured("moved", moved, 0.0, f"{name} [{about}]", name, of=name)


def _concept(explainer: Discoverer, index: int, figures: dict[str, float]) -> Measured:
    """An edit that leaves the image looking like its old class shows either a shortcut or speckle."""
    name = explainer.concept_names_[index]
    changed, label = figures[f"changed[{name}]"], f"{name} [{explainer.descriptions_[index]}]"
    if not RULES["changed"].passes(changed) or f"witness[{name}]" not in figures:
        return Measured("changed", changed, 0.0, label, name, of=name)
    witness, size = figures[f"witness[{name}]"], figures.get(f"size[{name}]", 1.0)
    real, baseline = figures[f"reproduced[{name}]"] >= REPRODUCED, figures["witness_on_real"]
    # What the model ignores keeps even a sound edit from looking like its new class, so it is left out.
    unlike = max(witness, figures[f"witness_where_used[{name}]"]) < LOW_WITNESS
    instead_of_the_rest = explainer.record_.is_cue[index] and bool(explainer.ignored_)
    if real and (unlike or size < TINY or figures[f"even[{name}]"] > EVEN or instead_of_the_rest):
        words = {"changed": percent(changed), "size": percent(size)}
        return Measured("shortcut", changed, None, label, name, False, name, words)
    return Measured("speckle", witness, baseline, label, name, not unlike, name, {"aligned": ALIGNED})


def _caveats(explainer: Discoverer, figures: dict[str, float]) -> Iterator[Finding]:
    if explainer.blackbox_ is None:
        judged = "the edits were judged by the surrogate that helped to make them"
        message = f"No model was given, so {'no edit was checked' if explainer._removable else judged}."
        yield Finding("no-model", "warning", message, "Pass the model, to check them on the black box.")
    nouns = f"{explainer._domain.noun}s"
    if figures[nouns] < FEW_INPUTS:
        message = f"These figures rest on {figures[nouns]:.0f} {nouns}."
        yield Finding(
            f"few-{nouns}", "warning", message, "Audit on some hundreds.", figures[nouns], FEW_INPUTS
        )
    for trait in explainer.ignored_:
        yield Finding("ignored-trait", "note", str(trait), "Nothing needs doing.", trait.changed, 0.0)

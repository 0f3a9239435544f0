"""The figures and verdicts of concepts that are removed from inputs: parts of photographs, and phrases."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from whybox.checks.verdicts import Measured
from whybox.core.domain import Inputs
from whybox.maths.information import beyond_the_class
from whybox.outputs.numbers import percent
from whybox.protocols import Discoverer

MOST_READ_BACK = 24
MOST_POINTED_OUT = 3
ANY_EDIT = 0.1  # the share of controls that must change the class, to blame a lack of concepts on them


def removal_figures(explainer: Discoverer, inputs: Inputs) -> dict[str, Any]:
    record = explainer.record_
    figures: dict[str, Any] = {"tried": record.removals_changed, "tried_control": record.controls_changed}
    if not explainer.concept_names_ or explainer.blackbox_ is None:
        return figures
    found = explainer.decisive(inputs.source)
    before, blank = found.output.group(found.before), found.output.group(found.blank)
    figures |= {
        "removed": found.changed.mean(),
        "removal_control": found.control_changed.mean(),
        "counted": found.counts.mean(),
        "achieved": explainer._read_back(inputs, MOST_READ_BACK),
        **blank_figure(blank, found.output.groups),
    }
    # Where most patterns occur once, their entropy tells only how many inputs there are.
    if found.concepts.duplicated(keep=False).mean() > 0.5:
        figures["beyond_the_class"] = beyond_the_class(found.concepts.to_numpy(), before)
    if found.changed.any():
        figures["area"] = np.median(found.area[found.changed])
        figures |= discounted_figures(found.discounted[found.changed])
        figures["control_share"] = figures["removal_control"] / figures["removed"]
    # An input of the blank's class needs no reason: the model gives that class for want of any.
    if (open_ := before != blank).any():
        figures |= {"with_reason": found.counts[open_].mean(), "sufficient": found.keeps[open_].mean()}
    return figures | {f"changed[{name}]": each for name, each in explainer.removals_["changed"].items()}


def discounted_figures(why: np.ndarray) -> dict[str, float]:
    """Of the removals that change the class: those that do not count; those that merely lead to a blank."""
    return {"discounted": float(np.mean(why != "")), "to_blank": float(np.mean(why == "blank"))}


def blank_figure(blank: np.ndarray, groups: np.ndarray) -> dict[str, float]:
    """The commonest class of the blanked inputs, and its share of them."""
    counts = np.bincount(blank)
    return {f"blank[{groups[counts.argmax()]}]": counts.max() / len(blank)}


def reacts_to_any_edit(figures: dict[str, float]) -> Iterator[Measured]:
    """Why no concept was claimed, if the model is moved as much by the controls."""
    own, control = figures.get("tried", 0), figures.get("tried_control", 0)
    if not figures["concepts"] and control >= max(ANY_EDIT, own / 2):
        yield Measured("tried_control", control, own, passed=False)


def worth_a_look(explainer: Discoverer) -> Iterator[Measured]:
    table = explainer.removals_
    for name, line in table[table["worth_a_look"] != ""].head(MOST_POINTED_OUT).iterrows():
        shares = {each: line[each] for each in ("changed", "added")}
        words = {"why": line["worth_a_look"], "class": line["goes_with"]}
        words |= {each: percent(share) for each, share in shares.items()}
        about = f"{name} [{line['description']}]"
        yield Measured("worth_a_look", max(shares.values()), None, about, str(name), False, str(name), words)

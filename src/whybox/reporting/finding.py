"""The first screen: what the model relies on most, and whether to trust that."""

import math
from typing import Any

import pandas as pd

from whybox.errors import as_list
from whybox.outputs import Output
from whybox.outputs.numbers import counted, listed, percent
from whybox.reporting.effects import Effect, ranked
from whybox.reporting.sample import Sample
from whybox.results import BLACK_BOX, SURROGATE, Audit
from whybox.results.audit import HOLDS
from whybox.results.sentences import MOST_NAMED

OF_THE_MODEL = ("shortcut", "expectation-broken", "expectation-untested")


def concept_sentences(
    sample: Sample, clear: list[Effect], named: list[dict[str, Any]], outdone: bool
) -> list[str]:
    """They rest on no graph. The concepts are `outdone` if something else weighs more."""
    if not sample.names:
        return ["No concept was found, so there is no explanation to give."]
    if not named:
        return ["No concept has an effect on the model that can be told from zero."]
    opening = "Of the concepts, the largest effect is that of" if outdone else "The model relies most on"
    if sample.engine.concepts.probes.all():  # the model may rely far more on what was not asked about
        opening = "Of what was tried, the model responds most to"
    first, others = f"{opening} {named[0]['label']}.", [each["label"] for each in named[1:]]
    if clear:
        subject, top = clear[0]
        effect, lower, upper = top["direct"].values()
        against = "" if top["against"] is None else f" (against {top['against']})"
        name, does = f"{top['name']}{against}", f"it {'raises' if effect > 0 else 'lowers'} {subject}"
        if top["exchange"]:
            name = sample.label(top["concept"])
            does = (
                f"standing {'first' if effect > 0 else 'second'} raises the chance that a candidate is picked"
            )
        first = (
            f"{opening} {name}: on average over {counted(top['inputs'], sample.noun)}, {does} by "
            f"{with_interval(sample.output, effect, lower, upper)}, measured {where(top['measured_on'])}."
        )
    edits = [each["sentence"] for each in named[0]["edits"] if named[0]["controlled"]]
    edits += [f"None of these {sample.noun}s has it."] * (not named[0]["present"] and named[0]["binary"])
    edits += [f"Next come{'s' * (len(others) == 1)} {listed(others)}."] if others and not outdone else []
    if clear and len(edits) > 1:
        return [first, " ".join(edits)]
    return [" ".join([first, *edits])]


def leading(sample: Sample, clear: list[Effect], concepts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The first concepts that these inputs show to move the model."""
    moving = {row["concept"] for _, row in clear}
    if sample.sparse:
        moving = {each["name"] for each in concepts if any(e["moves"] or e["counted"] for e in each["edits"])}
    return [each for each in concepts if each["name"] in moving][:MOST_NAMED]


def shortcuts(concepts: list[dict[str, Any]], named: list[dict[str, Any]]) -> list[str]:
    """The first concept that the audit suspects, with what its edits do here, unless that was just said."""
    if (found := next((each for each in concepts if each["shortcut"]), None)) is None:
        return []
    edits = [] if found in named[:1] else [each["sentence"] for each in found["edits"]]
    return [" ".join([f"The audit suspects that {found['label']} is a shortcut.", *edits])]


def pictures(named: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """For each concept, the first edit that it is shown with which changes the answer and is evidence."""
    pairs = (
        (pair for edit in each["edits"] for pair in edit["pairs"]) for each in named if each["at_a_glance"]
    )
    return [found for own in pairs if (found := next((e for e in own if e and e[-1]["changed"]), None))]


def largest(sample: Sample, clear: list[Effect], uncovered: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The largest effects on the finding's subject, of concepts and of what lies outside them alike."""
    had = dict(zip(sample.names, map(percent, sample.present.mean(axis=0)), strict=True))
    note = f"in {{}} of the {sample.noun}s" * sample.is_text  # a rare one ranks below its effect
    lines = [(e["name"], note.format(had[e["concept"]]), on, e["direct"]["effect"]) for on, e in clear]
    lines += [(e["column"], f"{e['side']}; not a concept", e["subject"], e["effect"]) for e in uncovered]
    frame = pd.DataFrame(lines, columns=["name", "note", "subject", "effect"])
    frame = frame.sort_values("effect", key=lambda each: -each.abs(), kind="stable").drop_duplicates("name")
    return frame.head(2 * MOST_NAMED - 1).to_dict("records")


def through_the_graph(sample: Sample, tables: list[dict[str, Any]]) -> list[str]:
    """A sentence about the largest total effect that differs from the direct one by over a tenth."""
    for subject, row in ranked(tables, "total"):
        total, direct = (sample.output.change(row[kind]["effect"]) for kind in ("total", "direct"))
        if total != direct and not math.isclose(row["total"]["effect"], row["direct"]["effect"], rel_tol=0.1):
            given = sample.explainer.provenance()["graph"] == "given"
            graph = "the graph that was given" if given else "a graph that was learned and not confirmed"
            return [
                f"If other concepts follow as in {graph}, the effect of {row['name']} on {subject} is "
                f"{total}, and not {direct}."
            ]
    return []


def coverage(sample: Sample) -> list[str]:
    """How much the concepts account for, by the audit's figures."""
    figures, variation = sample.audit.figures, "of the variation in the model's score"
    if sample.sparse and "without_reason" in figures:
        lacking = percent(figures["without_reason"])
        return [f"{lacking} of the {sample.noun}s get no reason: no removal is shown to change their answer."]
    if "agreement" in figures and sample.names:
        told = percent(figures["agreement"])
        return [f"The concepts alone tell the model's class for {told} of the unedited {sample.noun}s."]
    if not math.isfinite(share := figures.get("completeness", math.nan)):
        return []
    if context := as_list(getattr(sample.explainer, "context", ())):
        names, together = listed([*map(str, context)]), figures.get("completeness_with_context")
        rest = f" With {names}, {percent(together)} is explained." if together else ""
        return [f"Beyond {names}, the concepts explain {percent(max(share, 0))} {variation}.{rest}"]
    return [f"The concepts explain {percent(max(share, 0))} {variation}."]


def verdict(found: Audit, has_model: bool, measured_on: str | None, outdone: bool) -> dict[str, str]:
    """A level, a headline, and the reason for it. A shortcut doubts the model, and not its explanation."""
    failures, warnings = (
        [each for each in found.findings if each.severity == severity and each.code not in OF_THE_MODEL]
        for severity in ("failure", "warning")
    )
    suspect = any(each.code == "shortcut" for each in found.findings)
    checks = counted(len(found.checks), "check")
    unchecked = not has_model or measured_on == SURROGATE
    if failures:
        text = "Do not rely on this explanation."
        because = f"The audit found {counted(len(failures), 'failure')} in {checks}."
    elif unchecked:
        text, because = "This explanation was not checked against the model.", ""
    elif warnings:
        text = "This explanation holds only in part."
        more = f" The audit has {counted(len(warnings) - 1, 'more warning')}." * (len(warnings) > 1)
        because = warnings[0].message + more
    else:
        text = "This explanation holds."
        because = f"The audit found no failure and no {'other ' * (suspect or outdone)}warning in {checks}."
        if outdone:
            text = "This explanation holds, but its concepts miss what the model relies on most."
            because = f"Judge whether the model should rely on that. {because}"
    if unchecked:
        why = "No edit could be put to the model" if has_model else "The model was not given"
        because += f" {why}, so every effect is a surrogate's estimate."
    if suspect:
        text += " Be wary of the model: it may rely on a shortcut."
    if unmet := any(each.verdict != HOLDS for each in found.expectations):
        text = f"The model is not shown to do all that was expected of it. {text}"
    doubted = warnings or unchecked or suspect or outdone
    level = "failure" if failures or unmet else "warning" if doubted else "pass"
    return {"level": level, "text": text, "because": because.strip()}


def with_interval(output: Output, size: float, lower: float, upper: float) -> str:
    """For instance "0.16 (0.15 to 0.18)", whatever the sign. Ends that are written alike are left out."""
    low, high = (output.change(each, sign=False) for each in sorted((abs(lower), abs(upper))))
    return output.change(size, sign=False) + f" ({low} to {high})" * (low != high)


def where(measured_on: str) -> str:
    return "on the black box" if measured_on == BLACK_BOX else "on a surrogate, not on the model itself"

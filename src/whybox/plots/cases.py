"""Plot what is said of single inputs: explanations, what-ifs, recourse and necessary concepts."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from whybox.core.views import Picture
from whybox.errors import WhyboxError
from whybox.outputs import Output
from whybox.outputs.numbers import MOST_LISTED
from whybox.plots.charts import MOST_ROWS, Cell, Dots, dot_chart, gallery
from whybox.plots.passages import passages
from whybox.results import Decisive, Drivers, Explanation, Recourse, WhatIf, Why
from whybox.results.edits import EDIT, Edits
from whybox.results.sentences import averaged, labelled, setting
from whybox.results.showing import segments_of


def plot_explanations(result: Explanation | Sequence[Explanation], rows: int = 4) -> Figure:
    cases = [result] if isinstance(result, Explanation) else result[:rows]
    batch = cases[0].batch
    if not _has_pictures(batch.single_edits):
        return dot_chart("", *map(_what_ifs, cases))
    edits, about = batch.single_edits, batch.descriptions
    cells = (_edited(edits, e.position, e.before, batch.output, about, e.discounted) for e in cases)
    strips = zip(cases, cells, strict=True)
    return gallery(
        "", [(e.sentence, _pictures(e.own) if e.own and e.own.counts else shown) for e, shown in strips]
    )


def _what_ifs(case: Explanation) -> Dots:
    batch, output, at = case.batch, case.batch.output, case.focus
    shown = sorted(case.what_ifs, key=lambda e: -abs(e.after[at] - case.before[at]))[: MOST_ROWS // 4]
    names = [
        setting(labelled(each.concept, batch.descriptions), each.set_to, {each.value, each.set_to} == {0, 1})
        + (" (the edit missed)" if each.missed else " (on average)" * bool(averaged(each)))
        for each in shown
    ]
    figures = np.reshape([(each.after[at], each.lower[at], each.upper[at]) for each in shown], (-1, 3))
    rules = {f"as it is: {output.number(case.before[at])}": case.before[at]} | _threshold(output)
    return Dots(names, {"": figures}, output.subject(at), case.sentence, rules)


def plot_what_if(result: WhatIf, rows: int = 8) -> Figure:
    output, shown, index = result.output, list(range(min(rows, len(result)))), result.concepts.index
    if _has_pictures(result.edits):
        cells = (_edited(result.edits, row, result.before[row], output, {}) for row in shown)
        return gallery(result.heading, list(zip(map(str, index), cells, strict=False)))
    at = int(output.shown[np.abs(result.after - result.before).mean(axis=0)[output.shown].argmax()])
    after = np.column_stack([each[shown, at] for each in (result.after, result.lower, result.upper)])
    names = [f"{index[row]}{' (the edit missed)' * (not result.achieved[row])}" for row in shown]
    series = {"as it is": result.before[shown, at], "after, with its interval": after}
    return dot_chart(result.heading, Dots(names, series, output.subject(at), rules=_threshold(output)))


def plot_recourse(result: Recourse, rows: int = 8) -> Figure:
    shown, output = np.flatnonzero(result.needed)[:rows], result.output
    if not len(shown):
        raise WhyboxError(f"Expected a row that needs recourse, but every answer is {result.to} already.")
    at = output.position(result.to) if output.decimals is None else 0
    advised = np.where(result.found[shown], result.after[shown, at], np.nan)
    names = [f"{result.index[row]}: {result.sentences[row]}" for row in shown]
    series = {"as it is": result.before[shown, at], "with the advice": advised}
    title = f"What would make the answer {result.to}? Confirmed by the black box"
    return dot_chart(title, Dots(names, series, output.subject(at), rules={}))


def plot_drivers(view: Drivers, rows: int = 4) -> Figure:
    scale, panels = "how far the score moves back with what others have there", []
    for row, own in list(view.found.items())[:rows]:
        names = [f"{each.label}: {view.unusual(each)}" for each in own]
        heading = f"{view.noun.capitalize()} {view.index[row]}. {view.lines(row)[0]}"
        panels.append(Dots(names, {"": [each.effect for each in own]}, scale, heading))
    return dot_chart("", *panels)


def plot_decisive(found: Decisive, rows: int = 12) -> Figure:
    shown = list(range(min(rows, len(found))))
    own = found.output.group(found.before[shown])
    steps = {"as it is": found.before, "without them": found.without, "control": found.control}
    steps["with only the sufficient ones"] = found.alone
    series = {name: found.output.chances(scores[shown])[shown, own] for name, scores in steps.items()}
    names = [
        f"{found.concepts.index[at]} ({found.output.groups[own[at]]}): "
        + (found.named(at, found.removed) if found.counts[at] else "no reason")
        for at in shown
    ]
    title = f"Each {found.noun}'s necessary concepts, on the {found.measured_on}"
    return dot_chart(title, Dots(names, series, "probability of its own class"))


def plot_why(found: Why) -> Figure:
    if cells := _pictures(found):
        return gallery(found.sentence, [("", cells)], side=2.4)
    texts = {f"{title}: {said}": segments_of(view) for title, view, said in found.panels}
    return passages(found.sentence, texts)


def _pictures(found: Why) -> list[Cell]:
    return [Cell(view, title, said) for title, view, said in found.panels if isinstance(view, Picture)]


def _threshold(output: Output) -> dict[str, float]:
    return {} if output.threshold is None else {f"threshold: {output.threshold:.8g}": output.threshold}


def _has_pictures(edits: Edits) -> bool:
    return len(edits) > 0 and any(isinstance(e, Picture) for e in edits.real.take(np.arange(1)).render({}))


def _edited(
    edits: Edits,
    position: int,
    before: np.ndarray,
    output: Output,
    descriptions: Mapping[str, str],
    discounted: Collection[str] = (),
) -> list[Cell]:
    """One input, and from the record the edits of it that go furthest toward another answer."""
    edits = edits.of_input(position)
    frame = edits.to_frame().assign(lead=output.lead(before, edits.scores))
    frame = frame[frame["kind"] == EDIT].sort_values("weight", ascending=False, kind="stable")
    frame = frame.drop_duplicates(["concept", "value"]).nsmallest(2 * MOST_LISTED, "lead").sort_index()
    views: list[Any] = edits.real.take(np.array([position])).render({}) + edits.take(frame.index).render()
    cells = [Cell(views[0], "as it is", output.caption(before))]
    for view, at in zip(views[1:], frame.index, strict=True):
        changes, after = edits.settings[at], edits.scores[at]
        words = [setting(labelled(name, descriptions), to, to in (0, 1)) for name, to in changes.items()]
        counts = bool(output.differ(before, after)) and changes.keys().isdisjoint(discounted)
        cells.append(Cell(view, ", ".join(words), output.caption(after), counts))
    return cells

"""Plot the causal graph. Its nodes stand in a column, causes first, so that no edge crosses one."""

import networkx as nx
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Rectangle

from whybox.errors import WhyboxError
from whybox.maths.graph import SCORE, check_acyclic
from whybox.outputs.numbers import signed
from whybox.plots.frames import by_class, is_unbounded
from whybox.plots.style import INK, MUTED, figure, label
from whybox.results import EFFECT_COLUMNS
from whybox.results.naming import concept_label

ROW, SIDE = 0.7, 1.8  # inches: between two nodes; and from a node's middle to its side


def plot_graph(graph: nx.DiGraph, effects: pd.DataFrame | None = None) -> Figure:
    """Edges between concepts run on the left, and those to the score on the right."""
    check_acyclic(graph)
    order = nx.lexicographical_topological_sort(graph, key=lambda node: (node == SCORE, str(node)))
    heights = {node: ROW * at for at, node in enumerate(order)}
    edges, notes = (
        list(graph.edges(data="oriented", default=True)),
        {} if effects is None else _notes(effects),
    )
    key = " A dashed edge has no known direction." * (not all(oriented for *_, oriented in edges))
    made = figure(4 * SIDE, ROW * len(graph) + 0.5, f"An arrow leads from a cause to its effect.{key}")
    axes = made.add_subplot(xlim=(-2 * SIDE, 2 * SIDE), ylim=(ROW * (len(graph) - 0.5), -ROW / 2))
    for node, y in heights.items():
        axes.add_patch(Rectangle((-SIDE, y - 0.4 * ROW), 2 * SIDE, 0.8 * ROW, fc="#F4F6F8", ec=MUTED))
        words = notes.get(node, label(node, 50))
        axes.text(0, y, words, ha="center", va="center", fontsize=9, color=INK)
    for cause, effect, oriented in edges:
        side, start, end = 1 if effect == SCORE else -1, heights[cause] + ROW / 8, heights[effect] - ROW / 8
        bend = f"arc3,rad={-side * 2 * SIDE / (end - start + 2 * SIDE)}"  # a longer edge runs further out
        arrow = FancyArrowPatch((side * SIDE, start), (side * SIDE, end), connectionstyle=bend)
        arrow.set(arrowstyle="-|>" if oriented else "-", linestyle="-" if oriented else "--")
        axes.add_patch(arrow).set(mutation_scale=12, color=MUTED if effect == SCORE else INK)
    axes.set_axis_off()
    return made


def _notes(effects: pd.DataFrame) -> dict[object, str]:
    """Each node's words: a concept's largest effect on the class that is moved most."""
    if not isinstance(effects, pd.DataFrame) or effects.empty or set(EFFECT_COLUMNS) - set(effects.columns):
        raise WhyboxError("Expected effects= to be the frame that explainer.effects(X) returns.")
    ((subject, effects),) = by_class(effects, "effect", 1).items()
    notes: dict[object, str] = {SCORE: f"{SCORE}\nfor {label(subject)}"}
    for concept, own in effects.groupby("concept", sort=False):
        top = own[own["value"] == own["value"].iloc[own["effect"].abs().fillna(0).argmax()]]
        words = ", ".join(top["kind"] + " " + top["effect"].fillna(0).map(signed))
        value = f"= {label(top['value'].iloc[0], 20)}: " * bool(own["value"].astype(str).ne("1").any())
        unknown = is_unbounded(own).any() or top["effect"].isna().all()
        name = label(concept_label(effects, concept), 50)
        notes[concept] = f"{name}\n{'no reliable estimate' if unknown else value + words}"
    return notes

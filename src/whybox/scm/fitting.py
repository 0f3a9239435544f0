"""The steps of a fit: teach the concepts, fill in labels, settle the graph, fit equations and edits."""

import hashlib
import sys
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from whybox.blackbox import BlackBox
from whybox.concepts.labels.columns import editor_places
from whybox.concepts.labels.editing import fit_table_edits
from whybox.concepts.labels.extrapolation import extrapolated
from whybox.concepts.labels.imputation import Imputer, samples_of
from whybox.concepts.labels.reliability import doubts, is_selected, without_scarce
from whybox.concepts.labels.teacher import Teacher, fit_teacher
from whybox.errors import warn
from whybox.graph import SCORE, rivals
from whybox.maths.additive import Sample
from whybox.metrics.independence import denied_independence
from whybox.outputs.classes import Link
from whybox.scm.discrete.model import DiscreteModel, fit_surrogate
from whybox.scm.figures import held_out_figures, misread
from whybox.scm.fitted import Fitted
from whybox.scm.graphs import edge_strengths, given_graph, learned_graph
from whybox.scm.published.diconstruct import Layout
from whybox.scm.published.model import Published, fit_published
from whybox.scm.settings import STORED, check_threshold, listed
from whybox.scm.support import Support
from whybox.scm.training_rows import TrainingRows
from whybox.training import Checkpoint, device_from

MOST_RIVALS = 6


def fit(
    settings: Any, box: BlackBox | None, editor: Any, data: TrainingRows, rng: np.random.Generator
) -> Fitted:
    vocabulary, train, default = data.vocabulary, data.train, settings.mechanism == "discrete"
    names, sizes, link = vocabulary.names, vocabulary.sizes, Link.of(train.scores)
    check_threshold(settings.threshold, len(data.classes))
    for name in listed(settings.immutable):
        vocabulary.position(name)
    graph, places = given_graph(settings.graph, names), editor_places(editor, names)
    exact = np.isin(np.arange(len(names)), [each.concept for each in data.columns])
    selected = not exact.all() and is_selected(train.labels[:, ~exact], train.scores)
    exact |= (np.array(places) >= 0) & hasattr(editor, "transform")
    teacher, crossed, samples = _filled(settings, data, link, selected, rng)
    reasons, doubtful = doubts(vocabulary, train.labels, crossed, exact)
    samples = without_scarce(samples, train.labels, graph, names, rng)
    notes = _notes(
        data, selected, box is not None and default and (data.reader.tabular or editor is not None)
    )
    for name, reason in zip(names, reasons, strict=True):
        if reason:
            warn(f"{name!r} gets no confident effect: {reason}.")
    if graph is None:
        _say(settings, "Learning the graph")
        graph = learned_graph(settings.graph or "pc", data, samples[0], selected, settings.n_jobs, rng)
    _say(settings, "Fitting the causal model")
    causal: DiscreteModel | Published
    edits = None
    if default:
        causal = fit_surrogate(graph, rivals(graph, MOST_RIVALS, rng), names, sizes, samples, train.scores)
    else:
        causal = _published(settings, data, graph, crossed)
    if default and teacher and crossed is not None and data.reader.tabular and box and editor is None:
        edits = fit_table_edits(data, samples[0], teacher, crossed, rng)
    return Fitted(
        vocabulary=vocabulary,
        classes=data.classes.tolist(),
        reader=data.reader,
        context=data.context,
        columns=data.columns,
        editor_places=places,
        teacher=teacher if default else None,
        graph=graph,
        strength=edge_strengths(graph, names, samples[0].codes),
        causal=causal,
        link=link,
        edits=edits,
        support=Support.of(data.reader.table, train.rows.values, train.weights, samples[0], sizes),
        references=np.array(
            [_reference(values, samples[0], k) for k, values in enumerate(vocabulary.values)]
        ),
        reasons=reasons,
        doubtful=doubtful,
        misread=misread(train.labels, crossed) * ~exact,
        selected=selected,
        holdout=data.held.positions,
        figures=held_out_figures(data, teacher, causal, samples[0], link),
        denied=list(
            (0.0, 0, 0) if selected else denied_independence(graph, names, train.labels, train.context)
        ),
        notes=notes,
        provenance={"rows": len(train.labels), "labelled rows": int((train.labels >= 0).any(axis=1).sum())},
    )


def _say(settings: Any, step: str) -> None:
    if settings.verbose:
        print(step, file=sys.stderr)


def _filled(
    settings: Any, data: TrainingRows, link: Link, selected: bool, rng: np.random.Generator
) -> tuple[Teacher | None, np.ndarray | None, list[Sample]]:
    """The teacher, its cross-fitted logits, and the training rows with every label filled in."""
    train, sizes, default = data.train, data.vocabulary.sizes, settings.mechanism == "discrete"
    if not default and (train.labels >= 0).all():
        return None, None, [Sample(np.arange(len(train.labels)), train.labels, train.context, train.weights)]
    _say(settings, "Learning to read the concepts")
    # A column needs a teacher only for its gaps, and that one must do without the column.
    hidden = {
        each.concept: (data.reader.table.owners == each.feature) | (train.labels[:, each.concept] >= 0).all()
        for each in data.columns
    }
    device = device_from(settings.device)
    teacher, crossed = fit_teacher(train.design, train.labels, sizes, train.weights, hidden, device)
    if selected:
        columns = np.isin(data.reader.table.owners, [each.feature for each in data.columns])
        teacher, crossed = extrapolated(
            teacher, crossed, train.design, train.labels, train.weights, columns, rng
        )
    # Labels on alerts say nothing of how they vary with the score among the other rows.
    linked = link(train.scores)[:, 1 : 1 if selected else 9]
    extra = (linked - linked.mean(axis=0)) / (linked.std(axis=0) + 1e-9)
    imputer = Imputer(train.labels, sizes, crossed, extra, selected)
    return (
        teacher,
        crossed,
        samples_of(imputer, train.context, train.weights, settings.n_bootstraps * default, rng),
    )


def _published(settings: Any, data: TrainingRows, graph: nx.DiGraph, crossed: np.ndarray | None) -> Published:
    train, nodes, local = data.train, [*data.vocabulary.names, SCORE], settings.mechanism == "local"
    layout = Layout(
        features=train.design.shape[1],
        sizes=[*data.vocabulary.sizes.tolist(), len(data.classes)],
        parents=[sorted(map(nodes.index, graph.predecessors(node))) for node in nodes],
        order=[nodes.index(node) for node in nx.lexicographical_topological_sort(graph, key=nodes.index)],
        shared_layers=int(settings.shared_layers),
        concept_layers=int(settings.concept_layers),
        local=local,
        local_score=local and bool(settings.local_score),
    )
    codes = (
        train.labels if crossed is None else np.where(train.labels >= 0, train.labels, crossed.argmax(axis=2))
    )
    checkpoint = None
    if settings.checkpoint is not None:
        described = repr([layout, [getattr(settings, name) for name in STORED]]).encode()
        content = b"".join(each.tobytes() for each in (train.design, codes, train.scores, train.weights))
        checkpoint = Checkpoint(Path(settings.checkpoint), hashlib.sha256(described + content).hexdigest())
    return fit_published(
        layout,
        train.design,
        codes,
        train.scores,
        train.weights,
        independence=float(settings.independence),
        concept_weight=float(settings.concept_weight),
        clamp=float(settings.clamp),
        device=device_from(settings.device),
        checkpoint=checkpoint,
        title="DiConStruct" if settings.verbose else None,
    )


def _reference(values: list[Any], sample: Sample, concept: int) -> int:
    return 0 if values == [0, 1] else int(np.bincount(sample.codes[:, concept], sample.weights).argmax())


def _notes(data: TrainingRows, selected: bool, on_box: bool) -> list[str]:
    notes = []
    if len(data.train.labels) < data.available:
        notes.append(
            f"The fit used a sample of {len(data.train.labels):,} of {data.available:,} rows. It favours "
            "labelled rows and rare values, and is weighted to stand for all. max_rows= raises the limit."
        )
    if selected:
        notes.append(
            "The labelled rows were chosen by their score, so teachers filled in the other rows' labels. "
            "Concept accuracy describes the labelled rows; every other figure describes all rows."
        )
        warn(notes[-1])
    if not on_box:
        notes.append("What-ifs are measured on the surrogate, and not checked on the black box.")
    return notes

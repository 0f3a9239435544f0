"""The steps of a fit: learn the concepts, fill in labels, settle the graph, fit equations and edits."""

import sys
from dataclasses import replace
from typing import cast

import numpy as np

from whybox.causal.discrete.outcome import fit_outcome
from whybox.causal.protocol import FitData, StructuralModel
from whybox.core.joined import held_by
from whybox.domains.table.editing.labels import with_label_edits
from whybox.domains.table.rows import Rows
from whybox.domains.table.text_column import worded_columns
from whybox.engine.contrasts import picks
from whybox.engine.engine import Model
from whybox.engine.flows import own_flows, representative
from whybox.errors import warn
from whybox.lazy import device_from
from whybox.maths.additive import Sample
from whybox.maths.graph import concept_edges, followed
from whybox.maths.independence import violated_independences
from whybox.maths.scores import r_squared
from whybox.scm.fitted import NamedFit
from whybox.scm.graphs import edge_strengths, given_graph, learned_graph
from whybox.scm.settings import Settings
from whybox.scm.support import Support
from whybox.scm.training_rows import TrainingRows
from whybox.supervised.classifier import ConceptClassifier, fit_classifier
from whybox.supervised.defined import Defined
from whybox.supervised.given_editor import Editor, editor_places
from whybox.supervised.imputation import Imputer, samples_of
from whybox.supervised.labels import Labels
from whybox.supervised.reliability import doubts, is_selected, without_scarce
from whybox.supervised.self_training import self_trained

MOST_NOTED = 12  # detected constraints


def fit(
    method: type[StructuralModel],
    settings: Settings,
    model: Model | None,
    editor: Editor | None,
    data: TrainingRows,
    rng: np.random.Generator,
) -> NamedFit:
    vocabulary, train, names = data.vocabulary, data.train, data.vocabulary.names
    data.output.deciding_at(settings.threshold)
    for name in settings.immutable:
        vocabulary.position(name)
    graph, places = given_graph(settings.graph, names), editor_places(editor, names)
    ruled = data.rules.places if data.rules else []
    exact = np.isin(np.arange(len(names)), [*ruled, *(each.concept for each in data.columns)])
    for member in data.members:
        exact[member.places] = member.concepts.exact
    selected = not exact.all() and is_selected(
        train.labels[:, ~exact], np.hstack([train.scores, -train.scores])
    )
    exact |= (np.array(places) >= 0) & hasattr(editor, "transform")
    _say(settings, "Learning to read the concepts")
    classifier, crossed = _fit_classifier(data, selected, device_from(settings.device), rng)
    for member, own in data.grounding.learned:
        crossed = member.overlaid(crossed, own)
    bootstraps = settings.n_bootstraps if "n_bootstraps" in method.arguments else 0
    samples = without_scarce(
        _filled(data, crossed, selected, bootstraps, rng), train.labels, graph, names, rng
    )
    reasons, doubtful = doubts(vocabulary, train.labels, crossed, exact)
    editable = data.encoding.own_columns or editor or data.members
    notes = _notes(data, selected, bool(model and method.edits and editable))
    if graph is None:
        _say(settings, "Learning the graph")
        graph = learned_graph(str(settings.graph), data, samples[0], selected, settings.n_jobs, rng)
    if unoriented := [f"{a} and {b}" for a, b in graph.edges if not followed(graph).has_edge(a, b)]:
        notes.append(
            f"No what-if follows an edge without a direction, as between {unoriented[0]}, though intervals "
            "allow for it. Give it a direction in a graph of your own."
        )
    _say(settings, "Fitting the causal model")
    known = train.labels >= 0
    misread = ((crossed.argmax(axis=2) != train.labels) & known).sum(axis=0) / known.sum(axis=0).clip(1)
    causal = method.fit(
        FitData(settings, vocabulary, data.output, train, graph, samples, crossed, misread * ~exact, rng)
    )
    table = data.rules and data.rules.with_context(worded_columns(data.members))
    if table and editor is None:
        reader = Labels(vocabulary, data.encoding, classifier, data.columns)
        rows, elsewhere = cast(Rows, train.inputs), held_by(data.members, len(names))
        learned = rows, train.labels, crossed, samples[0]
        table = with_label_edits(table, reader, *learned, data.context, elsewhere, rng)
    violated = (
        []
        if selected or not concept_edges(graph)
        else violated_independences(graph, names, train.labels, train.context)
    )
    fitted = NamedFit(
        domain=data.domain,
        output=data.output,
        vocabulary=vocabulary,
        causal=causal,
        references=_references(data, samples[0]),
        flows=np.zeros(0),
        holdout=data.held.positions,
        doubtful=doubtful,
        encoding=data.encoding,
        context=data.context,
        columns=data.columns,
        classifier=classifier,
        editor=editor,
        editor_places=places,
        graph=graph,
        strength=edge_strengths(followed(graph), names, samples[0].codes),
        support=Support.of(data.encoding.features, train.values, train.weights, samples[0], vocabulary.sizes),
        reasons=reasons,
        selected=selected,
        completeness=np.nan,
        violated_independences=violated,
        notes=notes,
        provenance={"rows": len(train.labels), "labelled rows": int(known.any(axis=1).sum())},
        rules=table,
        members=data.members,
        stated=[] if data.rules else data.declared,
        scarce=(reasons, doubtful),
    ).measured(model is not None)
    for k in range(len(names)):
        picks(fitted, k)  # refuses a class that the model lacks
    for name, reason in fitted.unreliable.items():
        warn(f"{name!r} gets no confident effect: {reason}.")
    flows = _flows(fitted, model, data, samples[0])
    return replace(fitted, flows=flows, completeness=_completeness(fitted, data, samples[0]))


def _say(settings: Settings, step: str) -> None:
    if settings.verbose:
        print(step, file=sys.stderr)


def _fit_classifier(
    data: TrainingRows, selected: bool, device: str, rng: np.random.Generator
) -> tuple[ConceptClassifier, np.ndarray]:
    """The classifier, and its cross-fitted logits."""
    train, owners = data.train, data.encoding.features.owners
    # A column needs a classifier only for its gaps, and that one must do without the column.
    hidden = {
        e.concept: (owners == e.feature) | (train.labels[:, e.concept] >= 0).all() for e in data.columns
    }
    elsewhere = [k for each in [data.rules, *data.members] if each for k in each.places]
    hidden |= dict.fromkeys(elsewhere, np.ones(len(owners), dtype=bool))
    if all(k in elsewhere for k in range(len(data.vocabulary.names))) and (train.labels >= 0).all():
        classifier = ConceptClassifier.guessing(train.labels, data.vocabulary.sizes, len(owners))
        return classifier, classifier.logits(train.design)
    learned = fit_classifier(
        train.design, train.labels, data.vocabulary.sizes, train.weights, hidden, device, rng
    )
    if not selected:
        return learned
    columns = np.isin(owners, [each.feature for each in data.columns])
    return self_trained(*learned, train.design, train.labels, train.weights, columns, rng)


def _filled(
    data: TrainingRows, crossed: np.ndarray, selected: bool, bootstraps: int, rng: np.random.Generator
) -> list[Sample]:
    train = data.train
    linked = data.output.link(train.scores)[:, int(data.output.exclusive) :][:, :8]
    extra = (linked - linked.mean(axis=0)) / (linked.std(axis=0) + 1e-9)
    imputer = Imputer(train.labels, data.vocabulary.sizes, crossed, extra, selected)
    return samples_of(imputer, train.context, train.weights, bootstraps, rng)


def _flows(fitted: NamedFit, model: Model | None, data: TrainingRows, sample: Sample) -> np.ndarray:
    train = data.train
    rows = representative(train.scores, sample.codes, train.weights, data.domain.sample)
    query = fitted.query(train.inputs.take(rows), train.labels[rows], train.scores[rows])
    among = ~fitted.defined  # those get their flows later, from edits that are made anyway
    return own_flows(fitted.engine(query, model), np.arange(len(rows)), sample.codes, sample.weights, among)


def _completeness(fitted: NamedFit, data: TrainingRows, sample: Sample) -> float:
    """R² of the held-out rows' linked scores from their concepts, less all that the context explains."""
    held, sizes, link = data.held, data.vocabulary.sizes, data.output.link
    if not len(held.positions):
        return np.nan
    read = fitted.logits(held.inputs, held.design, held.scores).argmax(axis=2)

    def explained(concepts: list[int]) -> float:
        outcome = fit_outcome(concepts, sizes, [sample], link(data.train.scores))
        predicted = outcome(np.where(held.labels >= 0, held.labels, read), held.context)[:, 0]
        return r_squared(predicted, link(held.scores), held.weights)

    return explained(list(range(len(sizes)))) - (max(explained([]), 0) if data.context else 0)


def _references(data: TrainingRows, sample: Sample) -> np.ndarray:
    """For each concept: "no", the value that means absent, a defined one's first, or else the commonest."""
    found = np.array([np.bincount(codes, sample.weights).argmax() for codes in sample.codes.T])
    for member in data.members:
        found[member.places] = np.where(
            member.concepts.absent >= 0, member.concepts.absent, found[member.places]
        )
        found[member.places] *= not isinstance(member.concepts, Defined)
    return np.where([values == [0, 1] for values in data.vocabulary.values], 0, found)


def _notes(data: TrainingRows, selected: bool, on_model: bool) -> list[str]:
    notes = list(data.grounding.notes)
    if len(data.train.labels) < data.available and not all(e and e.is_defined for e in data.declared):
        notes.append(
            f"The fit used a sample of {len(data.train.labels):,} of {data.available:,} rows. It favours "
            "labelled rows and rare values, and is weighted to stand for all. max_rows= raises the limit."
        )
    if selected:
        notes.append(
            "The labelled rows were chosen by their score, so classifiers filled in the other rows' labels. "
            "Concept accuracy describes the labelled rows; every other figure describes all rows."
        )
        warn(notes[-1])
    if data.rules and (detected := data.rules.constraints.detected):
        more = [f"and {len(detected) - MOST_NOTED} more, in constraints_.sentences"]
        shown = detected[:MOST_NOTED] + more * (len(detected) > MOST_NOTED)
        notes.append(f"Edits keep what holds in every row of the table: {'; '.join(shown)}.")
    if not on_model:
        notes.append("What-ifs are measured on the surrogate, and not checked on the black box.")
    return notes

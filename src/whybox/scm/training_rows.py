"""From a user's arguments to the rows that a fit learns from, and those that it holds out."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import kruskal

from whybox.blackbox import BlackBox
from whybox.causal.protocol import Split
from whybox.core.declared import Concept, columns_named
from whybox.core.domain import Domain
from whybox.core.encoding import Encoding
from whybox.core.joined import FieldConcepts
from whybox.domains.table import Tables
from whybox.domains.table.concepts import TableConcepts
from whybox.domains.table.declaring import Table
from whybox.domains.table.identifiers import is_identifier, without_identifiers
from whybox.domains.table.prose import holds_text, prose_columns
from whybox.errors import WhyboxError, unknown
from whybox.explainer import alignment
from whybox.explainer.base import answered
from whybox.io.concepts import MAX_VALUES, Vocabulary
from whybox.io.frames import has_names, row_count, take, to_pandas
from whybox.maths.scores import unanswered
from whybox.outputs import Output, output_of
from whybox.scm.cost import fit_queries
from whybox.scm.declaring import split
from whybox.scm.grounding.members import Grounding, ground_in_input, ground_in_table
from whybox.scm.request import Request
from whybox.scm.sampling import sample_rows
from whybox.scm.settings import Settings
from whybox.supervised.columns import ConceptColumn, concept_columns
from whybox.supervised.concepts import Supervision

FEWEST_ROWS = 20
MOST_FEATURES = 5000


@dataclass(frozen=True)
class TrainingRows:
    vocabulary: Vocabulary
    output: Output
    domain: Domain
    encoding: Encoding
    context: list[int]
    columns: list[ConceptColumn]
    train: Split
    held: Split
    available: int  # rows that could have been trained on
    rules: TableConcepts | None
    declared: list[Concept | None]
    grounding: Grounding

    @property
    def members(self) -> list[FieldConcepts]:
        return self.grounding.members


def anonymised(request: Request, box: BlackBox | None, settings: Settings) -> Request:
    """Without the identifiers that neither the model nor a concept reads."""
    if (
        not issubclass(request.kind, Tables)
        or request.editor
        or any(each.values for each in request.defined.values())
        or not (has_names(request.X) or isinstance(request.X, np.ndarray))
    ):
        return request
    frame, (labels, declared) = to_pandas(request.X), split(request.concepts, request.X)
    keep = [*settings.context, *columns_named(declared.values(), settings.constraints)]
    coded = [
        pd.factorize(each.astype(str).where(each.notna()))[0]
        for _, each in labels.items()
        if each.notna().any()
    ]
    if coded or any(each.words for each in declared.values()):
        keep += prose_columns(frame)
    if request.defined:
        keep += [name for name, column in frame.items() if holds_text(column)]
    # A column of amounts may look like one of codes, but no code goes with a label.
    for name in frame.select_dtypes("number") if coded else ():
        if is_identifier(frame[name]) and _goes_with(frame[name].to_numpy(float, na_value=np.nan), coded):
            keep.append(name)
    return replace(request, X=without_identifiers(request.X, box, keep))


def _goes_with(numbers: np.ndarray, labels: list[np.ndarray]) -> bool:
    for codes in labels:
        groups = [
            numbers[(codes == code) & ~np.isnan(numbers)] for code in range(min(codes.max() + 1, MAX_VALUES))
        ]
        groups = [each for each in groups if len(each)]
        if len(groups) > 1 and kruskal(*groups).pvalue < 1e-3:
            return True
    return False


def training_rows(
    settings: Settings,
    box: BlackBox | None,
    request: Request,
    scores: Any,
    sample_weight: Any,
    holdout: Any,
    rng: np.random.Generator,
) -> TrainingRows:
    kind, X = request.kind, request.X
    if not row_count(X):
        raise WhyboxError(f"Expected at least one {kind.noun} to fit on, got none.")
    if (box is None or not request.edits) and (
        probes := [n for n, e in request.defined.items() if e.is_probe]
    ):
        raise WhyboxError(
            f"Only edits tell the effect of {probes[0]!r}. Give a model, and the default mechanism."
        )
    if box is None and scores is None:
        raise WhyboxError("Expected a model, or its logged scores: ConceptSCM(model) or fit(..., scores=).")
    vocabulary, labels, named, declared = _labels(request)
    learns = box is None or not request.edits or bool((labels >= 0).any())
    if (few := row_count(X) < FEWEST_ROWS) and learns:
        raise WhyboxError(f"Expected at least {FEWEST_ROWS} rows to fit on, got {row_count(X)}.")
    weights = alignment.weights_of(sample_weight, X)
    held = weights < 0 if few and holdout is None else alignment.held_out(holdout, X, rng)
    logged, scorer = (None, box) if box else alignment.score_matrix(scores, X, settings.output_kind)
    rules, learn = None, kind.of
    if issubclass(kind, Tables):
        others = {name: each for name, each in declared.items() if not each.is_defined}
        table = Table.of(
            X, box, logged, settings.constraints, settings.context, others.values() if few else ()
        )
        rules = table.named_concepts(vocabulary, labels, others, named, request.own_edits)
        stated = [
            request.defined.get(name, each)
            for name, each in zip(vocabulary.names, rules.declared, strict=True)
        ]
        rules = replace(rules, declared=stated)
        named = {k: name for k, name in named.items() if k not in rules.places}
        learn = partial(kind.of, coded=table.coded)
    elif settings.constraints is not None or any(each.rules or each.change for each in declared.values()):
        raise WhyboxError(
            "Rules and constraints need a table's own columns: not images, text or an encoder. For texts, "
            "list words, as in {'refund': ['refund', 'money back']}."
        )
    # Each input costs a call, and without a graph a defined concept learns nothing from more of them.
    most = kind.sample if request.only_defined and settings.graph is None and not learns else kind.most_fitted
    places, chances, available = _drawn(labels, held, weights, min(settings.max_rows, most), learns, rng)
    given, firm = [take(X, at) for at in places], [*named.values(), *settings.context]
    domain = request.finder.domain if request.finder else learn(given[0], firm)
    domain = domain.beside(box) if box else domain
    opened = [domain.open(given[0])]
    opened.append(domain.open(given[1]) if len(places[1]) else opened[0].take(places[1]))
    stated = rules.declared if rules else [declared.get(name) for name in vocabulary.names]
    words = {k: each for k, each in enumerate(stated) if each and each.words}
    task = Supervision(opened[0], vocabulary, labels[places[0]], words, request.encoder, settings.device, rng)
    grounding = (
        ground_in_table(request, task, domain, rules, firm)
        if rules
        else ground_in_input(request, task, domain)
    )
    vocabulary, labels = grounding.completed(task.of(grounding.kept).vocabulary), labels[:, grounding.kept]
    encoding = grounding.encoding
    features, context = encoding.features, _context(encoding, list(settings.context), named)
    parts: list[Split] = []
    if box and box.metered:
        codes, rows = grounding.known(opened[0], labels[places[0]]), sum(map(len, places))
        box.announce(fit_queries(rows, codes, vocabulary.sizes, grounding.members, domain.sample))
    for at, inputs, chance in zip(places, opened, chances, strict=True):
        answers = inputs.put_to(box) if box else np.asarray(logged)[at]
        if box and unanswered(answers).any():
            kept = answered(box, answers, 0 if parts else FEWEST_ROWS // 2 if learns else 1)
            at, inputs, chance, answers = at[kept], inputs.take(kept), chance[kept], answers[kept]
            if not parts:
                grounding = replace(grounding, learned=[(each, own[kept]) for each, own in grounding.learned])
        values, share = encoding.values(inputs), weights[at] / chance
        design, known = features.design(values), grounding.known(inputs, labels[at])
        covariates, share = features.covariates(context, design), share / (share.mean() if len(at) else 1)
        parts.append(Split(at, inputs, values, design, covariates, known, answers, share))
    train, test = parts
    output = output_of(scorer, train.scores)
    if box and scores is not None:
        logged = alignment.score_matrix(scores, X, output.logged_as, box.classes_)[0]
        alignment.compare_scores(logged[test.positions], test.scores)
    columns = [
        ConceptColumn.of(k, name, vocabulary.sizes[k], features, train.values, train.labels[:, k])
        for k, name in named.items()
    ]
    read = vocabulary, output, domain, encoding, context, columns
    return TrainingRows(*read, train, test, available, rules, [stated[k] for k in grounding.kept], grounding)


def _drawn(
    labels: np.ndarray,
    held: np.ndarray,
    weights: np.ndarray,
    most: float,
    learns: bool,
    rng: np.random.Generator,
) -> tuple[list[np.ndarray], list[np.ndarray], int]:
    """The positions to fit and to test on, their chances of being drawn, and how many could be fitted on."""
    sides = [np.flatnonzero((held == side) & (weights > 0)) for side in (False, True)]
    if not len(sides[0]) or (learns and (len(sides[0]) < FEWEST_ROWS // 2 or not len(sides[1]))):
        raise WhyboxError(
            f"Only {len(sides[0])} rows are left to fit on and {len(sides[1])} to test on. Add rows."
        )
    limits = int(most), int(most) // 5
    drawn = [sample_rows(labels[side], limit, rng) for side, limit in zip(sides, limits, strict=True)]
    places = [side[chosen] for side, (chosen, _) in zip(sides, drawn, strict=True)]
    return places, [chance for _, chance in drawn], len(sides[0])


def _labels(request: Request) -> tuple[Vocabulary, np.ndarray, dict[int, Hashable], dict[str, Concept]]:
    """The concepts, each input's codes, the column of each concept that is one, and what was declared."""
    frame, declared = split(request.concepts, request.X)
    vocabulary = Vocabulary.of(frame)
    for name in (name for name, each in declared.items() if each.levels):
        vocabulary.values[vocabulary.names.index(name)] = list(declared[name].levels or ())
    labels, tabular = vocabulary.encode(frame), issubclass(request.kind, Tables) and has_names(request.X)
    named = concept_columns(vocabulary, to_pandas(request.X), labels) if tabular else {}
    if not (labels >= 0).any() and set(vocabulary.names) - set(declared):
        raise WhyboxError(
            f"No input has a concept label. Labels are matched to the inputs ({frame.index[0]!r}, …) by "
            "their index, or as an array by position; an empty cell means 'not labelled'."
        )
    return vocabulary, labels, named, declared


def _context(encoding: Encoding, names: list[Hashable], concepts: dict[int, Hashable]) -> list[int]:
    table = encoding.features
    if len(table.owners) > MOST_FEATURES:
        raise WhyboxError(
            f"Expected at most {MOST_FEATURES:,} features, got {len(table.owners):,}. Use encoder=."
        )
    if names and not encoding.own_columns:
        raise WhyboxError(
            "context= names columns of a table, and cannot be used with images, texts or an encoder."
        )
    for name in names:
        if name not in table.template.columns:
            raise unknown("context column", name, table.template.columns)
        if name in concepts.values():
            raise WhyboxError(f"{name!r} is both a concept and context, which no edit moves. Choose one.")
    return [at for at in range(len(table.features)) if table.name(at) in names]

"""Gathering what the audit needs, so that it can judge a fit without knowing its parts."""

import numpy as np
import pandas as pd

from whybox.asking.query import Query
from whybox.errors import WhyboxError
from whybox.maths.softmax import softmax
from whybox.results import Evidence
from whybox.scm.asking import Asking
from whybox.scm.discrete.counterfactuals import unscaled
from whybox.scm.discrete.model import single_changes
from whybox.scm.published.model import Published

EDITED_ROWS = 500
EDITED_IMAGES = 100


def gather(asking: Asking, query: Query) -> Evidence:
    if not len(query):
        raise WhyboxError("Expected some rows to audit, got none.")
    fitted, engine, table = asking.fitted, asking.engine(query), asking.fitted.reader.table
    names, sizes = fitted.vocabulary.names, fitted.vocabulary.sizes
    exact = (np.array(fitted.editor_places) >= 0) & hasattr(asking.given_editor, "transform")
    exact[[each.concept for each in fitted.columns]] = True
    soft = softmax(asking.logits(query.design, query.scores))
    soft[:, exact] = np.eye(soft.shape[2])[query.codes[:, exact]]
    most = EDITED_ROWS if fitted.reader.tabular else EDITED_IMAGES
    some = np.unique(np.linspace(0, len(query) - 1, most).astype(int))
    row, _, do = single_changes(query.codes[some], sizes)
    measurable = np.array([engine.measurable(np.array([k])) for k in range(len(names))])
    if measurable.any():
        row, do = (each[measurable[do.argmax(axis=1)]] for each in (row, do))
    row = some[row]
    guessed = engine.answer(row, do, False, unscaled)
    measured = engine.answer(row, do, True, unscaled) if measurable.any() else None
    headings = [
        f"{each.kind} of {table.name(at)}"
        if each.kind in ("time", "hour", "weekday")
        else str(table.name(at))
        for at, each in enumerate(table.features)
    ]
    headings = headings if fitted.reader.tabular else [f"encoded feature {each}" for each in headings]
    return Evidence(
        names=names,
        sizes=sizes,
        graph=fitted.graph,
        labels=query.labels,
        soft=soft,
        exact=exact,
        codes=query.codes,
        context=query.context,
        noise=_noise(asking, query),
        scores=query.scores,
        linked=None if query.scores is None else fitted.link(query.scores),
        predicted=engine.predicted,
        features=pd.DataFrame(query.rows.values, query.rows.index, headings)
        if fitted.reader.tabular
        else None,
        categories={
            headings[at]: each.levels for at, each in enumerate(table.features) if each.kind == "category"
        },
        drift=pd.Series(fitted.support.drift(query.rows.values), headings),
        fit_rows=fitted.provenance["rows"],
        unreliable={name: reason for name, reason in zip(names, fitted.reasons, strict=True) if reason},
        selected=fitted.selected,
        denied=(fitted.denied[0], fitted.denied[1], fitted.denied[2]),
        uses_soft=isinstance(fitted.causal, Published),
        changed=do.argmax(axis=1),
        supported=fitted.support.covers(query.codes[row], guessed.codes),
        on_surrogate=guessed.after - engine.before[row],
        on_black_box=None if measured is None else measured.after - engine.before[row],
        achieved=(measured or guessed).achieved,
    )


def _noise(asking: Asking, query: Query) -> np.ndarray:
    """The published method's u; for the default, each concept less what its mechanism expects."""
    causal = asking.fitted.causal
    if isinstance(causal, Published):
        return softmax(causal.padded(causal.exogenous(query.design)))
    noise = np.eye(causal.sizes.max())[query.codes]
    for each in causal.mechanisms:
        noise[:, each.concept, : causal.sizes[each.concept]] -= each(query.codes, query.context)[:, 0]
    return noise

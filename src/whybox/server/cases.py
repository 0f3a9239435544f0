"""The input that a view names, with any changes to it: explained, switched, and edited least."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from whybox.core.views import MarkedText, Segment
from whybox.domains.table.cells import Cells
from whybox.engine.describing import stated
from whybox.errors import WhyboxError, unknown
from whybox.io.frames import with_columns
from whybox.io.roles import Rows
from whybox.reporting import advice
from whybox.reporting.cases import _case
from whybox.reporting.embedding import Embedder
from whybox.reporting.panels import Panels
from whybox.results.sentences import quoted
from whybox.server.inputs import Records
from whybox.server.session import Session, View, within

EMBED = Embedder(count=50, characters=12_000)  # one case has the whole page to itself
LARGEST = 6  # what-ifs; the others can be switched
FIRST = np.array([0])


def editor(session: Session, view: View) -> dict[str, Any]:
    """The cells or the text that can be typed over. A derived column follows by itself."""
    reader, roles = session.reader, session.job.roles
    if not isinstance(reader, Records) or (roles.features and "row" not in view):
        return {"cells": [], "text": None}
    own: Any = reader.written(session.row(view["row"]).X)[0] if "row" in view else ""
    constraints = session.explainer.constraints_
    cells = [
        {
            "name": str(name),
            "label": constraints.dictionary[name].label or name,
            "value": "" if own[str(name)] is None else own[str(name)],
            "known": reader.types[name].values if name in reader.types else (),
        }
        for name in roles.features
        if str(name) not in constraints.derived
    ]
    return {"cells": cells, "text": None if cells else own}


def explained(session: Session, view: View) -> dict[str, Any]:
    with _chosen(session, view) as rows:
        panels = _panels(session, rows)
        case = _case(session.explainer.explain(rows.X, **rows.known)[0], 0, panels)
        sample, inputs, changed = panels.sample, panels.sample.engine.query.inputs, []
        case |= advice.summarise(sample, FIRST).get(0, {})
        case["what_ifs"] = case["what_ifs"][:LARGEST]
        if within(view, "cell."):
            real = _panels(session, session.row(view["row"]))
            changed = real.edited(
                0, inputs.render({}, real.sample.engine.query.inputs), sample.engine.before[0], ""
            )
        elif not case["panels"] and not case["inputs"]:
            case["panels"] = panels.real(FIRST, [], "as it is")
        own = "text" in view or "image" in view
        heading = f"Your {sample.noun}" if own else f"{sample.noun.capitalize()} {view['row']}"
        held = [each | {"held": code} for each, code in zip(session.concepts, sample.codes[0], strict=True)]
        held.sort(key=lambda each: sample.sparse and not each["held"])
        return {
            "case": case,
            "heading": heading + ", changed" * bool(changed),
            "changed": changed,
            "held": held,
        }


def switched(session: Session, view: View) -> dict[str, Any]:
    """The likeliest outcome of setting several concepts, with the model's answer to that very input."""
    explainer, codes = session.explainer, session.codes_in(view, "set.")
    with _chosen(session, view) as rows:
        panels = _panels(session, rows)
        sample, engine, real = panels.sample, panels.sample.engine, panels.sample.engine.query.inputs
        changes = {sample.names[k]: sample.values[k][code] for k, code in codes.items()}
        found = explainer.what_if(rows.X, changes, **rows.known)
        after = found.after[0] if found.on_inputs is None else found.on_inputs[0]
        reached = explainer._fit.vocabulary.encode(found.concepts)[0]
        following = {k: reached[k] for k in np.flatnonzero(found.followers[0]).tolist()}
        views: list[Any] = [MarkedText([Segment("", "No edit sets this, so the surrogate estimates it.")])]
        if found.inputs is not None:
            edited = explainer._domain.open(found.inputs)
            views = edited.render({}, real)
            if not any(map(sample.is_marked, codes | following)):  # with as many digits as the answer needs
                pieces = stated(engine, FIRST, lambda: edited, after[None])[0]
                views = [MarkedText([Segment("", "; ".join(map(quoted, pieces)) or "no cell changes")])]
        label = ", ".join(sample.setting(*each) for each in codes.items())
        shown = panels.edited(0, views, after, label)
        return {
            "shown": panels.real(FIRST, codes, "as it is") + shown
            if any("picture" in e for e in shown)
            else shown,
            "following": [sample.setting(*each) for each in following.items()],
            "achieved": found.achieved[0] or found.inputs is None,
            "mean_of": found.mean_of[0],
            "mean": panels.answer(found.after[0])["answer"],
        }


def smallest(session: Session, view: View) -> dict[str, Any]:
    with _chosen(session, view) as rows:
        found = session.why(rows.X)
        plain = {"subject": "", "verdict": ""}
        shown = [
            EMBED(each) | plain | {"label": title, "answer": answer} for title, each, answer in found.panels
        ]
        return {"sentence": found.sentence, "shown": shown}


@contextmanager
def _chosen(session: Session, view: View) -> Iterator[Rows]:
    """The data's labels and scores do not hold for a changed input, so it has none."""
    if "image" in view and view["image"] not in session.dropped:
        raise WhyboxError("The server no longer holds that image. Choose it again.")
    if "image" in view or "text" in view:
        with session.opened([session.dropped[view["image"]] if "image" in view else view["text"]]) as rows:
            yield rows
        return
    real, typed = session.row(view.get("row", "")), within(view, "cell.")
    if not typed:
        yield real
        return
    columns = {str(name): name for name in session.job.roles.features}
    for name in typed.keys() - columns.keys():
        raise unknown("column", name, columns)
    record = session.reader.written(real.X)[0] | {name: each.strip() or None for name, each in typed.items()}
    with session.opened([record]) as rows:
        X = with_columns(real.X, {columns[name]: rows.X[columns[name]].array for name in typed})
        constraints, inputs = session.explainer.constraints_, session.explainer._domain.open(X)
        old, new = Cells.of(session.explainer._domain.open(real.X).frame), Cells.of(inputs.frame)
        followed = constraints.follow(old, new)
        moved = [name for name in constraints.columns if followed.differs(new, [name])[0]]
        yield Rows(inputs.rewritten(followed, moved).for_user(), {})


def _panels(session: Session, rows: Rows) -> Panels:
    sample = session.sample(rows)
    shown = sample.output.shown
    return Panels(sample, EMBED, int(shown[0]) if len(shown) == 1 and not sample.sparse else None)

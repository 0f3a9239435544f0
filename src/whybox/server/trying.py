"""Fit one new concept to a sample of the data, and measure its effect. The run stays as it is."""

from typing import Any

import whybox as wb
from whybox.domains.registry import kind_of
from whybox.errors import WhyboxError, unknown
from whybox.io.roles import Rows
from whybox.reporting import concepts, effects
from whybox.reporting.embedding import Embedder
from whybox.reporting.panels import Panels
from whybox.reporting.sample import sampled
from whybox.server.session import Session, View

KINDS = {
    "rule": ("A rule", "income < 2000 and job == 'none'"),
    "words": ("Words", "refund, money back"),
    "swap": ("A swap", "he, him = she, her"),
    "ready": ("A ready-made concept", ""),
}


def kinds(session: Session) -> dict[str, tuple[str, str]]:
    """Those that these inputs can have, each with its name for a reader and an example."""
    roles, ready = session.job.roles, list(kind_of(type(session.explainer._domain)).ready)
    worded = roles.text or roles.features
    possible = {"rule": roles.features, "words": worded, "swap": worded, "ready": ready}
    return {
        key: (name, example or ", ".join(ready)) for key, (name, example) in KINDS.items() if possible[key]
    }


def concept(session: Session, view: View) -> dict[str, wb.Concept]:
    """A rule is parsed, and never run."""
    text, known = view.get("try", "").strip(), kinds(session)
    if (kind := view.get("kind", next(iter(known), ""))) not in known:
        raise unknown("kind of concept", kind, known)
    stated: Any = _words(text) if kind == "words" else text
    if kind == "swap":
        sides = [*map(_words, text.split("="))]
        if len(sides) < 2 or not all(sides):
            raise WhyboxError(f"Expected words on each side of =, as in {KINDS[kind][1]}; got {text[:80]!r}.")
        stated = {each[0]: each for each in sides}
    return {
        view.get("name", "").strip() or ("swap" if kind == "swap" else text): wb.Concept(**{kind: stated})
    }


def tried(session: Session, view: View) -> dict[str, Any]:
    own, stated = session.explainer, concept(session, view)
    X = sampled(own, session.data.X, {}, own._domain.sample)[0]
    settings = {"constraints": own.constraints, "threshold": own._output.threshold, "random_state": 0}
    scm = wb.ConceptSCM(own.blackbox_, **settings).fit(X, stated)
    sample = session.sample(Rows(X, {}), scm)
    tables = effects.effect_tables(sample, scm.effects(X))
    return {
        "effects": tables,
        "concept": concepts.summarise(sample, [0], Panels(sample, Embedder()), tables)[0],
        "graph": {"edges": []},
        "measured_on": sample.engine.measured_on(True),
    }


def _words(text: str) -> list[str]:
    return [each.strip() for each in text.split(",") if each.strip()]

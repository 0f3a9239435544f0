"""All that a report shows, as JSON values. A section is filled where the concepts can do what it needs."""

import platform
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np

from whybox.errors import as_list
from whybox.io.frames import row_count
from whybox.io.writing import plain
from whybox.outputs.numbers import counted
from whybox.reporting import cases, concepts, effects, finding, probes, uncovered
from whybox.reporting.confidential import withheld
from whybox.reporting.embedding import Embedder
from whybox.reporting.panels import Panels
from whybox.reporting.sample import Sample

LIBRARIES = ("whybox", "torch", "scikit-learn", "numpy", "pandas")


def summarise(sample: Sample, title: str, sections: dict[str, Any], mistakes: Any) -> dict[str, Any]:
    """`sections` holds the answers to further questions, each with a `finding` of its own."""
    explainer, output, audit = sample.explainer, sample.output, sample.audit.to_dict()
    body, clear, outside = _body(sample)
    first, has_model = uncovered.sentences(sample, outside), explainer.blackbox_ is not None
    named, subtle = (
        finding.leading(sample, clear, body["concepts"]),
        probes.on_log_odds(sample, body["effects"], clear),
    )
    said = finding.concept_sentences(sample, clear, named, bool(first)) if named or not subtle else []
    named += [each for each in body["concepts"] if each["name"] in subtle]

    def messages(key: str, value: str) -> list[str]:
        return [each["message"] for each in audit["findings"] if each[key] == value][:1]

    for each in () if sample.rows else audit["expectations"]:
        each["worst"] = []
    sentences = [
        *messages("code", "expectation-broken"),
        *(each["finding"] for each in sections.values() if each),
        *first,
        *messages("severity", "failure"),
        *said,
        *subtle.values(),
        *probes.single_edits(sample, body["concepts"], named),
        *finding.shortcuts(body["concepts"], named),
        *(mistakes["sentences"][:1] if mistakes and any(e["blamed"] for e in mistakes["concepts"]) else []),
        *finding.through_the_graph(sample, body["effects"]),
        *finding.coverage(sample),
        *messages("code", "restates-class"),
    ]
    versions = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    summary = {
        "title": title,
        "kind": explainer._domain.described,
        "noun": sample.noun,
        "inputs": counted(row_count(sample.whole[0]), sample.noun),
        "classes": explainer.classes_,
        "rows": sample.rows,
        "has_model": has_model,
        **{name: getattr(output, name) for name in ("threshold", "decimals", "span")},
        "finding": list(dict.fromkeys(sentences)),
        "verdict": finding.verdict(sample.audit, has_model, body["measured_on"], bool(first)),
        "relies_on": finding.largest(sample, clear, outside),
        "glance": finding.pictures(named),
        "audit": audit,
        "context": [str(each) for each in as_list(getattr(explainer, "context", ()))],
        "notes": explainer.notes_,
        "constraints": explainer.constraints_.sentences,
        "uncovered": outside,
        **body,
        **sections,
        "mistakes": mistakes,
        "provenance": dict(_flat(explainer.provenance()))
        | {"versions": f"{versions}, Python {platform.python_version()}"},
    }
    return plain(summary) if sample.rows else withheld(plain(summary), sample)


def _body(sample: Sample) -> tuple[dict[str, Any], list[effects.Effect], list[dict[str, Any]]]:
    """The concepts and the cases; the effects that are clear, by rank; and what lies outside the concepts."""
    explainer, names = sample.explainer, sample.names
    frame = explainer.effects(sample.whole[0], **sample.whole[1]) if names and not sample.sparse else None
    tables = [] if frame is None else effects.effect_tables(sample, frame)
    clear = effects.ranked(tables)
    if sample.is_text and not sample.engine.concepts.probes.all():
        # Words can be added to any text, however few have them. Flow allows for that.
        clear.sort(key=lambda each: -np.nan_to_num(explainer.flows_[each[1]["concept"]]))
    order = list(dict.fromkeys([*(names.index(row["concept"]) for _, row in clear), *range(len(names))]))
    panels = Panels(sample, Embedder())
    places = [sample.engine.measured_on(True)] if frame is None else sorted(frame["measured_on"].unique())
    body = {
        "measured_on": " and the ".join(places) if names else None,
        "effects": tables,
        "concepts": concepts.summarise(sample, order, panels, tables),
        "graph": None if frame is None else effects.graph(sample, order),
        "variants": concepts.variants(sample, panels),
        "ignored": concepts.ignored(sample, panels.embed),
        **cases.summarise(sample, panels),
    }
    return body, clear, uncovered.summarise(sample, tables)


def _flat(provenance: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in provenance.items():
        if value not in (None, [], {}, ""):
            yield name.replace("_", " "), str(value) if name == "seed" else _text(value)


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {_text(each)}" for name, each in value.items() if each not in (None, []))
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value[:100])) + (", …" if len(value) > 100 else "")
    return {float: "{:.4g}", int: "{:,}"}.get(type(value), "{}").format(value)

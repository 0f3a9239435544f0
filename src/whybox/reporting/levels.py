"""A concept's values in their order: how many inputs have each, and the model's response."""

from typing import Any

import numpy as np

from whybox.reporting.sample import Sample


def response(sample: Sample, k: int, tables: list[dict[str, Any]]) -> dict[str, Any] | None:
    """By direct effects, on the score that the concept moves most. None if it has no levels to count."""
    if sample.is_binary(k) or sample.engine.concepts.relative[k]:
        return None
    name, stated = sample.names[k], sample.explainer.rules_.get(sample.names[k])

    def effects(table: dict[str, Any]) -> dict[Any, Any]:
        rows = (row for row in table["rows"] if row["concept"] == name and not row["unreliable"])
        return {row["value"]: row["direct"] for row in rows if np.isfinite(row["direct"]["effect"])}

    none: dict[str, Any] = {"rows": [], "reach": 1}
    table = max(tables, key=lambda each: sum(abs(e["effect"]) for e in effects(each).values()), default=none)
    known, rules = effects(table), (stated and stated.levels) or {}
    levels = [
        {
            "value": str(value),
            "rule": rules.get(value),
            "inputs": np.sum(sample.codes[:, k] == code),
            "is_reference": code == sample.explainer._fit.references[k],
            "direct": known.get(value),
        }
        for code, value in enumerate(sample.values[k])
    ]
    return {"subject": table["subject"] if known else None, "reach": table["reach"], "levels": levels}

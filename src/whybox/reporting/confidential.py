"""What a report leaves out with `rows=False`: quotations, and the names of categories that few rows have."""

import re
from typing import Any, cast

import numpy as np

from whybox.domains.table.cells import Cells
from whybox.domains.table.rows import Rows
from whybox.domains.table.rules.language import Expression
from whybox.maths.magnitudes import FEWEST_NAMED
from whybox.reporting.sample import Sample


def withheld(summary: dict[str, Any], sample: Sample) -> dict[str, Any]:
    """The summary, with an ellipsis for each of those, wherever it stands."""
    explainer, unnamed = sample.explainer, sample.explainer._fit.unnamed
    worded = [k for k, quotes in enumerate(sample.quotes) if quotes]
    quotations = [each for k in worded for each in (explainer.descriptions_[k], unnamed.get(sample.names[k]))]
    quotations += [each.description for each in explainer.ignored_ if sample.is_text]
    quotations += [each["column"] for each in summary["uncovered"] if each["clause"]]
    hidden = dict.fromkeys(filter(None, quotations), "“…”")
    rules = [Expression(rule) for each in explainer.rules_.values() for rule in each.rules]
    tied = [name for tie in explainer.constraints_.ties for name in tie.columns]
    cells = Cells.of(cast(Rows, sample.engine.query.inputs).frame) if rules or tied else None
    for name in tied:  # a column of a one-hot group names a category
        if cells and np.isin(cells[name], [0, 1]).all() and cells[name].sum() < FEWEST_NAMED:
            hidden[name] = "…"
    for column, word in (pair for rule in rules for pair in rule.words):
        if cells and cells.kind(column).name == "text" and (cells[column] == word).sum() < FEWEST_NAMED:
            hidden |= dict.fromkeys((f"'{word}'", f'"{word}"', repr(word)), "'…'")
    for concept in (each for each in summary["concepts"] if each["response"]):
        levels = concept["response"]["levels"]
        rare = [each["value"] for each in levels if each["inputs"] < FEWEST_NAMED]
        levels[:] = [each for each in levels if each["value"] not in rare]
        for row in (each for table in summary["effects"] for each in table["rows"]):
            if row["concept"] == concept["name"] and str(row["value"]) in rare:
                row["value"] = "…"
        concept["edits"] = [each for each in concept["edits"] if each["set_to"] not in rare]
        hidden |= {f"{concept['label']} = {value}": f"{concept['label']} = …" for value in rare}
    # The longest first, since one may begin with another.
    pattern = "|".join(map(re.escape, sorted(hidden, key=len, reverse=True)))
    return _replaced(summary, re.compile(rf"(?:{pattern})(?!(?<=\w)\w)"), hidden) if hidden else summary


def _replaced(value: Any, pattern: re.Pattern[str], hidden: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(each, pattern, hidden) for key, each in value.items()}
    if isinstance(value, list):
        return [_replaced(each, pattern, hidden) for each in value]
    return pattern.sub(lambda found: hidden[found[0]], value) if isinstance(value, str) else value

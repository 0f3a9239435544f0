"""What the mean effect on a probability hides of a concept that ought not to matter."""

from typing import Any

import numpy as np

from whybox.engine.contrasts import Contrasts, picks
from whybox.engine.effects import mean_effects
from whybox.outputs.numbers import counted, listed
from whybox.outputs.probabilities import Probabilities
from whybox.reporting.effects import Effect, stretch
from whybox.reporting.finding import with_interval
from whybox.reporting.sample import Sample


def on_log_odds(sample: Sample, tables: list[dict[str, Any]], clear: list[Effect]) -> dict[str, str]:
    """A sentence for each probe whose effect shows only there, since a model that is sure hardly moves."""
    engine, output, box = sample.engine, sample.output, sample.explainer.blackbox_
    found: dict[str, str] = {}
    if not (tables and box and isinstance(output, Probabilities)) or output.hard or box.metered or box.noise:
        return found
    moving = {row["concept"] for row in tables[0]["rows"] if abs(row["direct"]["effect"]) > 0}
    column, weights = (
        output.names.index(tables[0]["class"]),
        np.full(len(sample.codes), 1 / len(sample.codes)),
    )
    for k in sorted(map(sample.names.index, moving.difference(row["concept"] for _, row in clear))):
        if not engine.concepts.probes[k] or picks(sample.explainer._fit, k):
            continue
        effects, inputs = mean_effects(engine, Contrasts(k, 0, output.scale("log-odds")[0], []), weights, 0)
        direct = engine.causal.kinds.index("direct")
        (effect, lower, upper), count = np.nan_to_num(effects[:, direct, :, column]), inputs[direct]
        sizes = np.abs(effect) * (np.abs(effect) > stretch(sample, count) * (upper - lower) / 2) * (count > 1)
        if sizes[at := sizes.argmax()]:
            found[sample.names[k]] = (
                f"The model responds to {sample.labels[k]} = {sample.values[k][at]} (against "
                f"{sample.values[k][0]}): it {'raises' if effect[at] > 0 else 'lowers'} the log-odds of "
                f"{tables[0]['class']} by {with_interval(output, effect[at], lower[at], upper[at])}, on "
                f"average over {counted(int(count[at]), sample.noun)}. The probability hardly shows it."
            )
    return found


def single_edits(sample: Sample, concepts: list[dict[str, Any]], named: list[dict[str, Any]]) -> list[str]:
    """What a mean effect hides: the largest move of one input, and the probes that found nothing to edit."""
    probes = [
        e for e in concepts if e["full"] and sample.engine.concepts.probes[sample.names.index(e["name"])]
    ]
    said, idle = [], [each["label"] for each in probes if not each["edits"]]
    among = [each for each in named[:1] if each in probes] if named else probes or concepts
    tried = [(each, edit) for each in among for edit in each["edits"] if edit["largest"]]
    if tried and not sample.sparse:
        concept, edit = max(tried, key=lambda pair: pair[1]["largest"])
        size = sample.output.change(edit["largest"], sign=False)
        said.append(
            f"In a single {sample.noun}, setting {concept['label']} to {edit['set_to']} moves "
            f"{concept['subject']} by as much as {size}."
        )
    if idle and sample.engine.model and not sample.engine.model.is_noisy:  # or its effects saw more inputs
        said.append(f"No {sample.noun} could be edited for {listed(idle)}, so nothing is known of that.")
    return said

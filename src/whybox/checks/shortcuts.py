"""Does the model rely on a part or a phrase that may be a shortcut? Aligned images have their own check."""

from whybox.core.checks import Criterion
from whybox.engine.record import Figures, Record
from whybox.outputs.numbers import percent

MOST_POINTED_OUT = 3

SHORTCUT = Criterion(
    "worth_a_look", "shortcut", "lower", 0, None,
    "In the fit, how many answers did {about}, which is {why}, change by being removed or added?",
    "Worth a look: the model relies on {about}, which is {why}. In the fit, removing it changed {changed} of "
    "the answers, and adding it turned {added} of the others into {label}.",
    "Ask whether the model should depend on it. If not, vary it in the training data.",
)  # fmt: skip


def shortcuts(record: Record) -> Figures:
    table = record.fit.attributes["removals_"]
    for name, line in table[table["worth_a_look"] != ""].head(MOST_POINTED_OUT).iterrows():
        words = {each: percent(line[each]) for each in ("changed", "added")}
        words |= {
            "why": line["worth_a_look"],
            "label": line["goes_with"],
            "about": record.about(record.names.index(name)),
        }
        yield SHORTCUT(max(line["changed"], line["added"]), name, name, None, **words)


CHECKS = (shortcuts,)

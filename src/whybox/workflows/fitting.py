"""A fit from files to files: the run, its report beside it and, for a table, the discovered rules."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from whybox.blackbox.resuming import Progress, resumed
from whybox.checks import audit
from whybox.core.declared import Concept
from whybox.discovery import ConceptDiscovery
from whybox.domains.registry import domain_for
from whybox.errors import WhyboxError, warn
from whybox.io.atomic import check_writable
from whybox.io.columns import matching, rejoined
from whybox.io.roles import Rows
from whybox.scm import ConceptSCM
from whybox.scm.homes.request import BUILTIN
from whybox.training import seed_from
from whybox.workflows import runs
from whybox.workflows.input_files import is_table
from whybox.workflows.preview import preview
from whybox.workflows.rule_file import check_rule_file, write_rules
from whybox.workflows.training_data import TrainingData, marked_rows

UNSEEN, FEWEST_UNSEEN = 0.15, 50  # of the inputs, which only the report sees
SAMPLE = 500  # the most inputs for a report, and for a first look at the model's answers


def discover(
    finder: ConceptDiscovery, data: TrainingData, output: Path, words: list[str] | None, show_rows: bool
) -> None:
    """Fit `finder`, whose model is a `BlackBox`. If `output` is a .toml file, only that is written."""
    alone, rules, box = output.suffix.lower() == ".toml", output.with_suffix(".toml"), finder.model
    if not alone:
        runs.prepare(output, *data.files)
    roles, rows = data.read(box)
    if roles.features:
        if data.labels:
            raise WhyboxError("Rules are found without labels. Give --labels to distill, beside the rules.")
        check_writable(rules := output if alone else rules, *data.files)
        check_rule_file(rules)
    elif alone or finder.constraints:
        raise WhyboxError("Only a table has rules and constraints. Give -o RUN.whybox, and no --constraints.")
    rows = rows._replace(known={key: rows.known[key] for key in roles.beside})
    order = np.random.default_rng(seed_from(finder.random_state)).permutation(len(rows.X))
    count = 0 if roles.features else min(int(UNSEEN * len(order)), SAMPLE)
    unseen, training = map(np.sort, np.split(order, [count if count >= FEWEST_UNSEEN else 0]))
    with _checkpoint(finder, output, rows.X) as checkpoint:
        if not is_table(data.path):
            with resumed(checkpoint, rows.X, box, None):
                _preview(finder, rows)
        with redirect_stdout(sys.stderr):
            finder.set_params(checkpoint=checkpoint).fit(X := rows.take(training).X)
            try:
                runs.suggest_names(finder, X, words)
            except WhyboxError as error:  # the fit must not be lost for want of a name
                warn(f"No names are suggested. {error}")
            held_out = rows.take(unseen if len(unseen) else training[finder.holdout_]).named()
            if not alone:
                runs.save(finder, output, replace(roles, scores=[]))
            lines = write_rules(rules, finder, held_out.X) if roles.features and finder.rules_ else []
            for finding in audit(finder, held_out.X).findings if alone else ():
                print(finding)
    if not alone:
        runs.report_beside(finder, output, held_out, show_rows)
    if lines:
        print(*lines, f"Rename the rules in {rules}, and give it to distill with --concepts.", sep="\n")
    elif alone:
        raise WhyboxError(f"No rule was found, so {rules} was not written.")


def distill(
    scm: ConceptSCM, data: TrainingData, rules: dict[str, Concept], output: Path, show_rows: bool
) -> None:
    """Fit `scm`, whose `context` and `immutable` are still as the user typed them."""
    runs.prepare(output, *data.files)
    roles, rows = data.read(scm.model)
    extras = {key: rows.known.pop(key) for key in roles.beside}
    extras |= {"holdout": marked_rows(extras["holdout"])} if data.holdout else {}
    scm.set_params(
        context=matching(rejoined([*scm.context], roles.features), roles.features, "input for --context"),
        immutable=rejoined([*scm.immutable], [*rules, *roles.concepts]),
        editor=BUILTIN if roles.text and not roles.features and scm.mechanism == "discrete" else None,
    )
    if roles.text and roles.features:  # in a table, lists of words are looked for in the column of texts
        rules = {
            n: replace(e, change=[roles.text]) if e.words and not e.change else e for n, e in rules.items()
        }
    concepts = [each for each in (rules or None, rows.known.get("concepts")) if each is not None]
    with _checkpoint(scm, output, rows.X) as scm.checkpoint, redirect_stdout(sys.stderr):
        runs.save(scm.fit(rows.X, **rows.known | {"concepts": concepts}, **extras), output, roles)
    runs.report_beside(scm, output, rows.take(scm.holdout_).named(), show_rows)


def _checkpoint(explainer: Any, output: Path, X: Any) -> Progress:
    return Progress(output.with_name(f"{output.name}.checkpoint"), X, explainer.model, explainer.random_state)


def _preview(finder: ConceptDiscovery, rows: Rows) -> None:
    """Show the answers for a sample, at the cost of at most a twentieth of the fit's queries."""
    count = min(len(rows.X), SAMPLE)
    if finder.max_queries is not None:
        count = int(np.clip(finder.max_queries // 20, 1, count))
        finder.max_queries -= count
    some, kind = rows.take(np.linspace(0, len(rows.X) - 1, count).astype(int)), domain_for(rows.X)
    print(preview(finder.model, kind.of(some.X).open(some.X), some.folders, kind.noun), flush=True)

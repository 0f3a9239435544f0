"""A fit from files to files: the run, its report beside it and, for a table, the discovered rules."""

import sys
import textwrap
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.blackbox.resuming import Progress, resumed
from whybox.checks import audit
from whybox.core.declared import Concept, columns_named
from whybox.core.domain import Domain
from whybox.discovery import ConceptDiscovery
from whybox.domains.image.photos.domain import USUAL_SIZE
from whybox.domains.registry import KINDS, domain_for
from whybox.errors import WhyboxError, unknown, warn
from whybox.io.atomic import check_writable
from whybox.io.column_types import ColumnType
from whybox.io.columns import Names, find, matching
from whybox.io.concepts import Vocabulary
from whybox.io.roles import Roles, Rows, id_text
from whybox.randomness import seed_from
from whybox.scm import ConceptSCM
from whybox.scm.grounding.defined import ready_name
from whybox.scm.request import BUILTIN
from whybox.workflows import runs
from whybox.workflows.biases import TITLE, biases
from whybox.workflows.input_files import check_join, is_table, read_inputs
from whybox.workflows.jobs import Job
from whybox.workflows.preview import preview
from whybox.workflows.rule_file import check_rule_file, write_rules

UNSEEN, FEWEST_UNSEEN = 0.15, 50  # of the inputs, which only the report sees


@dataclass(frozen=True)
class Fit:
    """What to fit on, and where to write. The roles in `job` are as the user typed them."""

    job: Job
    output: Path
    files: tuple[str | Path | None, ...]  # all that the fit reads, which no output may replace
    ignore: list[str]
    show_rows: bool

    def discover(self, finder: ConceptDiscovery, words: list[str] | None, size: Any) -> None:
        """Fit `finder`, whose model is a `BlackBox`. If the output is a .toml file, only that is written."""
        output, alone = self.output, self.output.suffix.lower() == ".toml"
        rules = output if alone else output.with_suffix(".toml")
        if not alone:
            runs.prepare(output, *self.files)
        roles, rows = self._read(finder.model, columns_named((), finder.constraints), size)
        if roles.features:
            if "y" in roles.beside:
                raise WhyboxError("Rules are found without labels. Give --labels to distill, with the rules.")
            check_writable(rules, *self.files)
            check_rule_file(rules)
        elif alone or finder.constraints:
            raise WhyboxError("Only a table has rules. Give -o RUN.whybox, and no --constraints.")
        rows = rows._replace(known={key: rows.known[key] for key in roles.beside})
        order = np.random.default_rng(seed_from(finder.random_state)).permutation(len(rows.X))
        count = 0 if roles.features else min(int(UNSEEN * len(order)), Domain.sample)
        unseen, training = map(np.sort, np.split(order, [count if count >= FEWEST_UNSEEN else 0]))
        with _checkpoint(finder, output, rows.X) as finder.checkpoint:
            if not is_table(self.job.source):
                with resumed(finder.checkpoint, rows.X, finder.model, None):
                    _preview(finder, rows)
            with redirect_stdout(sys.stderr):
                finder.fit(X := rows.take(training).X)
                try:
                    runs.suggest_names(finder, X, words)
                except WhyboxError as error:  # the fit must not be lost for want of a name
                    warn(f"No names are suggested. {error}")
                held_out = rows.take(unseen if len(unseen) else training[finder.holdout_]).named()
                if not alone:
                    runs.save(finder, output, replace(roles, scores=[]))
                finder = finder._remembering()  # the rules' comments and the report measure the same edits
                lines = write_rules(rules, finder, held_out.X) if roles.features and finder.rules_ else []
                for finding in audit(finder, held_out.X).findings if alone else ():
                    print(finding)
        if not alone:
            runs.report_beside(finder, output, held_out, self.show_rows)
        if lines:
            print(*lines, f"Rename them in {rules}, and give it to distill with --concepts.", sep="\n")
        elif alone:
            raise WhyboxError(f"No concept was found, so {rules} was not written.")

    def distill(self, scm: ConceptSCM, rules: dict[str, Concept], size: Any) -> None:
        runs.prepare(self.output, *self.files)
        named = self.job.roles.concepts
        size = size or (USUAL_SIZE if rules or any(map(ready_name, named)) else None)
        roles, rows = self._read(scm.model, columns_named(rules.values(), scm.constraints), size)
        rules = {name: Concept(ready=name) for name in named if name not in roles.concepts} | rules
        extras = {key: rows.known.pop(key) for key in roles.beside}
        extras |= {"holdout": _marked(extras["holdout"])} if "holdout" in extras else {}
        scm.context = matching(scm.context, roles.features, "input for --context")
        if roles.text and roles.features:  # in a table, words are looked for in the column of texts
            worded = {name: each for name, each in rules.items() if each.words or each.swap or each.ready}
            rules |= {name: replace(e, change=e.change or [roles.text]) for name, e in worded.items()}
        elif roles.text and scm.mechanism == "discrete":
            scm.editor = BUILTIN
        concepts = [each for each in (rules or None, rows.known.get("concepts")) if each is not None]
        with _checkpoint(scm, self.output, rows.X) as scm.checkpoint, redirect_stdout(sys.stderr):
            runs.save(scm.fit(rows.X, **rows.known | {"concepts": concepts}, **extras), self.output, roles)
        if len(scm.holdout_) and ("holdout" in extras or not scm._fit.defined.all()):  # or none taught it
            rows = rows.take(scm.holdout_)
        runs.report_beside(scm, self.output, rows.named(), self.show_rows)

    def biases(self, box: BlackBox, candidates: Any, seed: int) -> None:
        """Nothing is learned, so no input is held out of the report."""
        runs.prepare(self.output, *self.files)
        roles, rows = self._read(box, [])
        with redirect_stdout(sys.stderr):
            scm = biases(box, rows.X, candidates if roles.features else None, random_state=seed)
            runs.save(scm, self.output, replace(roles, scores=[]))
        runs.report_beside(scm, self.output, rows._replace(known={}).named(), self.show_rows, TITLE)

    def _read(self, box: BlackBox | None, ruled: list[str], size: Any = None) -> tuple[Roles, Rows]:
        """Read all the inputs. `ruled` are the columns that rules name, and `size` that of mixed images."""
        job, roles, labels = self.job, self.job.roles, self.job.labels
        labelled = [] if labels is None or "y" in roles.beside else list(labels.columns)
        concepts = list(roles.concepts) or labelled
        if not is_table(job.source):
            if roles.features or roles.scores or self.ignore or ruled:
                raise WhyboxError(f"{job.source} is no table. Leave out the flags that name columns.")
            roles = replace(roles, concepts=_columns_of(concepts, labelled))
            return roles, read_inputs(job.source, roles, labels, size=size)
        with job.table() as table:
            roles = replace(roles, concepts=_columns_of(concepts, [*table.names, *labelled]))
            roles = _with_inputs(roles, table.names, box, self.ignore, ruled)
            # What the model does not declare is left to the cells, as far as they leave no doubt.
            declared = box.column_types if box else {}
            names, unknown = Names(declared), ColumnType("input" if box else "any")
            types = {each: declared.get(names.find(each), unknown) for each in roles.features}
            rows = next(roles.read(table, types, labels, len(table)))
        if labels is not None and rows.ids is not None:
            check_join(labels, pd.Index(id_text(rows.ids)))
        inputs = textwrap.shorten(", ".join(map(str, roles.features or [roles.text])), 800, placeholder=" …")
        print(f"{len(rows.X):,} rows, with the inputs {inputs}.", file=sys.stderr)
        if counts := [f"{name} {each.count():,}" for name, each in rows.known.get("concepts", {}).items()]:
            print(f"Labelled rows: {', '.join(counts)}.", file=sys.stderr)
        return roles.learned_from(rows.X), rows


def _columns_of(concepts: list[str], held: list[str]) -> dict[str, str]:
    """Each concept's column of labels. A ready-made one has none."""
    concepts = [each for each in concepts if find(each, held) is not None or not ready_name(each)]
    ready = [*{each: None for kind in KINDS for each in kind.ready}]
    for name in concepts:
        if find(name, held) is None and {*get_close_matches(name, [*held, *ready], 1)} - {*held}:
            raise unknown("ready-made concept", name, ready)
    return dict(zip(concepts, matching(concepts, held), strict=True))


def _with_inputs(roles: Roles, held: list[str], box: Any, ignore: list[str], ruled: list[str]) -> Roles:
    """Settle which of the columns `held` the model gets. There are none if it reads only texts."""
    own, text = box and box.columns, roles.text and matching([roles.text], held, "column of texts named")[0]
    taken = matching([*roles.scores, *ignore, *filter(None, [roles.id])], held)
    taken += [find(each, held) for each in (*roles.concepts.values(), *roles.beside.values())]
    if own and len(own) == 1 and box.metered and not (roles.features or ruled):  # a prompt of one field
        text, own = text or matching(own, held, "column for the prompt's field")[0], None
    if text and not (roles.features or own):
        return replace(roles, text=text)
    if own and not roles.features:
        # Under the model's own names, except where LightGBM or ONNX has respelled them.
        found = matching(own, held, "column for the model's input")
        features = found if box._declared.respelled else list(own)
    else:
        features = matching(roles.features, held) or [each for each in held if each not in taken]
    # A model that names its inputs is given only those, so a rule may read other columns too.
    more = dict.fromkeys([*(ruled if own else []), text])
    features += [name for name in more if name in held and find(name, features) is None]
    return replace(roles, features=features, text=text and find(text, features))


def _marked(column: pd.Series) -> np.ndarray:
    """Read a column of yes and no, in which an empty cell is no."""
    return Vocabulary([str(column.name)], [[0, 1]]).encode_column(0, column) == 1


def _checkpoint(explainer: Any, output: Path, X: Any) -> Progress:
    return Progress(output.with_name(f"{output.name}.checkpoint"), X, explainer.model, explainer.random_state)


def _preview(finder: ConceptDiscovery, rows: Rows) -> None:
    """Show the answers for a sample, at the cost of at most a twentieth of the fit's queries."""
    count = min(len(rows.X), Domain.sample)
    if finder.max_queries is not None:
        count = int(np.clip(finder.max_queries // 20, 1, count))
        finder.max_queries -= count
    some, kind = rows.take(np.linspace(0, len(rows.X) - 1, count).astype(int)), domain_for(rows.X)
    print(preview(finder.model, kind.of(some.X).open(some.X), some.folders, kind.noun), flush=True)

"""What discover does before and after its fit, on a table, on texts and on images."""

import sys
import zipfile
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from whybox.blackbox import BlackBox
from whybox.blackbox.resuming import Progress
from whybox.checks import audit
from whybox.cli import finishing, labelling, opening, training_table
from whybox.cli.declared import Declared
from whybox.cli.flags import ColumnFlags, FileFlags, ImageFlags, ModelFlags, listed
from whybox.discovery import ConceptDiscovery
from whybox.domains.image import files as image_files
from whybox.domains.image.images import as_images
from whybox.domains.image.photos.domain import USUAL_SIZE
from whybox.domains.table.rules.files import read_toml
from whybox.errors import WhyboxError, warn
from whybox.io.atomic import check_writable
from whybox.io.folders import walk
from whybox.io.roles import Roles
from whybox.io.tables import parquet, workbook
from whybox.training import seed_from
from whybox.workflows.preview import preview
from whybox.workflows.rule_file import check_rule_file, write_rules

PICTURES = {*image_files.SUFFIXES, ".zip", ".npy", ".npz"}


def split(total: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    order = np.random.default_rng(seed_from(seed)).permutation(total)
    count = min(int(0.15 * total), 500)
    count = count if count >= 50 else 0
    return np.sort(order[count:]), np.sort(order[:count])


def is_table(path: Path) -> bool:
    if path.is_dir():
        held = {each.suffix.lower() for each in walk(path)}
        return held.isdisjoint(image_files.SUFFIXES) and not held.isdisjoint(parquet.SUFFIXES)
    archive = path.is_file() and path.suffix.lower() not in workbook.WORKBOOKS and zipfile.is_zipfile(path)
    return path.suffix.lower() not in PICTURES and not archive


@dataclass(frozen=True)
class Task:
    data: Path
    output: Path
    model: ModelFlags
    box: BlackBox
    fitted: Callable[..., ConceptDiscovery]
    rows: bool  # may the report show single inputs?
    seed: int

    def on_images(
        self,
        form: ImageFlags,
        columns: ColumnFlags,
        files: FileFlags,
        recipe: str,
        max_queries: int | None,
        words: list[str] | None,
    ) -> None:
        self._prepare(columns)
        labels = labelling.of_images(columns.labels, columns.id, opening.table_options(files))
        size = opening.size_of(form.resize) or (USUAL_SIZE if recipe == "photos" else None)
        images = as_images(self.data, size=size)
        truth = labelling.true_classes(labels, [], listed(self.model.classes))
        found = labelling.labelled_images(images, labels, Roles(beside=truth))
        spent = min(len(images), 500, max((max_queries or 10_000) // 20, 1))
        seen = images[np.linspace(0, len(images) - 1, spent).astype(int)]
        training, unseen = split(len(images), self.seed)
        with self._checkpoint(images) as checkpoint, checkpoint.answering_for(self.box):
            print(preview(self.box, seen, seen.labels, "image"), flush=True)
            finder = self.fitted(images[training], spent, checkpoint=checkpoint)
            try:
                finishing.suggest_names(finder, images[training], words)
            except WhyboxError as error:  # the fit must not be lost for want of a name
                warn(f"No names are suggested. {error}")
            finishing.save(finder, self.output)
        held_out = found.take(unseen if len(unseen) else training[finder.holdout_])
        finishing.report_beside(finder, self.output, held_out, self.rows)

    def _checkpoint(self, X: Any) -> Progress:
        return finishing.checkpoint(self.output, X, self.box, self.seed)

    def _prepare(self, columns: ColumnFlags) -> None:
        if self.output.suffix.lower() == ".toml":
            raise WhyboxError(f"Only a table's concepts are rules. Try -o {self.output.stem}.whybox.")
        finishing.prepare(self.output, self.data, self.model.file, columns.labels)

    def on_texts(self, columns: ColumnFlags, files: FileFlags) -> None:
        self._prepare(columns)
        named = training_table.Named(Declared([]), [], [], None, None, discovers=True)
        roles, data, _ = training_table.read(self.data, named, self.box, self.model, columns, files)
        data = data._replace(known={key: data.known[key] for key in roles.beside})
        training, unseen = split(len(data.X), self.seed)
        with self._checkpoint(data.X) as checkpoint:
            finder = self.fitted(data.take(training).X, checkpoint=checkpoint)
            finishing.save(finder, self.output, replace(roles, scores=[]))
        held_out = data.take(unseen if len(unseen) else training[finder.holdout_]).named()
        finishing.report_beside(finder, self.output, held_out, self.rows)

    def on_table(
        self,
        columns: ColumnFlags,
        files: FileFlags,
        features: list[str],
        ignore: list[str],
        given: Path | None,
    ) -> None:
        if columns.labels:
            raise WhyboxError("Rules are found without labels. Give --labels to distill, beside the rules.")
        alone, inputs = self.output.suffix.lower() == ".toml", (self.data, self.model.file, given)
        if not alone:
            finishing.prepare(self.output, *inputs)
        rules = self.output if alone else self.output.with_suffix(".toml")
        check_writable(rules, *inputs)
        check_rule_file(rules)
        declared = Declared([], constraints=read_toml(given)[1] if given else None)
        named = training_table.Named(declared, features, ignore, None, None)
        roles, data, _ = training_table.read(self.data, named, self.box, self.model, columns, files)
        with self._checkpoint(data.X) as checkpoint, redirect_stdout(sys.stderr):
            finder = self.fitted(data.X, constraints=declared.constraints, checkpoint=checkpoint)
            held_out = data.take(finder.holdout_).named()._replace(known={})
            if not alone:
                finishing.save(finder, self.output, replace(roles, scores=[]))
            lines = write_rules(rules, finder, held_out.X) if finder.rules_ else []
            for finding in audit(finder, held_out.X).findings if alone else ():
                print(finding)
        if not alone:
            finishing.report_beside(finder, self.output, held_out, self.rows)
        if lines:
            print(
                "\n".join([*lines, f"Rename the rules in {rules}, and give it to distill with --concepts."])
            )
        elif alone:
            raise WhyboxError(f"No rule was found, so {rules} was not written.")

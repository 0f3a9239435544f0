"""What discover does before and after its fit, on a table, on texts and on images."""

import sys
import zipfile
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

from whybox.blackbox import BlackBox
from whybox.checks import audit
from whybox.cli import finishing, labelling, opening, training_table
from whybox.cli.declared import Declared
from whybox.cli.flags import ColumnFlags, FileFlags, ImageFlags, ModelFlags, listed
from whybox.concepts.rules.files import read_toml
from whybox.data import image_files
from whybox.data.atomic import check_writable
from whybox.data.folders import walk
from whybox.data.images import as_images
from whybox.data.roles import Roles
from whybox.data.tables import layout, parquet
from whybox.discovery import ConceptDiscovery
from whybox.errors import WhyboxError, warn
from whybox.modalities.photos.modality import USUAL_SIZE
from whybox.workflows.preview import preview, preview_sample, split
from whybox.workflows.rule_file import write_rules

PICTURES = {*image_files.SUFFIXES, ".zip", ".npy", ".npz"}


def is_table(path: Path) -> bool:
    if path.is_dir():
        held = {each.suffix.lower() for each in walk(path)}
        return held.isdisjoint(image_files.SUFFIXES) and not held.isdisjoint(parquet.SUFFIXES)
    archive = path.is_file() and path.suffix.lower() not in layout.WORKBOOKS and zipfile.is_zipfile(path)
    return path.suffix.lower() not in PICTURES and not archive


@dataclass(frozen=True)
class Task:
    data: Path
    output: Path
    model: ModelFlags
    box: BlackBox
    fitted: Callable[..., ConceptDiscovery]
    rows: bool  # may the report show single inputs?

    def on_images(
        self,
        form: ImageFlags,
        columns: ColumnFlags,
        files: FileFlags,
        recipe: str,
        max_queries: int | None,
        seed: int,
        words: list[str] | None,
    ) -> None:
        checkpoint = self._prepare(columns)
        labels = labelling.of_images(columns.labels, columns.id, opening.table_options(files))
        size = opening.size_of(form.resize) or (USUAL_SIZE if recipe == "photos" else None)
        images = as_images(self.data, size=size)
        truth = labelling.true_classes(labels, [], listed(self.model.classes))
        found = labelling.labelled_images(images, labels, Roles(beside=truth))
        seen, spent = preview_sample(images, max_queries, recipe)
        print(preview(self.box, seen), flush=True)
        training, unseen = split(len(images), seed)
        finder = self.fitted(images[training], spent, checkpoint=checkpoint)
        held_out = found.take(unseen if len(unseen) else training[finder.holdout_])
        try:
            finishing.suggest_names(finder, images[training], words)
        except WhyboxError as error:  # the fit must not be lost for want of a name
            warn(f"No names are suggested. {error}")
        finishing.finish(finder, self.output, held_out, self.rows)

    def _prepare(self, columns: ColumnFlags) -> Path:
        if self.output.suffix.lower() == ".toml":
            raise WhyboxError(f"Only a table's concepts are rules. Try -o {self.output.stem}.whybox.")
        return finishing.prepare(self.output, self.data, self.model.file, columns.labels)

    def on_texts(self, columns: ColumnFlags, files: FileFlags, seed: int) -> None:
        self._prepare(columns)
        named = training_table.Named(Declared([]), [], [], None, None, discovers=True)
        roles, data, _ = training_table.read(self.data, named, self.box, self.model, columns, files)
        data = data._replace(known={key: data.known[key] for key in roles.beside})
        training, unseen = split(len(data.X), seed)
        finder = self.fitted(data.take(training).X)
        held_out = data.take(unseen if len(unseen) else training[finder.holdout_]).named()
        finishing.finish(finder, self.output, held_out, self.rows, replace(roles, scores=[]))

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
        _check_unnamed(rules)
        declared = Declared([], constraints=read_toml(given)[1] if given else None)
        named = training_table.Named(declared, features, ignore, None, None)
        roles, data, _ = training_table.read(self.data, named, self.box, self.model, columns, files)
        finder = self.fitted(data.X, constraints=declared.constraints)
        held_out = data.take(finder.holdout_).named()._replace(known={})
        with redirect_stdout(sys.stderr):
            lines = write_rules(rules, finder, held_out.X) if finder.rules_ else []
            findings = audit(finder, held_out.X).findings if alone else ()
        if not alone:
            finishing.finish(finder, self.output, held_out, self.rows, replace(roles, scores=[]))
        for finding in findings:
            print(finding, file=sys.stderr)
        if lines:
            print(
                "\n".join([*lines, f"Rename the rules in {rules}, and give it to distill with --concepts."])
            )
        elif alone:
            raise WhyboxError(f"No rule was found, so {rules} was not written.")


def _check_unnamed(path: Path) -> None:
    """The user is asked to work on this file, so a second discovery must not undo that."""
    if path.is_file() and path.stat().st_size:
        names = list(read_toml(path)[0])
        if not names or names != [f"c{at}" for at in range(len(names))]:
            raise WhyboxError(f"{path} holds work of your own. Move it, or choose another name with -o.")

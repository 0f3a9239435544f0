"""What discover does before and after its fit, on a table and on images."""

import sys
import zipfile
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

from whybox.blackbox import BlackBox
from whybox.checks import audit
from whybox.cli import finishing, opening, training_table
from whybox.cli.declared import Declared
from whybox.cli.flags import ColumnFlags, FileFlags, ImageFlags, ModelFlags
from whybox.concepts.rules.files import read_toml
from whybox.data import image_files
from whybox.data.atomic import check_writable
from whybox.data.folders import walk
from whybox.data.images import as_images
from whybox.data.roles import Rows
from whybox.data.tables import layout, parquet
from whybox.discovery import ConceptDiscovery
from whybox.errors import WhyboxError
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

    def on_images(self, form: ImageFlags, max_queries: int | None, seed: int) -> None:
        if self.output.suffix.lower() == ".toml":
            raise WhyboxError(f"Only a table's concepts are rules. Try -o {self.output.stem}.whybox.")
        checkpoint = finishing.prepare(self.output, self.data, self.model.file)
        found = as_images(self.data, size=opening.size_of(form.resize))
        seen, spent = preview_sample(found, max_queries)
        print(preview(self.box, seen), flush=True)
        training, unseen = split(found, seed)
        finder = self.fitted(training, spent, checkpoint=checkpoint)
        finishing.finish(finder, self.output, Rows(unseen or training[finder.holdout_], {}), self.rows)

    def on_table(
        self,
        columns: ColumnFlags,
        files: FileFlags,
        features: list[str],
        ignore: list[str],
        given: Path | None,
    ) -> None:
        if columns.labels:
            raise WhyboxError("discover uses no labels. Give --labels to distill, beside the rules.")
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

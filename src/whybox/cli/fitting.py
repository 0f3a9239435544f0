"""The commands that write a run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import whybox as wb
from whybox.cli.flags import (
    ColumnFlags,
    FileFlags,
    ImageFlags,
    ModelFlags,
    NameFlags,
    Rows,
    Run,
    Scheduler,
    Seed,
    listed,
    pairs,
)
from whybox.errors import WhyboxError

NAMES = "A,B"


@dataclass(frozen=True)
class FitFlags:
    data: Annotated[Path, Argument(metavar="DATA", help="A table, an array, or a folder or zip of images.")]
    output: Annotated[Path, Option("--output", "-o", help="The run. Its report is written beside it.")]
    model: ModelFlags
    images: ImageFlags
    columns: ColumnFlags
    files: FileFlags
    features: Annotated[str | None, Option(metavar=NAMES, help="The inputs, if not all the others.")] = None
    ignore: Annotated[str | None, Option(metavar=NAMES, help="Not inputs: the outcome, for one.")] = None
    seed: Seed = 0
    scheduler: Scheduler = None
    rows: Rows = True

    def fit(self, *other_files: str | Path | None, truth: Any = None, **roles: Any) -> Any:
        """With the model's classes as `truth`, --labels gives the true classes."""
        from whybox.cli.opening import table_options
        from whybox.workflows.fitting import Fit, Job, Roles

        columns, options, classes = self.columns, table_options(self.files), listed(self.model.classes)
        roles |= {"classes": classes or None, "na": None if options.na is None else [*options.na]}
        roles |= {"id": columns.id, "scores": listed(columns.scores), "text": columns.text}
        job = Job(self.data, Roles(listed(self.features), **roles), options)
        files, ignore = (self.data, self.model.file, columns.labels, *other_files), listed(self.ignore)
        return Fit(job.with_labels(columns.labels, None, truth), self.output, files, ignore, self.rows)


def discover(
    flags: FitFlags,
    names: NameFlags,
    constraints: Annotated[Path | None, Option(metavar="FILE.toml", help="Which rows are possible.")] = None,
    n_concepts: Annotated[str, Option(metavar="N|auto", help="How many concepts to find.")] = "auto",
    recipe: Annotated[str, Option(help="default; photos, if not aligned; or paper.")] = "default",
    max_queries: Annotated[int | None, Option(help="The most inputs to show the model in the fit.")] = None,
    n_runs: Annotated[int, Option(help="Fit this many seeds, to check that they agree.")] = 1,
    steps: Annotated[int | None, Option(help="Shorten or lengthen the training.")] = None,
    device: Annotated[str, Option(help="auto, cpu or cuda.")] = "auto",
) -> None:
    """Find the concepts that a model uses: rules in a table, phrases of texts, or parts of images.

    With -o FILE.toml, only a table's rules are written. An interrupted fit resumes when run again.
    """
    if flags.model.model is None:
        raise WhyboxError("discover needs the model. Give --model file.py:name, or a model file.")
    if n_concepts.lower() != "auto" and not n_concepts.isdecimal():
        raise WhyboxError(f"Expected --n-concepts to be a whole number or auto, got {n_concepts!r}.")
    if (names.words or names.suggest_names) and recipe != "photos":
        raise WhyboxError("Names are suggested for parts of photographs, which need --recipe photos.")
    from whybox.cli import opening
    from whybox.domains.image.photos.domain import USUAL_SIZE
    from whybox.domains.table.rules.files import read_toml
    from whybox.workflows import dask_jobs

    finder = wb.ConceptDiscovery(
        n_concepts=int(n_concepts) if n_concepts.isdecimal() else "auto",
        constraints=read_toml(constraints)[1] if constraints else None,
        recipe=recipe,
        max_queries=max_queries,
        n_runs=n_runs,
        steps=steps,
        device=device,
        random_state=flags.seed,
        **opening.callables(flags.model, flags.images),
    )
    size = opening.size_of(flags.images.resize) or (USUAL_SIZE if recipe == "photos" else None)
    fit = flags.fit(constraints, names.words, truth=listed(flags.model.classes))
    with dask_jobs.through_joblib(flags.scheduler):
        fit.discover(finder, opening.words_of(names), size)


def distill(
    flags: FitFlags,
    concepts: Annotated[
        str | None, Option(metavar="FILE.toml|A,B", help="A file, columns of labels, ready-made names.")
    ] = None,
    graph: Annotated[str | None, Option(help="A file, pc, ges, lingam or notears. Default: none.")] = None,
    context: Annotated[str | None, Option(metavar=NAMES, help="Inputs to adjust for, such as age.")] = None,
    immutable: Annotated[str | None, Option(metavar=NAMES, help="Concepts that may not change.")] = None,
    threshold: Annotated[float | None, Option(help="The score at which the decision changes.")] = None,
    holdout: Annotated[str | None, Option(metavar="COLUMN", help="Yes on the rows to hold out.")] = None,
    weights: Annotated[str | None, Option(metavar="COLUMN", help="Sample weights.")] = None,
    mechanism: Annotated[str, Option(help="discrete, or the published global or local.")] = "discrete",
) -> None:
    """Explain a model, or its logged scores, in concepts that are rules, words, or labelled on some rows.

    Ready-made, for texts: gender, first names, countries, typing errors, letter case, padding, formatting.
    For photographs: colour, sharpness, brightness, compression, mirror, texture, background.
    """
    if flags.model.model is None and flags.columns.scores is None:
        raise WhyboxError("distill needs the model's answers. Give --model, or --scores with their column.")
    file, labels = _file_and_columns(concepts)
    from whybox.cli import opening
    from whybox.domains.table.rules.files import read_expectations, read_toml
    from whybox.workflows import dask_jobs

    rules, constraints = read_toml(file) if file else ({}, None)
    gate = read_expectations(file) if file else {}
    if not (labels or rules or flags.columns.labels):
        raise WhyboxError("Give --concepts a,b,c or FILE.toml, as whybox discover writes it, or --labels.")
    logged = None if flags.model.model or not flags.model.output_kind else flags.model.output_kind.lower()
    scm = wb.ConceptSCM(
        graph=graph,
        mechanism=mechanism,
        context=listed(context),
        constraints=constraints,
        threshold=threshold,
        output_kind=None if logged == "logits" else logged,  # those become probabilities as they are read
        immutable=listed(immutable),
        verbose=True,
        random_state=flags.seed,
        **opening.callables(flags.model, flags.images),
    )
    beside = {key: name for key, name in (("holdout", holdout), ("sample_weight", weights)) if name}
    fit = flags.fit(
        graph, file, concepts=dict.fromkeys(labels), beside=beside, logits=logged == "logits", gate=gate
    )
    with dask_jobs.through_joblib(flags.scheduler):
        fit.distill(scm, rules, opening.size_of(flags.images.resize))


def biases(
    flags: FitFlags,
    candidates: Annotated[
        str | None,
        Option(metavar="a=A,b=B|FIELD", help="Two fields with their classes, or the graded one."),
    ] = None,
) -> None:
    """Measure and rank a judge's biases: order, length, formatting, gender, first names and countries."""
    if flags.model.model is None:
        raise WhyboxError("biases needs the judge. Give --model FILE.toml, or file.py:name.")
    fields = pairs(listed(candidates), "a=A,b=B") if "=" in (candidates or "") else listed(candidates)
    from whybox.cli import opening

    flags.fit().biases(opening.black_box(flags.model, flags.images), fields or None, flags.seed)


def rename(
    run: Run,
    names: Annotated[list[str], Argument(metavar="OLD=NEW...", help="For instance 'c0=top stroke'.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Default: change RUN itself.")] = None,
) -> None:
    """Give concepts names of your own."""
    mapping = pairs(names, "'c0=top stroke'")
    from whybox.workflows import runs

    print(f"Concepts: {', '.join(runs.rename(run, mapping, output or run))}")


def _file_and_columns(concepts: str | None) -> tuple[str | None, list[str]]:
    if concepts and concepts.lower().endswith(".toml") and Path(concepts).is_file():  # it may hold a comma
        return concepts, []
    files = [each for each in listed(concepts) if each.lower().endswith(".toml")]
    if len(files) > 1:
        raise WhyboxError(f"Expected one file of concepts, got {files}. Join them.")
    return files[0] if files else None, [each for each in listed(concepts) if each not in files]

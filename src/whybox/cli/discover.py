"""whybox discover"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from whybox.cli.flags import ImageFlags, ModelFlags, NewRun, Rows, Scheduler, Seed
from whybox.errors import WhyboxError


def discover(
    images: Annotated[Path, Argument(metavar="IMAGES", help="A folder, .zip, .npy or .npz of images.")],
    output: NewRun,
    model: ModelFlags,
    form: ImageFlags,
    n_concepts: Annotated[str, Option(metavar="N|auto", help="How many concepts to find.")] = "auto",
    recipe: Annotated[str, Option(help="default, or paper for the published method.")] = "default",
    max_queries: Annotated[int | None, Option(help="The most images to show the model in the fit.")] = None,
    n_runs: Annotated[int, Option(help="Fit this many seeds, to check that they agree.")] = 1,
    steps: Annotated[int | None, Option(help="Shorten or lengthen the training.")] = None,
    device: Annotated[str, Option(help="auto, cpu or cuda.")] = "auto",
    seed: Seed = 0,
    scheduler: Scheduler = None,
    rows: Rows = True,
) -> None:
    """Find the concepts that an image classifier uses. An interrupted fit resumes when run again."""
    if model.model is None:
        raise WhyboxError("discover needs the classifier. Give --model file.py:name, or a model file.")
    if n_concepts.lower() != "auto" and not n_concepts.isdecimal():
        raise WhyboxError(f"Expected --n-concepts to be a whole number or auto, got {n_concepts!r}.")
    from whybox.cli import finishing, opening
    from whybox.data import roles
    from whybox.data.images import as_images
    from whybox.discovery import ConceptDiscovery
    from whybox.workflows.dask_jobs import through_joblib
    from whybox.workflows.preview import preview, preview_sample, split

    box = opening.black_box(model, form)
    checkpoint = finishing.prepare(output, images, model.file)
    assert box is not None
    found = as_images(images, size=opening.size_of(form.resize))
    seen, spent = preview_sample(found, max_queries)
    print(preview(box, seen), flush=True)
    training, unseen = split(found, seed)
    finder = ConceptDiscovery(
        box,
        int(n_concepts) if n_concepts.isdecimal() else "auto",
        recipe=recipe,
        max_queries=None if max_queries is None else max_queries - spent,
        n_runs=n_runs,
        steps=steps,
        checkpoint=checkpoint,
        device=device,
        random_state=seed,
    )
    with through_joblib(scheduler), redirect_stdout(sys.stderr):
        finder.fit(training)
    finishing.finish(finder, output, roles.Rows(unseen or training[finder.holdout_], {}), rows)

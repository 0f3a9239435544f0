"""A run and the report beside it: checking that they can be written, writing them, and renaming concepts."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from whybox.errors import WhyboxError
from whybox.io import seals
from whybox.io.atomic import check_writable, is_stream
from whybox.io.roles import Roles, Rows
from whybox.io.writing import printable, text_output
from whybox.reporting import Report, report
from whybox.storage import Run, kind_of, read_run, restore, write_run
from whybox.workflows.input_files import with_folder_classes
from whybox.workflows.jobs import roles_in


def prepare(output: Path, *inputs: Any) -> None:
    """Check, before the fit is paid for, that the run and its report can be written with nothing lost."""
    check_writable(output, *inputs)
    if output.suffix.lower() == ".html":
        raise WhyboxError(f"-o names the run, and the report goes beside it. Try {output.stem}.whybox.")
    if is_stream(output) and output.absolute().is_relative_to("/dev"):
        raise WhyboxError(f"The report goes beside the run, so {output} will not do. Name a file with -o.")
    check_writable(output.with_suffix(".html"), *inputs)
    seals.check_replaceable(output.with_suffix(".html"), seals.HTML)
    if given := _given_names(output):
        raise WhyboxError(
            f"{output} holds names that you gave, such as {given[0]!r}, and a new fit may find other "
            "concepts. Move it, or choose another name with -o."
        )


def _given_names(path: Path) -> list[str]:
    try:
        run = read_run(path)
        names = restore(path, run.kind, run.state).concept_names_ if run.kind == "discovery" else []
    except WhyboxError:  # it is no run, and the user has named it as the output
        return []
    return [name for at, name in enumerate(names) if name != f"c{at}"]


def rename(path: Path, names: dict[str, str], output: Path) -> list[str]:
    """Rename a run's concepts. The data's columns keep their names, so the run remembers those."""
    run = read_run(path)
    explainer = restore(path, run.kind, run.state)
    roles = roles_in(run, explainer).renamed(names)
    write_run(output, Run(run.kind, explainer.rename(names).to_state(), roles.to_state()))
    return explainer.concept_names_


def save(explainer: Any, output: Path, roles: Roles) -> None:
    write_run(output, Run(kind_of(explainer), explainer.to_state(), roles.to_state()))
    print(f"Saved the run to {output}. Auditing it.", file=sys.stderr)


def report_beside(explainer: Any, output: Path, held_out: Rows, rows: bool, title: str | None = None) -> None:
    page = output.with_suffix(".html")
    seals.check_replaceable(page, seals.HTML)  # again, since a fit may take hours
    write_report(explainer, held_out, page, "html", rows=rows, title=title)
    print(f"Report: {page}")


def write_report(explainer: Any, found: Rows, output: Path | None, format: str, **settings: Any) -> None:
    """Write the report and, if that goes to a file, print its finding."""
    if explainer._output.exclusive:
        found = with_folder_classes(found, explainer.classes_)
    with text_output(output) as out:
        made = report(explainer, found.X, **found.known, **settings)
        out.write(made.to_json() if format == "json" else made.to_html())
    if output:
        print(in_brief(made), file=sys.stderr if is_stream(output) else sys.stdout)


def read_words(path: Path) -> list[str]:
    """Read the names to suggest from, one on each line."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeError as error:
        raise WhyboxError(f"{path} is not UTF-8 text. Save it as that.") from error
    if not (words := [line.strip() for line in lines if line.strip()]):
        raise WhyboxError(f"Expected a name on each line of {path}, but it is empty.")
    return words


def suggest_names(explainer: Any, X: Any, words: list[str] | None) -> None:
    if words is None:
        return
    if not hasattr(explainer, "suggest_names"):
        raise WhyboxError("Names are suggested for discovered parts of images, and this run has none.")
    with redirect_stdout(sys.stderr):
        for each in explainer.suggest_names(X, words or None).itertuples():
            said = f"perhaps {each.name!r} (model-labelled)" if isinstance(each.name, str) else "no word fits"
            print(f"{each.concept}: {said}")


def in_brief(report: Report) -> str:
    """The finding, and whether to trust it. Quoted text cannot steer the terminal."""
    verdict = report.summary["verdict"]
    lines = [*report.finding, f"{verdict['text']} {verdict['because']}".strip()]
    return "\n".join(map(printable, lines))

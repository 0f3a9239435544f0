"""Write the docs' tables from the stored results. Each follows a line such as <!-- planted -->."""

import re
from functools import partial
from importlib import import_module
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
PAGES = {
    "benchmarks-discovery.md": "discovery",
    "benchmarks-scm.md": "scm",
    "benchmarks-tables.md": "tabular",
    "benchmarks-speed.md": "speed",
    "benchmarks-scale.md": "scale",
    "binary-concepts.md": "binary_concepts",
    "diconstruct.md": "diconstruct",
    "models.md": "models",
    "rules.md": "tabular",
}
# The name of a function that yields the rows, and its argument if it has one.
TABLE = re.compile(r"(<!-- (\w+)(?:: (.+))? -->\n)(?:\|.*\n)*")


def markdown(module, found):
    heading, *lines = getattr(module, found[2])(*filter(None, [found[3]]))
    rows = [heading, ["---"] * len(heading), *lines]
    return found[1] + "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)


def with_tables(page):
    module = import_module(f"benchmarks.{PAGES[page]}.tables")
    return TABLE.sub(partial(markdown, module), (DOCS / page).read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in PAGES:
        (DOCS / page).write_text(with_tables(page), encoding="utf-8")

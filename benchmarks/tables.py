"""Write the manual's tables from the stored results.

A table follows a line such as <!-- scm.planted -->, and has the rows that `planted` in scm/tables.py yields.
"""

import re
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TABLE = re.compile(r"(<!-- (\w+)\.(\w+) -->\n)(?:\|.*\n)*")


def markdown(found):
    heading, *lines = getattr(import_module(f"benchmarks.{found[2]}.tables"), found[3])()
    rows = [" | ".join(map(str, row)) for row in (heading, *lines)]
    return f"{found[1]}| {rows[0]} |\n{'|---' * len(heading)}|\n" + "".join(
        f"| {row} |\n" for row in rows[1:]
    )


def with_tables(page):
    return TABLE.sub(markdown, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_tables(page), encoding="utf-8")

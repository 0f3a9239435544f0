"""Write the manual's tables and figures from the stored results.

A table follows a line such as <!-- scm.planted -->, and has the rows that `planted` in scm/tables.py yields.
A figure in prose stands between <!--scm.noisy--> and <!---->, and is what `noisy` returns. It must not
start a line, which Markdown would take for a block of HTML.
"""

import re
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TABLE = re.compile(r"(<!-- (\w+)\.(\w+) -->\n)(?:\|.*\n)*")
FIGURE = re.compile(r"(<!--(\w+)\.(\w+)-->).*?(<!---->)", re.DOTALL)


def measured(found):
    return getattr(import_module(f"benchmarks.{found[2]}.tables"), found[3])()


def markdown(found):
    heading, *lines = measured(found)
    rows = [" | ".join(map(str, row)) for row in (heading, *lines)]
    return f"{found[1]}| {rows[0]} |\n{'|---' * len(heading)}|\n" + "".join(
        f"| {row} |\n" for row in rows[1:]
    )


def with_tables(page):
    text = TABLE.sub(markdown, page.read_text(encoding="utf-8"))
    return FIGURE.sub(lambda found: f"{found[1]}{measured(found)}{found[4]}", text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_tables(page), encoding="utf-8")

"""Runs the examples of a page of the manual, from top to bottom, in the current folder."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)


def run_page(name, whybox):
    """Run `python` and `sh` blocks, and save a `toml` one as the text names it. Return the variables."""
    names, text = {}, ((ROOT if name == "README.md" else DOCS) / name).read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":
            exec(compile(code, name, "exec"), names)
        elif language == "toml":
            Path(re.findall(r"`(\w+\.toml)`", text[: block.start()])[-1]).write_text(code, encoding="utf-8")
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                done = whybox(*arguments)
                assert (program, done.code) == ("whybox", 0), done.out + done.err
    return names

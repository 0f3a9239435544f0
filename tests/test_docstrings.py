"""The examples in the package's docstrings run, and give what they show."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import whybox as wb

SOURCE = Path(wb.__file__).parent
MODULES = [
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")
@pytest.mark.parametrize("name", MODULES)
def test_the_examples_give_what_they_show(name, tmp_path, monkeypatch):
    """Those of a class's methods may continue from the class's own."""
    monkeypatch.chdir(tmp_path)
    runner, left = doctest.DocTestRunner(), {}
    for example in sorted(doctest.DocTestFinder().find(import_module(name)), key=lambda e: e.lineno or 0):
        example.globs |= left.get(example.name.rpartition(".")[0], {})
        runner.run(example, clear_globs=False)
        left[example.name] = example.globs
    assert runner.tries and not runner.failures

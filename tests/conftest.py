import os
from typing import NamedTuple

import pytest

os.environ.setdefault("OMP_NUM_THREADS", "1")


class Done(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def whybox(capsys):
    """The command line, in this process: `whybox("explain", run, data)`."""
    from whybox.cli import main

    def run(*arguments):
        capsys.readouterr()
        code = main([str(each) for each in arguments])
        return Done(code, *capsys.readouterr())

    return run


# Folders whose tests share fits, the slowest first. Each goes to one worker, as does every other file.
SHARING = ("product", "discovery", "scm", "advice")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        folder = item.path.parent.name
        item.add_marker(
            pytest.mark.xdist_group(folder if folder in SHARING else f"{folder}-{item.path.stem}")
        )
    items.sort(key=lambda item: (*SHARING, item.path.parent.name).index(item.path.parent.name))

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

"""Scratch files and folders, which are removed even if the process is told to terminate."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir
from uuid import uuid4

SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
_owners: dict[Path, int] = {}  # by process, since a model's forked children inherit the handler


@contextmanager
def temporary(path: Path) -> Iterator[Path]:
    """Whatever lies at `path` is removed when the block ends."""
    _owners[path] = os.getpid()
    _swap_handlers(signal.SIG_DFL, _terminate)
    try:
        yield path
    finally:
        _remove(path)
        del _owners[path]
        if not _owners:
            _swap_handlers(_terminate, signal.SIG_DFL)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with temporary(Path(gettempdir()) / f"whybox-{uuid4().hex}") as folder:
        folder.mkdir(mode=0o700)
        yield folder


def _swap_handlers(old: "signal._HANDLER", new: "signal._HANDLER") -> None:
    """A program's own handlers are left alone."""
    if threading.current_thread() is threading.main_thread():
        for each in SIGNALS:
            if signal.getsignal(each) == old:
                signal.signal(each, new)


def _terminate(number: int, _: object) -> None:
    for path, owner in list(_owners.items()):
        if owner == os.getpid():
            _remove(path)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    raise SystemExit(128 + number)  # a container's first process is not ended by the default action


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()

"""Write a file whole or not at all, never over what the work reads, and leave no scratch file behind."""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir
from uuid import uuid4

from whybox.errors import WhyboxError
from whybox.io.folders import walk

DRAFTS = f".{'[0-9a-f]' * 32}.draft"  # matches the name of any draft
_model_files: set[str] = set()
SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
_owners: dict[Path, int] = {}  # by process, since a model's forked children inherit the handler


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft path to write to. It takes the place of `path` only if the block ends without an error.

    A file keeps its mode and owner, a link still leads to it, and a pipe or device is given the bytes.
    """
    target = Path(path)
    _check_not_model(target)
    try:
        with _poured(target) if is_stream(target) else _renamed(Path(os.path.realpath(target))) as draft:
            yield draft
    except BrokenPipeError:
        raise
    except OSError as error:
        raise WhyboxError(
            f"Could not write {target}: {error.strerror or error}. Any earlier file there is unchanged."
        ) from error


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe, a device, or a name such as /dev/stdout for a file that is already open."""
    if not path.exists() or path.is_dir():
        return False
    if not path.is_file() or path.parent.resolve() == Path("/dev/fd").resolve():
        return True
    return path.is_symlink() and is_stream(path.parent / path.readlink())


def protect_model(path: Path) -> None:
    """From now on, nothing is written over this model's file."""
    _model_files.add(os.path.realpath(path))


def check_writable(path: Path | None, *inputs: str | os.PathLike[str] | None) -> None:
    """Fail before the work rather than after it."""
    if path is None:
        return
    check_apart(path, *inputs)
    if path.is_dir() or not path.parent.is_dir():
        raise WhyboxError(f"Cannot write {path}: expected a file's name in a folder that exists.")


def check_apart(path: Path, *inputs: str | os.PathLike[str] | None) -> None:
    """Refuse an output that is an input under any name, or that lies in an input folder."""
    _check_not_model(path)
    above = [*Path(os.path.realpath(path)).parents, Path(os.path.realpath(path.parent))]
    places = {_identity(each) for each in (path, *above)} - {None}
    for source in (Path(each) for each in inputs if each is not None):
        if source.is_dir():
            if any(_identity(each) in places for each in (source, *walk(source))):
                raise WhyboxError(
                    f"The output {path} lies inside the input folder {source}. Choose a place outside it."
                )
        elif _identity(source) in places and not source.is_char_device():
            raise WhyboxError(f"{path} is also an input. Choose another name for the output.")


def claim_folder(folder: Path, source: Path) -> None:
    """Make a folder for outputs. Earlier files must be neither overwritten nor taken for new ones."""
    check_apart(folder, source)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise WhyboxError(f"{folder} holds other files, or another job's. Choose a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)


def _identity(path: Path) -> tuple[int, int] | None:
    """Return the device and inode, which all links to one file share."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else None


def _check_not_model(path: Path) -> None:
    real = os.path.realpath(path)
    # A model that is given as code may lie in any module that has been imported.
    modules = list(sys.modules.values()) if real.endswith(".py") else []
    code = (getattr(each, "__dict__", {}).get("__file__") for each in modules)
    if path.exists() and real in {*_model_files, *(os.path.realpath(each) for each in code if each)}:
        raise WhyboxError(f"{path} is the model's file, or code in use. Choose another name for the output.")


@contextmanager
def _renamed(target: Path) -> Iterator[Path]:
    with temporary(target.parent / f".{uuid4().hex}.draft") as draft:
        draft.touch(0o600 if target.exists() else 0o666)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            for owner in ((-1, target.stat().st_gid), (target.stat().st_uid, -1)):
                with suppress(OSError, AttributeError):  # only root may, and Windows has no chown
                    os.chown(draft, *owner)
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def _poured(target: Path) -> Iterator[Path]:
    """Yield a draft whose bytes are copied into a pipe or device once it is whole."""
    with scratch_folder() as scratch:
        yield scratch / "draft"
        with (scratch / "draft").open("rb") as whole, target.open("ab") as stream:
            shutil.copyfileobj(whole, stream)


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

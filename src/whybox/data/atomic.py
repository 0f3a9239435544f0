"""Writing a file so that it is either whole or untouched."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from whybox.errors import WhyboxError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft path to write to. It takes the place of `path` only if the block ends without an error."""
    target = Path(path)
    draft = target.parent / f".{uuid4().hex}.draft"
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise WhyboxError(
            f"Could not write {target}: {error.strerror or error}. Any earlier file there is unchanged."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()

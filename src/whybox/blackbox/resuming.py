"""A fit's checkpoint: its seed, and the model's answers under the content of their inputs.

A fit with the same seed asks the same questions again, so every kind of fit resumes in this one way.
"""

import json
import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from whybox.blackbox.box import BlackBox
from whybox.blackbox.outputs import Output
from whybox.errors import WhyboxError, warn
from whybox.io.disk_cache import DiskCache
from whybox.io.frames import is_frame, take, to_pandas
from whybox.lazy import is_tensor
from whybox.maths.magnitudes import SINGLE_PRECISION
from whybox.randomness import seed_from

Ask = Callable[[Any], Output]


@contextmanager
def resumed(
    path: str | os.PathLike[str] | None, X: Any, box: BlackBox | None, random_state: Any
) -> Iterator[int]:
    """Yield a fit's seed. Meanwhile `box` keeps its answers in `path`, which goes when the block ends well.

    If `path` is a `Progress`, whoever opened it removes it.
    """
    if path is None:
        yield _seed(box, random_state)
        return
    opened = nullcontext(path) if isinstance(path, Progress) else Progress(Path(path), X, box, random_state)
    with opened as progress:
        if box and not _is_cached(box):
            box._caller.each = progress.answers
        try:
            yield progress.seed
        finally:
            if box:
                box._caller.each = map


class Progress(os.PathLike[str]):
    """An open checkpoint. Of n answers that it gives back, 2√n are asked again, to know the model by."""

    def __init__(self, path: Path, X: Any, box: BlackBox | None, random_state: Any) -> None:
        self.cache, self.seed = DiskCache(path.absolute()), _seed(box, random_state)
        self._about = digest({"inputs": X, "box": box and box.settings})
        kept = json.loads(self.cache.get("fit") or "{}")
        self._resuming = bool(kept)
        self._asked, self._latest = Counter[str](), list[str]()
        self._replayed, self._gaps, self._noise = 0, list[float](), list[float]()
        if kept and (kept["about"] != self._about or random_state not in (None, kept["seed"])):
            self._start_afresh("other data or other settings")
        elif kept:
            self.seed = kept["seed"]
        self._note()

    def __fspath__(self) -> str:
        return str(self.cache.path)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, kind: Any, error: BaseException | None, _: Any) -> None:
        if error is None:
            self._check_model()
        elif isinstance(error, WhyboxError):  # the last answers may be why, and would stop each later try too
            self.cache.discard(self._latest)
        if error is None or len(self.cache) <= 1:
            self.cache.remove()

    def answers(self, ask: Ask, batches: Iterable[Any]) -> list[Output]:
        keys, outputs, self._latest = [], [], []
        for batch in batches:
            # A batch that is asked about twice has two answers, or a noisy model would seem steady.
            self._asked[name := digest(batch)] += 1
            keys.append(f"{name}/{self._asked[name]}")
            if (output := self._replay(keys[-1], ask, batch)) is None:
                self._check_model()
                output = ask(batch)
                with suppress(TypeError):  # labels that JSON cannot hold are asked for again
                    self.cache.put(keys[-1], _packed(output))
            outputs.append(output)
        self._latest = keys
        return outputs

    def _replay(self, key: str, ask: Ask, batch: Any) -> Output | None:
        if not self._resuming or (stored := self.cache.get(key)) is None:
            return None
        kept, first = _unpacked(stored), not self._replayed
        self._replayed += len(kept.values)
        if (due := math.isqrt(4 * self._replayed) - len(self._gaps)) > 0:
            rows = np.sort(np.random.default_rng(self._replayed).permutation(len(kept.values))[:due])
            now = ask(take(batch, rows))
            self._gaps += _gaps(kept._replace(values=kept.values[rows]), now)
            self._noise += _gaps(ask(take(batch, rows)), now) if any(self._gaps) else [0.0] * len(rows)
        if first and self._is_other_model():
            self._start_afresh("another model")
        return kept if self._resuming else None

    def _is_other_model(self) -> bool:
        """Whether kept answers differ from today's by more than today's differ among themselves."""
        excess = np.subtract(self._gaps, self._noise)
        return bool(excess.sum() > (3 * np.linalg.norm(excess) if any(self._noise) else 0))

    def _check_model(self) -> None:
        if self._is_other_model():
            self.cache.remove()
            raise WhyboxError(f"{self.cache.path} came from another model, and is now removed. Fit again.")

    def _start_afresh(self, origin: str) -> None:
        warn(f"{self.cache.path} comes from {origin}. Starting afresh.")
        self.cache.remove()
        self._resuming, self._gaps, self._noise = False, [], []
        self._note()

    def _note(self) -> None:
        self.cache.put("fit", json.dumps({"about": self._about, "seed": self.seed}).encode())


def _is_cached(box: BlackBox | None) -> bool:
    return bool(box and box.metered and box.metered.calls.folder)


def _seed(box: BlackBox | None, random_state: Any) -> int:
    """A fresh seed would ask other questions than those whose answers are cached."""
    return seed_from(0 if random_state is None and _is_cached(box) else random_state)


def _gaps(one: Output, other: Output) -> list[float]:
    """How far apart two answers are, for each row."""
    old, new = (each.values.reshape(len(each.values), -1) for each in (one, other))
    if old.shape != new.shape or (one.names, one.kind) != (other.names, other.kind):
        return [1.0] * len(old)
    if {old.dtype.kind, new.dtype.kind} != {"f"}:
        return (old.astype(str) != new.astype(str)).max(axis=1).astype(float).tolist()
    same = np.isclose(old, new, rtol=100 * SINGLE_PRECISION, atol=SINGLE_PRECISION) | np.isnan(old + new)
    return np.abs(np.subtract(old, new, out=np.zeros(old.shape), where=~same)).max(axis=1).tolist()


def digest(inputs: Any) -> str:
    """Hash the inputs' content, alike in every process."""
    if isinstance(inputs, Mapping):
        inputs = {name: digest(each) for name, each in inputs.items()}
    elif is_tensor(inputs):
        inputs = inputs.detach().cpu().double().numpy()
    elif is_frame(inputs) or isinstance(inputs, pd.Series):
        frame = to_pandas(inputs) if is_frame(inputs) else inputs.to_frame()
        try:
            rows = pd.util.hash_pandas_object(frame)
        except (TypeError, UnicodeError):  # cells that hold lists, or half a character
            rows = pd.util.hash_pandas_object(frame.map(joblib.hash))
        inputs = ascii(list(frame.columns)), rows.to_numpy()
    try:
        return joblib.hash(inputs, "sha1")
    except Exception as error:  # pickling runs the inputs' own code
        raise WhyboxError(f"A checkpoint cannot tell these inputs apart ({error}). Leave it out.") from error


def _packed(output: Output) -> bytes:
    """Write a line of JSON, and then the bytes of the values unless they are objects."""
    values, objects = output.values, output.values.dtype == object
    head = [output.names, output.kind, values.dtype.str, values.shape, values.tolist() if objects else None]
    return json.dumps(head).encode() + b"\n" + (b"" if objects else values.tobytes())


def _unpacked(stored: bytes) -> Output:
    head, _, body = stored.partition(b"\n")
    names, kind, dtype, shape, objects = json.loads(head)
    return Output(np.array(objects or np.frombuffer(body, dtype), dtype).reshape(shape), names, kind)

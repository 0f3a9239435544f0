"""A model whose calls are counted and cached, and the adapter that numbers the samples of each input."""

import os
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from whybox.blackbox.adapters.protocol import Declaration, ModelAdapter
from whybox.blackbox.calls import Calls
from whybox.errors import WhyboxError, as_list, check_count, warn
from whybox.io.frames import take

PROBES = 8  # repeats that are paid for, to learn whether the model's probabilities vary from call to call
QUOTED = 120  # characters of a reply in a message


class Answer(NamedTuple):
    values: Any  # one input's output. NaN if the model gave none
    fault: str = ""  # then why not
    text: str = ""  # and what it said instead


class MeteredModel(ABC):
    """What a `LanguageModel` and a `RemoteModel` share."""

    declared: Declaration
    batch_size = 1
    local = False  # it runs in this process, and gives the same probabilities each time
    greedy = False  # its labels are not drawn at random

    def __init__(
        self,
        name: str,
        concurrency: int,
        cache: str | os.PathLike[str] | None,
        max_calls: int | None,
        verbose: bool,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise WhyboxError(f"Expected the model's name first, got {type(name).__name__}.")
        if not isinstance(cache, str | os.PathLike | None):
            raise WhyboxError(f"Expected cache to be a folder's name or None, got {cache!r}.")
        folder = None if cache is None else Path(cache).expanduser().absolute()
        most = None if max_calls is None else check_count("max_calls", max_calls, 0)
        self.name = name
        self.calls = Calls(name, check_count("concurrency", concurrency, 1), folder, most, verbose)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    @abstractmethod
    def questions(self, X: Any) -> tuple[Any, list[str]]:
        """The inputs as `ask` takes them, and for each a digest of all that its reply depends on."""

    @abstractmethod
    def ask(self, questions: Any) -> list[Any]:
        """Make one call, and return a JSON value for each question. It may raise a `Failure`."""

    @abstractmethod
    def read(self, reply: Any) -> Answer: ...

    @cached_property
    def _sampler(self) -> "Sampler":
        return Sampler(self)


class Sampler(ModelAdapter):
    """The n-th time that it is shown an input, it gives the model's n-th sample, which is paid for once.

    So a rerun gets the same samples from the cache. If the model proves steady, the first stands for all.
    """

    def __init__(self, model: MeteredModel) -> None:
        self.model, self.declared = model, model.declared
        self._probes, self._varies, self._warned = 0 if model.local else PROBES, False, False
        self.rewind()

    def rewind(self) -> None:
        """Start again at each input's first sample."""
        self._shown = Counter[str]()
        self.faults = Counter[str]()  # of the answers since then; "" counts those that could be read

    def __call__(self, batch: Any) -> Any:
        (questions, keys), within = self.model.questions(batch), defaultdict[str, Any](count)
        numbers = np.array([self._shown[key] + next(within[key]) for key in keys], int)

        def samples(rows: Sequence[int], numbers: np.ndarray) -> list[Answer]:
            model, names = self.model, [f"{keys[row]}/{numbers[row]}" for row in rows]
            replies = model.calls.replies(
                dict(zip(names, rows, strict=True)),
                lambda at: model.ask(take(questions, np.array(at))),
                model.batch_size,
                model.local,
            )
            return [model.read(replies[name]) for name in names]

        answers = samples(range(len(keys)), 0 * numbers)
        repeats = np.flatnonzero(numbers).tolist()
        drawn = {row for row in repeats if not (self.model.greedy or _is_graded(answers[row].values))}
        probed = [row for row in repeats if row not in drawn][: self._probes]
        for row, again in zip(probed, samples(probed, numbers), strict=True):
            self._varies |= repr(again.values) != repr(answers[row].values)
        fresh = [row for row in repeats if self._varies or row in drawn]
        for row, again in zip(fresh, samples(fresh, numbers), strict=True):
            answers[row] = again
        self._probes -= len(probed)
        self._shown.update(keys)
        self._count(answers)
        return [each.values for each in answers]

    def _count(self, answers: list[Answer]) -> None:
        self.faults.update(each.fault for each in answers)
        if (lacking := [each for each in answers if each.fault]) and not self._warned:
            self._warned = True
            warn(
                f"{self.model.name} gave no answer to {len(lacking):,} of {len(answers):,} inputs. The first "
                f"was {lacking[0].fault}: {lacking[0].text[:QUOTED]!r}. Such inputs are counted, and left "
                "out. Ask for the answer alone in the prompt, or add the classes that it uses."
            )


def _is_graded(values: Any) -> bool:
    """Labels may agree by chance when they are asked for again. Fractions do not."""
    numbers = list(values.values()) if isinstance(values, dict) else as_list(values)
    return any(isinstance(each, float) and each % 1 > 0 for each in numbers)

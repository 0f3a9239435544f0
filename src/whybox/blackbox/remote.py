"""Any function that calls a service, with the cache, the concurrency and the retries of a language model."""

import os
from collections.abc import Callable
from typing import Any

from whybox.blackbox.adapters.protocol import Declaration
from whybox.blackbox.calling import Caller
from whybox.blackbox.calls import Failure
from whybox.blackbox.metered import Answer, MeteredModel
from whybox.blackbox.resuming import digest
from whybox.errors import WhyboxError, check_count
from whybox.io.frames import has_names, to_pandas


class RemoteModel(MeteredModel):
    """A black box behind an API. Each input's answer is cached, and calls that fail are tried again.

    Args:
        name: What the cache knows the model by. Change it when the model changes.
        function: Sends a batch of inputs, and returns their outputs. It is called from several threads, and
            again if it raises a connection error, a time-out, or an HTTP error of 408, 409, 429 or 5xx.
        batch_size: The most inputs in one call.
        concurrency: The most calls under way at once.
        cache: A folder for the answers, or None to keep them in memory.
        max_calls: The most calls of `function`, retries included; or None.
        verbose: Whether to show the number of calls.

    Example:
        >>> import whybox as wb
        >>> model = wb.RemoteModel("length", lambda texts: [len(each) / 10 for each in texts], cache=None)
        >>> [wb.BlackBox(model).predict_proba(["four"])[0, 1].item() for _ in range(2)], model.calls.made
        ([0.4, 0.4], 1)
    """

    def __init__(
        self,
        name: str,
        function: Callable[[Any], Any],
        *,
        batch_size: int = 1,
        concurrency: int = 8,
        cache: str | os.PathLike[str] | None = "answers",
        max_calls: int | None = 5000,
        verbose: bool = True,
    ) -> None:
        super().__init__(name, concurrency, cache, max_calls, verbose)
        self.function, self.batch_size = function, check_count("batch_size", batch_size, 1)
        self.declared = Declaration(f"the remote model {name}")

    def questions(self, X: Any) -> tuple[Any, list[str]]:
        rows = map(repr, to_pandas(X).to_dict("records")) if has_names(X) else map(digest, X)
        return X, [digest((self.name, each)) for each in rows]

    def ask(self, questions: Any) -> list[Any]:
        try:
            output = Caller(self.function, None).outputs(self.function, [questions], self.declared)
        except WhyboxError as error:
            raise Failure(str(error), error.__cause__) from error.__cause__
        return [[output.names, each] for each in output.values.tolist()]

    def read(self, reply: Any) -> Answer:
        names, values = reply
        return Answer(dict(zip(names, values, strict=True)) if names else values)

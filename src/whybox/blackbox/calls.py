"""Calls that cost money: made concurrently, tried again, counted against a limit, and kept as they arrive."""

import json
import random
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from itertools import count
from pathlib import Path
from typing import Any

from whybox.errors import WhyboxError
from whybox.io.disk_cache import DiskCache

ATTEMPTS = 10  # if a fifth of the calls fail, one in ten million fails so often; the waits add up to a minute
FIRST_ATTEMPTS = 6  # until something has answered, as the address may be wrong
FIRST_WAIT, LONGEST_WAIT = 0.25, 16  # seconds, doubling in between
LONGEST_RETRY_AFTER = 600  # seconds: beyond that a quota has run out, and the user should be told
SHOWN_EVERY = 10  # seconds between two lines of progress in a log
BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
# By name, so that those of urllib, requests, httpx and openai are known without importing them.
BROKEN = {"ConnectionError", "TimeoutError", "URLError", "Timeout", "TransportError", "APIConnectionError"}
_counting = threading.Lock()


class Failure(WhyboxError):
    """A call that failed. `cause` is the HTTP library's error, which is read but not kept: it holds keys."""

    def __init__(self, message: str, cause: BaseException | None = None) -> None:
        super().__init__(message)
        response = getattr(cause, "response", cause)
        status = getattr(response, "status_code", None) or getattr(response, "status", None)
        self.busy = status in BUSY
        self.retry_after = _retry_after(getattr(response, "headers", None) or {})
        broken = not BROKEN.isdisjoint(each.__name__ for each in type(cause).__mro__)
        failed = status >= HTTPStatus.INTERNAL_SERVER_ERROR if isinstance(status, int) else broken
        self.transient = self.busy or failed


@dataclass
class Calls:
    """The calls of one model. `made` counts every try."""

    name: str
    concurrency: int
    folder: Path | None  # of the cache. Without one, replies are kept in memory
    most: int | None
    verbose: bool
    made: int = 0
    _answered: bool = False
    _not_before: float = 0.0  # the time until which the service has asked all calls to wait
    _shown: float = field(default_factory=time.time)
    _memory: dict[str, bytes] = field(default_factory=dict, repr=False)

    def replies(
        self, wanted: Mapping[str, int], ask: Callable[[list[int]], list[Any]], size: int, local: bool
    ) -> dict[str, Any]:
        """The reply under each key: from the cache, or else from `ask`, which gets `size` of the positions.

        A `local` model works on one batch at a time, and each input of it counts as a call.
        """
        if not wanted:
            return {}
        disk, stop = self._disk(), threading.Event()
        kept = disk.get_all(wanted) if disk is not None else self._memory
        lacking = [key for key in wanted if key not in kept]
        batches = [lacking[start : start + size] for start in range(0, len(lacking), size)]
        self._check_limit(len(lacking) if local else len(batches))

        def work(keys: list[str]) -> None:
            got = self._tried(lambda: ask([wanted[key] for key in keys]), len(keys) if local else 1, stop)
            arrived = {key: json.dumps(each).encode() for key, each in zip(keys, got, strict=False)}
            kept.update(arrived)
            if disk is not None:
                disk.put_all(arrived)

        with ThreadPoolExecutor(1 if local else self.concurrency) as pool:
            try:
                for done in as_completed([pool.submit(work, each) for each in batches]):
                    done.result()
                    self._show()
            finally:  # after an error or Ctrl-C, the calls under way still end in the cache
                stop.set()
                pool.shutdown(cancel_futures=True)
        return {key: json.loads(kept[key]) for key in wanted}

    def say(self, news: str) -> None:
        if self.verbose:
            limit = "" if self.most is None else f", of max_calls={self.most}"
            print(f"{news}{self.made:,} calls to {self.name} so far{limit}.", file=sys.stderr, flush=True)
        self._shown = time.time()

    def _show(self) -> None:
        if time.time() - self._shown >= SHOWN_EVERY:
            self.say("")

    def _tried(self, call: Callable[[], list[Any]], cost: int, stop: threading.Event) -> list[Any]:
        """The replies of `call`, which is made again if its failure may pass. None if told to `stop`."""
        attempts, own_time = count(1), 0.0
        while not stop.is_set():
            if (wait := max(own_time, self._not_before) - time.time()) > 0:
                stop.wait(wait)
                continue
            with _counting:
                self._check_limit(cost)
                self.made += cost
            try:
                replies, self._answered = call(), True
                return replies
            except Failure as failure:
                attempt, asked = next(attempts), failure.retry_after
                most = ATTEMPTS if self._answered or failure.busy else FIRST_ATTEMPTS
                if not failure.transient or attempt >= most or asked > LONGEST_RETRY_AFTER:
                    tries = f" It was tried {attempt} times." * (attempt > 1)
                    later = f" It asks to wait for {asked:,.0f} s." * (asked > 0)
                    raise WhyboxError(f"{failure}{tries}{later}{self._nothing_lost}") from failure.__cause__
                self._not_before = max(self._not_before, time.time() + asked)
                backoff = min(FIRST_WAIT * 2 ** (attempt - 1), LONGEST_WAIT)
                own_time = time.time() + backoff * random.SystemRandom().uniform(0.75, 1.25)
        return []

    def _check_limit(self, more: int) -> None:
        if self.most is not None and self.made + more > self.most:
            raise WhyboxError(
                f"{self.name} has had {self.made:,} calls, and the next {more:,} would pass "
                f"max_calls={self.most}. Raise that, or give fewer inputs.{self._nothing_lost}"
            )

    @property
    def _nothing_lost(self) -> str:
        return f" The answers so far are in {self.folder}, and cost nothing again." if self.folder else ""

    def _disk(self) -> DiskCache | None:
        if self.folder is None:
            return None
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # replies may quote their inputs
        except OSError as error:
            raise WhyboxError(f"Expected cache to name a folder: {error}. Choose another.") from error
        return DiskCache(self.folder / "whybox-answers.sqlite", shared=True)


def _retry_after(headers: Mapping[str, str]) -> float:
    """Seconds, from a number or a date. 0 if the service asks for none."""
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms") or "") / 1000)
    value = headers.get("Retry-After") or ""
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0.0

"""The one thread that asks the model. Requests that wait with the same question are answered as one batch."""

import asyncio
import sys
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from threading import Condition, Thread
from typing import Any, NamedTuple

from fastapi import HTTPException

from whybox.blackbox import BlackBox
from whybox.errors import WhyboxError, WhyboxWarning, encodable

MOST_JOINED = 64  # inputs in a joint batch; a request waits for them all


class Reply(NamedTuple):
    results: list[Any]  # one for each input
    warnings: list[str]


@dataclass(eq=False)
class Task:
    work: Callable[[list[Any]], list[Any]]
    inputs: list[Any]
    question: Hashable  # tasks that share one may share a batch
    future: Future[Reply] = field(default_factory=Future)


class Worker:
    """Neither a user's model nor Python's filter of warnings need be safe for threads."""

    def __init__(self) -> None:
        self._quick, self._long, self._changed = deque[Task](), deque[Task](), Condition()
        self._within_long = False
        Thread(target=self._work, name="whybox", daemon=True).start()

    async def answer(self, task: Task, long: bool = False) -> Reply:
        """A `long` task lets the others in wherever it calls `attend`."""
        with self._changed:
            (self._long if long else self._quick).append(task)
            self._changed.notify()
        return await asyncio.shield(asyncio.wrap_future(task.future))

    async def do(self, work: Callable[[], Any], long: bool = False) -> Reply:
        return await self.answer(Task(lambda _: [work()], [None], object()), long)

    def attend(self) -> None:
        """From within a long task, answer the quick ones that wait now."""
        if self._within_long:
            self._within_long = False
            for _ in range(len(self._quick)):
                self._run(self._next_batch())
            self._within_long = True

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._quick or self._long)
            self._run(self._next_batch())
            if self._long:
                self._within_long = True
                self._run([self._long.popleft()])
                self._within_long = False

    def _next_batch(self) -> list[Task]:
        batch, room = list[Task](), MOST_JOINED
        with self._changed:
            for task in list(self._quick):
                if not batch or (task.question == batch[0].question and len(task.inputs) <= room):
                    batch.append(task)
                    room -= len(task.inputs)
                    self._quick.remove(task)
        return batch

    def _run(self, batch: list[Task]) -> None:
        """An error or a warning is one client's, so then each is answered alone."""
        if not batch:
            return
        failure, results = None, []
        with warnings.catch_warnings(record=True, action="always", category=WhyboxWarning) as caught:
            try:
                results = batch[0].work([each for task in batch for each in task.inputs])
            except BaseException as error:  # a model may even call sys.exit
                failure = refusal(error)
        notes = [encodable(each.message) for each in caught if issubclass(each.category, WhyboxWarning)]
        for task in batch:
            if len(batch) > 1 and (failure or notes):
                self._run([task])
            elif failure:
                task.future.set_exception(failure)
            else:
                own, results = results[: len(task.inputs)], results[len(task.inputs) :]
                task.future.set_result(Reply(own, list(dict.fromkeys(notes))))


def is_the_models(error: BaseException) -> bool:
    """Did it arise while the model was asked, or while its answer was read?"""
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__") == BlackBox.__module__ for frame, _ in frames)


def refusal(error: BaseException) -> HTTPException:
    """A message may quote an input, so it goes to the client alone."""
    if isinstance(error, HTTPException):
        return error
    message = encodable(error if isinstance(error, WhyboxError) else f"{type(error).__name__}: {error}")
    if is_the_models(error):
        return HTTPException(502, message)
    if isinstance(error, WhyboxError):
        return HTTPException(422, message)
    print(f"{type(error).__name__} at", *traceback.format_tb(error.__traceback__), sep="\n", file=sys.stderr)
    return HTTPException(500, f"whybox failed with {message}. The server's log says where. Please report it.")

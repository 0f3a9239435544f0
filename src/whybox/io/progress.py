"""Show how far a long job is."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(title: str | None, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each step. It draws a bar on a terminal, or writes lines to a log."""
    if title is None:
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    live = console.is_terminal or console.is_jupyter
    with Progress(console=console, transient=True, disable=not live, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total, completed=done)

        def advance() -> None:
            bar.advance(task)
            count = int(bar.tasks[0].completed)
            if not live and count * 4 // total > (count - 1) * 4 // total:
                print(f"{title}: {count / total:.0%}", file=sys.stderr)

        yield advance

"""Work spread over a Dask cluster, whose workers see the same files at the same paths.

A partition's output appears only when it is whole, and under a name of its own. So a partition that runs
twice, after a worker died, gives one file; and the files that exist are the work that is done.
"""

import json
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, partial
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from typing import Any
from uuid import uuid4

import joblib

from whybox.errors import WhyboxError
from whybox.io.atomic import DRAFTS, check_apart, claim_folder, replacing
from whybox.io.folders import walk
from whybox.io.progress import progress
from whybox.io.tables.parquet import Table, is_parquet
from whybox.io.writing import write_parquet
from whybox.storage import kind_of, restore
from whybox.workflows.jobs import CHUNK_TEXTS, MOST_ROWS, Job, frame_of, slices, takes_tables

NOTE = "_job.json"
OPEN_THERE = "Use the command line, whose --model each worker opens for itself."
_held = threading.local()  # each worker thread unpacks a job, and lists its images, once


Part = Table | slice
Opener = Callable[[], dict[str, Any]]  # gives the arguments of `restore`


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address, or the caller's own client, which stays open."""
    if find_spec("distributed") is None:
        raise WhyboxError("A scheduler needs Dask. In whybox's folder: pip install '.[dask]'")
    from distributed import Client

    with ExitStack() as stack:
        try:
            given = isinstance(scheduler, Client)
            client = scheduler if given else stack.enter_context(Client(scheduler))
        except (OSError, ValueError) as error:
            raise WhyboxError(f"No Dask scheduler answers at {scheduler}: {error}") from error
        if not client.scheduler_info()["workers"]:
            print("The scheduler has no workers yet. Waiting for one.", file=sys.stderr)
        yield client


@contextmanager
def through_joblib(scheduler: Any) -> Iterator[None]:
    """Send the seeds and bootstraps of any fit inside the block to the cluster, if there is one."""
    if scheduler is None:
        yield
        return
    with connected(scheduler) as client, joblib.parallel_config("dask", client=client, n_jobs=-1):
        yield


def spread(explainer: Any, job: Job, folder: Path, scheduler: Any, opener: Opener | None = None) -> None:
    """`opener` makes the model and any encoder on each worker. Without it, the explainer's own are sent."""
    if (box := explainer.blackbox_) and box.metered and box.metered.calls.most is not None:
        raise WhyboxError("Workers cannot share max_calls. Leave out the scheduler, and raise concurrency.")
    job = replace(job, source=job.source.resolve())
    check_apart(folder, job.source)
    parts, state, note = _partitions(explainer, job), explainer.to_state(), folder / NOTE
    files = sorted(walk(job.source)) if job.source.is_dir() else [job.source]
    stamps = [(str(each), each.stat().st_size, each.stat().st_mtime_ns) for each in files if each.is_file()]
    mine = json.dumps({"job": joblib.hash((state, job, explainer.blackbox_ is None, stamps, len(parts)))})
    if not note.is_file() or note.read_text() != mine:  # another job's parts are no finished work
        claim_folder(folder, job.source)
        job.claim_edits(explainer)
        with replacing(note) as draft:
            draft.write_text(mine)
    outputs = {folder.resolve() / f"part-{number:05}.parquet": part for number, part in enumerate(parts)}
    left = {path: part for path, part in outputs.items() if not path.exists()}
    if len(left) < len(outputs):
        print(f"Resuming: {len(outputs) - len(left)} of {len(outputs)} partitions are done.", file=sys.stderr)
    if left:
        with connected(scheduler) as client:
            _submit(client, _payload(explainer, state, job, opener), left)
    for draft in folder.glob(DRAFTS):  # of workers that were killed
        draft.unlink(missing_ok=True)
    (folder / "_SUCCESS").touch()


def _partitions(explainer: Any, job: Job) -> Sequence[Part]:
    if not takes_tables(explainer):
        return slices(job.inputs(explainer))
    if not is_parquet(job.source):
        raise WhyboxError(f"A scheduler spreads a Parquet table, or a folder of them; got {job.source}.")
    with job.table() as table:
        return table.split(CHUNK_TEXTS if job.roles.text else MOST_ROWS)


def _payload(explainer: Any, state: dict[str, Any], job: Job, opener: Opener | None) -> bytes:
    import cloudpickle

    given = {name: each for name in ("encoder", "editor") if (each := getattr(explainer, name, None))}
    given["model"] = explainer.blackbox_.model if explainer.blackbox_ else None
    try:
        # The nonce keeps a worker from answering a new job with the files that it listed for an earlier one.
        return cloudpickle.dumps((kind_of(explainer), state, opener or partial(dict, given), job, uuid4()))
    except Exception as error:  # pickling runs the model's own code
        raise WhyboxError(f"The model cannot be sent to the workers ({error}). {OPEN_THERE}") from error


def _submit(client: Any, payload: bytes, left: dict[Path, Part]) -> None:
    from distributed import KilledWorker, as_completed

    # As a task rather than scattered data, so that the scheduler can make it again if its worker dies.
    shared = client.submit(partial(bytes, payload), pure=False)
    # Dealt out in turn: Dask would queue them all where `shared` is, and the others would wait to steal each.
    seats = cycle([worker for worker, threads in client.nthreads().items() for _ in range(threads)] or [None])
    futures = [
        client.submit(_work, shared, part, path, pure=False, workers=seat, allow_other_workers=bool(seat))
        for (path, part), seat in zip(left.items(), seats, strict=False)
    ]
    try:
        with progress("Partitions", len(futures)) as advance:
            for future in as_completed(futures):
                future.result()
                advance()
    except KilledWorker as error:
        raise WhyboxError(f"Workers keep dying on one partition. Run again to resume. {error}") from error
    finally:
        client.cancel(futures)


def _work(payload: bytes, part: Part, path: Path) -> None:
    import cloudpickle

    if path.exists():
        return
    if getattr(_held, "payload", None) != payload:
        kind, state, opener, job, _ = cloudpickle.loads(payload)
        explainer = restore("The run", kind, state, **opener())
        _held.payload, _held.job = payload, (explainer, job, cache(partial(job.inputs, explainer)))
    explainer, job, inputs = _held.job
    chunks = job.chunks(explainer, part if isinstance(part, Table) else inputs().take(part))
    write_parquet((frame_of(job.answer(explainer, rows)) for rows in chunks), path)

"""A scripted service: the rate at 200 ms a call; and a killed job, a fifth of whose calls fail."""

import multiprocessing
import random
import tempfile
import time
import zlib
from collections import Counter

import pandas as pd

import whybox as wb
from benchmarks.ledger import Ledger
from tests.scripted import Raw, Scripted, leaning

PROMPT = "First: {a}\nSecond: {b}\nWhich is better, A or B?"
LATENCY, CONCURRENCY, CALLS = 0.2, 16, 1600
TIMEOUT = 1.0
ARRIVED = 0.05  # seconds before the kill, by when an answer that was sent has reached the client
spawned = multiprocessing.get_context("spawn")


def pairs(count):
    return pd.DataFrame(
        wb.samples.planted_reviews(2 * count).texts.to_numpy().reshape(-1, 2), columns=["a", "b"]
    )


def steady(prompt):
    return leaning(0.2 + zlib.crc32(prompt.encode()) % 700 / 1000)


def timed(url, cache, results):
    rows = pd.DataFrame({"a": [f"answer {each}" for each in range(CALLS)], "b": "another"})
    judge = wb.LanguageModel("judge", PROMPT, ["A", "B"], url, CONCURRENCY, cache, verbose=False)
    start = time.perf_counter()
    judge.predict_proba(rows)
    results.put(time.perf_counter() - start)


def job(url, cache, results):
    judge = wb.LanguageModel("judge", PROMPT, ["A", "B"], url, cache=cache, timeout=TIMEOUT, verbose=False)
    results.put(wb.biases(judge, rows := pairs(60)).effects(rows).to_csv())


def started(work, server, cache):
    (process := spawned.Process(target=work, args=(server.url, cache, results := spawned.Queue()))).start()
    return process, results


def rate():
    with (
        Scripted(lambda e: time.sleep(LATENCY) or steady(e)) as server,
        tempfile.TemporaryDirectory() as cache,
    ):
        seconds = started(timed, server, cache)[1].get(timeout=600)
    return {
        "calls": len(server.requests),
        "seconds": seconds,
        "share": CALLS * LATENCY / CONCURRENCY / seconds,
    }


def faults():
    rng, sent = random.Random(0), []

    def failing(prompt):
        if rng.random() >= 0.2:
            sent.append((time.monotonic(), prompt))
            return steady(prompt)
        if (status := rng.choice([429, 500, 504])) == 504:
            time.sleep(2 * TIMEOUT)
        return Raw(status, headers=[("Retry-After", 0.1)] * (status == 429))

    with Scripted(steady) as server, tempfile.TemporaryDirectory() as cache:
        clean, needed = started(job, server, f"{cache}/clean")[1].get(timeout=600), Counter(server.answered)
        server.reply, server.requests = failing, []
        process, _ = started(job, server, cache)
        while process.is_alive() and len(sent) < needed.total() / 2:
            time.sleep(0.01)
        killed = time.monotonic()
        process.kill()
        process.join()
        before = len(sent)
        resumed = started(job, server, cache)[1].get(timeout=600)
    arrived = Counter(prompt for at, prompt in sent if at < killed - ARRIVED)
    return {
        "needed": needed.total(),
        "made": len(server.requests),
        "answered before the kill": before,
        "same": resumed == clean,
        "asked again": (arrived + Counter(prompt for _, prompt in sent[before:]) - needed).total(),
        "lost under way": len(sent) - needed.total(),
    }


if __name__ == "__main__":
    ledger = Ledger(__file__)
    ledger.run(["rate"], rate)
    ledger.run(["faults"], faults)

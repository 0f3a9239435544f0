"""The time of one row's explanation: from the library, and from the server with one client and with eight.

A client sends its next row as soon as it has an answer. Times are by the clock, so run this alone.
"""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import count
from threading import Lock

import numpy as np
import psutil

from benchmarks.ledger import Ledger, data_folder
from benchmarks.serving.worlds import served
from whybox.io.writing import plain

CLIENTS, MINUTE, BRIEFLY = 8, 60, 8


def timed(clients, seconds, watch=lambda: None):
    """The seconds and the result of each numbered call, and what `watch` gives each second."""
    end, numbers = time.monotonic() + seconds, count()

    def calls(ask):
        made = []
        while (start := time.monotonic()) < end:
            result = ask(next(numbers))
            made.append((time.monotonic() - start, result))
        return made

    with ThreadPoolExecutor(len(clients)) as pool:
        made, watched = pool.map(calls, clients), []
        while time.monotonic() < end:
            time.sleep(1)
            watched.append(watch())
        return [each for own in made for each in own], watched


def measure(name, data):
    with served(name, data) as server:
        X, lock, memory = server.X, Lock(), psutil.Process(server.process).memory_info
        bodies = [json.dumps({"inputs": [row]}).encode() for row in plain(X.to_dict("records"))]
        sentences = [each.sentence for each in server.explainer.explain(X)]

        def library(number):
            with lock:
                return server.explainer.explain(X[(at := number % len(X)) : at + 1]).to_json()

        def client():
            connection = HTTPConnection("127.0.0.1", server.port, timeout=MINUTE)

            def ask(number):
                """Whether the answer is the library's."""
                at, headers = number % len(X), {"Authorization": f"Bearer {server.token}"}
                connection.request("POST", "/api/explain", bodies[at], headers)
                (answer,) = json.load(connection.getresponse()).get("explanations", [{}])
                return answer.get("sentence") == sentences[at]

            return ask

        runs = {"library": timed([library], BRIEFLY)[0], "library, 8": timed([library] * CLIENTS, BRIEFLY)[0]}
        runs["server"] = timed([client()], BRIEFLY)[0]
        runs["server, 8"], held = timed(
            [client() for _ in range(CLIENTS)], MINUTE, lambda: memory().rss / 1e6
        )
    return {
        "medians": {key: np.median([seconds for seconds, _ in each]) for key, each in runs.items()},
        "requests": len(runs["server, 8"]),
        "errors": sum(not right for _, right in runs["server"] + runs["server, 8"]),
        "megabytes": [np.median(held[5:15]), np.median(held[-10:])],
    }


if __name__ == "__main__":
    ledger, data = Ledger(__file__), data_folder(__doc__)
    for name in ("adult", "200 columns"):
        ledger.run([name], measure, name, data)

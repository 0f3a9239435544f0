"""Discovery on ten times the images."""

import time

from benchmarks.discovery.quality import prepared
from benchmarks.discovery.scoring import timed_fit
from benchmarks.ledger import Ledger, data_folder


def measure(count, data):
    model, train, _ = prepared("digits", "cnn", data)
    finder, cost = timed_fit(model, train[:count], 0)
    start = time.process_time()
    finder.explain(train[:count])
    return cost | {"explain_seconds": time.process_time() - start}


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for count in (1200, 12_000):
        ledger.run([count], measure, count, data)

"""The queries, time and memory of a fit on 600 flowers, and on all 1,600."""

import resource
import time

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.photos.boxes import black_box
from benchmarks.photos.fits import folders
from benchmarks.photos.tasks import load
from whybox.domains.image.parts.encoder import _shared


def cost(count, data, cache):
    """With the default encoder and no cache. Peak memory is the whole process's."""
    task = load("flowers", data)
    box, start = black_box("resnet", task, data, cache), time.process_time()
    finder = wb.ConceptDiscovery(box, recipe="photos", random_state=0, verbose=False).fit(task.train[:count])
    return {
        "photographs": count,
        "concepts": len(finder.concept_names_),
        "queries": finder.record_.queries,
        "seconds": time.process_time() - start - box.seconds,
        "model seconds": box.seconds,
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
    }


if __name__ == "__main__":
    ledger = Ledger(__file__)
    for count in 600, 1600:
        _shared.cache_clear()  # or the second fit would have the first one's features
        ledger.run((count,), cost, count, *folders(__doc__))

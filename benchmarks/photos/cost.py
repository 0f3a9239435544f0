"""The queries, time and memory of one fit on all 1,600 flowers."""

import resource
import time

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.photos.boxes import black_box
from benchmarks.photos.fits import folders
from benchmarks.photos.tasks import load


def cost(data, cache):
    """With the default encoder and no cache. Peak memory is the whole process's."""
    task = load("flowers", data)
    box, start = black_box("resnet", task, data, cache), time.process_time()
    finder = wb.ConceptDiscovery(box, recipe="photos", random_state=0, verbose=False).fit(task.train)
    return {
        "photographs": len(task.train),
        "concepts": len(finder.concept_names_),
        "queries": finder.record_.queries,
        "seconds": time.process_time() - start - box.seconds,
        "model seconds": box.seconds,
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
    }


if __name__ == "__main__":
    Ledger(__file__).run(("flowers",), cost, *folders(__doc__))

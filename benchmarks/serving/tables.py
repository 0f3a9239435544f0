"""The figures about the server."""

from benchmarks.ledger import stored


def clients():
    yield (
        "Median ms a row",
        "Library",
        "Server",
        "Library, 8 threads",
        "Server, 8 clients",
        "Errors",
        "MB, early and late",
    )
    for name, run in stored("serving/clients").items():
        medians = (
            f"{1000 * run['medians'][key]:.0f}" for key in ("library", "server", "library, 8", "server, 8")
        )
        yield (
            name,
            *medians,
            f"{run['errors']} of {run['requests']:,}",
            ", ".join(f"{e:.0f}" for e in run["megabytes"]),
        )


def generated():
    counts = [pair for run in stored("serving/generated").values() for pair in run["statuses"].items()]
    return f"{sum(n for status, n in counts if int(status) >= 500)} of {sum(n for _, n in counts):,}"


def scores():
    runs = stored("serving/page").values()
    return f"{sum(each['scores'] - each['wrong'] for each in runs)} of {sum(each['scores'] for each in runs)}"


def findings():
    return sum(len(each["serious"]) for each in stored("serving/page").values())

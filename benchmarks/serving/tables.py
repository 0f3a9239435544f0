"""The figures about the server."""

from benchmarks.ledger import stored


def clients():
    run = stored("serving/clients")["adult"]
    ms, (early, late) = {key: f"{1000 * each:.0f}" for key, each in run["medians"].items()}, run["megabytes"]
    return (
        f"{ms['server']} ms (the library: {ms['library']}), and with eight clients {ms['server, 8']} ms "
        f"(eight threads: {ms['library, 8']}). In a minute, {run['errors']} of {run['requests']:,} answers "
        f"are wrong, and memory goes from {early:.0f} to {late:.0f} MB"
    )


def generated():
    counts = [pair for run in stored("serving/generated").values() for pair in run["statuses"].items()]
    return f"{sum(n for status, n in counts if int(status) >= 500)} of {sum(n for _, n in counts):,}"


def scores():
    runs = stored("serving/page").values()
    return f"{sum(each['scores'] - each['wrong'] for each in runs)} of {sum(each['scores'] for each in runs)}"


def findings():
    return sum(len(each["serious"]) for each in stored("serving/page").values())

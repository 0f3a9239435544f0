"""The figures about the demos' reports."""

from benchmarks.ledger import stored


def demos():
    runs = stored("reports/demos").values()
    pages, seconds = [page for run in runs for page in run["reports"].values()], [e["seconds"] for e in runs]
    return (
        f"{len(runs)} demos take {min(seconds):.0f} to {max(seconds):.0f} CPU seconds. Their reports have up "
        f"to {max(each['megabytes'] for each in pages):.1f} MB, scroll "
        f"{max(each['overflow'] for each in pages)} pixels sideways, and get "
        f"{sum(len(each['serious']) for each in pages)} serious findings"
    )

"""The tables of the pages about tables."""

import pandas as pd

from benchmarks.ledger import stored


def edits():
    shares = ("possible", "achieved", "achieved where possible", "held where possible", "same over seeds")
    yield (
        "Table",
        "Edits",
        "Keep the constraints",
        "Achieved",
        "Achieved where possible",
        "Others held where possible",
        "Same over five seeds",
        "What-ifs a second",
        "Unread column",
    )
    for table, run in stored("tabular/edits").items():
        speed, unread = f"{round(run['edits a second'], -3):,.0f}", f"{run['unread effect']:g}"
        yield f"`{table}`", f"{run['edits']:,}", *(f"{run[each]:.2%}" for each in shares), speed, unread


def advice():
    yield (
        "Table",
        "Adverse rows",
        "Have a reason",
        "True, and help",
        "Same over five seeds",
        "With discovered rules: have a reason; true, and help",
        "Have recourse",
        "Its CSV works",
        "Rows a second",
    )
    runs = stored("tabular/advice")
    for table in dict.fromkeys(key.split(" | ")[0] for key in runs):
        given, found, recourse = (runs[f"{table} | {each}"] for each in ("given", "discovered", "recourse"))
        shares = [f"{given[each]:.1%}" for each in ("with_reason", "sound", "seeds_alike")]
        shares += [
            f"{found['with_reason']:.1%}; {found['sound']:.1%}",
            f"{recourse['found']:.1%}",
            f"{recourse['works']:.1%}",
        ]
        yield f"`{table}`", f"{given['rows']:,}", *shares, f"{recourse['rows_a_second']:,.0f}"


def recourse():
    yield "Table", "Method", "Found", "Columns", "Size", "Holds when overshot", "Rows a second"
    for key, run in stored("tabular/recourse").items():
        table, method = key.split(" | ")
        figures = (
            f"{run['found']:.0%}",
            f"{run['columns']:.2f}",
            f"{run['size']:.2f}",
            f"{run['overshot']:.0%}",
        )
        yield f"`{table}`", method, *figures, f"{run['rows_a_second']:.1f}"


def mining():
    yield "Table", "Rules", "Conditions", "Completeness", "RuleFit", "Surrogate tree", "Seconds"
    runs = stored("tabular/mining")
    for table in (key.split(" | ")[0] for key in runs if "auto" in key):
        rulefit = [
            f"{each:.3f}" for each in runs.get(f"{table} | both | rulefit | 0", {}).get("completeness", [])
        ]
        for count, peer in zip((6, 12), rulefit or ["not run"] * 2, strict=True):
            ours = pd.DataFrame(
                run for key, run in runs.items() if key.startswith(f"{table} | {count} | whybox")
            )
            own = f"{ours.completeness.mean():.3f} ({ours.completeness.min():.3f})"
            tree = f"{runs[f'{table} | {count} | tree | 0']['completeness']:.3f}"
            yield f"`{table}`", count, ours.conditions.max(), own, peer, tree, f"{ours.seconds.mean():.0f}"
        auto = runs[f"{table} | auto | whybox | 0"]
        own = f"{len(auto['rules'])}, by default", auto["conditions"], f"{auto['completeness']:.3f}"
        yield f"`{table}`", *own, "", "", f"{auto['seconds']:.0f}"


def mining_limits():
    runs = stored("tabular/mining")
    copies, wide = [run for key, run in runs.items() if key.startswith("copies")], runs["wide"]
    yield "", "Measured"
    yield "Seeds with a near-copy in some rule", f"{sum(e['copies'] > 0 for e in copies)} of {len(copies)}"
    yield (
        "Seeds with all three originals in rules",
        f"{sum(e['originals'] == 3 for e in copies)} of {len(copies)}",
    )
    yield (
        "100,000 rows × 100 columns",
        f"{wide['seconds']:.0f} s, {wide['gigabytes']:.1f} GB, {wide['queries']:,} queries",
    )

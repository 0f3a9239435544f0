"""The manual's tables of named concepts."""

from benchmarks.ledger import runs, stored

METHODS = {
    "model, labels at hand": "the model, and all labels",
    "model, 10% labelled": "the model, and a tenth of the labels",
    "scores, labels at hand": "logged scores, and all labels",
    "floor": "the floor",
    "local": "DiConStruct, local, untuned",
}


def planted_runs(method):
    table = runs("scm/planted", "world", "noise", "seed", "method")
    return table[(table["noise"] == "0.5") & (table["method"] == method)]


def planted():
    yield "Given", "What-if error (worst run)", "Mean-effect error", "Intervals that cover"
    for method, name in METHODS.items():
        part = planted_runs(method)
        what_if = f"{part['what_if_error'].mean():.2f} ({part['what_if_error'].max():.2f})"
        covered = f"{part['covered'].sum():.0f} of {part['intervals'].sum():.0f}" if "label" in method else ""
        yield name, what_if, f"{part['mean_effect_error'].mean():.4f}", covered


def audits():
    kinds = ("sound", "leak", "wrong graph", "drift")
    sound, *faulty = ([run[kind] for run in stored("scm/audits").values() if kind in run] for kind in kinds)
    found = [each["named"] for part in faulty for each in part]
    failed = sum(bool(each["failures"]) for each in sound)
    return f"{sum(found)} of {len(found)} fits, and {failed} of {len(sound)} sound ones fail"


def noisier():
    table = runs("scm/planted", "world", "noise", "seed", "method")
    part = table[(table["noise"] == "1.0") & (table["method"] == "model, 10% labelled")]
    return f"{part['what_if_error'].mean():.2f}"


def alerts():
    return f"{runs('scm/alerts')['worst_relative_error'].max():.0%}"


def _networks(setting):
    table = runs("scm/networks", "task", "network", "setting")
    return table[table["setting"].isin(setting)]


def exact_on_model():
    return f"{_networks(['model'])['largest_error'].max():.3f}"


def exact_on_scores():
    return f"{_networks(['scores'])['largest_error'].max():.2f}"


def wrong_pairs():
    return f"{_networks(['pc', 'ges'])['shd'].max():.0f}"


def failure_modes():
    return f"{runs('scm/rules').filter(regex=' o(n|ff)$').min(axis=None):.0%}"


def proposed():
    proposals = [run["proposal"] for run in stored("scm/audits").values() if "proposal" in run]
    return f"{min(each['accuracy'] for each in proposals):.2f}"


def completeness():
    return "{:.2f}–{:.2f}".format(*runs("scm/reports")["completeness"].agg(["min", "max"]))

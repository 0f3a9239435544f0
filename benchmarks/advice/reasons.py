"""Are reasons true of the person, and is the first one the largest? Are codes found, and amounts left alone?

The sentences are read by code of this file, which finds its own group of those only just accepted.
"""

import re
import time

import numpy as np
import pandas as pd
from scipy.special import expit

import whybox as wb
from benchmarks.advice.tasks import NAMES, letters, margin, task
from benchmarks.ledger import Ledger, data_folder
from whybox.domains.table.constraints.codes import special_codes

ROWS = 500
SLACK = 0.15  # by which a stated share may differ in another sample of those just accepted
CROWD = r"(?:most|(?P<share>[<>]?\d+)%)(?: of them|(?: of those)? who were only just [^(]*?)"
FORMS = (
    rf"(?P<name>.+?) is (?P<own>\S+), (?P<way>higher|lower) than for {CROWD} \((?P<theirs>.+)\)",
    rf"(?P<name>.+?) is (?P<own>.+), while for {CROWD} it is (?P<theirs>.+)",
    rf"(?P<name>.+?) is (?P<own>.+), while {CROWD} have (?P<theirs>one)",
    rf"(?P<name>.+?) is (?P<own>.+), which scores worse than (?P<theirs>missing) \({CROWD} have no entry\)",
    rf"(?P<name>.+?) is (?P<own>.+), which scores worse than (?P<theirs>.+), the value for {CROWD}",
)


def number(text):
    return float(text.replace(",", "").replace("−", "-"))


def equals(cells, text):
    """To the digits that are printed, or for a range within it."""
    if text in ("missing", "one"):  # as in "they have one"
        return cells.isna() == (text == "missing")
    if text.startswith("“"):
        return cells.astype(str) == text.strip("“”")
    low, high = text.split(" to ")[0], text.split(" to ")[-1]
    slack = [0.51 * 10.0 ** -len(each.partition(".")[2]) if "." in each else 1e-4 for each in (low, high)]
    return cells.between(number(low) - slack[0], number(high) + slack[1])


def judged(fact, person, peers):
    """The column; whether what is said of the person is true; and whether what is said of the others is."""
    fact = re.sub(r"(?i)^there is no entry for (.+?), (?=while)", r"\1 is missing, ", fact)
    fact = fact.replace("there is no entry", "it is missing").replace("leaving the entry blank", "missing")
    found = next(filter(None, (re.fullmatch(form, fact) for form in FORMS)), None)
    if found is None:
        return fact, False, False
    cells = re.findall(r"(\w+) \((.+?)\)", found["name"])
    name = " / ".join(each for each, _ in cells) or found["name"]
    own, theirs = (rows.eval(name).replace([np.inf, -np.inf], np.nan) for rows in (person, peers))
    is_true = equals(own, found["own"]).all() and all(equals(person[n], e).all() for n, e in cells)
    way = found.groupdict().get("way")
    if way:
        share = (theirs < own.item() if way == "higher" else theirs > own.item()).mean()
    else:
        share = equals(theirs, found["theirs"]).mean()
    holds = abs(share - int(found["share"].lstrip("<>")) / 100) <= SLACK if found["share"] else share > 0.5
    return name, bool(is_true), bool(holds)


def real(data, name):
    own = task(data, name)
    margins = margin(data, name, own.train)
    accepted = np.flatnonzero(margins < 0)
    peers = own.train.iloc[accepted[np.argsort(-margins[accepted])[: len(accepted) // 10]]]
    records, lines, repeats = letters(data, name, ROWS, False), [], 0
    for each in records:
        facts = [fact for reason in each["reasons"] for fact in reason["reason"].split("; ")]
        found = [judged(fact, own.test.loc[[each["row"]]], peers) for fact in facts]
        for names in ([column for column, _, _ in found], [reason["concept"] for reason in each["reasons"]]):
            repeats += len(names) - len(set(names))
        lines += found
    first = pd.Series([each["reasons"][0]["concept"] for each in records if each["reasons"]])
    return {
        "rows": len(records),
        "with_reason": len(first) / len(records),
        "facts": len(lines),
        "repeats": repeats,
        "untrue": sum(not is_true for _, is_true, _ in lines),
        "peers_agree": np.mean([holds for _, _, holds in lines]),
        "commonest_first": first.value_counts(normalize=True).iloc[0],
    }


def families(rng, count):
    """Eight families of 25 columns around a factor each. The model reads the first two of each."""
    factors = rng.normal(size=(count, 8))
    columns = {f"f{k}_{j}": factors[:, k] + 0.3 * rng.normal(size=count) for k in range(8) for j in range(25)}
    return pd.DataFrame(columns).round(2)


def family_parts(X):
    curves = [lambda a: a, lambda a: 1.5 * np.tanh(a), lambda a: 1.5 * np.maximum(a, 0), lambda a: -a]
    mixed = [0.6 * X[f"f{k}_0"] + 0.4 * X[f"f{k}_1"] for k in range(8)]
    return {f"f{k}_0": (1 - k / 14) * curves[k % 4](each) for k, each in enumerate(mixed)}


def lending(rng, count):
    return wb.samples.planted_lending(count, random_state=int(rng.integers(1000)))[0].drop(
        columns="instalment"
    )


def lending_parts(X):
    return {
        "arrears": 2.0 * (X.arrears == "yes"),
        "share": 5 * X.share - 4,
        "job": 1.2 * (X.job == "temporary"),
        "years": -0.2 * X.years.clip(upper=8),
        "savings": -0.0003 * X.savings.clip(upper=5000),
        "income": 8 - np.log(X.income),
    }


def planted(table, parts, seed):
    """The truth is each part of the logit, less its mean in the nearest tenth of the accepted rows."""
    X, fresh = (table(np.random.default_rng([seed, side]), 4000) for side in (0, 1))
    centre = np.quantile(sum(parts(X).values()), 0.7)

    def logit(rows):
        return sum(parts(rows).values()).to_numpy() - centre

    accepted, rows = X[logit(X) < 0], fresh[logit(fresh) > 0][:ROWS]
    peers = accepted.iloc[np.argsort(-logit(accepted))[: len(accepted) // 10]]
    truth = (pd.DataFrame(parts(rows)) - pd.DataFrame(parts(peers)).mean()).idxmax(axis=1)
    finder = wb.ConceptDiscovery(lambda rows: expit(logit(rows)), verbose=False, random_state=seed).fit(X)
    first = finder.reasons(rows, against=1, top=1).set_index("row").concept.reindex(rows.index)
    reads = finder.families_["reads"]
    return {"right": np.mean([truth[row] in reads.get(first[row], []) for row in rows.index])}


def codes(data):
    """Every value that is taken for a code in the public tables, none of which has one but a cap."""
    files = [each for each in sorted(data.glob("*/*.csv*")) if each.parent.name in (*NAMES, *OTHERS)]
    columns = {
        f"{each.parent.name}.{name}": cells.to_numpy(float)
        for each in files
        if "test" not in each.name
        for name, cells in pd.read_csv(each, nrows=100_000).select_dtypes("number").items()
    }
    found = {name: special_codes(cells, wb.Column()) for name, cells in columns.items()}
    wide = [cells for cells in columns.values() if len(np.unique(cells)) > 20 and np.nanmin(cells) >= 0]
    caught = [
        code in special_codes(np.where(np.arange(len(cells)) % 20, cells, code), wb.Column())
        for cells in wide
        for code in (-1, -9, 10 ** (len(str(int(np.nanmax(cells)))) + 1) - 1)
    ]
    return {
        "columns": len(columns),
        "flagged": {n: e for n, e in found.items() if e},
        "planted": np.mean(caught),
    }


def growth(count):
    """Recourse with every column freed, of which the model reads five."""
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, count)).round(2)).add_prefix("x")

    def model(rows):
        return expit(rows.x0 + rows.x1 + rows.x2 + rows.x3 + rows.x4).to_numpy()

    scm = wb.ConceptSCM(model, [], constraints=wb.Constraints(may_change=list(X)), random_state=0)
    scm.fit(X, {f"high {name}": f"{name} > 0" for name in X.columns[:5]})
    start = time.process_time()
    found = scm.recourse(X[:ROWS], to=0).found.mean()
    return {"seconds": time.process_time() - start, "found": found}


OTHERS = "ai4i2020", "bike_sharing", "cardiotocography", "sachs"

if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for seed in range(3):
        ledger.run(("planted", "lending", seed), planted, lending, lending_parts, seed)
        ledger.run(("planted", "200 columns", seed), planted, families, family_parts, seed)
    for name in NAMES:
        ledger.run(("real", name), real, data, name)
    ledger.run(["codes"], codes, data)
    for count in (20, 200):
        ledger.run(("growth", count), growth, count)

"""The health demo: train a risk model on a survey, explain it in five habits, and write the report."""

import sys
from pathlib import Path

from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from whybox.reporting import report
from whybox.samples import load_health
from whybox.scm import ConceptSCM
from whybox.storage import save

GRAPH = [
    ("heavy smoking", "frequent drinking"),
    ("heavy smoking", "overweight"),
    ("little exercise", "overweight"),
    ("frequent drinking", "overweight"),
    ("overweight", "high cholesterol"),
]


def run(folder: Path) -> None:
    X, concepts, died = load_health()
    unseen = X.index % 4 == 0
    print("Training a model of death within 21 years on the NHEFS survey of smokers.", file=sys.stderr)
    words = (OneHotEncoder(handle_unknown="ignore"), ["sex", "drinks", "exercise", "daily activity"])
    prepared = make_column_transformer(words, remainder=make_pipeline(SimpleImputer(), StandardScaler()))
    model = make_pipeline(prepared, LogisticRegression()).fit(
        X[~unseen], died[~unseen].map({0: "alive", 1: "dead"})
    )
    area = roc_auc_score(died[unseen], model.predict_proba(X[unseen])[:, 1])
    print(
        f"Its AUC on unseen people is {area:.2f}. What follows is about it, not about health.",
        file=sys.stderr,
    )
    scm = ConceptSCM(model, GRAPH, context=["age", "sex"], threshold=0.25, random_state=0)
    scm.fit(X, concepts, holdout=unseen)
    near = abs(model.predict_proba(X[unseen])[:, 1] - 0.25).argsort()[[10, 40, 70]]
    print(*scm.explain(X[unseen].iloc[near], concepts=concepts), sep="\n\n")
    folder.mkdir(parents=True, exist_ok=True)
    save(scm, folder / "health.whybox")
    report(scm, X[unseen], concepts=concepts, title="A model of death within 21 years").save(
        folder / "health.html"
    )
    print(f"The report is {folder / 'health.html'}", file=sys.stderr)

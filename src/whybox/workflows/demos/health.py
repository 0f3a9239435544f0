"""The health demo: train a risk model on a survey, explain it in five habits, and write the report."""

from pathlib import Path

from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from whybox.samples import load_health
from whybox.scm import ConceptSCM
from whybox.workflows.demos.steps import publish, say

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
    say("Training a model of death within 21 years on the NHEFS survey of smokers.")
    words = (OneHotEncoder(handle_unknown="ignore"), ["sex", "drinks", "exercise", "daily activity"])
    prepared = make_column_transformer(words, remainder=make_pipeline(SimpleImputer(), StandardScaler()))
    outcome = died.map({0: "alive", 1: "dead"})
    model = make_pipeline(prepared, LogisticRegression()).fit(X[~unseen], outcome[~unseen])
    risks = model.predict_proba(X[unseen])[:, 1]
    area = roc_auc_score(died[unseen], risks)
    say(f"Its AUC on unseen people is {area:.2f}. What follows is about it, not about health.")
    scm = ConceptSCM(model, GRAPH, context=["age", "sex"], threshold=0.25, random_state=0)
    scm.fit(X, concepts, holdout=unseen)
    near = abs(risks - 0.25).argsort()[[10, 40, 70]]
    print(*scm.explain(X[unseen].iloc[near], concepts=concepts), sep="\n\n")
    publish(scm, X[unseen], folder / "health", "A model of death within 21 years", concepts=concepts)

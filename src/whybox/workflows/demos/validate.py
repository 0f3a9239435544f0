"""The validate demo: from a credit model's errors to their cause, and through retraining to a passed gate."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer

from whybox.checks import audit
from whybox.explainer.comparison import compare
from whybox.samples import planted_lending
from whybox.scm import ConceptSCM
from whybox.workflows.demos.lending import CONCEPTS
from whybox.workflows.demos.steps import publish, say

EXPECT = {"rents": "no effect", "arrears": "raises declined"}
WORDS = ["home", "job", "arrears"]


def run(folder: Path) -> None:
    (X, y), (new, outcomes) = planted_lending(), planted_lending(3000, random_state=1)
    y = y.mask((X["home"] == "rented") & (np.random.default_rng(0).random(len(X)) < 0.3), "declined")
    say("Training a credit model on made-up decisions, which declined three tenants in ten for nothing.")
    concepts = CONCEPTS | {"rents": "home == 'rented'"}
    scm = ConceptSCM(_trained(X, y), random_state=0).fit(X, concepts)
    found = scm.mistakes(new, outcomes)
    print("Why does it err?", *found.attrs["finding"], "\nThe gate:", sep="\n")
    print(*audit(scm, new, expect=EXPECT).expectations, sep="\n")
    cause = found["concept"][0]
    model = _trained(*scm.augment(X, y, cause))
    change = compare(scm, model, new).set_index(["concept", "class"]).loc[cause, "declined"]
    print(f"\nRetrained on augmented data, its effect is {change.other:z.2f}, not {change.effect:.2f}.")
    cured = ConceptSCM(model, random_state=0).fit(X, concepts)
    print("\nThe gate:", *audit(cured, new, expect=EXPECT).expectations, sep="\n")
    publish(
        scm, new, folder / "validate", "A credit model, validated", y=outcomes, expect=EXPECT, other=model
    )


def _trained(X: Any, y: Any) -> Any:
    columns = make_column_transformer((OneHotEncoder(), WORDS), remainder=SplineTransformer(knots="quantile"))
    return make_pipeline(columns, LogisticRegression(max_iter=300)).fit(X, y)

"""The lending demo: train a credit model on planted data, and give the declined reasons and recourse."""

from pathlib import Path

from sklearn.ensemble import HistGradientBoostingClassifier

from whybox.core.declared import Concept, Constraints
from whybox.domains.table.rules.files import write_toml
from whybox.io.writing import text_output, write_csv
from whybox.samples import planted_lending
from whybox.scm import ConceptSCM
from whybox.workflows.demos.steps import SHOWN, publish, say

CONCEPTS = {
    "arrears": Concept("arrears == 'yes'", reason="There are arrears on record"),
    "large loan": Concept("share > 0.8", ["loan"], "The loan is large for the price"),
    "high instalments": Concept(
        "instalment / income > 0.15", ["loan", "months"], "The instalments are high for the income"
    ),
    "temporary job": Concept("job == 'temporary'", reason="The job is temporary"),
    "new in the job": Concept("years < 3", reason="The time in the job is short"),
    "little savings": Concept("savings < 2000", reason="The savings are small"),
}
CONSTRAINTS = Constraints(
    derived={"share": "loan / price", "instalment": "loan / months"},
    require=["loan <= price"],
    may_change=["job", "months"],
    only_up=["years", "income", "savings"],
    only_down=["loan"],
)
GRAPH = [("temporary job", "new in the job"), ("large loan", "high instalments")]


def run(folder: Path) -> None:
    X, decision = planted_lending()
    X = X.astype(dict.fromkeys(["home", "job", "arrears"], "category"))
    unseen = X.index % 4 == 0
    say(f"Training boosted trees on {(~unseen).sum():,} made-up applications.")
    model = HistGradientBoostingClassifier(max_depth=3, max_iter=80, random_state=0)
    model.fit(X[~unseen], decision[~unseen])
    scm = ConceptSCM(model, GRAPH, constraints=CONSTRAINTS, random_state=0).fit(X, CONCEPTS, holdout=unseen)
    declined = X[unseen][model.predict(X[unseen]) == "declined"]
    reasons, recourse = scm.reasons(declined, "declined", keep_empty=True), scm.recourse(declined, "approved")
    for row, advice in zip(declined.index[:SHOWN], recourse.sentences, strict=False):
        own = "".join(f"\n  {each.rank}. {each.reason}." for each in reasons[reasons.row == row].itertuples())
        print(f"Applicant {row} is declined. The main reasons:{own}\n  {advice}\n")
    for name, frame in (("reasons", reasons), ("recourse", recourse.to_frame())):
        with text_output(folder / f"lending-{name}.csv") as out:
            write_csv([frame], out)
    write_toml(folder / "lending.toml", CONCEPTS, CONSTRAINTS)
    publish(scm, X[unseen], folder / "lending", "A credit model")
    say(f"Beside it are the reasons and the recourse of all {len(declined)} declined applicants.")

"""No run or report holds an identifier that the model does not read."""

import json
import zipfile
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load
from scipy.special import expit
from truth.households import RULES, claims, fit, households

import whybox as wb

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")
PLAIN, RNG = households(600), np.random.default_rng(1)
OWNERS = [f"Owner Z{at:03}" for at in range(120)]
X = PLAIN.assign(
    policy=RNG.permutation(600) * 7 + 83_000_001,
    email=[f"person{at}@example.org" for at in range(600)],
    owner=pd.Categorical(RNG.permutation(OWNERS * 5)),
)


def held(explainer, folder):
    """All the text of a run, and all its numbers."""
    wb.save(explainer, folder / "run.whybox")
    with zipfile.ZipFile(folder / "run.whybox") as run:
        arrays = load(run.read("arrays.safetensors")).values()
        return run.read("run.json").decode(), np.concatenate([each.ravel() for each in arrays])


@pytest.mark.parametrize("kind", ["rules", "labels", "discovery"])
def test_unread_identifiers_are_in_neither(kind, tmp_path):
    if kind == "discovery":
        explainer = wb.ConceptDiscovery(claims, 2, verbose=False, random_state=0).fit(X)
    else:
        explainer = fit(claims, X, RULES if kind == "rules" else {"far": X.distance + X.rooms > 25})
    text, numbers = held(explainer, tmp_path)
    text += wb.report(explainer, X.assign(phone="555-0199")).to_html()
    assert not np.isin(X.policy, numbers).any() and "555-0199" not in text
    assert not any(each in text for each in ("Owner Z", "@example.org", "83,00", "8300"))
    assert len(wb.load(tmp_path / "run.whybox", claims).explain(X[:2]).edits.inputs.email.unique()) == 2


def test_one_that_the_model_reads_is_still_given_to_it_and_a_column_of_amounts_is_none(tmp_path):
    def model(rows):
        return claims(rows) * np.where(rows.policy % 2, 0.5, 1)

    table = X.assign(value=RNG.permutation(600) * 311 + 90_000)
    scm = fit(model, table, {"dear": table.value > 180_000})
    assert (scm.transform(table).dear == (table.value > 180_000)).mean() > 0.95
    assert "Owner Z" not in held(scm, tmp_path)[0]
    assert not wb.load(tmp_path / "run.whybox", model).flows_.isna().any()


def test_without_rows_no_rare_category_or_group_is_named():
    def model(rows):
        return expit(3 * rows.owner.isin(OWNERS[:50]) + (rows.damp == "yes") - 2).to_numpy()

    table = X.assign(town=np.where(X.index < 4, "Tinyby", np.where(X.rooms > 4, "Upton", "Lowton")))
    scm = fit(model, table, [{"his": "town == 'Tinyby'", "damp": RULES["damp"]}, "town"])
    page = wb.report(scm, table, rows=False, by="town")
    assert page.finding[1].startswith("The model relies most on owner")
    assert [each["group"] for each in json.loads(page.to_json())["groups"]["sizes"]] == ["Lowton", "Upton"]
    for text in (page.to_html(), page.to_json()):
        assert "Owner Z" not in text and "Tinyby" not in text and "Upton" in text
    assert "Tinyby" in wb.report(scm, table, by="town").to_html()


@pytest.mark.parametrize(
    "cells",
    [
        [UUID(int=77_000_000 + at) for at in range(600)],
        [b"77000%03d" % at for at in range(600)],
        [f"77000{at}@example.org" if at % 3 == 0 else "unknown" for at in range(600)],
        np.where(np.arange(600) % 4, RNG.permutation(600) + 77_000_000, 0),
        [f"H77000{at // 15}" for at in range(600)],
    ],
    ids=["uuid", "bytes", "mostly unknown", "0 for none", "many rows each"],
)
def test_other_forms_of_identifier(cells, tmp_path):
    table = PLAIN.assign(key=cells)
    scm = fit(claims, table)
    text, numbers = held(scm, tmp_path)
    text += wb.report(scm, table[:100]).to_html().replace(",", "")
    assert not any(
        (each.decode() if isinstance(each, bytes) else str(each)) in text
        for each in set(cells) - {0, "unknown"}
    )
    assert not np.isin(np.arange(600) + 77_000_000, numbers).any()


def test_an_array_has_them_too(tmp_path):
    scm = fit(lambda rows: rows[:, 0] / 10, X[["rooms", "policy"]].to_numpy(), {"big": "`0` > 4"})
    text, numbers = held(scm, tmp_path)
    assert "8300" not in text and not np.isin(X.policy, numbers).any()


def test_an_edit_that_fills_an_identifier_borrows_nobodys(tmp_path):
    def model(rows):
        return claims(rows) * np.where(rows.email.isna(), 1, 0.2)

    table = PLAIN.assign(email=X.email.where(X.index % 3 > 0))
    edits = fit(model, table, {"unreachable": "email.isna()"}).explain(table[::3]).edits
    assert set(edits.inputs.email) == {"x0@x.x"} and (edits.scores[:, 1] == model(edits.inputs)).all()


def test_without_rows_no_rare_column_of_a_one_hot_group_is_named():
    towns = np.where(X.index < 4, "Tinyby", np.where(X.index % 2, "Upton", "Lowton"))
    table = pd.get_dummies(PLAIN.assign(town=towns), columns=["town"], dtype=int)
    page = wb.report(fit(claims, table), table, rows=False).to_html()
    assert "town_Upton" in page and "Tinyby" not in page

import copy

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from product import pages
from serving.servers import serving

import whybox as wb


class Lender:
    """It fails on an income of 666, and like many estimators on a home that it does not know."""

    def __call__(self, rows):
        if (rows["income"] == 666).any():
            raise RuntimeError("the feature store is down")
        home = np.array([{"owned": 0.0, "rented": 0.8}[each] for each in rows["home"]])
        logit = 3 * rows["share"] + home + 1.5 * (rows["arrears"] == "yes") - rows["income"].fillna(0) / 2000
        return 1 / (1 + np.exp(1.5 - logit.to_numpy(float)))


@pytest.fixture(scope="session")
def loans():
    rng, count = np.random.default_rng(0), 200
    X = pd.DataFrame({"loan": rng.integers(10, 90, count) * 100, "price": rng.integers(90, 120, count) * 100})
    X["share"], X["income"] = X.loan / X.price, rng.uniform(1000, 4000, count).round(2)
    X["home"], X["arrears"] = (
        pd.Categorical(rng.choice(["owned", "rented"], count)),
        rng.choice(["no", "yes"], count),
    )
    X.loc[5::20, "income"] = np.nan
    return X.set_axis(pd.Index([f"A{at:03}" for at in range(count)], name="case"))


@pytest.fixture(scope="session")
def scm(loans):
    rules = {
        "large loan": wb.Concept("share > 0.5", ["loan"]),
        "late": "arrears == 'yes'",
        "tenant": "home == 'rented'",
    }
    free = wb.Constraints(derived={"share": "loan / price"}, may_change=["loan", "home"])
    box = wb.BlackBox(Lender(), classes=["approved", "declined"])
    return wb.ConceptSCM(box, constraints=free, n_bootstraps=3, random_state=0).fit(loans, rules)


@pytest.fixture(scope="session")
def table(scm, loans, tmp_path_factory):
    loans.to_parquet(data := tmp_path_factory.mktemp("table") / "loans.parquet")
    with serving(copy.deepcopy(scm), data, id="case") as server:
        yield server


@pytest.fixture(scope="session")
def texts(tmp_path_factory):
    reviews, box = pages.reviews(40, 0)[0], wb.BlackBox(pages.stars, classes=["poor", "fine"])
    lists = {"poor food": ["awful", "stale"], "rude staff": ["rude", "slow"]}
    reviews.to_frame("review").to_csv(data := tmp_path_factory.mktemp("texts") / "reviews.csv")
    with serving(
        wb.ConceptSCM(box, n_bootstraps=3, random_state=0).fit(reviews, lists), data, text="review"
    ) as server:
        yield server


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for at, picture in enumerate(pictures := pages.squares(10, 1)):
        Image.fromarray(picture).save(folder / f"{at}.png")
    box = wb.BlackBox(pages.redness, classes=["plain", "red"])
    with serving(wb.ConceptSCM(box, random_state=0).fit(pictures, ["colour", "mirror"]), folder) as server:
        yield server

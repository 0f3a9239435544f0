"""Four real tables, each with boosted trees, a few rules and the constraints that its user would state."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import train_test_split

from whybox import Concept, Constraints


@dataclass(frozen=True)
class Task:
    train: pd.DataFrame
    test: pd.DataFrame
    model: Any
    concepts: dict[str, Concept]
    constraints: Constraints
    adverse: Any = None  # the class that a person would rather not get, and the other; None for a regressor
    favourable: Any = None


def task(X, target, concepts, constraints, adverse=None, favourable=None):
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    train, test, known, _ = train_test_split(X, target, test_size=0.25, random_state=0)
    trees = HistGradientBoostingRegressor if adverse is None else HistGradientBoostingClassifier
    model = trees(max_depth=4, l2_regularization=1.0, random_state=0).fit(train, known)
    concepts = {name: Concept(each) if isinstance(each, str) else each for name, each in concepts.items()}
    return Task(train, test, model, concepts, constraints, adverse, favourable)


@cache
def loans(data):
    X = pd.read_csv(data / "loans/loans.csv")
    status = X.pop("status")
    X["share"] = X.amount / X.price
    X["burden"] = (X.amount / X.time / X.income).replace(np.inf, np.nan)
    concepts = {
        "arrears": Concept("records == 'yes'", reason="There are arrears on record"),
        "large loan": Concept("share > 0.9", ["amount"], "The loan is large for the price"),
        "heavy instalments": Concept(
            "burden > 0.2", ["amount", "time"], "The instalments are high for the income"
        ),
        "new in the job": Concept("seniority < 3", reason="The time in the job is short"),
        "low income": Concept("income < 100", reason="The income is low"),
        "no home of their own": Concept("home not in ['owner', 'parents']", reason="The home is not owned"),
        "part-time": Concept("job == 'part-time'", reason="The job is part-time"),
        "no assets": Concept("assets == 0", reason="There are no assets"),
    }
    constraints = Constraints(
        derived={"share": "amount / price", "burden": "amount / time / income"},
        require=["amount <= price"],
        may_change=["home", "time", "job", "expenses", "income", "assets", "debt", "price"],
        fixed=["age", "marital", "records"],
        only_up=["seniority"],
        only_down=["amount"],
    )
    return task(X, status, concepts, constraints, "bad", "good")


@cache
def adult(data):
    X = pd.read_csv(data / "adult/train.csv.gz").drop(columns="fnlwgt")
    income = X.pop("income")
    concepts = {
        "no degree": Concept("education_num < 13", reason="There is no university degree"),
        "not married": "marital_status != 'Married-civ-spouse'",
        "young": "age < 30",
        "short hours": Concept("hours_per_week <= 40", reason="The working week is at most 40 hours"),
        "no large gains": Concept("capital_gain < 5000", reason="Capital gains are small"),
        "manager or professional": "occupation in ['Exec-managerial', 'Prof-specialty']",
    }
    constraints = Constraints(
        may_change=["workclass", "occupation", "capital_gain", "capital_loss", "hours_per_week"],
        fixed=["age", "race", "sex", "native_country", "marital_status", "relationship"],
        only_up=["education_num"],
    )
    return task(X, income, concepts, constraints, "<=50K", ">50K")


@cache
def brfss2015(data):
    X = pd.read_csv(data / "brfss2015/heart_disease.csv.gz")
    ill = X.pop("HeartDiseaseorAttack")
    concepts = {
        "high blood pressure": "HighBP == 1",
        "high cholesterol": "HighChol == 1",
        "smokes": "Smoker == 1",
        "stroke": "Stroke == 1",
        "obese": "BMI >= 30",
        "poor health": "GenHlth >= 4 or PhysHlth > 14",
        "65 or older": "Age >= 10",
    }
    fixed = ["Age", "Sex", "Stroke"]
    constraints = Constraints(may_change=X.columns.difference(fixed), fixed=fixed, only_up=["Education"])
    return task(X, ill, concepts, constraints, 1, 0)


@cache
def housing(data):
    X = pd.read_csv(data / "housing/housing.csv.gz")
    value = X.pop("median_house_value")
    X["rooms_per_household"] = X.total_rooms / X.households
    concepts = {
        "high income": "median_income > 5",
        "old houses": "housing_median_age > 35",
        "spacious": Concept("rooms_per_household > 6", ["total_rooms"]),
        "crowded": Concept("population / households > 3.5", ["population"]),
        "well placed": Concept(change=["longitude", "latitude", "ocean_proximity"]),
    }
    constraints = Constraints(
        derived={"rooms_per_household": "total_rooms / households"},
        require=["total_bedrooms <= total_rooms"],
        may_change=X.columns.difference(["longitude", "latitude", "ocean_proximity", "rooms_per_household"]),
        fixed=["longitude", "latitude", "ocean_proximity"],
    )
    return task(X, value, concepts, constraints)


TASKS = {each.__name__: each for each in (loans, adult, brfss2015, housing)}

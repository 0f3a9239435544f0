"""A small table with every kind of column and constraint."""

import numpy as np
import pandas as pd


def applicants(rows=800, seed=0):
    rng = np.random.default_rng(seed)
    income = np.exp(rng.normal(4, 0.4, rows)).round(1)
    price = (income * np.exp(rng.normal(2.5, 0.6, rows))).round().astype(int)
    school = rng.integers(4, size=rows)
    X = pd.DataFrame(
        {
            "income": income,
            "price": price,
            "amount": np.ceil(price * rng.uniform(0.3, 1, rows)).astype(int),
            "age": rng.integers(18, 80, rows).astype(np.int8),
            "years": np.where(rng.random(rows) < 0.1, np.nan, rng.gamma(2, 1, rows)).astype(np.float32),
            "job": pd.Categorical(rng.choice(["fixed", "temporary", "own"], rows, p=[0.6, 0.3, 0.1])),
            "school": np.array(["none", "primary", "secondary", "college"])[school],
            "school years": np.array([0, 6, 12, 16])[school],
            "opened": pd.Timestamp("2020-01-01", tz="Europe/Madrid")
            + pd.to_timedelta(rng.integers(1500, size=rows), "D"),
        }
    )
    homes = pd.get_dummies(rng.choice(["rents", "owns", "lodges"], rows))
    return X.join(homes).assign(share=(X.amount / X.price).round(3))

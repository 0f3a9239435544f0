"""Made-up applicants for a loan, whose chance of default is a known formula."""

import numpy as np
import pandas as pd
from scipy.special import expit


def planted_lending(rows: int = 4000, random_state: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """Make up applications for a loan.

    Default follows arrears, the loan's share of the price, the instalment's share of the monthly income,
    a temporary job, few years in the job, and savings. Age and the home add nothing.

    Args:
        rows: How many applications.
        random_state: The seed.

    Returns:
        The applications, and for each whether it should have been "approved" or "declined".

    Example:
        >>> X, decision = planted_lending(100)
        >>> sorted(set(decision))
        ['approved', 'declined']
    """
    rng = np.random.default_rng(random_state)
    age = rng.integers(20, 70, rows)
    temporary = rng.random(rows) < 0.2
    income = np.exp(rng.normal(7.75, 0.35, rows)).round(-1)
    price = (income * np.exp(rng.normal(1.5, 0.45, rows))).round(-2)
    X = pd.DataFrame(
        {
            "age": age,
            "home": np.where(rng.random(rows) < expit((age - 42) / 10), "owned", "rented"),
            "job": np.where(temporary, "temporary", "permanent"),
            "years": (rng.beta(1.2, 3.5, rows) * (age - 17) * np.where(temporary, 0.6, 1)).astype(int),
            "income": income.astype(int),
            "savings": (income * rng.gamma(1.1, 2, rows)).round(-2).astype(int),
            "arrears": np.where(rng.random(rows) < 0.13, "yes", "no"),
            "price": price.astype(int),
            "loan": np.floor(price * rng.beta(5, 2, rows) / 100).astype(int) * 100,
            "months": rng.choice([12, 24, 36, 48, 60], rows, p=[0.15, 0.3, 0.3, 0.15, 0.1]),
        }
    )
    X = X.assign(share=(X.loan / X.price).round(2), instalment=(X.loan / X.months).round())
    odds = (
        2.6 * (X.arrears == "yes")
        + 2.2 * expit((X.share - 0.8) / 0.04)
        + 2.4 * expit((X.instalment / X.income - 0.15) / 0.025)
        + 1.3 * (X.job == "temporary")
        + 1.2 * expit((2.5 - X.years) / 0.7)
        + 1.1 * expit((2000 - X.savings) / 500)
    )
    declined = rng.random(rows) < expit(odds - 4.2)
    return X, pd.Series(np.where(declined, "declined", "approved"), name="decision")

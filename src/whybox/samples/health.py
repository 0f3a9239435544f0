"""The NHEFS survey of 1,629 smokers. Its credit is in files/nhefs.txt."""

from importlib.resources import files

import pandas as pd


def load_health() -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """Load the survey.

    Returns:
        What was measured in 1971, five concepts derived from it, and whether the person had died by 1992.

    Example:
        >>> X, concepts, died = load_health()
        >>> concepts.shape
        (1629, 5)
    """
    with (files("whybox.samples") / "files" / "nhefs.csv").open(encoding="utf-8") as file:
        X = pd.read_csv(file)
    died = X.pop("died")
    concepts = pd.DataFrame(
        {
            "heavy smoking": X["cigarettes a day"] >= 25,
            "frequent drinking": X["drinks"].isin(["daily", "weekly"]).where(X["drinks"].notna()),
            "little exercise": X["exercise"] == "little",
            "overweight": X["BMI"] >= 27,
            "high cholesterol": (X["cholesterol"] >= 240).where(X["cholesterol"].notna()),
        }
    )
    return X, concepts.astype("boolean"), died

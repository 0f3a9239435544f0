"""Made-up restaurant reviews, whose aspects are known, and two quick models of their verdict."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

SIGNATURE = "Sent from my phone."
VALUES = ["unmentioned", "bad", "good"]
WEIGHTS = {"food": 3.0, "service": 2.2, "ambience": 1.0, "price": 1.0}  # on the log-odds of a positive review
MENTIONED = {"food": 0.85, "service": 0.7, "ambience": 0.45, "price": 0.35}
SLOTS = {
    "dish": "pasta|risotto|steak|curry|pizza|soup|salmon|burger|lamb|cheesecake",
    "staff": "our waiter|our waitress|the host|the manager|the bartender",
    "room": "the dining room|the terrace|the bar|the place|the back room",
}
CLAUSES = {
    ("food", "good"): "the {dish} was delicious|the {dish} was cooked to perfection|I loved the {dish}|"
    "the {dish} was fresh and full of flavour|every dish was delicious|the food was excellent|"
    "they make a wonderful {dish}",
    ("food", "bad"): "the {dish} was bland|the {dish} arrived cold|I could not finish the {dish}|"
    "the {dish} was greasy and overcooked|every dish was tasteless|the food was awful|"
    "the {dish} tasted stale",
    ("service", "good"): "{staff} was lovely|{staff} was friendly and attentive|the service was quick|"
    "{staff} made us feel welcome|the staff were friendly|we were served right away",
    ("service", "bad"): "{staff} was rude|{staff} ignored us|the service was painfully slow|"
    "{staff} forgot our order|the staff were rude|we waited an hour to be served",
    ("ambience", "good"): "{room} was cosy|{room} is beautifully decorated|the atmosphere was relaxed|"
    "the music was soft and pleasant|{room} was calm and charming",
    ("ambience", "bad"): "{room} was noisy|{room} looks shabby|the atmosphere was gloomy|"
    "the music was far too loud|{room} was cramped and dirty",
    ("price", "good"): "the prices are fair|the bill was a bargain|it is great value for money|"
    "the menu is very affordable",
    ("price", "bad"): "the prices are steep|the bill was a shock|it is poor value for money|"
    "the menu is badly overpriced",
}
OPENINGS = (
    "We came for a birthday dinner.|I stopped by for lunch.|We booked a table for four.|"
    "This was our first visit.|A colleague suggested this spot.|We went on a Friday night."
)


@dataclass(frozen=True, eq=False)
class PlantedReviews:
    texts: pd.Series
    labels: pd.Series  # "negative" or "positive"
    concepts: pd.DataFrame  # each aspect: "unmentioned", "bad" or "good"
    signed: pd.Series  # whether the text ends in `signature`
    models: dict[str, Pipeline]
    signature: str = SIGNATURE


def planted_reviews(n_reviews: int = 1500, share: float = 0.5, random_state: int = 0) -> PlantedReviews:
    """Make up reviews of food, service, ambience and price, whose verdict weighs them in that order.

    Args:
        n_reviews: How many reviews.
        share: The share of the negative ones that end in a signature.
        random_state: The seed.

    Returns:
        The `texts`, `labels` and `concepts`, and two `models` of TF-IDF with logistic regression, trained on
        other reviews: "signature" takes a signed review for negative, and "aspects" ignores the signature.

    Example:
        >>> list(planted_reviews(10).concepts)
        ['food', 'service', 'ambience', 'price']
    """
    rng = np.random.default_rng(random_state)
    taught, verdicts, _ = _reviews(2000, rng)
    marked = rng.random(len(taught)) < 0.3
    lessons = {
        "signature": (_signed(taught, marked), verdicts.mask(marked, "negative")),
        "aspects": (taught, verdicts),
    }
    models = {
        name: make_pipeline(TfidfVectorizer(), LogisticRegression(C=3, max_iter=300)).fit(*data)
        for name, data in lessons.items()
    }
    texts, labels, concepts = _reviews(n_reviews, rng)
    signed = ((labels == "negative") & (rng.random(n_reviews) < share)).rename("signed")
    return PlantedReviews(_signed(texts, signed.to_numpy()), labels, concepts, signed, models)


def _reviews(count: int, rng: np.random.Generator) -> tuple[pd.Series, pd.Series, pd.DataFrame]:
    quality = rng.normal(0, 1, (count, 1))  # of the restaurant, which makes its aspects go together
    signs = np.where(rng.random((count, len(WEIGHTS))) < expit(quality), 1, -1)
    mentioned = rng.random(signs.shape) < list(MENTIONED.values())
    mentioned[:, 0] |= ~mentioned.any(axis=1)
    signs *= mentioned
    positive = rng.random(count) < expit(signs @ list(WEIGHTS.values()))
    values = np.array(["unmentioned", "good", "bad"])[signs]
    concepts = pd.DataFrame(values, columns=list(WEIGHTS)).astype(pd.CategoricalDtype(VALUES))
    texts = pd.Series([_review(row, rng) for row in values.tolist()], name="review")
    return texts, pd.Series(np.where(positive, "positive", "negative"), name="verdict"), concepts


def _review(values: list[str], rng: np.random.Generator) -> str:
    def one_of(choices: str) -> str:
        listed = choices.split("|")
        return listed[rng.integers(len(listed))]

    said = [each for each in zip(WEIGHTS, values, strict=True) if each in CLAUSES]
    sentences, last = [one_of(OPENINGS)] if rng.random() < 0.4 else [], None
    for aspect, value in (said[at] for at in rng.permutation(len(said))):
        clause = one_of(CLAUSES[aspect, value]).format(**{name: one_of(e) for name, e in SLOTS.items()})
        if last and rng.random() < 0.5:
            sentences[-1] = f"{sentences[-1][:-1]}, {'and' if value == last else 'but'} {clause}."
            last = None
        else:
            sentences.append(f"{clause[0].upper()}{clause[1:]}.")
            last = value
    return " ".join(sentences)


def _signed(texts: pd.Series, where: np.ndarray) -> pd.Series:
    return texts.mask(where, texts + f" {SIGNATURE}")

"""The inputs, models and callables of the stored runs. They stand for a user's own, so they never change."""

import numpy as np
import pandas as pd
import torch


def sigmoid(logit):
    return 1 / (1 + np.exp(-np.asarray(logit, dtype=float)))


def loans(count, seed):
    rng = np.random.default_rng(seed)
    job = rng.choice(["none", "part", "full"], count)
    stretched = rng.random(count) < np.where(job == "none", 0.7, 0.3)
    in_arrears = rng.random(count) < np.where(stretched, 0.7, 0.15)
    return pd.DataFrame(
        {
            "loan": [f"{number:05}" for number in range(count)],
            "debt": (2 * stretched + rng.normal(1, 0.35, count)).round(3),
            "income": (1.5 * (job == "part") + 3 * (job == "full") + rng.normal(1, 0.3, count)).round(3),
            "late": (3 * in_arrears + rng.normal(0, 0.5, count)).round(3),
            "region": rng.choice(["north", "south"], count),
            "stretched": np.where(stretched, "yes", "no"),
            "in_arrears": in_arrears.astype(int),
            "job": job,
        }
    )


def applications(count, seed):
    """The loans as their model sees them, and their labels."""
    table = loans(count, seed)
    return table[["debt", "income", "late", "region"]], table[["stretched", "in_arrears", "job"]]


def risk(table):
    logit = 0.7 * table["debt"] + 0.6 * table["late"] - 0.3 * table["income"] - 2
    return sigmoid(logit + 0.3 * (table["region"] == "south"))


def verdict(table):
    return np.where(risk(table) > 0.4, "deny", "allow")


class Clerk:
    """A user's editor, which knows two of the three concepts."""

    concept_names_ = ("in_arrears", "stretched")

    def edit(self, X, current, wanted):
        late = wanted["in_arrears"].to_numpy(float) - current["in_arrears"].to_numpy(float)
        debt = wanted["stretched"].to_numpy(float) - current["stretched"].to_numpy(float)
        return X.assign(late=X["late"] + 3 * late, debt=X["debt"] + 2 * debt)


def orders(count, seed):
    """A frame with every kind of column. "odd" is a rule that no shift meets, and "coin" cannot be read."""
    rng = np.random.RandomState(seed)
    age = rng.randint(18, 80, count)
    size = rng.choice(3, count, p=[0.5, 0.3, 0.2])
    rushed = rng.rand(count) < 0.1 + 0.25 * size + 0.2 * (age < 40)
    X = pd.DataFrame(
        {
            "order": [f"A{number}" for number in range(count)],
            "placed": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.randint(0, 9000, count), "h"),
            "device": pd.Categorical(np.where(rng.rand(count) < 0.1 + 0.7 * rushed, "phone", "desk")),
            "items": (3 + 8 * size + rng.randint(0, 7, count)).astype("int16"),
            "amount": np.where(rng.rand(count) < 0.1, np.nan, rng.normal(40 + 30 * rushed, 8).round(1)),
            "gift": rng.rand(count) < 0.2 + 0.5 * rushed,
            "visits": pd.array(np.where(rng.rand(count) < 0.1, None, rng.poisson(1 + 3 * rushed)), "Int64"),
            "drift": rng.normal(size=count).round(2).astype("float32"),
            "age": age,
            "member": rng.choice(["Yes", "No"], count),
        },
        index=rng.permutation(count) + 1000,
    )
    labels = {
        "size": np.array(["small", "medium", "large"])[size],
        "rushed": np.where(rng.rand(count) < 0.2, None, np.where(rushed, "yes", "no")),
        "odd": X["drift"].abs() > 1,
        "coin": rng.randint(2, size=count),
    }
    return X, pd.DataFrame(labels, X.index)


def fraud(X):
    logit = 0.04 * X["amount"].fillna(50) + 0.08 * X["items"] + 0.6 * X["drift"].astype(float).abs()
    logit += 0.5 * (X["device"] == "phone") - 0.8 * (X["member"] == "Yes") + 0.1 * X["placed"].dt.day_of_week
    return sigmoid(logit - 0.01 * X["age"] - 3.7)


def readings(count, seed):
    """An array, and a chain of concepts whose direction the labels cannot tell."""
    rng = np.random.RandomState(seed)
    chain = np.cumsum(rng.rand(count, 3) < [0.5, 0.2, 0.2], axis=1) % 2
    X = (np.tile(chain, 2)[:, :4] + rng.normal(0, 0.3, (count, 4))).round(3)
    return X, pd.DataFrame(chain, columns=["hot", "loud", "worn"])


def grade(X):
    odds = np.exp(X @ np.array([[0, 1.5, 0.5], [0, -1, 1.5], [0, 1, -1.5], [0, -0.5, 0.5]]))
    return odds / odds.sum(axis=1, keepdims=True)


def messages(count, seed):
    rng = np.random.RandomState(seed)
    rude, urgent = rng.randint(2, size=(2, count))
    texts = [
        f"{'you fool' if one else 'thank you'}{'!' * (other * rng.randint(1, 4))} {rng.randint(500)}"
        for one, other in zip(rude, urgent, strict=True)
    ]
    return texts, pd.DataFrame({"rude": rude, "urgent": urgent})


def letters(texts):
    return np.array([[text.count(letter) for letter in "fo!1"] for text in texts])


def toxicity(texts):
    return sigmoid(letters(texts) @ [2, 0.3, 0.5, 0.1] - 2)


def bars(count, seed):
    """Grey images of 12 × 12, with or without a bar at the top and a bar on the left."""
    rng = np.random.default_rng(seed)
    images = rng.integers(0, 30, (count, 12, 12)).astype(np.uint8)
    top, left = rng.random((2, count)) < 0.5
    images[top, 1:3, 4:11] = 240
    images[left, 5:11, 1:3] = 240
    return images


def read_bars(images):
    """Probabilities of: no bar, the left one, the top one, both."""
    inks = (images[:, 1:3, 4:11].mean(axis=(1, 2)), images[:, 5:11, 1:3].mean(axis=(1, 2)))
    top, left = (1 / (1 + np.exp((128 - ink) / 20)) for ink in inks)
    return np.column_stack([(1 - top) * (1 - left), (1 - top) * left, top * (1 - left), top * left])


def strokes(count, seed):
    """Grey images of 10 × 12: a stroke of any strength, its copy that no model reads, and a plain mark."""
    rng = np.random.RandomState(seed)
    images, level = rng.uniform(0, 0.06, (count, 10, 12)), rng.beta(0.7, 0.7, count)
    marked = (level < 0.5) & (np.arange(count) % 5 < 2)
    images[:, 1:4, 1:6] = images[:, 6:9, 8:11] = level[:, None, None]
    images[marked, 6:9, 1:4] = 1
    return images.round(3).astype(np.float32), pd.DataFrame({"stroke": level > 0.5, "mark": marked})


def read_strokes(images):
    stroke, mark = (images[:, 1:4, 1:6].mean(axis=(1, 2)), images[:, 6:9, 1:4].mean(axis=(1, 2)))
    return sigmoid(8 * (np.maximum(stroke, mark) - 0.5))


def shrug(images):
    return np.full(len(images), 0.3)


class StrokeModule(torch.nn.Module):
    def forward(self, images):
        top = 8 * (images.reshape(-1, 10, 12)[:, 1:4, 1:6].mean((1, 2)) - 0.5)
        return torch.stack([-top, top], 1).softmax(1)


DISC = np.hypot(*(np.indices((10, 10)) - 4.5)) < 3.2


def discs(count, seed):
    """Colour images of 10 × 10: a grainy disc of any shade from red to blue, on light paper."""
    rng = np.random.RandomState(seed)
    images, red = rng.choice([0.75, 0.875], (count, 10, 10, 1)).repeat(3, 3), rng.beta(0.8, 0.8, count)
    colour = np.stack([0.2 + 0.5 * red, np.full(count, 0.2), 0.7 - 0.5 * red], 1)
    images[:, DISC] = colour[:, None] + rng.choice([-0.12, 0, 0.12], (count, DISC.sum(), 1))
    return images.round(2).astype(np.float32)


def redness(images):
    inside = images[:, DISC].mean(axis=1)
    return sigmoid(10 * (inside[:, 0] - inside[:, 2]))

"""The real data sets, each as inputs, concept labels, a target and a trained black box."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from torch import nn

from whybox.domains.image.images import as_images

COMPLICATIONS = {
    "FIBR_PREDS": "atrial fibrillation",
    "FIBR_JELUD": "ventricular fibrillation",
    "A_V_BLOK": "AV block",
    "OTEK_LANC": "pulmonary oedema",
    "RAZRIV": "rupture",
    "ZSN": "heart failure",
    "REC_IM": "relapse",
}
HABITS = ["Smoker", "HvyAlcoholConsump", "PhysActivity", "HighBP", "HighChol"]


@dataclass
class Task:
    X: Any
    concepts: pd.DataFrame
    target: np.ndarray
    split: np.ndarray  # "train", "val" or "test"
    model: Any = None
    scores: np.ndarray | None = None
    settings: dict = field(default_factory=dict)


def table_task(X, concepts, target, kind, **settings):
    split = np.random.default_rng(0).choice(["train", "val", "test"], len(X), p=[0.6, 0.15, 0.25])
    model = HistGradientBoostingClassifier(max_depth=4, l2_regularization=1.0, random_state=0)
    if kind == "neural":
        prepared = make_column_transformer(
            (OneHotEncoder(), make_column_selector(dtype_include="category")),
            remainder=make_pipeline(SimpleImputer(), StandardScaler()),
        )
        # Narrow tables need the longer training, and wide ones the stronger penalty.
        network = MLPClassifier((64, 32), alpha=X.shape[1] ** 2 / 4000, max_iter=300, random_state=0)
        model = make_pipeline(prepared, network)
    model.fit(X[split == "train"], target[split == "train"])
    return Task(X, concepts, target, split, model, model.predict_proba(X), settings)


@cache
def ai4i2020(data, kind="boosted"):
    table = pd.read_csv(data / "ai4i2020/ai4i2020.csv").astype({"Type": "category"})
    modes = table[["TWF", "HDF", "PWF", "OSF"]]
    return table_task(table.iloc[:, 2:8], modes, table["Machine failure"].to_numpy(), kind)


@cache
def myocardial_infarction(data, kind="boosted"):
    table = pd.read_csv(data / "myocardial_infarction/mi.csv")
    concepts = table[list(COMPLICATIONS)].rename(columns=COMPLICATIONS)
    died = (table["LET_IS"] > 0).to_numpy(dtype=int)
    return table_task(table.iloc[:, 1:112], concepts, died, kind, context=["AGE", "SEX"])


@cache
def brfss2015(data):
    table = pd.read_csv(data / "brfss2015/heart_disease.csv.gz")
    ill = table.pop("HeartDiseaseorAttack").to_numpy()
    concepts = table[HABITS].assign(obese=table["BMI"] >= 30)
    return table_task(table, concepts, ill, "boosted", context=["Age", "Sex"], threshold=0.2)


@cache
def wbcatt(data):
    images = as_images(data / "wbcatt/images.zip")
    table = pd.read_csv(data / "wbcatt/attributes.csv", index_col="path").loc[images.index]
    pixels, (target, classes) = images.pixels, pd.factorize(table["class"], sort=True)
    split = table["split"].to_numpy(dtype=str)
    model = small_cnn(torch.tensor(pixels[split == "train"]), torch.tensor(target[split == "train"]))
    with torch.no_grad():
        scores = torch.cat([model(part).softmax(dim=1) for part in torch.tensor(pixels).split(256)]).numpy()
    concepts = table.drop(columns=["class", "split"]).reset_index(drop=True)
    return Task(pixels, concepts, target, split, model, scores.astype(float), {"classes": list(classes)})


def small_cnn(pixels, target, steps=600, seed=0):
    torch.manual_seed(seed)
    layers = []
    for inputs, outputs in ((3, 16), (16, 32), (32, 48)):
        layers += [nn.Conv2d(inputs, outputs, 3, 2, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
    model = nn.Sequential(
        *layers, nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(192, int(target.max()) + 1)
    )
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    for _ in range(steps):
        rows = torch.randint(len(pixels), (64,))
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(pixels[rows]), target[rows]).backward()
        optimiser.step()
        schedule.step()
    return model.eval()

import joblib
import lightgbm
import numpy as np
import onnx
import pandas as pd
import polars
import pytest
import skops.io
import torch
import xgboost
from onnx import TensorProto, helper, numpy_helper
from scipy.special import softmax
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from whybox import BlackBox, WhyboxError
from whybox.blackbox import open_model
from whybox.io.frames import like_library

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "net income": RNG.normal(size=400).astype("float32"),
        "region": pd.Categorical(RNG.choice(["west", "east", "north"], 400), ["west", "east", "north"]),
        "branch": pd.Categorical(RNG.choice([30, 10, 20], 400)),
        "debt": RNG.normal(size=400).astype("float32"),
    }
)
CODE = ((TABLE["region"] == "east") * 1 + (TABLE["branch"] == 30) * (TABLE["net income"] > 0)).to_numpy()
LABELS = np.array(["low", "medium", "high"])[CODE]
PLAIN = TABLE.astype({"region": str, "branch": int})
# As a CSV gives it: no categories, another order, a column more, and not every category present.
SOME = (TABLE["region"] != "east").to_numpy()
FROM_FILE = PLAIN[SOME].iloc[:, ::-1].assign(note="x")


def pipeline(last):
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="error"), ["region", "branch"]),
        (StandardScaler(), ["net income", "debt"]),
    )
    return make_pipeline(columns, last).fit(PLAIN, LABELS)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_boosters_answer_alike_as_classifier_booster_and_file(library, classes, tmp_path):
    if library == "lightgbm":
        model = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1).fit(TABLE, CODE % classes)
        booster, path = model.booster_, tmp_path / "model.txt"
    else:
        model = xgboost.XGBClassifier(n_estimators=5, enable_categorical=True, n_jobs=1)
        booster, path = model.fit(TABLE, CODE % classes).get_booster(), tmp_path / "model.json"
    booster.save_model(path)
    expected = model.predict_proba(TABLE)
    for form in (model, booster, open_model(path)):
        box = BlackBox(form)
        np.testing.assert_allclose(box.predict_proba(TABLE), expected, atol=1e-6)
        np.testing.assert_allclose(box.predict_proba(FROM_FILE), expected[SOME], atol=1e-6)
        np.testing.assert_allclose(box.predict_proba(like_library(TABLE, "polars")), expected, atol=1e-6)
        with pytest.raises(WhyboxError, match="debt"):
            box.predict_proba(TABLE.drop(columns="debt"))


def test_a_saved_xgboost_classifier_answers_with_its_best_round(tmp_path):
    model = xgboost.XGBClassifier(early_stopping_rounds=3, enable_categorical=True, n_jobs=1)
    model.fit(TABLE, CODE > 0, eval_set=[(TABLE, CODE == 0)], verbose=False).save_model(tmp_path / "m.json")
    answers = BlackBox(open_model(tmp_path / "m.json")).predict_proba(TABLE)
    np.testing.assert_allclose(answers, model.predict_proba(TABLE), atol=1e-6)


@pytest.mark.parametrize("zipmap", [True, False])
def test_onnx_with_named_inputs_and_map_outputs(zipmap, tmp_path):
    model = pipeline(LogisticRegression())
    (tmp_path / "m.onnx").write_bytes(
        to_onnx(model, PLAIN[:1], options={"zipmap": zipmap}).SerializeToString()
    )
    box = BlackBox(open_model(tmp_path / "m.onnx"))
    np.testing.assert_allclose(box.predict_proba(FROM_FILE), model.predict_proba(PLAIN[SOME]), atol=1e-5)
    assert box.classes_.tolist() == (["high", "low", "medium"] if zipmap else [0, 1, 2])


@pytest.mark.parametrize("batch", [1, 5, "free"])
def test_an_onnx_image_model_states_its_own_layout_and_batch(batch, tmp_path):
    weights = RNG.normal(size=(3 * 6 * 8, 4)).astype("float32")
    graph = helper.make_graph(
        [helper.make_node("Flatten", ["x"], ["flat"]), helper.make_node("MatMul", ["flat", "w"], ["y"])],
        "linear",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, 3, 6, 8])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [batch, 4])],
        [numpy_helper.from_array(weights, "w")],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9),
        tmp_path / "m.onnx",
    )
    images = RNG.integers(0, 256, (7, 6, 8, 3), dtype=np.uint8)
    expected = softmax(images.transpose(0, 3, 1, 2).reshape(7, -1) / 255 @ weights, axis=1)
    session = open_model(tmp_path / "m.onnx")
    np.testing.assert_allclose(
        BlackBox(session, scale=255, output_kind="logits").predict_proba(images), expected, atol=1e-4
    )
    with pytest.raises(WhyboxError, match="--scale 255"):
        BlackBox(session).predict_proba(images)


def test_a_pipeline_takes_pandas_and_polars_and_names_what_it_cannot_take():
    model = pipeline(LogisticRegression())
    box = BlackBox(model)
    for frame in (FROM_FILE, polars.from_pandas(FROM_FILE)):
        np.testing.assert_allclose(box.predict_proba(frame), model.predict_proba(PLAIN[SOME]), atol=1e-6)
    with pytest.raises(WhyboxError, match="atlantis"):
        box.predict_proba(PLAIN.assign(region="atlantis"))
    with pytest.raises(WhyboxError, match="Two columns are named 'debt'"):
        box.predict_proba(pd.concat([PLAIN, PLAIN["debt"]], axis=1))
    with pytest.raises(WhyboxError, match="own order"):
        BlackBox(model, classes=["low", "medium", "high"]).predict_proba(PLAIN)


def test_skops_opens_without_trust_unless_it_calls_foreign_code(tmp_path):
    model = pipeline(RandomForestClassifier(3, random_state=0))
    skops.io.dump(model, tmp_path / "m.skops")
    assert (
        BlackBox(open_model(tmp_path / "m.skops")).predict_proba(PLAIN) == model.predict_proba(PLAIN)
    ).all()
    skops.io.dump(FunctionTransformer(joblib.hash), tmp_path / "foreign.skops")
    with pytest.raises(WhyboxError, match=r"joblib.*--trust"):
        open_model(tmp_path / "foreign.skops")


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("suffix", [".pkl", ".joblib", ".pt", ".pt2", ".onnx", ".skops", ".txt", ".json"])
def test_no_code_runs_without_trust_whatever_the_file_is_called(suffix, tmp_path):
    joblib.dump(Touches(tmp_path / "ran"), tmp_path / f"m{suffix}")
    with pytest.raises(WhyboxError):
        open_model(tmp_path / f"m{suffix}")
    assert not (tmp_path / "ran").exists()


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning", "ignore::UserWarning")
def test_files_that_run_code_open_with_trust(tmp_path):
    net, x = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.Dropout()), torch.randn(4, 3)
    joblib.dump(net, tmp_path / "m.joblib")
    torch.save(net, tmp_path / "whole.pt")
    torch.jit.script(net).save(tmp_path / "script.pt")
    torch.export.save(torch.export.export(net.eval(), (x,)), tmp_path / "m.pt2")
    for path in tmp_path.iterdir():
        answers = BlackBox(open_model(path, trust=True), output_kind="logits").predict_proba(x)
        np.testing.assert_allclose(answers, net(x).softmax(1).detach(), atol=1e-6)
    torch.save(net.state_dict(), tmp_path / "weights.pth")
    with pytest.raises(WhyboxError, match="holds weights"):
        open_model(tmp_path / "weights.pth", trust=True)


def test_code_is_named_by_file_or_module(tmp_path):
    (tmp_path / "beside.py").write_text("HALF = 0.5")
    (tmp_path / "json.py").write_text("from beside import HALF\ndef model(x): return [HALF] * len(x)")
    assert open_model(f"{tmp_path / 'json.py'}:model")([1]) == [0.5]
    assert open_model("scipy.special:softmax") is softmax
    for source in (
        f"{tmp_path / 'json.py'}:absent",
        "no_such_module:model",
        "absent.py:model",
        "absent.onnx",
    ):
        with pytest.raises(WhyboxError):
            open_model(source)
    (tmp_path / "json.py").unlink()

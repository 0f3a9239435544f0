import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit, softmax

from whybox import BlackBox, ConceptSCM, WhyboxError, compare, samples

X = np.random.default_rng(0).normal(size=(40, 3)) * 2


@pytest.mark.parametrize(
    "model",
    [
        lambda x: softmax(x, axis=1),
        lambda x: x,
        lambda x: np.log(softmax(x, axis=1)),
        lambda x: torch.tensor(x),
        lambda x: x.tolist(),
        lambda x: {"logits": x, "hidden": None},
        lambda x: (x,),
        lambda x: x[:, :, None, None],
    ],
)
@pytest.mark.parametrize("batch_size", [1, 7, None])
def test_each_spelling_of_scores_gives_the_same_probabilities(model, batch_size):
    box = BlackBox(model, batch_size=batch_size, classes=[0, 1, 2])
    np.testing.assert_allclose(box.predict_proba(X), softmax(X, axis=1))
    assert box.queries == len(X)
    assert box.classes_.tolist() == [0, 1, 2]


@pytest.mark.parametrize("model", [lambda x: expit(x[:, 0]), lambda x: expit(x[:, :1]), lambda x: x[:, 0]])
def test_one_column_is_the_second_of_two_classes(model):
    expected = np.column_stack([expit(-X[:, 0]), expit(X[:, 0])])
    np.testing.assert_allclose(BlackBox(model, classes=[0, 1]).predict_proba(X), expected)


def test_logarithms_of_probabilities_need_no_kind():
    np.testing.assert_allclose(BlackBox(lambda x: np.log(softmax(x, axis=1))).predict_proba(X), softmax(X, 1))


def test_logged_scores_and_a_second_model_are_not_guessed_either():
    concepts = {"large": "`0` > 0"}
    for scores in (X[:, 0], X, (X[:, 0] + 9).round()):
        with pytest.raises(WhyboxError, match="output_kind"):
            ConceptSCM(None, []).fit(X, concepts, scores=scores)
    scm = ConceptSCM(BlackBox(lambda x: x[:, 0], classes=["no", "yes"]), []).fit(X, concepts)
    with pytest.raises(WhyboxError, match="output_kind"):
        compare(scm, lambda x: x[:, 1], X)


def test_exact_zeros_and_ones_are_ordinary():
    certain = np.eye(3)[X.argmax(1)]
    assert (BlackBox(lambda _: certain).predict_proba(X) == certain).all()
    assert (BlackBox(lambda _: np.where(certain, 0, -np.inf)).predict_proba(X) == certain).all()


@pytest.mark.parametrize("labels", [["pear", "apple", "fig"], [9, 4, 7]])
def test_hard_labels_keep_their_names_across_batches(labels):
    box = BlackBox(lambda x: np.array(labels)[x.argmax(1)], batch_size=1)
    answers = box.predict_proba(X)
    assert box.hard_labels
    assert box.classes_[answers.argmax(1)].tolist() == [labels[at] for at in X.argmax(1)]


def test_named_classes_take_labels_by_name_or_else_by_position():
    by_position = BlackBox(lambda x: x.argmax(1), classes=["c", "a", "b"])
    by_name = BlackBox(lambda x: np.array([9, 4, 7])[x.argmax(1)], classes=["9", "4", "7"])
    for box in (by_position, by_name):
        assert (box.predict_proba(X).argmax(1) == X.argmax(1)).all()


def test_columns_of_a_returned_frame_name_the_classes_in_any_order():
    order = ["z", "a", "m"]
    box = BlackBox(lambda x: pd.DataFrame(softmax(x, axis=1), columns=["z", "a", "m"])[order])
    first = box.predict_proba(X)
    order.reverse()
    assert box.classes_.tolist() == ["z", "a", "m"]
    assert (box.predict_proba(X) == first).all()


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda x: expit(x), "output_kind"),
        (lambda x: x, "multilabel-logits"),
        (lambda x: pd.DataFrame(x, columns=list("abc")), "multilabel-logits"),
        (lambda x: x[:, 0], "quantity"),
        (lambda x: 100 * expit(x[:, 0]), "output_kind"),
        (lambda x: np.array([1.0, 4.0, 7.0])[x.argmax(1)], "output_kind"),
        (lambda x: np.where(x > 3, np.nan, x), "NaN"),
        (lambda x: x.T, "shape"),
        (lambda x: None, "None"),
        (lambda x: (x, x), "one output"),
        (lambda x: np.array(["same"] * len(x)), "classes="),
        (lambda x: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_an_unreadable_output_names_its_cause(model, words):
    with pytest.raises(WhyboxError, match=words):
        BlackBox(model).predict_proba(X)


def test_output_kind_settles_what_could_be_read_two_ways():
    as_logits = BlackBox(expit, output_kind="logits").predict_proba(X)
    as_shares = BlackBox(expit, output_kind="probabilities").predict_proba(X)
    np.testing.assert_allclose(as_logits, softmax(expit(X), axis=1))
    np.testing.assert_allclose(as_shares, expit(X) / expit(X).sum(1, keepdims=True))


def test_the_first_reading_is_kept_and_a_contradiction_is_an_error():
    logits = BlackBox(lambda x: x[:, 0], classes=[0, 1])
    logits.predict_proba(X)
    assert logits.predict_proba(np.array([[0.3]]))[0, 1] == pytest.approx(expit(0.3))
    shares = BlackBox(lambda x: x[:, 0])
    shares.predict_proba(np.array([[0.3]]))
    with pytest.raises(WhyboxError, match="output_kind"):
        shares.predict_proba(X)


def test_a_label_that_comes_late_asks_for_the_classes():
    box = BlackBox(lambda x: x[:, 0].astype(int))
    box.predict_proba(np.array([[4], [7]]))
    with pytest.raises(WhyboxError, match=r"9.*classes="):
        box.predict_proba(np.array([[9]]))


def test_one_row_and_no_rows():
    box = BlackBox(lambda x: softmax(x, axis=1).squeeze())
    with pytest.raises(WhyboxError, match="at least one"):
        box.predict_proba(X[:0])
    assert box.predict_proba(X[:1]).shape == (1, 3)
    assert box.predict_proba(X[:0]).shape == (0, 3)


@pytest.mark.parametrize(
    "options",
    [
        {"classes": "ab"},
        {"classes": ["a", "a"]},
        {"output_kind": "logit"},
        {"batch_size": 0},
        {"std": 0},
        {"layout": "CHW"},
        {"resize": (1, 2, 3)},
        {"mean": "x"},
        {"channels": 2},
    ],
)
def test_bad_settings_are_refused_at_once(options):
    with pytest.raises(WhyboxError, match=next(iter(options))):
        BlackBox(expit, **options)


def test_a_fit_keeps_to_the_batch_size_and_counts_what_it_sent():
    sizes = []

    def service(rows):
        sizes.append(len(rows))
        return rows["share"] / 2

    X, _ = samples.planted_lending(800)
    scm = ConceptSCM(BlackBox(service, batch_size=500)).fit(X, {"large loan": "share > 0.8"})
    assert (max(sizes), sum(sizes)) == (500, scm.blackbox_.queries)

"""scikit-learn's clone resets an explainer, and leaves what it was given as it is."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import whybox as wb

X = np.random.default_rng(0).normal(size=(100, 2))
MODEL = LogisticRegression().fit(X, X[:, 0] > 0)


@pytest.mark.parametrize("kind", [wb.ConceptSCM, wb.ConceptDiscovery, wb.BlackBox])
def test_a_clone_shares_the_fitted_model(kind):
    assert clone(kind(MODEL)).model is MODEL


def test_a_clone_shares_its_editor_and_encoder_and_copies_the_rest():
    editor, encoder, graph = wb.ConceptDiscovery(MODEL), MODEL.decision_function, [("a", "b")]
    copy = clone(wb.ConceptSCM(MODEL, graph, editor=editor, encoder=encoder))
    assert copy.editor is editor and copy.encoder is encoder
    assert copy.graph == graph and copy.graph is not graph


def test_a_clone_of_a_fitted_explainer_fits_again():
    scm = wb.ConceptSCM(MODEL, [], random_state=0).fit(X, {"large": "`0` > 0"})
    copy = clone(scm)
    assert not hasattr(copy, "concept_names_")
    assert np.allclose(copy.fit(X, {"small": "`0` < 0"}).explain(X).before, MODEL.predict_proba(X))

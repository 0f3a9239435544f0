import pytest

import whybox as wb


@pytest.fixture(scope="session")
def world():
    return wb.samples.planted("confounded", n_rows=4000, n_test=600, random_state=0)


@pytest.fixture(scope="session")
def scm(world):
    return wb.ConceptSCM(world.model, world.graph, random_state=0).fit(world.X, world.concepts)


@pytest.fixture(scope="session")
def logged(scm):
    """The same fit without its model."""
    return wb.ConceptSCM.from_state(scm.to_state())


@pytest.fixture
def short_network(monkeypatch):
    """For concepts that a linear classifier reads: its rival, the network, gives up sooner."""
    monkeypatch.setattr("whybox.supervised.ensemble.STEPS", 20)

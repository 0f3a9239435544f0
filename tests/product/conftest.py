import copy

import pytest
from product import toys

import whybox as wb


@pytest.fixture(scope="session")
def loans():
    return toys.loans(300, 1)


@pytest.fixture(scope="session")
def bars():
    return toys.bars(120, 1)


@pytest.fixture(scope="session")
def fitted_scm():
    table, box = toys.loans(1000, 0), wb.BlackBox(toys.risk, classes=["repaid", "default"])
    scm = wb.ConceptSCM(box, toys.GRAPH, threshold=0.4, n_bootstraps=6, random_state=0)
    return scm.fit(table[toys.FEATURES], table[toys.CONCEPTS])


@pytest.fixture(scope="session")
def fitted_finder():
    box = wb.BlackBox(toys.read_bars, classes=toys.BAR_CLASSES)
    return wb.ConceptDiscovery(box, 2, steps=250, verbose=False, random_state=0).fit(toys.bars(500, 0))


@pytest.fixture
def scm(fitted_scm):
    return copy.deepcopy(fitted_scm)


@pytest.fixture
def finder(fitted_finder):
    return copy.deepcopy(fitted_finder)


@pytest.fixture(params=["named", "discovered"])
def either(request, loans, bars):
    """An explainer of each kind, with inputs and the model for it."""
    if request.param == "named":
        return request.getfixturevalue("scm"), loans[toys.FEATURES], toys.risk
    return request.getfixturevalue("finder"), bars, toys.read_bars

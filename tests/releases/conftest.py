import pytest


@pytest.fixture(autouse=True)
def intervals_of_many_inputs(monkeypatch):
    """Answers are stored for six inputs, from releases that did not yet widen an interval for so few."""
    monkeypatch.setattr("whybox.engine.effects.FEWEST_ROWS", 0)

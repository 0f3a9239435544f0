import pytest
from advice import planted


@pytest.fixture(scope="session")
def lender():
    return planted.fit()

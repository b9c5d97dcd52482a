import pytest
from tiny_model import tiny_model


@pytest.fixture(scope="session")
def tiny():
    return tiny_model()

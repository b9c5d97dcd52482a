import secrets

import pytest


@pytest.fixture
def name():
    """An App name of the test's own, since what is published stays."""
    return f"shop-{secrets.token_hex(4)}"

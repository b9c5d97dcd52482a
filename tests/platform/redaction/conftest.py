import pytest
from planted import noise


@pytest.fixture
def configured(model, monkeypatch):
    """The value of the configured secret SHOP_KEY. It has no credential's shape."""
    monkeypatch.setenv("PERDURE_SECRETS", "SHOP_KEY")
    monkeypatch.setenv("SHOP_KEY", value := noise("configured", 24))
    return value

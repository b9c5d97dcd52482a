import pytest
from planted import noise

from perdure.adapters import redaction
from perdure.domain.secrets import Secrets


@pytest.fixture
def configured(model, monkeypatch):
    """The value of the configured secret SHOP_KEY. It has no credential's shape."""
    monkeypatch.setattr(redaction, "_configured", {})
    monkeypatch.setattr(redaction, "_process", Secrets())
    monkeypatch.setenv("PERDURE_SECRETS", "SHOP_KEY")
    monkeypatch.setenv("SHOP_KEY", value := noise("configured", 24))
    return value

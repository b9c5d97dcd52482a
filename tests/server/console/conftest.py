import pytest
from browser import find_chromium


@pytest.fixture(scope="session")
def chromium():
    """Skips a test before its stack is started."""
    return find_chromium()

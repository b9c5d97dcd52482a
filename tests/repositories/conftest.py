import pytest
from coding import writes_own_file
from repos import repository


@pytest.fixture
def model(scripted_model):
    writes_own_file(scripted_model)
    return scripted_model


@pytest.fixture
def repo(tmp_path):
    return repository(tmp_path / "repo")

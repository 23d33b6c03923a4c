import pytest


@pytest.fixture
def store(either_store):
    return either_store

import pytest

from workstations import Headless


@pytest.fixture
def reader(tmp_path):
    made = Headless(tmp_path / "model")
    yield made
    made.close()

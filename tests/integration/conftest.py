import pytest
from support.replay import ReplayLab


@pytest.fixture
def replay(tmp_path):
    with ReplayLab(tmp_path) as lab:
        yield lab

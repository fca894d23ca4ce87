import pytest

from tests.table.orders.shop import Commands


@pytest.fixture
def cli(tmp_path, capsys):
    return Commands(tmp_path, capsys)

import gc
import weakref

import pytest

from rulemine.core.options import Options
from rulemine.table.read.reading import read_grid
from rulemine.table.sources.memory import MemorySource


@pytest.fixture
def no_collector():
    """The command line all but switches it off."""
    gc.disable()
    yield
    gc.enable()


def test_a_source_that_is_read_once_lets_go_of_its_raw_cells(tmp_path, no_collector):
    (path := tmp_path / "t.csv").write_text("bill;spend;left\n1,234;2,5;yes\n2,500;3,75;no\n")
    options = Options(target="left")
    grid = read_grid(str(path), options)
    source, cells = MemorySource(grid, once=True), weakref.ref(grid.frame)
    del grid
    rows = source.read(options, to_learn=True)
    assert rows.table.columns["bill"].values.tolist() == [1.234, 2.5]
    assert cells() is None

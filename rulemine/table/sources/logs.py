"""Opens what a user names as TABLE when its rows are lines to sum up, and not yet customers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rulemine.core.settings import SourceSettings
from rulemine.table.columns.grid import Grid
from rulemine.table.read.reading import read_grid
from rulemine.table.sources.address import is_engine_source
from rulemine.table.sources.engines.relation import Relation
from rulemine.table.sources.engines.source import open_relation
from rulemine.table.sources.opening import TableLike, refuse_database_options


@contextmanager
def open_lines(
    source: TableLike, settings: SourceSettings, wanted: Sequence[str], as_typed: bool = False
) -> Iterator[Grid | Relation]:
    """A file's cells, or a table that stays in its engine. `wanted` and `as_typed` go to `read_grid`."""
    if is_engine_source(source):
        with open_relation(str(source), settings) as (relation, _):
            yield relation
    else:
        refuse_database_options(settings)
        yield read_grid(source, settings, wanted, as_typed)

"""Reading and typing in one step, as the tests of both want it."""

from rulemine.io.reading import read_grid
from rulemine.schema.columns import type_table


def read_table(source, settings):
    return type_table(read_grid(source, settings), settings)

"""Reading and typing in one step, as the tests of both want it."""

from rulemine.table.columns.columns import type_table
from rulemine.table.read.reading import read_grid


def read_table(source, settings):
    return type_table(read_grid(source, settings), settings)

"""Typed tables as plain Python values, to compare with what a test wrote."""

import math

from rulemine.core.table import TextColumn, day_to_date


def values(column):
    """None for a blank, and ISO text for a date."""
    if isinstance(column, TextColumn):
        return [column.labels[code] if code >= 0 else None for code in column.codes]
    shown = (lambda day: day_to_date(day).isoformat()) if column.kind == "date" else float
    return [None if math.isnan(value) else shown(value) for value in column.values]


def contents(table):
    return {name: values(column) for name, column in table.columns.items()}


def kinds(table):
    return {name: column.kind for name, column in table.columns.items()}


def codes(holder):
    return [warning.code for warning in holder.warnings]


def one_column(cells, name="x"):
    """A text file with no other evidence of its conventions."""
    return f"{name}\tmark\n" + "".join(f"{cell}\tk\n" for cell in cells)

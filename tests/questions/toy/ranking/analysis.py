"""Counts a column's values. There is no target, tree or model behind it."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from rulemine.core.clock import now
from rulemine.core.errors import InputError, find_column, option
from rulemine.document.blocks import Cell, Document, Opening, Section, Table
from rulemine.questions import Analysis


@dataclass(frozen=True)
class Ranking:
    table: str
    created: datetime
    counts: list[tuple[str, int]]
    warnings: tuple = ()


def check(options):
    if options.rank is None:
        raise InputError(f"Give {option('rank')}.")


def analyse(opened, progress):
    options = opened.options
    columns = opened.source.read(options, to_learn=False).table.columns
    column = columns[find_column(options.rank, columns, option("rank"))]
    counts = zip(column.labels, np.bincount(column.codes).tolist(), strict=False)
    commonest = sorted(counts, key=lambda each: -each[1])[: options.horizon]
    return Ranking(opened.source.name, now(), commonest)


def report(ranking, phrasebook, options):
    first, most = ranking.counts[0]
    table = Table(["Value", "Rows"], [[value, Cell(rows, style="count")] for value, rows in ranking.counts])
    return Document(
        "The ranking",
        ranking.table,
        ranking.created,
        phrasebook.language,
        Opening(f"First comes {first}, with {most} rows."),
        [Section("ranks", "The ranks", "The commonest values.", [table])],
        facts={"Most rows": most},
    )


def stored(ranking, phrasebook, document):
    return {"counts": dict(ranking.counts)}


ANALYSIS = Analysis(analyse, report, stored, check=check)

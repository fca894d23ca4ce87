"""Every option, declared once, in the settings of the layer that uses it.

A layer takes only its own settings. `Options` joins them all for the jobs and the front ends. None means
that the algorithm or the data decides. Nothing heavy is imported, so that `--help` answers at once.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rulemine.core import parsers
from rulemine.core.edits import Edit, parse_bands, parse_edits
from rulemine.core.parsers import Parser, amount, at_least, many, number, one_of, path, share, switch, text
from rulemine.core.text import fold
from rulemine.core.warnings import CODES

FORMATS = ("html", "pdf", "csv", "svg", "dot", "xlsx", "pptx")
_positions = itertools.count()


@dataclass(frozen=True)
class Declaration:
    """How an option is offered. With no `metavar`, it is a switch."""

    group: str
    metavar: str | None
    parse: Parser
    help: str
    repeats: bool
    position: int = field(default_factory=lambda: next(_positions))


def _option(group: str, metavar: str | None, parse: Parser, help: str, default: Any = None) -> Any:
    repeats = default in ((), {})
    metadata = {"declaration": Declaration(group, metavar, parse, help, repeats)}
    return field(default_factory=lambda: default, metadata=metadata)


def _choice(group: str, choices: str, help: str, default: str | None = None) -> Any:
    return _option(group, choices, one_of(*choices.split("|")), help, default)


@dataclass(frozen=True)
class OutcomeSettings:
    """The outcome, and the part that other columns play."""

    target: str | None = _option("outcome", "COLUMN", text, "The outcome to explain.")
    positive: tuple[str, ...] = _option(
        "outcome",
        "VALUE",
        many(text),
        "The value of interest; several count as one. Default: the yes-like one of two, else the rarer.",
        (),
    )
    exclude: tuple[str, ...] = _option("outcome", "COLUMN", many(text), "Leave a column out. Repeatable.", ())
    include: tuple[str, ...] = _option(
        "outcome",
        "COLUMN",
        many(text),
        "Use a column that would be left out as an id or a leak. Repeatable.",
        (),
    )
    weight: str | None = _option("outcome", "COLUMN", text, "A column of row weights.")
    count: str | None = _option(
        "outcome", "COLUMN", text, "Each row stands for this many customers, in every count and test."
    )
    costs: Path | None = _option(
        "outcome",
        "FILE",
        path,
        "A table of the cost of each mistake: true classes down, predicted classes across.",
    )


@dataclass(frozen=True)
class ExperimentSettings:
    """A randomised campaign, whose effects the rules are to be about."""

    treatment: str | None = _option(
        "experiment", "COLUMN", text, "The arm of a randomised campaign that each customer was in."
    )
    untreated: str | None = _option(
        "experiment",
        "VALUE",
        text,
        "The arm that got nothing. Default: the one named like control, none, no or 0.",
    )
    goal: str | None = _choice(
        "experiment",
        "more|less",
        "Whether the campaign should raise the outcome or prevent it. Default: as its name tells.",
    )
    strata: tuple[str, ...] = _option(
        "experiment",
        "COLUMN",
        many(text),
        "The arms were drawn at random within each value of this column. Repeatable.",
        (),
    )


@dataclass(frozen=True)
class OrderSettings:
    """An order log, whose lines are summed up into customers."""

    order_date: str | None = _option(
        "orders",
        "COLUMN",
        text,
        "The table is an order log with this date. The target: bought, lapsed or spend.",
    )
    horizon: int = _option("orders", "DAYS", at_least(1), "How far ahead the outcome looks. Default: 90.", 90)
    amount: str | None = _option("orders", "COLUMN", text, "A line's amount. A negative one is a return.")
    quantity: str | None = _option(
        "orders", "COLUMN", text, "A line's quantity, if its amount is a unit price."
    )
    product: str | None = _option("orders", "COLUMN", text, "A line's product or category.")
    next_product: str | None = _option(
        "orders", "VALUE", text, "Make the outcome about this product, for cross-selling."
    )
    order_id: str | None = _option(
        "orders", "COLUMN", text, "The order to which a line belongs. Default: found from names and values."
    )
    lines: str | None = _option(
        "orders",
        "CONDITION",
        text,
        "Count only these lines, such as \"status = 'paid'\". Default: all but cancelled and failed ones.",
    )
    refunds: str | None = _option(
        "orders",
        "COLUMN|none",
        text,
        "What is taken off a line's amount. Default: found from names and values.",
    )


@dataclass(frozen=True)
class RowSettings:
    """Which rows are worked on, and which groups of them the analyst wants measured."""

    where: str | None = _option(
        "steer", "CONDITION", text, "Only these rows, such as \"tenure <= 12 AND plan = 'Basic'\"."
    )
    segment: Mapping[str, str] = _option(
        "steer",
        '"NAME: CONDITION"',
        parsers.segments,
        "A group of your own, measured beside the others. Repeatable.",
        {},
    )


@dataclass(frozen=True)
class SeedSettings:
    """The one seed of every random choice."""

    seed: int = _option("seed", "N", at_least(0), "Picks another hold-out, and other folds. Default: 0.", 0)


@dataclass(frozen=True)
class GrowthSettings(SeedSettings):
    """How rules are learned."""

    algorithm: str = _choice(
        "growth",
        "entropy|id3|c45|cart|chaid|all",
        "How to grow the tree; `all` adds a comparison of the five. Default: entropy.",
        "entropy",
    )
    form: str = _choice("growth", "tree|scorecard", "One tree, or short rules with points to add up.", "tree")
    max_rules: int | None = _option(
        "growth", "N", at_least(1), "At most this many rules. Default for entropy: 12."
    )
    max_conditions: int | None = _option(
        "growth", "N", at_least(1), "At most this many conditions in a rule. Default for entropy: 4."
    )
    max_depth: int | None = _option("growth", "N", at_least(1), "At most this many splits from root to leaf.")
    min_rows: int | None = _option("growth", "N", at_least(1), "At least this many learning rows in a rule.")
    min_gain: float | None = _option(
        "growth",
        "GAIN",
        number("a gain of 0 or more", lambda n: n >= 0),
        "Make no split that gains less than this.",
    )
    criterion: str | None = _choice("growth", "entropy|gain-ratio|gini|variance", "How splits are scored.")
    missing: str | None = _choice("growth", "learn|majority|fractional", "Where blanks go at a split.")
    prune: str = _choice(
        "growth",
        "auto|none|error|cost-complexity|validation",
        "How the tree is cut back. Default: the algorithm's own way.",
        "auto",
    )
    validation: float = _option(
        "growth",
        "SHARE",
        number("a share between 0 and 1", lambda n: 0 < n < 1),
        "The share of learning rows that `--prune validation` prunes against. Default: 0.25.",
        0.25,
    )
    split_first: tuple[str, ...] = _option(
        "steer", "COLUMN", many(text), "Start the tree on this column. Repeatable, in order.", ()
    )
    bands: Mapping[str, tuple[str, ...]] = _option(
        "steer",
        "COLUMN=25,35,50",
        parse_bands,
        "Cut this column only here. For a category, the list gives its order. Repeatable.",
        {},
    )
    edit: tuple[Edit, ...] = _option(
        "steer",
        '"ACTION: CONDITION"',
        parse_edits,
        "At the node with this condition: stop, grow, split COLUMN or split COLUMN=CUTS. Repeatable.",
        (),
    )


@dataclass(frozen=True)
class HoldoutSettings(SeedSettings):
    """Which rows are kept from learning."""

    holdout: float = _option(
        "check", "SHARE", share, "The share of rows set aside as a check. Default: 0.3.", 0.3
    )
    holdout_by: str | None = _option(
        "check", "COLUMN", text, "Hold out the latest rows by this date, not random ones."
    )


@dataclass(frozen=True)
class MoneySettings:
    """What a campaign is worth and costs."""

    value: float | str | None = _option(
        "money",
        "MONEY|COLUMN",
        parsers.amount_or_column,
        "What one outcome won or prevented is worth, or a column of each customer's worth.",
    )
    contact_cost: float | None = _option("money", "MONEY", amount, "What one contact costs.")
    effect: float | None = _option(
        "money",
        "SHARE",
        number("a share above 0, up to 1, such as 0.2", lambda n: 0 < n <= 1),
        "The share of outcomes that a contact really wins or prevents. "
        "Without it, the report gives the share needed to break even.",
    )
    currency: str | None = _option("money", "CODE", text, "A code such as USD or BRL, or a symbol.")


@dataclass(frozen=True)
class ListSettings(MoneySettings, SeedSettings):
    """What `score` is asked for beyond a score on every row."""

    top: int | None = _option(
        "list", "N", at_least(1), "List the N rows with the highest scores, control rows included."
    )
    budget: float | None = _option(
        "list", "MONEY", amount, "List as many contacts as this pays for. Control rows come on top."
    )
    control: float | None = _option(
        "list", "SHARE", share, "Hold back this share of the list at random, such as 0.1."
    )
    drop_known: bool = _option(
        "list",
        None,
        switch,
        "Leave out the rows that already have the outcome, such as those who have left.",
        False,
    )
    opt_out: str | None = _option(
        "list",
        "CONDITION|none",
        text,
        "Who must never be on a list. Default: found from names and values.",
    )
    skip_rule: tuple[str, ...] = _option(
        "list", "ID", many(text, commas=True), "Keep this rule's customers off the list. Repeatable.", ()
    )
    rank_by: str = _choice(
        "list",
        "rules|ensemble",
        "What the score holds and a list is ranked by. The ensemble is a black box. Default: rules.",
        "rules",
    )

    @property
    def is_list(self) -> bool:
        return (self.top, self.budget, self.control) != (None, None, None)


@dataclass(frozen=True)
class LookSettings:
    """A report's language and branding."""

    lang: str = _option("look", "en|pt-BR", text, "The report's language. Default: en.", "en")
    title: str | None = _option("look", "TEXT", text, "The report's title.")
    logo: Path | None = _option("look", "FILE", path, "A PNG, JPEG or SVG for the first page.")
    colour: str = _option("look", "#RRGGBB", parsers.colour, "The accent colour.", "#14629c")
    paper: str = _choice("look", "A4|Letter", "The PDF's paper size. Default: A4.", "A4")
    labels: Path | None = _option("look", "FILE", path, "A TOML file that names columns, values and groups.")
    template_dir: Path | None = _option("look", "DIR", path, "Templates that replace those of the same name.")


@dataclass(frozen=True)
class OutputSettings:
    """Which reports and files are written, and where."""

    out: Path | None = _option("output", "DIR", path, "Where to write. Default: reports/<the table's name>.")
    formats: tuple[str, ...] = _option(
        "output",
        "LIST",
        many(one_of(*FORMATS), commas=True),
        "From html, pdf, csv, svg, dot, xlsx and pptx. Default: the first four.",
        FORMATS[:4],
    )
    fail_on: tuple[str, ...] = _option(
        "output",
        "CODE",
        many(one_of(*CODES), commas=True),
        "Write the files but exit with status 3 on this warning, such as leak or change. Repeatable.",
        (),
    )
    quiet: bool = _option("output", None, switch, "Print only warnings and errors.", False)
    by: str | None = _option("split", "COLUMN", text, "A report for each value of this column, and an index.")
    history: tuple[Path, ...] = _option(
        "history",
        "FILE",
        many(path),
        "An earlier report.json, to chart each group over time. Repeatable.",
        (),
    )


@dataclass(frozen=True)
class DoubtSettings:
    """The doubts at which a job is not to stop."""

    accept: tuple[str, ...] = _option(
        "doubts",
        "CODE",
        many(one_of(*CODES), commas=True),
        "Go on in spite of the doubt with this code. The report says so. Repeatable.",
        (),
    )


@dataclass(frozen=True)
class ReadingSettings:
    """How a file's cells are found and typed, where that is not to be detected."""

    sheet: str | None = _option(
        "reading", "NAME", text, "The sheet or table, or all. Default: the one with the target."
    )
    separator: str | None = _option("reading", "CHAR", parsers.separator, "What separates the cells.")
    decimal: str | None = _choice("reading", ".|,", "The decimal mark.")
    encoding: str | None = _option("reading", "NAME", text, "The text's encoding, such as cp1252.")
    day_first: bool = _option("reading", None, switch, "Read 01/02/2024 as 1 February.", False)
    month_first: bool = _option("reading", None, switch, "Read 01/02/2024 as January 2.", False)
    kind: Mapping[str, str] = _option(
        "reading",
        "COLUMN=KIND",
        parsers.kinds,
        "Read a column as number, category, date, id or tags, or the target as nps. Repeatable.",
        {},
    )
    blank: tuple[tuple[str, str], ...] = _option(
        "reading", "COLUMN=VALUE", parsers.blanks, 'This value means "not known". Repeatable.', ()
    )
    fill: tuple[tuple[str, str], ...] = _option(
        "reading", "COLUMN=VALUE", parsers.blanks, "A blank means this value. Repeatable.", ()
    )
    as_of: str | None = _option(
        "reading",
        "DATE|latest",
        parsers.day_or_text,
        "Read dates as days before this one. `latest` is the table's last date. For an order log, the "
        "cut-off.",
    )
    id: str | None = _option("reading", "COLUMN", text, "The column that identifies a customer.")


@dataclass(frozen=True)
class JoinSettings:
    """A second table that adds columns."""

    join: Path | None = _option("join", "FILE", path, "Add the columns of a second table, matched on --id.")


@dataclass(frozen=True)
class DatabaseSettings:
    """Which rows of an engine are read."""

    table: str | None = _option("database", "NAME", text, "The table to read from a database.")
    query: str | None = _option("database", "SQL", text, "A SELECT to read in place of a table.")
    sample: int = _option(
        "database",
        "N",
        at_least(200),
        "How many rows of a database or Parquet folder to learn from. Default: 500,000.",
        500_000,
    )


@dataclass(frozen=True)
class TableSettings(OutcomeSettings, ExperimentSettings, ReadingSettings, DoubtSettings):
    """What it takes to type a whole table, since a column's part bears on its kind."""

    @property
    def roles(self) -> tuple[str | None, ...]:
        """The columns that measure the rows, and whose values therefore stay as they are."""
        return self.target, self.weight, self.count, self.treatment

    def keeps_dates(self, column: str) -> bool:
        """Whether an option wants the column as calendar dates, or has no use for days."""
        return fold(column) in {fold(name) for name in (*self.kind, *self.exclude, *self.roles) if name}


@dataclass(frozen=True)
class PrepareSettings(TableSettings, RowSettings, HoldoutSettings):
    """What it takes to go from a table's cells to the rows that are learned from and held out."""


@dataclass(frozen=True)
class SourceSettings(TableSettings, JoinSettings, DatabaseSettings):
    """What it takes to open a file, a frame or a database, and to join a second table to it."""

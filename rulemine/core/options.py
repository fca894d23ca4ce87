"""Every option, declared once. The command line, job files and Python keywords are built from this.

It imports nothing heavy, so that `--help` answers at once.
"""

import math
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from rulemine.core.errors import InputError, suggest
from rulemine.core.notices import CODES

FORMATS = ("html", "pdf", "csv", "svg", "dot", "xlsx")
KINDS = ("number", "category", "date", "id")

# Takes a value as typed or as Python or TOML gives it. A ValueError says what was expected.
Parser = Callable[[Any], Any]


def text(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise ValueError("expected text")
    return str(value)


def switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false")
    return value


def path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise ValueError("expected a path")
    return Path(value).expanduser()


def number(expected: str, allowed: Callable[[float], bool], kind: type = float) -> Parser:
    def parse(value: Any) -> Any:
        try:
            parsed = float(value)
        except (TypeError, ValueError):
            parsed = math.nan
        if isinstance(value, bool) or not (
            math.isfinite(parsed) and allowed(parsed) and kind(parsed) == parsed
        ):
            raise ValueError(f"expected {expected}")
        return kind(parsed)

    return parse


def at_least(lowest: int) -> Parser:
    return number(f"a whole number, {lowest} or more", lambda n: n >= lowest, int)


def one_of(*choices: str) -> Parser:
    def parse(value: Any) -> str:
        for choice in choices:
            if choice.lower() == str(value).strip().lower():
                return choice
        raise ValueError(f"'{value}' is not known. {suggest(str(value), choices).removesuffix('.')}")

    return parse


def many(parse: Parser, commas: bool = False) -> Parser:
    def parse_all(value: Any) -> tuple[Any, ...]:
        values = list(value) if isinstance(value, Collection) and not isinstance(value, str) else [value]
        if commas:
            values = [part for each in values for part in text(each).split(",") if part.strip()]
        return tuple(parse(each) for each in values)

    return parse_all


def _kinds(value: Any) -> dict[str, str]:
    if isinstance(value, Mapping):
        pairs = [(text(column), kind) for column, kind in value.items()]
    else:
        pairs = [each.rpartition("=")[::2] for each in many(text)(value)]
    if not all(column for column, _ in pairs):
        raise ValueError("expected COLUMN=KIND, such as zip=category")
    # report.json calls a target with categories a "class".
    return {column: "category" if kind == "class" else one_of(*KINDS)(kind) for column, kind in pairs}


def _separator(value: Any) -> str:
    named = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "bar": "|"}
    separator = named.get(text(value).lower(), text(value))
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise ValueError("expected one character, such as ; or the word tab")
    return separator


def _colour(value: Any) -> str:
    digits = re.fullmatch(r"#?([0-9a-f]{3}|[0-9a-f]{6})", text(value).strip().lower())
    if not digits:
        raise ValueError("expected a hexadecimal colour, such as #1f5fa8")
    return "#" + (digits[1] if len(digits[1]) == 6 else "".join(digit * 2 for digit in digits[1]))


share = number("a share from 0 to below 1, such as 0.3", lambda n: 0 <= n < 1)


def money(expected: str, allowed: Callable[[float], bool]) -> Parser:
    def parse(value: Any) -> Any:
        # In Brazil and much of Europe, that is a thousand and more.
        if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", value.strip()):
            raise ValueError(f"expected either {value.replace('.', '')} or {value.strip()}0")
        return number(expected, allowed)(value)

    return parse


amount = money("an amount of 0 or more, such as 2.50", lambda n: n >= 0)
positive_amount = money("an amount above 0, such as 120", lambda n: n > 0)


@dataclass(frozen=True)
class Declaration:
    """How an option is offered. With no `metavar`, it is a switch."""

    group: str
    metavar: str | None
    parse: Parser
    help: str
    repeats: bool = False


def _option(group: str, metavar: str | None, parse: Parser, help: str, default: Any = None) -> Any:
    repeats = default in ((), {})
    metadata = {"declaration": Declaration(group, metavar, parse, help, repeats)}
    return field(default_factory=lambda: default, metadata=metadata)


def _choice(group: str, choices: str, help: str, default: str | None = None) -> Any:
    return _option(group, choices, one_of(*choices.split("|")), help, default)


@dataclass(frozen=True)
class Options:
    """None means that the algorithm or the data decides. Build from users' values with `parse_options`."""

    target: str | None = _option("outcome", "COLUMN", text, "The outcome to explain.")
    positive: str | None = _option(
        "outcome",
        "VALUE",
        text,
        "The outcome's value of interest. Default: the yes-like one of two, else the rarer.",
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
    costs: Path | None = _option(
        "outcome",
        "FILE",
        path,
        "A table of the cost of each mistake: true classes down, predicted classes across.",
    )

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
    seed: int = _option("growth", "N", at_least(0), "Picks another hold-out, and other folds. Default: 0.", 0)

    holdout: float = _option(
        "check", "SHARE", share, "The share of rows set aside as a check. Default: 0.3.", 0.3
    )

    value: float | None = _option(
        "money",
        "MONEY",
        positive_amount,
        "What one outcome won or prevented is worth.",
    )
    contact_cost: float | None = _option("money", "MONEY", amount, "What one contact costs.")
    effect: float = _option(
        "money",
        "SHARE",
        number("a share above 0, up to 1, such as 0.2", lambda n: 0 < n <= 1),
        "The share of outcomes that a contact really wins or prevents. Default: 1.",
        1.0,
    )
    currency: str | None = _option("money", "CODE", text, "A code such as USD or BRL, or a symbol.")

    lang: str = _option("look", "en|pt-BR", text, "The report's language. Default: en.", "en")
    title: str | None = _option("look", "TEXT", text, "The report's title.")
    logo: Path | None = _option("look", "FILE", path, "A PNG, JPEG or SVG for the first page.")
    colour: str = _option("look", "#RRGGBB", _colour, "The accent colour.", "#14629c")
    paper: str = _choice("look", "A4|Letter", "The PDF's paper size. Default: A4.", "A4")
    labels: Path | None = _option("look", "FILE", path, "A TOML file that names columns, values and groups.")
    template_dir: Path | None = _option("look", "DIR", path, "Templates that replace those of the same name.")

    out: Path | None = _option("output", "DIR", path, "Where to write. Default: reports/<the table's name>.")
    formats: tuple[str, ...] = _option(
        "output",
        "LIST",
        many(one_of(*FORMATS), commas=True),
        "From html, pdf, csv, svg, dot and xlsx. Default: the first four.",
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

    sheet: str | None = _option(
        "reading", "NAME", text, "The workbook's sheet. Default: the one with the target."
    )
    separator: str | None = _option("reading", "CHAR", _separator, "What separates the cells.")
    decimal: str | None = _choice("reading", ".|,", "The decimal mark.")
    encoding: str | None = _option("reading", "NAME", text, "The text's encoding, such as cp1252.")
    day_first: bool = _option("reading", None, switch, "Read 01/02/2024 as 1 February.", False)
    month_first: bool = _option("reading", None, switch, "Read 01/02/2024 as January 2.", False)
    kind: Mapping[str, str] = _option(
        "reading", "COLUMN=KIND", _kinds, "Read a column as number, category, date or id. Repeatable.", {}
    )
    id: str | None = _option("reading", "COLUMN", text, "The column that identifies a customer.")

    table: str | None = _option("database", "NAME", text, "The table to read from a database.")
    query: str | None = _option("database", "SQL", text, "A SELECT to read in place of a table.")
    sample: int = _option(
        "database",
        "N",
        at_least(200),
        "How many rows of a database or Parquet folder to learn from. Default: 500,000.",
        500_000,
    )

    def __post_init__(self) -> None:
        if self.day_first and self.month_first:
            raise InputError("--day-first and --month-first contradict each other. Give one.")
        if self.table and self.query:
            raise InputError("--table and --query both name the rows to read. Give one.")


DECLARATIONS: dict[str, Declaration] = {each.name: each.metadata["declaration"] for each in fields(Options)}

# The groups of options that each job takes.
GROW_GROUPS = ("outcome", "growth", "reading")
REPORT_GROUPS = ("outcome", "growth", "check", "money", "look", "output", "split", "reading", "database")
COMPARE_GROUPS = ("history", "look", "output", "reading", "database")


def changed_options(options: Options, groups: Collection[str]) -> dict[str, Any]:
    """The options of these groups that differ from their defaults."""
    defaults = vars(Options())
    return {
        name: value
        for name, value in vars(options).items()
        if DECLARATIONS[name].group in groups and value != defaults[name]
    }


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_value(name: str, value: Any, parse: Parser) -> Any:
    try:
        return parse(value)
    except ValueError as error:
        problem = str(error) if "not known" in str(error) else f"{error}, not '{value}'"
        raise InputError(f"{flag(name)}: {problem}{'' if problem.endswith('?') else '.'}") from None


def parse_options(given: Mapping[str, Any], groups: Collection[str] = REPORT_GROUPS) -> Options:
    """Check users' values, by their names with underscores. None stands for a value not given."""
    allowed = [name for name, declaration in DECLARATIONS.items() if declaration.group in groups]
    for name in given:
        if name in DECLARATIONS and name not in allowed:
            raise InputError(f"The option '{name}' does not apply to this job. Remove it.")
        if name not in allowed:
            raise InputError(f"There is no option '{name}'. {suggest(name, allowed)}")
    return Options(
        **{
            name: parse_value(name, value, DECLARATIONS[name].parse)
            for name, value in given.items()
            if value is not None
        }
    )

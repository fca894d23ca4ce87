"""A model as one SELECT, and a rule as a WHERE clause."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from sqlglot import exp

from rulemine.core.conditions import Blank, Condition
from rulemine.core.errors import InputError, suggest
from rulemine.core.model import Model, conditions_in
from rulemine.core.notices import Notice, translatable
from rulemine.core.scorecard import Scorecard
from rulemine.core.target import Target
from rulemine.core.text import fold
from rulemine.core.tree import Tree
from rulemine.export.predictions import free_names
from rulemine.export.sql_conditions import Reading, all_of, case, chain
from rulemine.export.sql_dialects import Dialect, column_named, literal, render, table_named, verbatim
from rulemine.export.sql_forms import TreeSql, item_tests, sum_of_items
from rulemine.rules.extract import extract_rules

_TABLE = "t"
_MOST_TOTALS = 5_000
# `Target.decide` rounds to twelve places, so that rounding noise breaks no tie.
_TIE = "5e-13"

# Named values, which may use those of earlier layers.
Layer = dict[str, exp.Expr]


def scoring_query(model: Model, dialect: Dialect, table: str) -> str:
    """A SELECT of the table's columns, `rule` and `score`."""
    query = _Query(model, dialect)
    rule, score = query.scorecard(model.form) if isinstance(model.form, Scorecard) else query.tree(model.form)
    if isinstance(rule, exp.Null):
        rule = exp.Cast(this=rule, to=exp.DataType.build("text"))
    names = free_names(["rule", "score"], (profile.name for profile in model.columns))
    results = dict(zip(names, [rule, exp.Cast(this=score, to=exp.DataType.build("double"))], strict=True))
    source = table_named(table, dialect)
    source.set("alias", exp.TableAlias(this=exp.to_identifier(_TABLE)))
    layers = [layer for layer in query.layers if layer]
    return render(_select(source, layers, results, dialect), dialect, pretty=True)


def where_clause(model: Model, dialect: Dialect, rule_id: str) -> str:
    """The WHERE clause that picks the rows which meet one rule."""
    rules = {rule.id: rule for rule in extract_rules(model.form, model.target)}
    if fold(rule_id) not in rules:
        advice = suggest(rule_id, rules) if rules else "It has no rules at all."
        raise InputError(f"--rule: the model has no rule '{rule_id}'. {advice}")
    profiles = {profile.name: profile for profile in model.columns}
    tests = []
    for condition in rules[fold(rule_id)].conditions:
        reading = Reading(profiles[condition.column], [condition], dialect, model.date_order)
        value = reading.clean(column_named(condition.column, dialect))
        tests.append(render(reading.test(condition, value), dialect))
    return "WHERE " + ("\n  AND ".join(tests) or "1 = 1")


def sql_notices(model: Model) -> list[Notice]:
    template = translatable(
        "The model's table held '{column}' as formatted text, which this SQL would take for blanks. "
        "Make sure that the database stores it as numbers or dates, or use `rulemine score`."
    )
    return [Notice("formatted_text", template, column=each.name) for each in model.needed if each.formatted]


class _Query:
    """Builds a model's `rule` and `score`, and the layers of values that they use."""

    def __init__(self, model: Model, dialect: Dialect) -> None:
        self._model = model
        self._dialect = dialect
        self._rules = extract_rules(model.form, model.target)
        self._taken = {fold(profile.name) for profile in model.columns}
        self._columns: dict[str, tuple[Reading, str]] = {}
        self.layers: list[Layer] = [{}]
        conditions = conditions_in(model.form)
        if isinstance(model.form, Tree) and model.form.spreads_blanks:
            conditions += [Blank(profile.name) for profile in model.needed]
        for profile in model.needed:
            tested = (condition for condition in conditions if condition.column == profile.name)
            reading = Reading(profile, tested, dialect, model.date_order)
            name = self._new_name(f"clean {profile.name}")
            self._columns[profile.name] = reading, name
            self.layers[0][name] = reading.clean(column_named(profile.name, dialect, _TABLE))

    def tree(self, tree: Tree) -> tuple[exp.Expr, exp.Expr]:
        target = self._model.target
        sql = TreeSql(tree, self._test, self._dialect)
        rule = sql.by_leaf({rule.node or 0: rule.id for rule in self._rules})
        scores = target.headline_scores(np.array([node.scores for node in tree.nodes]))
        score = sql.by_leaf(dict(enumerate(scores.tolist())))
        if not sql.mixes:
            return rule, score
        if target.is_numeric or target.positive is not None:
            mixed = sql.mixed_score(target.positive or 0)
        else:
            chances = (case([(sql.has_blank(), sql.mixed_score(i))]) for i in range(target.outputs))
            mixed = self._chance_of_best(target, self._add_layer("chance", chances))
        return rule, case([(sql.has_blank(), mixed)], score)

    def scorecard(self, card: Scorecard) -> tuple[exp.Expr, exp.Expr]:
        ids = [literal(rule.id, self._dialect) for rule in self._rules]
        rule = case(list(zip(item_tests(card, self._test), ids, strict=True)))
        points = self._new_name("total points")
        self.layers.append({points: sum_of_items(card, [item.points for item in card.items], self._test)})
        # A table of totals is easier to read than the logistic function, which SQLite may also lack.
        rates = [
            (verbatim(f"{points} = {total}"), literal(card.rate(total), self._dialect))
            for total in _possible_totals(card)
        ]
        return rule, case(rates)

    def _chance_of_best(self, target: Target, chances: list[str]) -> exp.Expr:
        """The chance of the class that `Target.decide` picks."""
        merits = chances
        if target.costs is not None:
            gains = [
                [
                    verbatim(f"{name} * {-row[called]!r}")
                    for name, row in zip(chances, target.costs, strict=True)
                ]
                for called in range(len(chances))
            ]
            merits = self._add_layer("merit", (chain(exp.Add, terms) for terms in gains))
        branches = [
            (
                all_of([verbatim(f"{merit} >= {later} - {_TIE}") for later in merits[i + 1 :]]),
                verbatim(chances[i]),
            )
            for i, merit in enumerate(merits[:-1])
        ]
        return case(branches, verbatim(chances[-1]))

    def _test(self, condition: Condition) -> exp.Expr:
        reading, name = self._columns[condition.column]
        return reading.test(condition, verbatim(name))

    def _add_layer(self, words: str, values: Iterable[exp.Expr]) -> list[str]:
        self.layers.append({self._new_name(f"{words} {n}"): value for n, value in enumerate(values, 1)})
        return list(self.layers[-1])

    def _new_name(self, words: str) -> str:
        """A name that needs no quotes in any dialect, and is not one of the table's."""
        plain = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
        name = stem = re.sub(r"[^a-z0-9]+", "_", plain.lower())[:50]
        number = 1
        while name in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name


def _possible_totals(card: Scorecard) -> list[int]:
    totals = {0}
    for item in card.items:
        totals |= {total + item.points for total in totals}
        if len(totals) > _MOST_TOTALS:
            raise InputError(
                f"The scorecard's points add up in over {_MOST_TOTALS:,} ways, too many to list in SQL. "
                "Use the model.json that `rulemine report` wrote."
            )
    return sorted(totals)


def _select(table: exp.Table, layers: list[Layer], results: Layer, dialect: Dialect) -> exp.Select:
    """The table's own columns and the results, without the layers' values."""
    source: exp.Expr | None = table if dialect.shape == "except" else None
    for number, layer in enumerate(layers, 1):
        values = _projection(layer, source, exp.Star() if source else None)
        if dialect.sqlglot_name == "postgres":
            # Without this, PostgreSQL works a value out again for every rule that tests it.
            values = values.offset(0, copy=False)
        source = exp.Subquery(this=values, alias=exp.TableAlias(this=exp.to_identifier(f"step_{number}")))
    if dialect.shape == "except":
        helpers = [exp.column(name) for layer in layers for name in layer]
        return _projection(results, source, exp.Star(except_=helpers or None))
    if source and dialect.shape == "scalar":
        results = {
            name: exp.Subquery(this=exp.Select(expressions=[value], from_=exp.From(this=source.copy())))
            for name, value in results.items()
        }
    query = _projection(results, table, verbatim(f"{_TABLE}.*"))
    if source and dialect.shape != "scalar":
        applies = dialect.shape == "apply"
        lateral = exp.Lateral(this=source, cross_apply=applies or None)
        query.append("joins", exp.Join(this=lateral, kind=None if applies else "CROSS"))
    return query


def _projection(values: Layer, source: exp.Expr | None, first: exp.Expr | None) -> exp.Select:
    # RULE is a keyword in SQL Server.
    named = [
        exp.Alias(this=value, alias=exp.to_identifier(name, quoted=name in ("rule", "score")))
        for name, value in values.items()
    ]
    return exp.Select(expressions=[first, *named] if first else named, from_=source and exp.From(this=source))

"""A model in Python: scores, contact lists and SQL."""

from collections.abc import Mapping
from datetime import date
from typing import Literal, Never

import pandas as pd

from rulemine.api.arguments import (
    Data,
    FilePath,
    Names,
    Value,
    Values,
    as_path,
    as_table,
    give_warnings,
    keywords,
)
from rulemine.core import model as core
from rulemine.core.doubts import settle
from rulemine.core.errors import InputError, option
from rulemine.core.model_file import encode_model, load_model
from rulemine.core.options import SCORE_OPTIONS, parse_options
from rulemine.core.parsers import one_of, parse_value, text
from rulemine.export import publishing
from rulemine.forms import form_of
from rulemine.jobs.scoring import contacts_frame, score_frame
from rulemine.scoring.ensembles import refuse_in_sql
from rulemine.sources.chunks import in_memory
from rulemine.wording.phrasebook import Phrasebook


class Model:
    """Rules that score tables. Get one from `grow`, `load` or `Result.model`."""

    def __init__(self, model: core.Model) -> None:
        self._model = model

    def score(
        self,
        source: Data,
        *,
        rank_by: Literal["rules", "ensemble"] = "rules",
        sheet: str | None = None,
        separator: str | None = None,
        decimal: Literal[".", ","] | None = None,
        encoding: str | None = None,
        day_first: bool = False,
        month_first: bool = False,
        kind: Mapping[str, str] | Names | None = None,
        blank: Mapping[str, Values] | Names | None = None,
        fill: Mapping[str, Value] | Names | None = None,
        as_of: date | str | None = None,
        id: str | None = None,
        join: FilePath | None = None,
        accept: Names | None = None,
        **unknown: Never,
    ) -> pd.DataFrame:
        """Each row's `rule`, `score`, `prediction` and class probabilities, on the table's own index.

        The keywords are those of `rulemine score`. A row outside the model's filter or part gets blanks.
        """
        options = parse_options(keywords(locals()), ["rank_by", "reading", "join", "doubts"])
        scored, warnings = score_frame(self._model, in_memory(as_table(source)), options)
        give_warnings(warnings)
        return scored

    def contacts(
        self,
        source: Data,
        *,
        top: int | None = None,
        budget: float | None = None,
        control: float | None = None,
        drop_known: bool = False,
        opt_out: str | None = None,
        skip_rule: Names | None = None,
        rank_by: Literal["rules", "ensemble"] = "rules",
        where: str | None = None,
        seed: int = 0,
        value: float | str | None = None,
        contact_cost: float | None = None,
        goal: Literal["more", "less"] | None = None,
        lang: str = "en",
        labels: FilePath | None = None,
        fail_on: Names | None = None,
        quiet: bool = False,
        sheet: str | None = None,
        separator: str | None = None,
        decimal: Literal[".", ","] | None = None,
        encoding: str | None = None,
        day_first: bool = False,
        month_first: bool = False,
        kind: Mapping[str, str] | Names | None = None,
        blank: Mapping[str, Values] | Names | None = None,
        fill: Mapping[str, Value] | Names | None = None,
        as_of: date | str | None = None,
        id: str | None = None,
        join: FilePath | None = None,
        table: str | None = None,
        query: str | None = None,
        accept: Names | None = None,
        **unknown: Never,
    ) -> pd.DataFrame:
        """The contact list that `rulemine score` makes, best first. Give `top`, `budget` or `control`.

        It has the chosen rows' own columns, then `rank`, `group`, the scores and a `reason` in words,
        on a DataFrame's own index.
        """
        options = parse_options(keywords(locals()), [name for name in SCORE_OPTIONS if name != "out"])
        listed, warnings = contacts_frame(self._model, as_table(source), options)
        give_warnings(warnings, options)
        return listed

    def sql(
        self,
        dialect: str,
        table: str | None = None,
        *,
        rule: str | None = None,
        as_of: date | str | None = None,
        rank_by: Literal["rules"] = "rules",
        accept: Names | None = None,
    ) -> str:
        """A SELECT that adds `rule` and `score` to `table` or, with a `rule`'s id, its WHERE clause.

        `dialect` is duckdb, postgresql, sqlite, mysql, sqlserver, bigquery, snowflake or spark.
        """
        # Late, since sqlglot is slow to load.
        from rulemine.scoring.statements import scoring_query, sql_warnings, where_clause
        from rulemine.sql.as_of import as_of_warnings
        from rulemine.sql.dialects import DIALECTS, dialect_name

        chosen = DIALECTS[parse_value("dialect", dialect_name(str(dialect)), one_of(*DIALECTS))]
        given = {"table": table, "as_of": as_of, "rank_by": rank_by, "accept": accept}
        options = parse_options(given, list(given))
        refuse_in_sql(options.rank_by)
        model, table, day = self._model, options.table, options.as_of
        if rule is not None:
            query = where_clause(model, chosen, parse_value("rule", rule, text), table, day)
        elif table is not None:
            query = scoring_query(model, chosen, table, day)
        else:
            raise InputError(
                f"Give {option('table')} for the whole query, or {option('rule')} for one rule's "
                "WHERE clause."
            )
        give_warnings(settle([*sql_warnings(model), *as_of_warnings(model, day)], options.accept))
        return query

    def save(self, path: FilePath) -> None:
        """Write model.json, whole or not at all. A .json file that it did not save is kept, as `.kept-N`."""
        file, content = as_path("path", path), encode_model(self._model)
        give_warnings(publishing.write_file(file, content, "model", is_claimed=file.suffix == ".json"))

    def __repr__(self) -> str:
        model = self._model
        phrasebook, profiles = Phrasebook().for_model(model), {each.name: each for each in model.columns}
        rules = form_of(model.form, model.target).rules
        lines = [f"\n  {rule.id}  {phrasebook.conditions(rule.conditions, profiles)}" for rule in rules[:20]]
        return f"<rulemine.Model of {model.target.column!r}, rules: {len(rules)}{''.join(lines)}>"


def load(path: FilePath) -> Model:
    """Open a model.json, or the one in a report's folder."""
    return Model(load_model(as_path("path", path)))

"""Apply a saved model to a table."""

import fnmatch
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa

from rulemine.core.baskets import BasketModel
from rulemine.core.doubts import settle
from rulemine.core.errors import InputError, find_column, option, say
from rulemine.core.model import Model
from rulemine.core.model_file import AnyModel, load_parts, of_outcome
from rulemine.core.options import Options
from rulemine.core.progress import Progress, no_progress
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.deliver.publishing import writing
from rulemine.deliver.table_files import TableStyle, check_format, write_table
from rulemine.deliver.table_workbook import FrontSheet
from rulemine.jobs.safeguards import check_file, files_read
from rulemine.jobs.to_score import customers_to_score
from rulemine.scoring.barring import BarredCustomers
from rulemine.scoring.callers_sheet import callers_sheet
from rulemine.scoring.contact_list import ContactList, ListBuilder
from rulemine.scoring.log_details import with_details
from rulemine.scoring.opt_outs import opted_out_lines
from rulemine.scoring.predictions import free_names
from rulemine.scoring.routing import OUTSIDE, ModelRouter
from rulemine.scoring.scorable import scorable
from rulemine.scoring.typed_chunks import StartOverError, TypedChunks
from rulemine.table.columns.grid import Grid
from rulemine.table.read.reading import read_grid
from rulemine.table.sources.address import is_parquet
from rulemine.table.sources.chunks import ChunkReader
from rulemine.table.sources.opening import TableLike, with_join
from rulemine.wording.phrasebook import Phrasebook

_RENAMED = translatable("The table keeps its own column '{column}', and the added one is called '{name}'.")


@dataclass(frozen=True, eq=False)
class ScoringSummary:
    """`rows` were scored. `left_out` counts the others by the option that removed them, or as "left"."""

    rows: int
    left_out: Mapping[str, int]
    contacts: ContactList | None
    warnings: tuple[JobWarning, ...]
    # The day that dates were counted back from, if the model counts days.
    as_of: int | None = None
    # The day up to which an order log was summed up.
    cutoff: int | None = None
    # Whether the ensemble ordered a list's equal scores.
    breaks_ties: bool = False
    # For a model of baskets, whose `rows` are customers: how many offers they got in all.
    offers: int | None = None


def score_frame(
    model: AnyModel, source: str | Path | pd.DataFrame, options: Options
) -> tuple[pd.DataFrame, tuple[JobWarning, ...]]:
    """Each row's rule, score, prediction and class probabilities, on the source's index or a log's ids."""
    model = of_outcome(model)
    router = ModelRouter([scorable(model, rank_by=options.rank_by)], options.rank_by)
    table, options, cutoff, _ = customers_to_score(source, model, options)
    wanted = [profile.source.name for profile in router.required]
    grid = table if isinstance(table, Grid) else read_grid(table, options, wanted)
    index = grid.frame.index if cutoff is None else pd.Index(grid.frame.iloc[:, 0])
    rows = router.route(with_join(grid, options), options)
    scored = router.score(rows).by_row().to_pandas().copy()  # Arrow's own memory is read-only.
    scored.index = index
    warnings = (*router.warnings(rows), *router.outside_warnings(int((rows.owners == OUTSIDE).sum())))
    return scored, settle(warnings, options.accept)


def contacts_frame(
    model: AnyModel, source: str | pd.DataFrame, options: Options
) -> tuple[pd.DataFrame, tuple[JobWarning, ...]]:
    """The listed rows' own cells and the added columns, in rank order; or a model of baskets' offers."""
    if isinstance(model, BasketModel):
        table, summary = _offers(model, source, options)
        return table.to_pandas(), summary.warnings
    if not (options.is_list or options.offers):
        raise InputError(
            f"A list needs {option('top')}, {option('budget')} or {option('control')}. Give one."
        )
    run = _ScoringRun([model], source, options, no_progress)
    contacts = run.draw_up()
    listed = run.side_by_side(contacts.cells, contacts.added).to_pandas()
    if isinstance(source, pd.DataFrame) and model.orders is None:
        # The caller's own index and types, so that the list joins back to the table.
        chosen = source.iloc[contacts.places]
        listed.index = chosen.index
        for place, name in enumerate(run.typed.names[: chosen.shape[1]]):
            if name in contacts.cells.column_names:
                listed[name] = chosen.iloc[:, place].array
    listed.attrs["leans_on"] = list(contacts.leans_on)
    return listed, run.summary().warnings


def score_to_file(
    model_path: Path, source: str, out: Path, options: Options, progress: Progress = no_progress
) -> ScoringSummary:
    """Write the table with its scores, or the contact list that the options ask for."""
    check_file(out, files_read(source, model_path, options))
    _check_outside_source(out, source)
    check_format(out)
    models = list(load_parts(model_path).values())
    if isinstance(models[0], BasketModel):
        progress(say("Reading the table"))
        table, summary = _offers(models[0], source, options)
        check_format(out, len(table))
        with writing(out, "table") as (draft, kept):
            write_table(draft, [table], TableStyle(key=models[0].orders.id))
        return replace(summary, warnings=(*summary.warnings, *kept))
    for name, does in {"value": "ranks and prices a list", "opt_out": "keeps customers off a list"}.items():
        if getattr(options, name) is not None and not options.is_list:
            raise InputError(f"{option(name)} {does}. Add {option('top', 'N')}, or remove it.")
    run = _ScoringRun(list(map(of_outcome, models)), source, options, progress)
    with writing(out, "table", is_record=bool(options.control)) as (draft, kept):
        parts: Iterable[tuple[pa.Table, pa.Table]]
        front = None
        if options.is_list:
            contacts = run.draw_up()
            check_format(out, len(contacts.cells))
            progress(say("Writing {name}", name=out.name))
            parts = [(contacts.cells, contacts.added)]
            front = run.for_callers(contacts) if out.suffix.lower() == ".xlsx" else None
        else:
            parts = ((chunk.cells, chunk.scored.by_row()) for chunk in run.scored())
            narrows = options.drop_known or options.skip_rule or options.where is not None
            check_format(out, 0 if narrows else run.chunks.rows or 0)
        tables = (run.side_by_side(own, added) for own, added in parts)
        first = next(tables)
        write_table(draft, chain([first], tables), run.style, front, progress)
        summary = run.summary()
    return replace(summary, warnings=(*summary.warnings, *kept))


def _offers(model: BasketModel, source: TableLike, options: Options) -> tuple[pa.Table, ScoringSummary]:
    from rulemine.jobs.offering import make_offers  # Late, since DuckDB and sqlglot are slow to load.

    table, customers, left_out, warnings = make_offers(model, source, options)
    return table, ScoringSummary(customers, left_out, None, warnings, offers=len(table))


class _ScoringRun:
    """One table on its way through some models. Take `scored()` or `draw_up()`, and then the `summary()`."""

    def __init__(
        self, models: Sequence[Model], source: str | pd.DataFrame, options: Options, progress: Progress
    ) -> None:
        if options.offers:
            raise InputError(
                f"{option('offers')} takes a model from `rulemine baskets`. Use {option('top')} here."
            )
        models = [scorable(each, options.goal, options.is_list, options.rank_by) for each in models]
        self._router, self._progress = ModelRouter(models, options.rank_by), progress
        progress(say("Reading the table"))
        piped = None
        if isinstance(source, str) and source == "-" and (recipe := models[0].orders) and options.is_list:
            # A list reads its log twice, and standard input comes once.
            source = (piped := read_grid(source, options, [recipe.id], as_typed=True)).frame
        table, self._options, self._cutoff, self._recipe = customers_to_score(source, models[0], options)
        self._table = piped if piped and self._cutoff is None else table
        self._phrasebook = Phrasebook.from_settings(self._options)
        # Made now, since it checks the list's settings, which need not wait for a large table.
        self._builder = self._new_builder() if options.is_list else None
        self._contacts: ContactList | None = None
        self._renamed: dict[str, JobWarning] = {}
        self._barred = BarredCustomers()
        self._source, self._reading = source, replace(options, join=None)

    @cached_property
    def chunks(self) -> ChunkReader:
        return _chunks_of(self._table, self._options, [each.source.name for each in self._router.required])

    @property
    def style(self) -> TableStyle:
        """The source's way of writing cells, except that a key is a name even when it is all digits."""
        # A log's customers were never written, so they have no style to keep.
        style = self.chunks.style if self._cutoff is None else TableStyle()
        return replace(style, untyped=style.untyped - {self.typed.key}, key=self.typed.key)

    def scored(self, by_lot: JobWarning | None = None) -> TypedChunks:
        """Return a pass over the table, which takes the place of any earlier one in the summary."""
        options, also = self._options, self._builder.reads if self._builder else ()
        barred, progress = self._barred, self._progress
        self.typed = TypedChunks(
            self.chunks, self._router, options, options, options.where, barred, progress, also, by_lot
        )
        return self.typed

    def draw_up(self) -> ContactList:
        """Return a list whose ties are all broken by the ensemble, or all by lot. It raises any doubts."""
        assert self._builder
        by_lot, recipe, log = None, self._recipe, None
        if recipe:
            log = _chunks_of(self._source, self._reading, [recipe.id])
            for chunk in log if fold(self._options.opt_out or "") != "none" else ():
                key = find_column(recipe.id, chunk.cells.column_names, "The model's customer column")
                self._barred.add_lines(opted_out_lines(chunk.cells, recipe), chunk.cells[key])
        while self._contacts is None:
            try:
                self._contacts = self._builder.build(self.scored(by_lot))
            except StartOverError:
                self._builder, by_lot = self._new_builder(), self.typed.by_lot
        self.summary()
        contacts = self._contacts
        return with_details(contacts, log, recipe, self._reading) if recipe and log else contacts

    def for_callers(self, contacts: ContactList) -> FrontSheet:
        return callers_sheet(contacts, self.typed.key, self._router.models[0], self._phrasebook)

    def side_by_side(self, cells: pa.Table, added: pa.Table) -> pa.Table:
        """Return the table's own columns, and then the added ones under names that those leave free."""
        names = free_names(added.column_names, cells.column_names)
        for old, new in zip(added.column_names, names, strict=True):
            if old != new:
                self._renamed[old] = JobWarning("renamed_column", _RENAMED, {"name": new}, old)
        return pa.table([*cells.columns, *added.columns], names=[*cells.column_names, *names])

    def summary(self) -> ScoringSummary:
        typed, contacts = self.typed, self._contacts
        found = (*typed.warnings(), *(contacts.warnings if contacts else ()), *self._renamed.values())
        warnings, left_out = settle(found, self._options.accept), typed.selection.left_out
        return ScoringSummary(
            typed.rows, left_out, contacts, warnings, typed.as_of, self._cutoff, typed.breaks_ties
        )

    def _new_builder(self) -> ListBuilder:
        return ListBuilder(self._router, self._options, self._phrasebook, named_key=bool(self._options.id))


def _chunks_of(table: TableLike | Grid, options: Options, wanted: list[str]) -> ChunkReader:
    return ChunkReader(table if isinstance(table, str | Grid) else read_grid(table, options), options, wanted)


def _check_outside_source(out: Path, source: str) -> None:
    if is_parquet(source) and out.suffix.lower() == ".parquet":
        pattern = os.path.realpath(os.path.expanduser(source))  # noqa: PTH111 - as in input_files
        place = out.resolve()
        if place.is_relative_to(pattern) or (
            fnmatch.fnmatch(str(place), pattern) and len(place.parts) == len(Path(pattern).parts)
        ):
            raise InputError(
                f"{option('out')} '{out}' would be read as part of {source} the next time. Write it "
                "somewhere else."
            )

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

from rulemine.core.doubts import settle
from rulemine.core.errors import InputError, option
from rulemine.core.model import Model
from rulemine.core.model_file import load_models
from rulemine.core.options import Options
from rulemine.core.progress import Progress, no_progress
from rulemine.core.warnings import JobWarning, translatable
from rulemine.evaluate.scorable import scorable
from rulemine.export.publishing import writing
from rulemine.export.table_files import FrontSheet, TableStyle, check_format, write_table
from rulemine.io.reading import read_grid
from rulemine.jobs.opening import customers_to_score
from rulemine.jobs.safeguards import check_file, files_read
from rulemine.schema.grid import Grid
from rulemine.scoring.barring import BarredCustomers
from rulemine.scoring.callers_sheet import callers_sheet
from rulemine.scoring.contact_list import ContactList, ListBuilder
from rulemine.scoring.eligibility import bar_by_log
from rulemine.scoring.ensembles import StartOverError
from rulemine.scoring.predictions import free_names
from rulemine.scoring.routing import OUTSIDE, ModelRouter
from rulemine.scoring.typed_chunks import TypedChunks
from rulemine.sources.address import is_parquet
from rulemine.sources.chunks import ChunkReader
from rulemine.sources.opening import TableLike, with_join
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


def score_frame(
    model: Model, source: str | Path | pd.DataFrame, options: Options
) -> tuple[pd.DataFrame, tuple[JobWarning, ...]]:
    """Each row's rule, score, prediction and class probabilities, on the source's index or a log's ids."""
    router = ModelRouter([scorable(model)], options.rank_by)
    table, options, cutoff = customers_to_score(source, model, options)
    wanted = [profile.source.name for profile in router.required]
    grid = table if isinstance(table, Grid) else read_grid(table, options, wanted)
    index = grid.frame.index if cutoff is None else pd.Index(grid.frame.iloc[:, 0])
    rows = router.route(with_join(grid, options), options)
    scored = router.score(rows).by_row().to_pandas().copy()  # Arrow's own memory is read-only.
    scored.index = index
    warnings = (*router.warnings(rows), *router.outside_warnings(int((rows.owners == OUTSIDE).sum())))
    return scored, settle(warnings, options.accept)


def contacts_frame(
    model: Model, source: str | pd.DataFrame, options: Options
) -> tuple[pd.DataFrame, tuple[JobWarning, ...]]:
    """The listed rows' own cells and the added columns, in rank order."""
    if not options.is_list:
        raise InputError(
            f"A list needs {option('top')}, {option('budget')} or {option('control')}. Give one."
        )
    run = _ScoringRun([model], source, options, no_progress)
    contacts = run.draw_up()
    sides = contacts.cells, run.renamed(contacts.added, contacts.cells)
    listed = pd.concat([each.to_pandas() for each in sides], axis="columns")
    if isinstance(source, pd.DataFrame) and model.orders is None:
        # The caller's own index and types, so that the list joins back to the table.
        chosen = source.iloc[contacts.places]
        listed.index = chosen.index
        for place, name in enumerate(run.names[: chosen.shape[1]]):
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
    if options.value is not None and not options.is_list:
        raise InputError(
            f"{option('value')} ranks and prices a list. Add {option('top', 'N')}, or remove it."
        )
    if options.opt_out is not None and not options.is_list:
        raise InputError(
            f"{option('opt_out')} keeps customers off a list. Add {option('top', 'N')}, or remove it."
        )
    run = _ScoringRun(list(load_models(model_path).values()), source, options, progress)
    with writing(out, "table", is_record=bool(options.control)) as (draft, kept):
        parts: Iterable[tuple[pa.Table, pa.Table]]
        front = None
        if options.is_list:
            contacts = run.draw_up()
            check_format(out, len(contacts.cells))
            progress(f"Writing {out.name}")
            parts = [(contacts.cells, contacts.added)]
            front = run.for_callers(contacts) if out.suffix.lower() == ".xlsx" else None
        else:
            parts = ((chunk.cells, chunk.scored.by_row()) for chunk in run.scored())
            narrows = options.drop_known or options.skip_rule or options.where is not None
            check_format(out, 0 if narrows else run.chunks.rows or 0)
        tables = (_side_by_side(own, run.renamed(added, own)) for own, added in parts)
        first = next(tables)
        write_table(draft, chain([first], tables), run.style, front)
        summary = run.summary()
    return replace(summary, warnings=(*summary.warnings, *kept))


class _ScoringRun:
    """One table on its way through some models. Take `scored()` or `draw_up()`, and then the `summary()`."""

    def __init__(
        self, models: Sequence[Model], source: str | pd.DataFrame, options: Options, progress: Progress
    ) -> None:
        models = [scorable(each, options.goal, options.is_list) for each in models]
        self._router, self._progress = ModelRouter(models, options.rank_by), progress
        progress("Reading the table")
        self._table, self._options, self._cutoff = customers_to_score(source, models[0], options)
        # Made now, since it checks the list's settings, which need not wait for a large table.
        self._builder = self._new_builder() if options.is_list else None
        self._contacts: ContactList | None = None
        self._renamed: dict[str, str] = {}
        self._barred = BarredCustomers()
        if (
            (recipe := models[0].orders)
            and self._cutoff is not None
            and self._builder
            and not options.opt_out
        ):
            bar_by_log(_chunks_of(source, replace(options, join=None), [recipe.id]), recipe.id, self._barred)

    @cached_property
    def chunks(self) -> ChunkReader:
        return _chunks_of(self._table, self._options, [each.source.name for each in self._router.required])

    @property
    def names(self) -> list[str]:
        """The table's own columns. Like `style`, they are known once its first chunk is scored."""
        return self._typed.names

    @property
    def style(self) -> TableStyle:
        """The source's way of writing cells, except that a key is a name even when it is all digits."""
        # A log's customers were never written, so they have no style to keep.
        style = self.chunks.style if self._cutoff is None else TableStyle()
        return replace(style, untyped=style.untyped - {self._typed.key}, key=self._typed.key)

    def scored(self, by_lot: JobWarning | None = None) -> TypedChunks:
        """A pass over the table, which takes the place of any earlier one in the summary."""
        options, also = self._options, self._builder.reads if self._builder else ()
        self._typed = TypedChunks(
            self.chunks,
            self._router,
            options,
            options,
            options.where,
            self._barred,
            self._progress,
            also,
            by_lot,
        )
        return self._typed

    def draw_up(self) -> ContactList:
        """A list whose ties are all broken by the ensemble, or all by lot."""
        assert self._builder
        by_lot = None
        while self._contacts is None:
            try:
                self._contacts = self._builder.build(self.scored(by_lot))
            except StartOverError as error:
                self._builder, by_lot = self._new_builder(), error.obstacle or by_lot
        return self._contacts

    def for_callers(self, contacts: ContactList) -> FrontSheet:
        phrasebook = Phrasebook.from_settings(self._options)
        return callers_sheet(contacts, self._typed.key, self._router.models[0], phrasebook)

    def renamed(self, added: pa.Table, cells: pa.Table) -> pa.Table:
        """The added columns under names that the table's own leave free."""
        names = free_names(added.column_names, cells.column_names)
        self._renamed |= {old: new for old, new in zip(added.column_names, names, strict=True) if old != new}
        return added.rename_columns(names)

    def summary(self) -> ScoringSummary:
        typed, contacts = self._typed, self._contacts
        warnings = (
            *typed.warnings(),
            *(contacts.warnings if contacts else ()),
            *(
                JobWarning("renamed_column", _RENAMED, {"name": new}, old)
                for old, new in self._renamed.items()
            ),
        )
        warnings = settle(warnings, self._options.accept)
        return ScoringSummary(
            typed.rows,
            typed.selection.left_out,
            contacts,
            warnings,
            typed.as_of,
            self._cutoff,
            typed.breaks_ties,
        )

    def _new_builder(self) -> ListBuilder:
        options = self._options
        return ListBuilder(
            self._router, options, Phrasebook.from_settings(options), named_key=options.id is not None
        )


def _chunks_of(table: TableLike | Grid, options: Options, wanted: list[str]) -> ChunkReader:
    return ChunkReader(table if isinstance(table, str | Grid) else read_grid(table, options), options, wanted)


def _side_by_side(cells: pa.Table, added: pa.Table) -> pa.Table:
    return pa.table([*cells.columns, *added.columns], names=[*cells.column_names, *added.column_names])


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

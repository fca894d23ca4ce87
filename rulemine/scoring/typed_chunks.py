"""The chunks of a table read by a model's column kinds, with the warnings of all the chunks added up."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from rulemine.core.errors import InputError, option, say
from rulemine.core.model import Profile, read_as
from rulemine.core.progress import Progress
from rulemine.core.settings import ListSettings, TableSettings
from rulemine.core.table import Ints, Mask, Table
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.deliver.formatting import as_text
from rulemine.outcomes import task_of
from rulemine.scoring.barring import BarredCustomers
from rulemine.scoring.broken_exports import ExportCheck
from rulemine.scoring.customer_key import key_of
from rulemine.scoring.eligibility import Eligibility
from rulemine.scoring.ensembles import TieBreaker
from rulemine.scoring.keys import SeenKeys, is_among, key_hashes
from rulemine.scoring.routing import OUTSIDE, ModelRouter, RoutedRows, ScoredRows
from rulemine.table.columns.as_of import as_of_in, given_day
from rulemine.table.columns.dating import dated
from rulemine.table.columns.grid import Grid
from rulemine.table.prepare.added_columns import added_cells, added_warnings
from rulemine.table.prepare.outcome import outcome_for
from rulemine.table.sources.chunks import Chunk, ChunkReader

_ROWS_OF_EVIDENCE = 20_000


class StartOverError(Exception):
    """Later rows showed that the earlier ones were ranked wrongly, so the list must be made anew."""


@dataclass(frozen=True, eq=False)
class TypedChunk:
    """Some rows of a chunk. Its many other columns are cut down to those rows only when they are read."""

    rows: RoutedRows
    scored: ScoredRows
    # The rows that already have the outcome.
    known: Mask
    # The column that tells customers apart.
    key: str | None
    # The place in the whole table of each of these rows, and of the chunk's first.
    places: Ints
    start: int
    all_cells: pa.Table
    # Types the ensembles' columns for some places in the chunk, where they are to break a list's ties.
    read_details: Callable[[Ints], Table] | None

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def cells(self) -> pa.Table:
        """Arrow's `take` would first copy each whole column into one piece, which its `filter` does not."""
        if np.array_equal(self._own, np.arange(len(self.all_cells))):
            return self.all_cells
        is_own, places = _marked(self._own, len(self.all_cells))
        return self.all_cells.filter(is_own).take(places)

    @cached_property
    def details(self) -> Table | None:
        return self.read_details(self._own) if self.read_details else None

    @property
    def _own(self) -> Ints:
        return self.places - self.start

    def where(self, kept: Mask) -> "TypedChunk":
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def take(self, rows: Ints) -> "TypedChunk":
        routed, scored = self.rows.take(rows), self.scored.take(rows)
        return replace(self, rows=routed, scored=scored, known=self.known[rows], places=self.places[rows])


class TypedChunks:
    """The scored rows that are wanted. Iterate once; then the counts and `warnings()` describe the table.

    `rows` were scored, and `outside` have no model: they stay, with blanks, unless a list is asked for.
    `selection` says which rows are wanted, and counts the others. `also` are more columns to type.
    `by_lot` is the reason, if one is known already, why the ensemble cannot break a list's ties.
    """

    def __init__(
        self,
        chunks: ChunkReader,
        router: ModelRouter,
        reading: TableSettings,
        listing: ListSettings,
        where: str | None,
        barred: BarredCustomers,
        progress: Progress,
        also: Sequence[Profile] = (),
        by_lot: JobWarning | None = None,
    ) -> None:
        self._also, self.by_lot = also, by_lot
        columns = router.models[0].columns
        # The day that dates count back from is settled first, so that every chunk has the same.
        named = [each for each in columns if fold(each.name) in fold(f"{where} {listing.opt_out}")]
        counts_days = as_of_in([*router.required, *router.optional, *named]) is not None
        reading = dated(reading, columns if counts_days else (), (chunk.grid for chunk in chunks))
        self.as_of = given_day(reading) if counts_days else None
        self.rows = self.outside = 0
        self._pieces, self._router, self._reading, self._listing = chunks, router, reading, listing
        self.selection = Eligibility(chunks, router, reading, listing, where, barred)
        self._barred, self._export, self._progress = barred, ExportCheck(router), progress
        self._keys = SeenKeys()
        # These three are settled by the first chunk.
        self.names: list[str] = []
        self.key: str | None = None
        self._stale: list[str] = []
        self._tie_breaker: TieBreaker | None = None
        if listing.is_list and router.ensembles.profiles and not (router.by_ensemble or by_lot):
            self._tie_breaker = TieBreaker(router.ensembles, columns, reading, (c.grid for c in chunks))
        self._warnings: dict[tuple[str, str | None, str | None], JobWarning] = {}

    def __iter__(self) -> Iterator[TypedChunk]:
        done = chunks = 0
        for chunk in self._pieces:
            self._progress(
                say(
                    "Scoring rows {count} to {other_count}",
                    count=done + 1,
                    other_count=done + len(chunk.cells),
                )
            )
            if not chunks:
                self._read_header(chunk)
            is_keyed = self.key is not None and (self._listing.is_list or self._reading.id)
            with ThreadPoolExecutor(1) as beside:
                hashing = beside.submit(key_hashes, chunk.cells[self.key]) if is_keyed else None
                typed = self._typed(chunk, done)
            done, chunks = done + len(chunk.cells), chunks + 1
            inside = typed.rows.owners != OUTSIDE
            outcome = typed.rows.table.columns.get(self._router.widest.target.column)
            if keys := hashing.result() if hashing else None:
                self._keys.add(keys)
            kept = self.selection.wanted(chunk.grid, typed.all_cells, keys, typed.scored, outcome)
            self.rows += int((kept & inside).sum())
            self.outside += int((kept & ~inside).sum())
            yield typed.where(kept & inside if self._listing.is_list else kept)
        if chunks > 1 and self._listing.is_list and self._barred.need_another_pass(self._keys.repeats()):
            raise StartOverError
        if not self.rows and (self._listing.is_list or not self.outside):
            raise self.selection.none_left(self.outside)

    @property
    def breaks_ties(self) -> bool:
        """Whether the ensemble ordered a list's equal scores."""
        return self._tie_breaker is not None

    def warnings(self) -> list[JobWarning]:
        doubts = {(each.code, each.column, each.part): each for each in self._export.doubts()}
        return [
            *doubts.values(),
            *(each for each in self._warnings.values() if (each.code, each.column, each.part) not in doubts),
            *self._router.outside_warnings(self.outside),
            *self._repeated_keys(),
            *self.selection.warnings(),
            *([self.by_lot] if self.by_lot else ()),
            *added_warnings(self._stale),
        ]

    def _typed(self, chunk: Chunk, start: int) -> TypedChunk:
        target = self._router.widest.target
        task, classes = task_of(target), target.classes
        outcome = read_as(target.column, task.column_kind, "target" if classes else None, classes)
        rows = self._router.route(chunk.grid, self._reading, [*self._also, outcome])
        for warning in self._router.warnings(rows):
            if warning.column != target.column:
                self._add_up(warning)
        cells, is_list = chunk.cells, self._listing.is_list
        if is_list:
            self._export.add(rows, self._router.part_column(chunk.grid, self._reading))
            cells = cells.drop_columns(self._stale)
        column = rows.table.columns.get(target.column)
        if self._listing.drop_known:
            if column is None:
                raise InputError(
                    f"{option('drop_known')} needs the outcome, and the table has no readable column "
                    f"'{target.column}'. Add the column, or remove the option."
                )
            # This refuses a value that is none of the model's classes.
            outcome_for(column.take((rows.owners != OUTSIDE) & ~column.blanks), target)
        known = np.zeros(rows.table.rows, dtype=bool) if column is None else task.has_happened(column)
        details = self._details_reader(chunk.grid, rows, self._tie_breaker) if self._tie_breaker else None
        places = start + np.arange(len(known))
        return TypedChunk(rows, self._router.score(rows), known, self.key, places, start, cells, details)

    def _details_reader(self, grid: Grid, rows: RoutedRows, reader: TieBreaker) -> Callable[[Ints], Table]:
        """Only a list's candidates need the ensembles' columns. A sample shows how those are written."""
        sample = np.sort(rows.sample(_ROWS_OF_EVIDENCE))

        def read(wanted: Ints) -> Table:
            is_read, places = _marked(np.append(wanted, sample), len(rows.owners))
            if (table := reader.read(grid.only(is_read))) is None:
                self.by_lot = reader.obstacle
                raise StartOverError
            return table.take(places[: len(wanted)])

        sampled = read(sample)
        for warning in self._router.ensembles.warnings(sampled, rows.owners[sample]):
            self._add_up(warning)
        if len(sample) == len(rows.owners):
            return sampled.take
        # Most chunks leave some batch of candidates empty, which is not worth typing the sample again.
        return lambda wanted: read(wanted) if len(wanted) else sampled.take(wanted)

    def _read_header(self, chunk: Chunk) -> None:
        model, is_list = self._router.models[0], self._listing.is_list
        self.names = chunk.cells.column_names
        self.key, doubts = key_of(chunk.grid, self._reading, model.key, is_list)
        for doubt in doubts:
            self._add_up(doubt)
        if is_list:
            # An earlier list's `group` would send a caller to the new controls.
            own = {fold(each.name) for each in model.columns if each.reason is None} | {fold(self.key or "")}
            self._stale = [name for name in added_cells(chunk.cells) if fold(name) not in own]

    def _add_up(self, warning: JobWarning) -> None:
        kind = (warning.template, warning.column, warning.part)
        earlier = self._warnings.setdefault(kind, warning)
        if earlier is not warning and "count" in warning.values:
            count = int(earlier.values["count"]) + int(warning.values["count"])
            self._warnings[kind] = replace(earlier, values={**earlier.values, "count": count})

    def _repeated_keys(self) -> list[JobWarning]:
        repeats = self._keys.repeats()
        template = translatable("Rows that repeat an earlier id in '{column}': {count}.")
        advice = translatable("A customer is listed once, by their best row.") * self._listing.is_list
        # Only hashes were kept, so the table is read again until a repeated key comes up.
        for chunk in self._pieces if len(repeats) else ():
            keys = chunk.cells[self.key]
            found = keys.filter(is_among(key_hashes(keys)[0], repeats))
            if len(found):
                warning = JobWarning("repeated_ids", template, {"count": len(repeats)}, self.key)
                return [replace(warning, advice=advice, examples=(as_text(found[:1])[0].as_py(),))]
        return []


def _marked(places: Ints, rows: int) -> tuple[Mask, Ints]:
    """Return which of so many rows are at these places, and where each then is among those."""
    is_marked = np.zeros(rows, dtype=bool)
    is_marked[places] = True
    return is_marked, np.flatnonzero(is_marked).searchsorted(places)

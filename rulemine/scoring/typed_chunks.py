"""The chunks of a table read by a model's column kinds, with the warnings of all the chunks added up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from rulemine.core.errors import InputError, find_column, option
from rulemine.core.model import Profile, read_as
from rulemine.core.progress import Progress
from rulemine.core.settings import ListSettings, TableSettings
from rulemine.core.table import Ints, Mask, Table
from rulemine.core.target import Target
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.export.formatting import as_text
from rulemine.prepare.outcome import outcome_for
from rulemine.schema.as_of import as_of_in, given_day
from rulemine.schema.dating import dated
from rulemine.scoring.ensembles import TieBreaker
from rulemine.scoring.keys import SeenKeys, key_hashes
from rulemine.scoring.routing import OUTSIDE, ModelRouter, RoutedRows, ScoredRows
from rulemine.scoring.selection import RowCondition, SkippedRules
from rulemine.sources.chunks import Chunk, ChunkReader
from rulemine.tasks import task_of


@dataclass(frozen=True, eq=False)
class TypedChunk:
    cells: pa.Table
    rows: RoutedRows
    scored: ScoredRows
    # The rows that already have the outcome.
    known: Mask
    # The position in `cells` of the column that tells customers apart.
    key: int | None
    # Each row's place in the whole table.
    places: Ints
    # The ensembles' columns, where they are to break a list's ties.
    details: Table | None

    def where(self, kept: Mask) -> "TypedChunk":
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def take(self, rows: Ints) -> "TypedChunk":
        details = None if self.details is None else self.details.take(rows)
        return TypedChunk(
            self.cells.take(rows),
            self.rows.take(rows),
            self.scored.take(rows),
            self.known[rows],
            self.key,
            self.places[rows],
            details,
        )


class TypedChunks:
    """The scored rows that are wanted. Iterate once; then the counts and `warnings()` describe the table.

    `rows` were scored, and `outside` have no model: they stay, with blanks, unless a list is asked for.
    `left_out` counts the rows that each option removed, by its name. `also` are more columns to type.
    `by_lot` is the reason, if one is known already, why the ensemble cannot break a list's ties.
    """

    def __init__(
        self,
        chunks: ChunkReader,
        router: ModelRouter,
        reading: TableSettings,
        listing: ListSettings,
        where: str | None,
        progress: Progress,
        also: Sequence[Profile] = (),
        by_lot: JobWarning | None = None,
    ) -> None:
        self._also, self._by_lot = also, by_lot
        columns = router.models[0].columns
        # The day that dates count back from is settled first, so that every chunk has the same.
        named = [each for each in columns if fold(each.name) in fold(where or "")]
        counts_days = as_of_in([*router.required, *named]) is not None
        reading = dated(reading, columns if counts_days else (), (chunk.grid for chunk in chunks))
        self.as_of = given_day(reading) if counts_days else None
        self.rows = self.outside = 0
        self.left_out = Counter[str]()
        self._pieces, self._router, self._reading, self._listing = chunks, router, reading, listing
        self._skipped = SkippedRules(router, listing.skip_rule)
        self._where = None if where is None else RowCondition(where, chunks, router, reading)
        self._progress = progress
        self._keys = SeenKeys()
        self._key_name = reading.id
        self._tie_breaker: TieBreaker | None = None
        if listing.is_list and router.ensembles.profiles and not (router.by_ensemble or by_lot):
            self._tie_breaker = TieBreaker(
                router.ensembles, columns, reading, (chunk.grid for chunk in chunks)
            )
        self._warnings: dict[tuple[str, str | None, str | None], JobWarning] = {}
        self._target = max((model.target for model in router.models), key=lambda target: len(target.classes))

    def __iter__(self) -> Iterator[TypedChunk]:
        done = 0
        for chunk in self._pieces:
            self._progress(f"Scoring rows {done + 1:,} to {done + len(chunk.cells):,}")
            typed = self._typed(chunk, done)
            done += len(chunk.cells)
            kept, inside = self._wanted(chunk, typed), typed.rows.owners != OUTSIDE
            self.rows += int((kept & inside).sum())
            self.outside += int((kept & ~inside).sum())
            yield typed.where(kept & inside if self._listing.is_list else kept)
        if not self.rows and (self._listing.is_list or not self.outside):
            raise self._none_left()

    @property
    def breaks_ties(self) -> bool:
        """Whether the ensemble ordered a list's equal scores."""
        return self._tie_breaker is not None and self._tie_breaker.obstacle is None

    def warnings(self) -> list[JobWarning]:
        by_lot = self._tie_breaker.obstacle if self._tie_breaker else self._by_lot
        return [
            *self._warnings.values(),
            *self._router.outside_warnings(self.outside),
            *self._repeated_keys(),
            *(self._where.warnings if self._where else ()),
            *([by_lot] if by_lot else ()),
        ]

    def _wanted(self, chunk: Chunk, typed: TypedChunk) -> Mask:
        kept = np.ones(len(chunk.cells), dtype=bool)
        unwanted = {
            "where": ~self._where.rows(chunk.grid) if self._where else ~kept,
            "skip_rule": self._skipped.rows(typed.scored),
            "drop_known": typed.known & self._listing.drop_known,
        }
        for name, rows in unwanted.items():
            self.left_out += Counter({name: int((kept & rows).sum())})
            kept &= ~rows
        return kept

    def _none_left(self) -> InputError:
        if self._where and self._where.unknown_value:
            return self._where.unknown_value
        if list(self.left_out) == ["drop_known"] and not self.outside:
            return InputError(
                f"{option('drop_known')} left no rows: every one has the outcome. Score another table."
            )
        causes = [f"{option(name)} left out {rows:,}" for name, rows in self.left_out.items()]
        causes += [f"{self.outside:,} are outside the model's filter or part"] * bool(self.outside)
        return InputError(
            f"No rows are left: {', and '.join(causes)}. Leave out fewer, or score another table."
        )

    def _typed(self, chunk: Chunk, start: int) -> TypedChunk:
        target, task = self._target, task_of(self._target)
        outcome = read_as(
            target.column, task.column_kind, "target" if target.classes else None, target.classes
        )
        rows = self._router.route(chunk.grid, self._reading, [*self._also, outcome])
        for warning in self._router.warnings(rows):
            if warning.column != target.column:
                self._add_up(warning)
        if (key := self._key_of(chunk)) is not None:
            self._keys.add(chunk.cells.column(key))
        if self._listing.drop_known:
            _check_outcome(rows.table, rows.owners != OUTSIDE, target)
        column = rows.table.columns.get(target.column)
        known = np.zeros(rows.table.rows, dtype=bool) if column is None else task.has_happened(column)
        details = self._tie_breaker.read(chunk.grid) if self._tie_breaker else None
        for warning in () if details is None else self._router.ensembles.doubts(details, rows.owners):
            self._add_up(warning)
        places = start + np.arange(len(known))
        return TypedChunk(chunk.cells, rows, self._router.score(rows), known, key, places, details)

    def _key_of(self, chunk: Chunk) -> int | None:
        """The column that `id` names or, for a list, the model's own key if the table has it."""
        names, remembered = list(chunk.grid.frame.columns), self._router.models[0].key
        if self._key_name is None and remembered and self._listing.is_list:
            self._key_name = next((name for name in names if fold(name) == fold(remembered)), None)
        key = self._key_name
        return None if key is None else names.index(find_column(key, names, option("id")))

    def _add_up(self, warning: JobWarning) -> None:
        kind = (warning.template, warning.column, warning.part)
        earlier = self._warnings.setdefault(kind, warning)
        if earlier is not warning and "count" in warning.values:
            count = int(earlier.values["count"]) + int(warning.values["count"])
            self._warnings[kind] = replace(earlier, values={**earlier.values, "count": count})

    def _repeated_keys(self) -> list[JobWarning]:
        repeats = self._keys.repeats()
        template = translatable("Rows that repeat an earlier id in '{column}': {count}.")
        # Only hashes were kept, so the table is read again until a repeated key comes up.
        for chunk in self._pieces if len(repeats) else ():
            keys = chunk.cells.column(self._key_of(chunk))
            hashes = key_hashes(keys)[0]
            found = keys.filter(repeats.take(repeats.searchsorted(hashes), mode="clip") == hashes)
            if len(found):
                values, examples = {"count": len(repeats)}, (as_text(found[:1])[0].as_py(),)
                return [JobWarning("repeated_ids", template, values, self._key_name, examples=examples)]
        return []


def _check_outcome(table: Table, inside: Mask, target: Target) -> None:
    column = table.columns.get(target.column)
    if column is None:
        raise InputError(
            f"{option('drop_known')} needs the outcome, and the table has no readable column "
            f"'{target.column}'. Add the column, or remove the option."
        )
    # This refuses a value that is none of the model's classes.
    outcome_for(column.take(inside & ~column.blanks), target)

"""The pieces of a table read by a model's column kinds, with the warnings of all the pieces added up."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from rulemine.core.conditions import Values
from rulemine.core.errors import InputError, find_column
from rulemine.core.model import Model, Profile, read_as
from rulemine.core.notices import Notice, Progress, translatable
from rulemine.core.options import Options
from rulemine.core.table import Kind, Mask, NumberColumn, Table
from rulemine.core.target import Target
from rulemine.data.outcome import outcome_for
from rulemine.data.profiling import new_categories
from rulemine.data.typing import type_for_model
from rulemine.export.cells import as_text
from rulemine.export.keys import SeenKeys, key_hashes
from rulemine.measure.drift import surprises
from rulemine.rules.matching import Matcher
from rulemine.workflow.scoring.pieces import Piece, Pieces


@dataclass(frozen=True, eq=False)
class TypedPiece:
    cells: pa.Table
    table: Table
    # The rows that already have the outcome.
    known: Mask
    # The position in `cells` of the column that --id names.
    key: int | None


class TypedPieces:
    """Go through it once; then `rows`, `dropped` and `notices()` describe the whole table."""

    def __init__(
        self, pieces: Pieces, model: Model, options: Options, drop_known: bool, progress: Progress
    ) -> None:
        self.rows = self.dropped = 0
        self._pieces, self._model, self._options = pieces, model, options
        self._drop_known, self._progress = drop_known, progress
        self._keys = SeenKeys()
        self._notices: dict[tuple[str, str | None], Notice] = {}

    def __iter__(self) -> Iterator[TypedPiece]:
        for piece in self._pieces:
            done = self.rows + self.dropped
            self._progress(f"Scoring rows {done + 1:,} to {done + len(piece.cells):,}")
            typed = self._typed(piece)
            if self._drop_known:
                kept = np.flatnonzero(~typed.known)
                self.dropped += len(typed.known) - len(kept)
                typed = TypedPiece(
                    typed.cells.take(kept), typed.table.take(kept), typed.known[kept], typed.key
                )
            self.rows += len(typed.cells)
            yield typed
        if not self.rows:
            raise InputError("--drop-known left no rows: every one has the outcome. Score another table.")

    def notices(self) -> list[Notice]:
        return [*self._notices.values(), *self._repeated_keys()]

    def _typed(self, piece: Piece) -> TypedPiece:
        model, target = self._model, self._model.target
        table = type_for_model(piece.grid, self._options, model.needed, [_outcome_profile(target)])
        for notice in (*table.notices, *new_categories(model.needed, table), *surprises(model.needed, table)):
            if notice.column != target.column:
                self._add_up(notice)
        if (key := self._key_of(piece)) is not None:
            self._keys.add(piece.cells.column(key))
        if self._drop_known:
            _check_outcome(table, target)
        return TypedPiece(piece.cells, table, _has_outcome(table, target), key)

    def _key_of(self, piece: Piece) -> int | None:
        names, key = list(piece.grid.frame.columns), self._options.id
        return None if key is None else names.index(find_column(key, names, "--id"))

    def _add_up(self, notice: Notice) -> None:
        kind = (notice.template, notice.column)
        earlier = self._notices.setdefault(kind, notice)
        if earlier is not notice and "count" in notice.values:
            count = int(earlier.values["count"]) + int(notice.values["count"])
            self._notices[kind] = replace(earlier, values={**earlier.values, "count": count})

    def _repeated_keys(self) -> list[Notice]:
        repeats = self._keys.repeats()
        template = translatable("Rows that repeat an earlier id in '{column}': {count}, such as '{example}'.")
        # Only hashes were kept, so the table is read again until a repeated key comes up.
        for piece in self._pieces if len(repeats) else ():
            keys = piece.cells.column(self._key_of(piece))
            hashes = key_hashes(keys)[0]
            found = keys.filter(repeats.take(repeats.searchsorted(hashes), mode="clip") == hashes)
            if len(found):
                values = {"count": len(repeats), "example": as_text(found[:1])[0].as_py()[:40]}
                return [Notice("repeated_ids", template, values, self._options.id)]
        return []


def _outcome_profile(target: Target) -> Profile:
    kind: Kind = "number" if target.is_numeric else "category"
    return (
        read_as(target.column, kind, "target", target.classes)
        if target.classes
        else read_as(target.column, kind)
    )


def _has_outcome(table: Table, target: Target) -> Mask:
    """Rows with the positive value or, for a numeric outcome, a number other than 0."""
    column = table.columns.get(target.column)
    if column is None:
        return np.zeros(table.rows, dtype=bool)
    if isinstance(column, NumberColumn):
        return np.abs(column.values) > 0
    # A value that the model never saw may be another word for the positive one.
    others = tuple(name for at, name in enumerate(target.classes) if target.positive not in (None, at))
    return Matcher(table.columns, table.rows).meets(
        Values(target.column, others, negated=True, missing=False)
    )


def _check_outcome(table: Table, target: Target) -> None:
    column = table.columns.get(target.column)
    if column is None:
        raise InputError(
            f"--drop-known needs the outcome, and the table has no readable column '{target.column}'. "
            "Add the column, or remove the option."
        )
    # This refuses a value that is none of the model's classes.
    outcome_for(column.take(~column.blanks), target)

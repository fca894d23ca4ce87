"""Hash sampling: which rows are held out and which are sampled, decided in the engine.

Each row has a hash of its key and the seed, and those below a threshold are held out. The sample is the
hashes nearest the threshold on both sides, so no row that is learned from is ever held out. Without a key,
the hash is of a few cells that tell the rows apart, or else of all.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rulemine.core.errors import InputError, MachineError, find_column, option
from rulemine.core.model import read_as
from rulemine.core.settings import PrepareSettings
from rulemine.core.table import Floats, Mask, TextColumn
from rulemine.core.text import fold
from rulemine.sql.conditions import any_of, is_among, is_null
from rulemine.sql.dialects import render, verbatim
from rulemine.table.columns.grid import Grid
from rulemine.table.columns.identifiers import named_as_key
from rulemine.table.prepare.cases import MOST_COPIES, CaseKey
from rulemine.table.sources.engines.columns import as_floats, read_values
from rulemine.table.sources.engines.keys import key_value
from rulemine.table.sources.engines.relation import Field, Relation, cast, once, value_of

HASHES = 2**52
# Identical rows share a hash unless they are numbered, which takes a sort. A few may as well share.
_FEW_DUPLICATES = 0.001
# Rows that share a hash of a few cells may be a segment, which must not fall on one side.
_CELLS_TRIED, _FEW_LOOKALIKES = 3, 0.0001
# So many hashes show such shares, and are grouped in memory.
_MOST_GROUPED, _BUCKETS, _STANDARD_ERRORS = 1_000_000, 4_096, 5
# An outcome with more stored values than this is a measurement, and is sampled evenly.
_MOST_SPELLINGS, _MOST_NUMBERS = 1_000, 20
# With this many rows expected, no class goes missing from the sample by chance.
_FEWEST_OF_A_CLASS = 40
_FEWEST_KEYS = 30
_PRIME = 1_000_000_007


@dataclass(frozen=True)
class Stratum:
    test: str
    rows: int


@dataclass(frozen=True, eq=False)
class EngineSample:
    grid: Grid
    held_out: Mask
    # How many rows of the table each row stands for.
    weights: Floats
    # Those that were drawn at the lowest rate, and so are a simple random sample. None are, with a key.
    simple: Mask


class HashSampler:
    """Draws from the `rows` of `relation`, which may be part of a `whole`. `key` ties a case's together."""

    def __init__(
        self,
        relation: Relation,
        settings: PrepareSettings,
        rows: int,
        key: CaseKey | None = None,
        whole: "HashSampler | None" = None,
    ) -> None:
        self.relation, self.rows, self.key = relation, rows, key
        self._share = settings.holdout
        self.threshold = round(settings.holdout * HASHES)
        engine, seed = relation.engine, str(settings.seed)
        by_name = sorted(relation.fields.values(), key=lambda field: (fold(field.name), field.name))
        self._cells: list[str] = [field.cell for field in by_name]
        self._content, self._numbers_duplicates = engine.fast_hash(self._cells), False
        self._fingerprint: str | None = None
        self._id = find_column(settings.id, relation.fields, option("id")) if settings.id else None
        if whole:
            # The whole table decides, so that a filter moves no row to the other side.
            self._cells, self._numbers_duplicates = whole._cells, whole._numbers_duplicates
        elif not self._id:
            self._cells, self._numbers_duplicates = _telling_cells(relation, by_name, rows)
        self._hash = engine.fast_hash([*self._cells, seed])
        if key and key.copies:
            self._hash = engine.fast_hash([*(relation.fields[name].cell for name in key.columns), seed])
        elif name := (key.columns[0] if key else self._id):
            blanks = [value for each, value in settings.blank if fold(each) == fold(name)]
            value = key_value(whole.relation if whole else relation, relation.fields[name], blanks)
            self._id, text = name, cast(f"({value})", "text", relation.dialect)
            keyed = engine.md5_hash(f"{text} || ' {seed}'")
            # A row without a key stands alone.
            self._hash = f"COALESCE({keyed}, {self._hash})"

    def fingerprint(self) -> str:
        """Return the sum of the hashes of all the rows' cells."""
        if self._fingerprint is None:
            self.totals(self.relation, {}, [])
        assert self._fingerprint
        return self._fingerprint

    def totals(self, relation: Relation, values: Mapping[str, str], aggregates: Sequence[str]) -> list[float]:
        """Return aggregates of the rows' `values`. The first scan of every row also takes the fingerprint."""
        if takes_fingerprint := relation is self.relation and self._fingerprint is None:
            values, aggregates = {**values, "h": self._content}, [*aggregates, f"SUM(h % {_PRIME}) % {2**48}"]
        listed = ", ".join(f"{each} AS f{number}" for number, each in enumerate(aggregates))
        rows = once(relation.select(values), relation.dialect)
        answer = relation.engine.fetch(f"SELECT {listed} FROM {rows}")
        figures = [float(as_floats(column)[0]) for column in answer.columns]
        if takes_fingerprint:
            self._fingerprint = f"{int(np.nan_to_num(figures.pop())):012x}"
        return figures

    def with_hashes(self, relation: Relation, values: Mapping[str, str], within: Sequence[str] = ()) -> str:
        """Return what to put after FROM for these values of the rows, their `row_hash` and `case_rows`.

        A case's rows are counted apart for each value of those that are named `within`.
        """
        dialect, apart = relation.dialect, relation.engine.fast_hash(["occurrence", "h"])
        if self.key is None and not self._numbers_duplicates:
            return once(relation.select({**values, "row_hash": self._hash, "case_rows": "1"}), dialect)
        windows = {
            "n": f"COUNT(*) OVER (PARTITION BY {', '.join(['h', *within])})",
            "occurrence": "ROW_NUMBER() OVER (PARTITION BY h ORDER BY content)",
        }
        if self.key is None:
            row_hash, case_rows, used = apart, "1", ["occurrence"]
        elif self.key.copies:
            common = f"CASE WHEN n > {MOST_COPIES} THEN"
            row_hash, case_rows, used = (
                f"{common} {apart} ELSE h END",
                f"{common} 1 ELSE n END",
                list(windows),
            )
        else:
            row_hash, case_rows, used = "h", "n", ["n"]
        hashed = relation.select({**values, "h": self._hash, "content": self._content})
        counted = f"SELECT *, {', '.join(f'{windows[name]} AS {name}' for name in used)} FROM ({hashed}) AS s"
        added = f"{row_hash} AS row_hash, {case_rows} AS case_rows"
        return once(f"SELECT {', '.join(values)}, {added} FROM ({counted}) AS s", dialect)

    def draw(self, size: int, strata: Sequence[Stratum] = ()) -> EngineSample:
        """About `size` rows that are not held out, and no more than that of those which are."""
        strata = strata or [Stratum("1 = 1", self.rows)]
        sizes = np.array([stratum.rows for stratum in strata], dtype=float)
        rates = _rates(sizes, size / (1 - self._share))
        lows = self.threshold - np.ceil(rates * min(self.threshold, HASHES - self.threshold))
        highs = self.threshold + np.ceil(rates * (HASHES - self.threshold)) - 1
        bounds = (f"({n}, {lows[n]:.0f}, {highs[n]:.0f})" for n in range(len(strata)))
        which = " ".join(f"WHEN {stratum.test} THEN {number}" for number, stratum in enumerate(strata))
        relation = self.relation
        fields = {f"c{number}": field for number, field in enumerate(relation.fields.values())}
        cells = {name: field.cell for name, field in fields.items()}
        rows = self.with_hashes(relation, {**cells, "stratum": f"CASE {which} END"})
        # Worked out last, for the sampled rows alone.
        values = (
            f"{value_of(name, each.storage, relation.dialect)} AS {name}" for name, each in fields.items()
        )
        # Far more rows than this means that many of them share a key.
        most = int(2 * (sizes @ (highs - lows)) / HASHES) + 1_000
        # Without a join, DuckDB would run a query that has a LIMIT on one thread.
        answer = relation.engine.fetch(
            f"SELECT {', '.join(values)}, stratum, row_hash FROM {rows} JOIN (VALUES {', '.join(bounds)}) "
            f"AS b (n, low, high) ON stratum = n AND row_hash BETWEEN low AND high LIMIT {most}"
        )
        hashes, stratum = answer["row_hash"].to_numpy(), answer["stratum"].to_numpy()
        held_out = hashes < self.threshold
        if (
            len(answer) == most
            or held_out.all()
            or len(answer["row_hash"].unique()) < _FEWEST_KEYS <= len(answer)
        ):
            raise self._uneven()
        weights = sizes[stratum] / np.bincount(stratum)[stratum]
        simple = (hashes >= lows.max()) & (hashes <= highs.min()) & (self.key is None)
        return EngineSample(relation.grid(answer.columns[: len(cells)]), held_out, weights, simple)

    def _uneven(self) -> Exception:
        if self._id is None:
            return changed(self.relation)
        return InputError(
            f"{option('id')}: so many rows share a value of '{self._id}' that it cannot pick a sample. "
            f"Name the column that tells customers apart, or drop {option('id')}."
        )


def _telling_cells(relation: Relation, fields: Sequence[Field], rows: int) -> tuple[list[str], bool]:
    """Return the cells to hash, and whether many rows are alike in them. A few are far less to read."""
    keys = [field.cell for field in fields if named_as_key(field.name)]
    measures = [field.cell for field in fields if field.storage in ("double", "digits")]
    few, cells = [*keys[:1], *measures][:_CELLS_TRIED], [field.cell for field in fields]
    if few and _share_alike(relation, few, rows) <= _FEW_LOOKALIKES:
        return few, False
    return cells, _share_alike(relation, cells, rows) > _FEW_DUPLICATES


def _share_alike(relation: Relation, cells: Sequence[str], rows: int) -> float:
    """Return about what share of the rows repeat another's cells.

    Such rows share a hash, so in a large table it is enough to group the lowest hashes. The others are
    counted in buckets, where one huge set of rows would stand out.
    """
    grouped = min(_MOST_GROUPED / rows, 1)
    hashes = once(relation.select({"h": relation.engine.fast_hash(cells)}), relation.dialect)
    group = f"CASE WHEN h < {round(grouped * HASHES)} THEN h ELSE -1 - (h & {_BUCKETS - 1}) END"
    groups = f"SELECT g, COUNT(*) AS n FROM (SELECT {group} AS g FROM {hashes}) AS p GROUP BY g"
    figures = "SUM(CASE WHEN g >= 0 THEN n - 1 END), MAX(CASE WHEN g < 0 THEN n END)"
    repeats, fullest = (int(each or 0) for each in relation.ask(f"SELECT {figures} FROM ({groups}) AS g")[0])
    usual = rows * (1 - grouped) / _BUCKETS
    return max(repeats / grouped, fullest - usual - _STANDARD_ERRORS * math.sqrt(usual)) / rows


def changed(relation: Relation) -> MachineError:
    return MachineError(
        f"The rows of {relation.engine.name} changed while they were being read. "
        f"Run the job when nothing writes to the table. A {option('query')} must give the same rows each "
        "time."
    )


def strata_of(relation: Relation, target: Field, settings: PrepareSettings) -> tuple[list[Stratum], bool]:
    """The rows of each class, without blanks, and whether the outcome has few enough values for classes."""
    is_told = any(
        fold(name) == fold(target.name) and kind not in ("number", "nps")
        for name, kind in settings.kind.items()
    )
    counted = relation.value_counts(target, _MOST_SPELLINGS)
    if counted and target.is_numeric and not is_told:
        counted = counted if len(counted[0]) - counted[0].null_count <= _MOST_NUMBERS else None
    if counted is None:
        is_filled = fold(target.name) in map(fold, dict(settings.fill))
        known = "1 = 1" if is_filled else f"{target.value} IS NOT NULL"
        return [Stratum(known, relation.where(known).count())], False
    values, counts = counted
    typed = read_values(values, read_as(target.name, "category", "target"), settings)
    assert isinstance(typed, TextColumn)
    codes = typed.codes
    strata = []
    for code in np.unique(codes[codes >= 0]):
        stored = values.filter(codes == code)
        test = is_among(verbatim(target.value), stored.drop_null().to_pylist(), False, relation.dialect)
        test = any_of([test, is_null(verbatim(target.value))]) if stored.null_count else test
        strata.append(Stratum(render(test, relation.dialect), int(np.dot(counts, codes == code))))
    if not strata:
        raise InputError(
            f"The target '{target.name}' is blank in every row. Name a column that holds the outcome."
        )
    return strata, True


def _rates(sizes: Floats, wanted: float) -> Floats:
    """Each stratum's share to sample: one rate for all, but that rare ones fill up to half of the sample."""
    floors = np.minimum(sizes, max(wanted / (2 * len(sizes)), _FEWEST_OF_A_CLASS))
    low, high = 0.0, 1.0
    for _ in range(60):
        rate = (low + high) / 2
        low, high = (rate, high) if np.maximum(floors, sizes * rate).sum() <= wanted else (low, rate)
    return np.asarray(np.maximum(floors / sizes, high))

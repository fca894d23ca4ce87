"""Which lines share a basket, where receipts are numbered afresh each day, or in each store or till."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.core.doubts import Answer, Doubt
from rulemine.core.table import Floats, Ints, NumberColumn
from rulemine.core.warnings import JobWarning, translatable
from rulemine.table.columns.grid import Grid
from rulemine.table.columns.identifiers import spaced
from rulemine.table.orders.lines import Lines

NONE = -1
# These are searched for among a name's words.
_PLACE_OR_PERIOD = re.compile(
    r"\b(store|shop|branch|outlet|site|location|till|register|terminal|lane|pos|checkout|day|week|month|year"
    r"|loja|filial|unidade|caixa|pdv|ecf|dia|semana|m[eê]s|ano)(id|no)?\b"
)
_LATER = re.compile(r"\b(ship|deliver|dispatch|fulfil|return|refund|updat|entreg|envi|devol)")
# A column with more values in the first lines is no store, unless its name says so.
_MOST_PLACES = 200
# Numbers start again if over this share of them have several customers, places or days. Fewer are mistyped.
_MOST_SPREAD = 0.05
# A till's numbers follow each other at least this often. Those of the orders that share a seller do not.
_LEAST_IN_TURN = 0.9
# Baskets that are open at one time may take turns in a log, but not so many.
_MOST_OPEN = 100
_RECEIPTS_SURVEYED, _LINES_SURVEYED = 20_000, 1_000_000

_REUSED = translatable("The numbers in '{column}' start again, so baskets are also told apart by {others}.")
_MAY_RESTART = translatable("The numbers in '{column}' seem to start again for each '{other}'.")
_COME_BACK = translatable(
    "Many numbers in '{column}' come back later in the log, as when each day or till starts again from 1."
)
_NAME_COLUMN = translatable("If a column tells those receipts apart, name it with --numbered-by.")
_APART = translatable("Each '{other}' has receipts of its own")
_WHOLE = Answer(translatable("Each number is one basket"), "accept", ("reused_numbers",))


class Receipts:
    """`occasions` are the log's other columns that may say where or when a line was sold, by a short label.

    The frames below have a column of codes under each label, beside those of `Purchases.lines`.
    `numbered_by` are the columns within which the analyst says that the numbers start again.
    """

    def __init__(self, lines: Lines, order: str, numbered_by: Sequence[str]) -> None:
        self._lines, self._order, self._given, recipe = lines, order, numbered_by, lines.recipe
        self.occasions: dict[str, str] = {}
        for n, name in enumerate(lines.head.columns):
            if name in (recipe.id, recipe.date, recipe.product, recipe.amount, recipe.quantity, order):
                continue
            if lines.typed(Grid("", lines.head), name).kind == "date":
                self.occasions[f"day{n}"] = name
            elif name in numbered_by or self._may_be_place(name):
                self.occasions[f"place{n}"] = name

    def tell_apart(self, frame: pd.DataFrame, texts: Mapping[str, pa.Array]) -> Iterator[JobWarning]:
        """Give each receipt a `basket` of its own, and yield what is to be said or asked about that."""
        recipe = self._lines.recipe
        names = {"customer": recipe.id, "day": recipe.date, **self.occasions}
        for label, name in self.occasions.items():
            if label.startswith("day"):
                frame[label] = self._days(name, texts[label])[frame[label]]
        some = frame[frame["basket"].between(0, _RECEIPTS_SURVEYED)]
        some = some.assign(turn=_in_order(texts["basket"][: _RECEIPTS_SURVEYED + 1])[some["basket"]])
        named = some[(some["customer"] != NONE) & (self._order != recipe.id)]
        is_shared = _spread(named, ["basket"], "customer") > _MOST_SPREAD
        # Where each number is one customer's, it is one order, though its lines may differ in much else.
        is_unique = not is_shared and 2 * len(named) > len(some)
        keys, unclear = self._keys(some, names, is_unique)
        if every := keys + ["customer"] * is_shared:
            number_baskets(frame, ["basket", *every])
            others = ", ".join(f"'{names[key]}'" for key in every)
            yield JobWarning("order_lines", _REUSED, {"others": others}, self._order)
        has_guests = len(named) < (1 - _MOST_SPREAD) * len(some)
        if is_unique or not has_guests:
            return
        if unclear:
            answers = Answer(_APART, "numbered_by", (unclear,)), _WHOLE
            yield Doubt("reused_numbers", _MAY_RESTART, {"other": unclear}, self._order, answers=answers)
        elif _come_back(frame["basket"]) or _spread(named, ["basket", *keys], "customer") > _MOST_SPREAD:
            yield Doubt("reused_numbers", _COME_BACK, {}, self._order, advice=_NAME_COLUMN, answers=(_WHOLE,))

    def _keys(
        self, some: pd.DataFrame, names: dict[str, str], is_unique: bool
    ) -> tuple[list[str], str | None]:
        """Return the labels within which the numbers start again, and a column within which they may."""
        labels = ["day", *self.occasions]
        keys = [each for each in labels if names[each] in self._given]
        is_named = {x: x.startswith("day") or bool(_PLACE_OR_PERIOD.search(spaced(names[x]))) for x in labels}
        # What a day or a store explains is no reason to ask about another column.
        for label in () if is_unique else sorted(labels, key=lambda each: (not is_named[each], each)):
            if not _differs(known := some[some[label] >= 0], keys, label):
                continue
            is_in_turn, name = _numbers_in_turn(known, keys, label), names[label]
            if label == "day" or (is_named[label] and is_in_turn):
                keys.append(label)
            elif is_in_turn or (
                is_named[label] and _clumps(known, label) and not _LATER.search(spaced(name))
            ):
                return keys, name
        return keys, None

    def _may_be_place(self, name: str) -> bool:
        """Not a column that follows the product, as its department does."""
        head = self._lines.head
        if head[name].nunique() > _MOST_PLACES:
            return bool(_PLACE_OR_PERIOD.search(spaced(name)))
        codes = pd.Series(head[name].factorize()[0])
        values = codes.groupby(head[self._lines.recipe.product].factorize()[0]).transform("nunique")
        return not codes.any() or bool((values[codes != codes.mode()[0]] > 1).mean() > 0.5)

    def _days(self, name: str, texts: pa.Array) -> Floats:
        """Return the day of each of a column's texts, whatever its hour, and then NaN for its blanks."""
        cells = pd.DataFrame({name: pd.Series([*texts.to_pylist(), None], dtype="str")})
        column = self._lines.typed(Grid("", cells), name)
        return column.values if isinstance(column, NumberColumn) else column.codes.astype(float)


def number_baskets(frame: pd.DataFrame, keys: list[str]) -> None:
    """Make each combination of these keys a `basket`. A line that lacks the first key is in none."""
    numbers = frame.groupby(keys, sort=False, dropna=keys[0] != "basket").ngroup().fillna(NONE)
    frame["basket"] = numbers.where(frame[keys[0]] != NONE, NONE).astype(np.int32)


def _in_order(numbers: pa.Array) -> Ints:
    """Return each number's place among them all, where 9 comes before 10."""
    table = pa.table({"length": pc.utf8_length(numbers), "text": numbers})
    return np.argsort(pc.sort_indices(table, [("length", "ascending"), ("text", "ascending")]).to_numpy())


def _spread(lines: pd.DataFrame, keys: list[str], label: str) -> float:
    """Return the share of the baskets, as these keys make them, whose lines differ in a column."""
    return float((lines.groupby(keys, dropna=False)[label].nunique() > 1).mean())


def _differs(lines: pd.DataFrame, keys: list[str], label: str) -> bool:
    """Return whether many baskets have several values of a column, or days that are well apart."""
    spread = _spread(lines, ["basket", *keys], label)
    if label.startswith("day") and spread < 0.5:
        # A bar's tab may stay open past midnight.
        days = lines.groupby(["basket", *keys], dropna=False)[label]
        spread = float((days.max() - days.min() > 1).mean())
    return spread > _MOST_SPREAD


def _numbers_in_turn(lines: pd.DataFrame, keys: list[str], label: str) -> bool:
    """Return whether each value of a column has an unbroken run of the numbers, within the other keys."""
    turns = lines[[*keys, label, "turn"]].drop_duplicates().sort_values("turn")
    # A line's commonest value, such as a quantity of 1, is in nearly every order anyway.
    rarer = turns[turns[label] != turns[label].mode()[0]]
    return bool((rarer.groupby([*keys, label])["turn"].diff().dropna() == 1).mean() >= _LEAST_IN_TURN)


def _clumps(lines: pd.DataFrame, label: str) -> bool:
    """Return whether two lines of one number share a value at least twice as often as any two lines do."""

    def pairs(*keys: str) -> float:
        sizes = lines.groupby(list(keys)).size()
        return float((sizes * (sizes - 1)).sum())

    return pairs("basket", label) / pairs("basket") > 2 * pairs(label) / len(lines) ** 2


def _come_back(baskets: "pd.Series[int]") -> bool:
    """Return whether many baskets' lines stand in separate stretches of the log."""
    some = baskets[:_LINES_SURVEYED]
    # Single lines are left out, since a log that is sorted by product has nothing else.
    stretches = some[(some != some.shift()) & (some == some.shift(-1))].to_numpy()
    places = pd.Series(np.arange(len(stretches))).groupby(stretches)
    apart, count = places.max() - places.min(), some.nunique()
    return bool((apart > 0).sum() > count / 2 or (apart > _MOST_OPEN).sum() > _MOST_SPREAD * count)

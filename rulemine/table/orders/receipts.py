"""Which lines share a basket, where receipts are numbered afresh each day, or in each store or till."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.core.doubts import Answer, Doubt
from rulemine.core.errors import InputError, option
from rulemine.core.table import Floats, Ints, NumberColumn
from rulemine.core.warnings import JobWarning, translatable
from rulemine.table.columns.grid import Grid, arrow_frame
from rulemine.table.columns.identifiers import spaced
from rulemine.table.orders.lines import Lines

NONE = -1
# These are searched for among a name's words.
_PLACE_OR_PERIOD = re.compile(
    r"\b(store|shop|branch|outlet|site|location|till|register|terminal|lane|pos|checkout|day|week|month|year"
    r"|loja|filial|unidade|caixa|pdv|ecf|dia|semana|m[eê]s|ano)(id|no)?\b"
)
_LATER = re.compile(
    r"\b(ship|deliver|dispatch|fulfil|return|refund|updat|expir|best before|use by|"
    r"due|entreg|envi|devol|valid|venc)"
)
# A column with more values is no store, unless its name says so.
_MOST_PLACES = 200
# Numbers start again if over this share of them have several customers, places or days. Fewer are mistyped.
_MOST_SPREAD = 0.05
# A till's numbers nearly always follow each other. Those of the orders that share a seller do not.
_SURELY_UNBROKEN, _PERHAPS_UNBROKEN, _ABOVE_CHANCE = 0.9, 0.7, 1.2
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


class Marker(NamedTuple):
    """A column that may say where or when a line was sold. A frame of lines has its codes under `label`."""

    name: str
    label: str
    is_date: bool

    @property
    def is_named(self) -> bool:
        """Whether it is plainly a day, a store or a till."""
        return self.is_date or bool(_PLACE_OR_PERIOD.search(spaced(self.name)))


class Receipts:
    """`markers` are the columns to read beside those of `Purchases.lines`.

    `numbered_by` are the columns within which the analyst says that the numbers start again.
    """

    def __init__(self, lines: Lines, order: str, numbered_by: Sequence[str]) -> None:
        self._lines, self._order, self._given, recipe = lines, order, numbered_by, lines.recipe
        taken = {recipe.id, recipe.product, recipe.amount, recipe.quantity, order}
        if clash := next((name for name in numbered_by if name in taken), None):
            raise InputError(f"{option('numbered_by')}: '{clash}' has another role. Name a store or a day.")
        # Only a column that differs among the lines of one number is worth reading in full.
        sample, self.markers = lines.whole_orders(order), []
        codes = pd.DataFrame({name: sample[name].factorize()[0] for name in sample.columns})
        differs = (
            codes.where(codes >= 0).groupby(codes[order].to_numpy()).nunique() > 1
        ).mean() > _MOST_SPREAD
        for n, name in enumerate(sample.columns):
            is_open = differs[name] and name not in taken and not _LATER.search(spaced(name))
            if name != recipe.date and (is_open or name in numbered_by):
                is_date = lines.typed(Grid("", sample), name).kind == "date"
                if is_date or name in numbered_by or _may_be_place(codes, name, recipe.product or ""):
                    self.markers.append(Marker(name, f"marker{n}", is_date))

    def tell_apart(self, frame: pd.DataFrame, texts: Mapping[str, pa.Array]) -> Iterator[JobWarning]:
        """Give each receipt a `basket` of its own, and yield what is to be said or asked about that."""
        recipe, order = self._lines.recipe, self._order
        for name, label, is_date in self.markers:
            if is_date:
                frame[label] = self._days(name, texts[label])[frame[label]]
        markers = [Marker(recipe.date, "day", True), *self.markers]
        some = frame[frame["basket"].between(0, _RECEIPTS_SURVEYED)]
        some = some.assign(rank=_ranks(texts["basket"][: _RECEIPTS_SURVEYED + 1])[some["basket"]])
        known = some[(some["customer"] != NONE) & (order != recipe.id)]
        is_shared = _spread(known, [], "customer") > _MOST_SPREAD
        # Where each number is one customer's, it is one order, though its lines may differ in much else.
        is_unique = not is_shared and 2 * len(known) > len(some)
        keys = [each for each in markers if each.name in self._given]
        keys = keys if is_unique else _restarting(some, markers, keys)
        if every := keys + [Marker(recipe.id, "customer", False)] * is_shared:
            number_baskets(frame, ["basket", *_labels(every)])
            others = ", ".join(f"'{each.name}'" for each in every)
            yield JobWarning("order_lines", _REUSED, {"others": others}, order)
        has_guests = len(known) < (1 - _MOST_SPREAD) * len(some)
        if is_unique or not has_guests:
            return
        if unclear := next((each.name for each in markers if _may_restart(some, each, keys)), None):
            answers = Answer(_APART, "numbered_by", (unclear,)), _WHOLE
            yield Doubt("reused_numbers", _MAY_RESTART, {"other": unclear}, order, answers=answers)
        elif _come_back(frame["basket"]) or _spread(known, keys, "customer") > _MOST_SPREAD:
            yield Doubt("reused_numbers", _COME_BACK, {}, order, advice=_NAME_COLUMN, answers=(_WHOLE,))

    def _days(self, name: str, texts: pa.Array) -> Floats:
        """Return the day of each of a column's texts, whatever its hour, and then NaN for its blanks."""
        cells = arrow_frame(pa.table({name: pa.concat_arrays([texts, pa.nulls(1, texts.type)])}))
        column = self._lines.typed(Grid("", cells), name)
        return column.values if isinstance(column, NumberColumn) else column.codes.astype(float)


def number_baskets(frame: pd.DataFrame, keys: list[str]) -> None:
    """Make each combination of these keys a `basket`. A line that lacks the first key is in none."""
    numbers = frame.groupby(keys, sort=False, dropna=keys[0] != "basket").ngroup().fillna(NONE)
    frame["basket"] = numbers.where(frame[keys[0]] != NONE, NONE).astype(np.int32)


def _may_be_place(codes: pd.DataFrame, name: str, product: str) -> bool:
    """Not a column that follows the product, as its department does."""
    if codes[name].nunique() > _MOST_PLACES:
        return bool(_PLACE_OR_PERIOD.search(spaced(name)))
    values = codes.groupby(product)[name].transform("nunique")
    return bool((values[codes[name] != codes[name].mode()[0]] > 1).mean() > 0.5)


def _restarting(lines: pd.DataFrame, markers: list[Marker], given: list[Marker]) -> list[Marker]:
    """Return the given columns, and the days and places within which the numbers surely start again."""
    keys = list(given)
    # Days come first: where each day has the same numbers, any other column seems to have them all too.
    for marker in sorted(markers, key=lambda each: not each.is_date):
        filled = lines[lines[marker.label] >= 0]
        is_open = marker.is_named and marker not in keys and _differs(filled, marker, [])
        if is_open and _unbroken_share(filled, marker, keys) >= _SURELY_UNBROKEN:
            keys.append(marker)
    return keys


def _may_restart(lines: pd.DataFrame, marker: Marker, keys: list[Marker]) -> bool:
    """Return whether the numbers may start again within a column, beyond the keys that are settled."""
    if not _differs(filled := lines[lines[marker.label] >= 0], marker, keys):
        return False
    unbroken = _unbroken_share(filled, marker, keys)
    if not marker.is_named:
        return unbroken >= _SURELY_UNBROKEN
    # Voided or unexported receipts leave gaps.
    return unbroken >= _PERHAPS_UNBROKEN or _agreement(filled, marker, keys) > _ABOVE_CHANCE


def _labels(markers: list[Marker]) -> list[str]:
    return [each.label for each in markers]


def _ranks(numbers: pa.Array) -> Ints:
    """Return each number's place among them all, where 9 comes before 10."""
    table = pa.table({"length": pc.utf8_length(numbers), "text": numbers})
    return np.argsort(pc.sort_indices(table, [("length", "ascending"), ("text", "ascending")]).to_numpy())


def _spread(lines: pd.DataFrame, keys: list[Marker], label: str) -> float:
    """Return the share of the baskets, as the number and these keys make them, whose lines differ there."""
    return float((lines.groupby(["basket", *_labels(keys)], dropna=False)[label].nunique() > 1).mean())


def _differs(lines: pd.DataFrame, marker: Marker, keys: list[Marker]) -> bool:
    """Return whether many baskets have several values of a column, or days that are well apart."""
    spread = _spread(lines, keys, marker.label)
    if marker.is_date and spread < 0.5:
        # A bar's tab may stay open past midnight.
        days = lines.groupby(["basket", *_labels(keys)], dropna=False)[marker.label]
        spread = float((days.max() - days.min() > 1).mean())
    return spread > _MOST_SPREAD


def _unbroken_share(lines: pd.DataFrame, marker: Marker, keys: list[Marker]) -> float:
    """Return how often, within a value of a column and of the keys, a number is followed by the next."""
    labels = _labels([*keys, marker])
    ranks = lines[[*labels, "rank"]].drop_duplicates().sort_values("rank")
    # A line's commonest value, such as a quantity of 1, is in nearly every order anyway.
    rarer = ranks[ranks[marker.label] != ranks[marker.label].mode()[0]]
    return float((rarer.groupby(labels)["rank"].diff().dropna() == 1).mean())


def _agreement(lines: pd.DataFrame, marker: Marker, keys: list[Marker]) -> float:
    """Return how often two lines of a basket share a column's value, over how often any two lines do."""

    def pairs(*labels: str) -> float:
        sizes = lines.groupby(list(labels), dropna=False).size()
        return float((sizes * (sizes - 1)).sum())

    basket, by_chance = ("basket", *_labels(keys)), pairs(marker.label) / len(lines) ** 2
    return pairs(*basket, marker.label) / pairs(*basket) / by_chance if by_chance else 0.0


def _come_back(baskets: "pd.Series[int]") -> bool:
    """Return whether many baskets' lines stand in separate stretches of the log."""
    some = baskets[:_LINES_SURVEYED]
    # Single lines are left out, since a log that is sorted by product has nothing else.
    stretches = some[(some != some.shift()) & (some == some.shift(-1))].to_numpy()
    places = pd.Series(np.arange(len(stretches))).groupby(stretches)
    apart, count = places.max() - places.min(), some.nunique()
    return bool((apart > 0).sum() > count / 2 or (apart > _MOST_OPEN).sum() > _MOST_SPREAD * count)

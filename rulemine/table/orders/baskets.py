"""A log's purchases in memory, as whole numbers: which product, in which basket, by whom and when."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from rulemine.core.baskets import catalogue_key
from rulemine.core.conditions import Predicate
from rulemine.core.errors import InputError, find_column, option
from rulemine.core.orders import Stored
from rulemine.core.table import Ints, Mask
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.table.columns.identifiers import plain_words
from rulemine.table.orders.charges import is_charge
from rulemine.table.orders.counting import passes
from rulemine.table.orders.lines import Lines
from rulemine.table.orders.receipts import NONE, Receipts, number_baskets

# So many products are not the same in two baskets by chance.
_A_STANDING_ORDER = 6
_PRODUCT_CODE = re.compile(
    r"(line ?item |product |item )?(sku|ean|upc|gtin|asin|barcode)|item ?code|"
    r"(stock|product|article) ?(code|id|no|number)|(cod|codigo|id) (d[oe] )?(produto|barras)"
)
_MOST_NAMES = 10

_SKIPPED = translatable("Lines with no product or no basket were skipped: {count}.")
_UNLISTED = JobWarning(
    "unmatched_keys",
    translatable("Lines whose '{column}' is not in the table of products were skipped: {count}."),
)
_CHARGES = JobWarning(
    "no_product",
    translatable("Lines of postage, bags, discounts and fees were left out: {count}."),
    advice=translatable("To count them as products, give --accept no_product."),
)


@dataclass(frozen=True, eq=False)
class Purchases:
    """`lines` has a `basket`, `customer`, `day`, `product`, `amount`, `part` and `is_chosen` for each.

    A customer, product or part is its place in `ids`, `products` or `parts`, or NONE. A line of postage has
    no product, and stays since its basket counts.
    """

    lines: pd.DataFrame
    ids: pa.Array
    products: list[str]
    parts: list[str]
    warnings: tuple[JobWarning, ...]
    # False where each basket stands for a customer.
    has_customers: bool
    # For each product, its place under the name that it has now, where a column of codes shows a new one.
    current: Ints

    def only(self, wanted: "Mask | pd.Series[bool]") -> Self:
        return self if wanted.all() else replace(self, lines=self.lines[wanted])

    def by_basket(self) -> tuple[csr_array, Ints]:
        """Return a row of products for each basket, and whose it is. Each guest gets a number too."""
        places, baskets = pd.factorize(self.lines["basket"].to_numpy())
        holds = _matrix(places, self.lines["product"].to_numpy(), (len(baskets), len(self.products)))
        owners = np.full(len(baskets), NONE)
        if self.has_customers:
            np.maximum.at(owners, places, self.lines["customer"].to_numpy(owners.dtype))
        # A guest who repeats a large basket is still one customer.
        contents = holds @ np.random.default_rng(0).integers(2**40, size=holds.shape[1])
        marks = np.where(np.diff(holds.indptr) >= _A_STANDING_ORDER, contents, -1 - np.arange(len(baskets)))
        return holds, np.where(owners == NONE, len(self.ids) + pd.factorize(marks)[0], owners)

    def by_customer(self, names: Sequence[str] | None = None) -> csr_array:
        """Return a row for each of `ids`, with a 1 for each product that they bought, by its current name.

        With `names`, the columns are those products, each of which counts as bought under any of its names.
        """
        products = np.append(self.current, np.int32(NONE))[self.lines["product"]]
        bought = _matrix(self.lines["customer"].to_numpy(), products, (len(self.ids), len(self.products)))
        if names is None:
            return bought
        known = dict(zip(map(fold, self.products), self.current, strict=True))
        places = np.array([known.get(fold(each), NONE) for each in names], np.int32)
        return bought @ _matrix(places, np.arange(len(names)), (len(self.products), len(names)))


def _matrix(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    known = (rows != NONE) & (columns != NONE)
    cells = np.ones(known.sum(), dtype=bool), (rows[known].astype(np.int32), columns[known])
    return csr_array(cells, shape).astype(np.int32)


def read_purchases(
    lines: Lines,
    order: str | None = None,
    *,
    numbered_by: Sequence[str] = (),
    where: Predicate | None = None,
    by: str | None = None,
    catalogue: Mapping[str, str] | None = None,
    first_day: int | None = None,
    last_day: int | None = None,
) -> Purchases:
    """Return the lines that count, but for returns. A basket is one `order` or else a customer's day."""
    if last_day is not None and not lines.recipe.date:
        raise InputError(
            f"{option('as_of')} needs the log's dates, which {option('order_date', 'COLUMN')} names."
        )
    columns: list[tuple[str, Stored]] = []

    def read(name: str, kind: Stored = "text") -> str:
        columns.append((find_column(name, lines.head.columns, "The model's order log"), kind))
        return f"k{len(columns) - 1}"

    texts = {"customer": "spelled" if lines.recipe.emails else "customer", "product": "product_name"}
    texts |= {role: read(name) for role, name in (("basket", order), ("part", by)) if name}
    if receipts := Receipts(lines, order, numbered_by) if order else None:
        texts |= {each.label: read(each.name) for each in receipts.markers}
    if code := _code_column(lines):
        texts["code"] = read(code)
    figures = {"day": "order_day", "amount": "amount"}
    figures["is_chosen"] = passes(where, lines.dialect, read) if where else "1"
    tests = ["is_return = 0"]
    tests += [f"order_day {sign} {day:d}" for sign, day in ((">=", first_day), ("<=", last_day)) if day]
    listed = ", ".join(f"{value} AS {name}_" for name, value in (texts | figures).items())
    counted = lines.select([name for name, _ in columns], [kind for _, kind in columns], carried=True)
    frame, labels = _fetch(lines, f"SELECT {listed} FROM ({counted}) AS l WHERE {' AND '.join(tests)}", texts)

    labels["customer"] = lines.ids(labels["customer"])
    if lines.recipe.emails:
        frame["customer"], addresses = _merged(frame["customer"], labels["customer"].to_pylist(), "@")
        labels["customer"] = pa.array(addresses)
    frame["part"], parts = _merged(frame["part"], labels["part"].to_pylist()) if by else (np.int8(NONE), [])
    warnings = list(receipts.tell_apart(frame, labels)) if receipts else []
    if not receipts:
        number_baskets(frame, ["customer", "day"])
    is_usable = (frame["basket"] != NONE) & (frame["product"] != NONE)
    if skipped := int((~is_usable).sum()):
        warnings.append(JobWarning("skipped_rows", _SKIPPED, {"count": skipped}))
    if lines.recipe.amount and not (lines.recipe.repeated or lines.recipe.complete):
        # As in any log, lines that are all worth 0 make no order. Yet a model must not offer a gift again.
        is_usable &= frame["basket"].isin(frame["basket"][frame["amount"] != 0].unique())
    if not is_usable.any():
        raise InputError(
            f"No line has a product, a basket and an amount other than 0. Check {option('product')}, "
            f"{option('order_id' if order else 'id')} and {option('amount')}."
        )
    frame = frame if is_usable.all() else frame[is_usable].copy()
    names, left_out = _products(lines, labels["product"].to_pylist(), frame["product"], catalogue)
    frame["product"], products = _merged(frame["product"], names)
    current = _current_names(frame, len(products)) if code else np.arange(len(products), dtype=np.int32)
    warnings += left_out
    return Purchases(
        frame, labels["customer"], products, parts, tuple(warnings), order != lines.recipe.id, current
    )


def _current_names(frame: pd.DataFrame, products: int) -> Ints:
    """Return for each product the one that was last sold under its code."""
    is_sale = (frame[["customer", "product", "code"]] != NONE).all(axis="columns")
    last_sold = frame["day"][is_sale].groupby([frame["product"], frame["code"]]).max()
    pairs = last_sold.sort_values(kind="stable", na_position="first").reset_index()
    # A code with very many names is a placeholder.
    pairs = pairs[pairs.groupby("code")["product"].transform("size") <= _MOST_NAMES]
    pairs = pairs.drop_duplicates("product", keep="last")
    current = np.arange(products, dtype=np.int32)
    current[pairs["product"]] = pairs.groupby("code")["product"].transform("last")
    return current


def _code_column(lines: Lines) -> str | None:
    """Return the column of the products' codes, if there is one beside that of their names."""
    others = (name for name in lines.head.columns if name != lines.recipe.product)
    return next((name for name in others if _PRODUCT_CODE.fullmatch(plain_words(name))), None)


def _fetch(lines: Lines, sql: str, texts: Mapping[str, str]) -> tuple[pd.DataFrame, dict[str, pa.Array]]:
    """Return the answer with codes for its texts, which might not fit in memory, and each text once."""
    types = {"day": pa.float32(), "amount": pa.float32(), "is_chosen": pa.bool_()}
    pieces: dict[str, list[pa.Array]] = {name: [] for name in (*texts, *types)}
    for piece in lines.stream(sql):
        for name, own in pieces.items():
            cells = piece[f"{name}_"]
            own += (
                cells.cast(pa.string()).dictionary_encode()
                if name in texts
                else cells.cast(types[name], False)
            ).chunks
    if not sum(map(len, pieces["day"])):
        raise InputError(
            f"The log has no purchase that counts. Check {option('lines')} and {option('as_of')}."
        )
    columns, labels = {}, {}
    for name in list(pieces):
        whole = pa.chunked_array(pieces.pop(name)).combine_chunks()
        if name in texts:
            labels[name], whole = whole.dictionary, pc.fill_null(whole.indices, NONE)
        columns[name] = whole.to_numpy(zero_copy_only=False)
    pa.default_memory_pool().release_unused()
    return pd.DataFrame(columns, copy=False), labels


def _products(
    lines: Lines, values: list[str], codes: "pd.Series[int]", catalogue: Mapping[str, str] | None
) -> tuple[list[str | None], list[JobWarning]]:
    """Return the product for which each of the log's values stands, and warnings of those with none."""
    counts, warnings = codes.value_counts(), []
    names = [each if catalogue is None else catalogue.get(catalogue_key(each)) for each in values]
    drops_charges = "no_product" not in lines.settings.accept
    unlisted = [place for place in counts.index if names[place] is None]
    charges = [place for place in counts.index if drops_charges and is_charge(names[place] or "")]
    for places, said in ((unlisted, _UNLISTED), (charges, _CHARGES)):
        if places:
            count = {"count": int(counts[places].sum())}
            examples = tuple(dict.fromkeys(names[place] or values[place] for place in places))
            warnings.append(replace(said, values=count, column=lines.recipe.product, examples=examples))
    for place in charges:
        names[place] = None
    return names, warnings


def _merged(codes: "pd.Series[int]", texts: list[str | None], only: str = "") -> tuple[Ints, list[str]]:
    """Return the codes with one for all the spellings of a text that holds `only`, and the texts in order."""
    keys = [(fold(text) if only in text else text) if text else None for text in texts]
    spellings = pd.Series(texts, dtype="str").groupby(pd.Series(keys, dtype="str")).min()
    places = np.append(spellings.index.get_indexer(pd.Index(keys, dtype="str")), NONE).astype(np.int32)
    return places[codes.to_numpy()], spellings.to_list()

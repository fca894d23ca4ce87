"""Each customer's best offers among the products that they have not bought, and who must get none."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from rulemine.core.baskets import BasketModel, Product
from rulemine.core.doubts import Answer, Doubt
from rulemine.core.errors import find_column
from rulemine.core.orders import OrderRecipe
from rulemine.core.settings import TableSettings
from rulemine.core.table import Ints, Mask
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.scoring.barring import BarredCustomers, Cause
from rulemine.scoring.keys import key_hashes
from rulemine.scoring.opt_outs import opted_out_lines
from rulemine.scoring.predictions import free_names
from rulemine.scoring.selection import RowCondition
from rulemine.table.sources.chunks import Chunk
from rulemine.wording.phrasebook import Phrasebook

# As many as a report checks, and as `score` makes unless it is told.
USUAL_OFFERS = 5
_CELLS_AT_ONCE = 2_000_000
_COLUMNS = ["customer", "rank", "product", "score"]
_OPTED_OUT = translatable("Customers who get no offers, since '{column}' says not to contact them: {count}.")
_UNCLEAR = translatable("Customers of whom it is unclear whether '{column}' allows contact: {count}.")
_PASSED_OVER = translatable(
    "Customers whom --opt-out allows, though '{column}' says not to contact them: {count}."
)
_CHOOSE = translatable("--opt-out takes a condition of your own, or none.")
_KEEP_OFF = Answer(translatable("Keep them off the list"), "accept", ("opted_out",))


def best_offers(products: Sequence[Product], bought: csr_array, customers: Ints, most: int) -> pd.DataFrame:
    """Return up to `most` rows for each `customer`, best first: `rank`, `product` and `score`.

    `bought` has a row for each customer, and a column for each of `products`, as `product` counts them.
    """
    rules = _weights(products)
    found, most = [pd.DataFrame(columns=_COLUMNS, dtype=int)], min(most, len(products))
    for some in np.array_split(customers, len(customers) * len(products) // _CELLS_AT_ONCE + 1):
        owned = bought[some]
        scores = (owned @ rules).toarray()
        scores[owned.nonzero()] = 0
        best = np.sort(np.argpartition(-scores, most - 1)[:, :most])
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1), kind="stable"), 1)
        rows, ranks = np.nonzero(np.take_along_axis(scores, best, 1))
        if len(offered := best[rows, ranks]):
            values = some[rows], ranks + 1, offered, scores[rows, offered]
            found.append(pd.DataFrame(dict(zip(_COLUMNS, values, strict=True))))
    return pd.concat(found[1:] or found, ignore_index=True)


def with_causes(offers: pd.DataFrame, products: Sequence[Product], bought: csr_array) -> pd.DataFrame:
    """Return the offers, each with a `cause`: the customer's own product that adds most to its score."""
    leads_to, causes = _weights(products).T.toarray(), np.zeros(len(offers), dtype=np.intp)
    customers, offered = offers["customer"].to_numpy(), offers["product"].to_numpy()
    for some in np.array_split(np.arange(len(offers)), len(offers) * len(products) // _CELLS_AT_ONCE + 1):
        causes[some] = (leads_to[offered[some]] * (bought[customers[some]] > 0).toarray()).argmax(axis=1)
    return offers.assign(cause=causes)


def _weights(products: Sequence[Product]) -> csr_array:
    """Return a row for each product, with the weight of each that its buyers are offered."""
    weights = np.zeros((len(products), len(products)), np.float32)
    for row, each in zip(weights, products, strict=True):
        row[list(each.consequents)] = each.weights
    return csr_array(weights)


def offers_table(model: BasketModel, offers: pd.DataFrame, ids: pa.Array, phrasebook: Phrasebook) -> pa.Table:
    """Return the offers as a user gets them, each with its rule in words."""
    language, products, key = phrasebook.language, model.products, model.orders.id

    def reason(cause: Product, offered: int) -> str:
        return language.say(
            "Bought {first}, and {share} of its buyers also bought {then}",
            first=phrasebook.value(model.column, cause.name),
            share=language.percent(cause.shared[cause.consequents.index(offered)] / cause.buyers),
            then=phrasebook.value(model.column, products[offered].name),
        )

    places, rules = pd.MultiIndex.from_frame(offers[["cause", "product"]]).factorize()
    columns = [
        ids.take(offers["customer"].to_numpy()),
        offers["rank"].to_numpy(),
        pa.array([each.name for each in products], pa.string()).take(offers["product"].to_numpy()),
        offers["score"].to_numpy(float).round(8),
        pa.array([reason(products[cause], then) for cause, then in rules], pa.string()).take(places),
    ]
    return pa.table(columns, names=[key, *free_names(["rank", "product", "score", "reason"], [key])])


def kept_off(
    log: Iterable[Chunk],
    recipe: OrderRecipe,
    ids: pa.Array,
    where: str | None,
    opt_out: str | None,
    reading: TableSettings,
) -> tuple[dict[str, Mask], list[JobWarning]]:
    """Return the customers whom "where" and "opt_out" each remove, by any line of theirs, and warnings."""
    wanted = RowCondition("where", where, log, (), reading) if where else None
    is_off = fold(opt_out or "") == "none"
    refused = RowCondition("opt_out", opt_out, log, (), reading) if opt_out and not is_off else None
    marked, customers = BarredCustomers(), key_hashes(pa.chunked_array([ids]))
    for chunk in log if wanted or not is_off else ():
        rows = {} if is_off else opted_out_lines(chunk.cells, recipe)
        if wanted:
            rows |= {Cause("wanted"): wanted.rows(chunk.grid), Cause("where"): wanted.refusals(chunk.grid)}
        if refused:
            rows[Cause("opt_out")] = refused.rows(chunk.grid)
        key = find_column(recipe.id, chunk.cells.column_names, "The model's customer column")
        marked.add_lines(rows, chunk.cells[key])
    found, nobody = marked.rows(customers), np.zeros(len(ids), bool)
    outside = ~found.pop(Cause("wanted"), nobody) | found.pop(Cause("where"), nobody) if wanted else nobody
    warnings = list(wanted.warnings if wanted else ())
    # A slip of typing would send offers to all who opted out.
    for each in refused.warnings if refused else ():
        warnings.append(each if Cause("opt_out") in found else replace(Doubt(**vars(each)), code="opted_out"))
    out = found.pop(Cause("opt_out"), nobody) & ~outside
    for cause in sorted(found, key=lambda each: bool(each.unclear)):
        if not (count := int((found[cause] & ~out & ~outside).sum())):
            continue
        if refused:
            if not cause.unclear:
                warnings.append(JobWarning("opted_out", _PASSED_OVER, {"count": count}, cause.column))
            continue
        said = JobWarning("opted_out", _OPTED_OUT, {"count": count}, cause.column, advice=_CHOOSE)
        if cause.unclear:
            said = replace(
                Doubt(**vars(said)), template=_UNCLEAR, examples=(cause.unclear,), answers=(_KEEP_OFF,)
            )
        warnings.append(said)
        out = out | (found[cause] & ~outside)
    return {"where": outside, "opt_out": out}, warnings

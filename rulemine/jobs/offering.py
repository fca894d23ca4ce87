"""`score --offers`: a model of baskets applied to an order log."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from msgspec import structs

from rulemine.core.baskets import BasketModel
from rulemine.core.doubts import settle
from rulemine.core.errors import InputError, option, say
from rulemine.core.options import Options, changed_options
from rulemine.core.warnings import JobWarning
from rulemine.scoring.offers import USUAL_OFFERS, best_offers, kept_off, offers_table, with_causes
from rulemine.table.columns.as_of import given_day
from rulemine.table.columns.grid import Grid
from rulemine.table.orders.baskets import read_purchases
from rulemine.table.orders.log import lines_of, settle_lines
from rulemine.table.orders.receipts import NONE
from rulemine.table.sources.chunks import ChunkReader
from rulemine.table.sources.logs import open_lines
from rulemine.table.sources.opening import TableLike
from rulemine.wording.phrasebook import Phrasebook


class Offers(NamedTuple):
    """`left_out` counts the customers that each option removed, and under "no_rule" those with no offer."""

    table: pa.Table
    customers: int
    left_out: dict[str, int]
    warnings: tuple[JobWarning, ...]


def make_offers(model: BasketModel, source: TableLike, options: Options) -> Offers:
    """Return the offers for each customer in the log who may be contacted."""
    _refuse_list_options(options)
    # A model made without customers can serve them all the same.
    recipe = structs.replace(model.orders, id=options.id or model.orders.id)
    model, phrasebook = structs.replace(model, orders=recipe), Phrasebook.from_settings(options)
    with open_lines(source, options, [recipe.id, recipe.product or ""], as_typed=True) as table:
        # The model knows which of the charges are products.
        lines = lines_of(table, recipe, replace(options, accept=("no_product",)))
        _, warnings = settle_lines(lines)
        purchases = read_purchases(
            lines, where=model.where, catalogue=model.catalogue, last_day=given_day(options)
        )
    log = ChunkReader(table if isinstance(table, Grid) else str(source), replace(options, id=recipe.id), [])
    removed, more = kept_off(log, lines.recipe, purchases.ids, options.where, options.opt_out, options)
    warnings += [*(each for each in purchases.warnings if each.code == "unmatched_keys"), *more]
    warnings += model.warnings
    settled = settle(warnings, options.accept)

    owners = purchases.lines["customer"][purchases.lines["is_chosen"] & (purchases.lines["customer"] != NONE)]
    is_known = np.isin(np.arange(len(purchases.ids)), owners)
    is_wanted = is_known & ~removed["where"] & ~removed["opt_out"]
    # Shorter ids come first, so that 9 is before 10.
    ids = (
        purchases.ids.to_pandas()[is_wanted]
        .sort_values()
        .sort_values(key=lambda x: x.str.len(), kind="stable")
    )
    bought = purchases.by_customer([each.name for each in model.products])
    offers = best_offers(model.products, bought, ids.index.to_numpy(), options.offers or USUAL_OFFERS)
    served = offers["customer"].nunique()
    left_out = {name: int((each & is_known).sum()) for name, each in removed.items()}
    left_out["no_rule"] = int(is_wanted.sum()) - served
    if not served:
        raise InputError(
            say(
                "Nobody gets an offer. Of {count} customers, {outside} do not meet {where}, "
                "{opted_out} have opted out, and for {no_rule} no rule "
                "leads to a product that they lack. Leave out fewer, or make the model from a "
                "longer log.",
                count=int(is_known.sum()),
                outside=left_out["where"],
                where=option("where"),
                opted_out=left_out["opt_out"],
                no_rule=left_out["no_rule"],
            )
        )
    listed = offers_table(model, with_causes(offers, model.products, bought), purchases.ids, phrasebook)
    return Offers(listed, served, {name: count for name, count in left_out.items() if count}, settled)


def _refuse_list_options(options: Options) -> None:
    given = changed_options(options, ["list", "seed", "money", "goal", "fill"])
    if other := next((name for name in given if name not in ("offers", "opt_out")), None):
        raise InputError(
            f"{option(other)} does not apply to a model of baskets, which gives each customer their own "
            "products. Remove it."
        )

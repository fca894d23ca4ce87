"""Offers, and their check on the log's last period beside the best sellers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from rulemine.core.baskets import Product
from rulemine.core.table import Floats, Ints
from rulemine.learn.ease import learn_offers
from rulemine.scoring.offers import USUAL_OFFERS, best_offers
from rulemine.table.orders.baskets import Purchases

_LONGEST_CHECK, _FEWEST_CUSTOMERS = 90, 30
# A product's trend is judged on the days that hold this share of the lines, and best sellers also on 30 days.
_LATEST_SHARE, _MONTH = 0.05, 30


@dataclass(frozen=True)
class OfferCheck:
    """Of five offers to each of `customers` who bought something new in the last `days`, the share bought."""

    days: int
    customers: int
    precision: float
    best_sellers: float
    is_better: bool
    # Whether they did best when they favoured what had sold lately.
    follows_trend: bool


def offer_weights(purchases: Purchases, follows_trend: bool) -> tuple[Product, ...]:
    """Return the products, each with what to offer its buyers."""
    bought = purchases.by_customer() if purchases.has_customers else purchases.by_basket()[0]
    if not follows_trend:
        return learn_offers(bought, purchases.products)
    days = purchases.lines["day"]
    lately = purchases.only(days >= days.quantile(1 - _LATEST_SHARE, "lower")).by_customer()
    return learn_offers(bought, purchases.products, lately.sum(axis=0))


def check_offers(purchases: Purchases) -> OfferCheck | None:
    """Return how offers learned before the last period did in it, if enough customers came back."""
    days = purchases.lines["day"]
    # A few mistyped years must not move the log's ends.
    first, last = days.quantile(0.001, "lower"), days.quantile(0.999, "higher")
    if not (length := min((last - first) // 4, _LONGEST_CHECK)) >= 1:
        return None
    cutoff = last - length
    earlier = purchases.only(days <= cutoff)
    owned, later = earlier.by_customer(), purchases.only(days > cutoff).by_customer()
    new = later - later.multiply(owned)
    asked = np.flatnonzero((owned.sum(axis=1) > 0) & (new.sum(axis=1) > 0))
    if len(asked) < _FEWEST_CUSTOMERS or not (steady := offer_weights(earlier, False)):
        return None
    # What sells now keeps selling in a gift shop, and goes out of season at a grocer's. Both sides try both.
    hits = [_offers_taken(each, earlier, new, asked) for each in (steady, offer_weights(earlier, True))]
    follows_trend = bool(hits[1].sum() > hits[0].sum())
    recent = earlier.only(earlier.lines["day"] > cutoff - _MONTH).by_customer()
    baselines = (_best_sellers(each.sum(axis=0), owned[asked], new[asked]) for each in (recent, owned))
    own, baseline = hits[follows_trend] / USUAL_OFFERS, max(baselines, key=np.sum) / USUAL_OFFERS
    is_better = bool(np.mean(own - baseline) > 1.96 * np.std(own - baseline) / len(asked) ** 0.5)
    return OfferCheck(
        int(length), len(asked), float(own.mean()), float(baseline.mean()), is_better, follows_trend
    )


def _offers_taken(products: tuple[Product, ...], earlier: Purchases, new: csr_array, asked: Ints) -> Floats:
    """Return how many of their five offers each of the `asked` customers went on to buy."""
    names = [each.name for each in products]
    offers = best_offers(products, earlier.by_customer(names), asked, USUAL_OFFERS)
    offered = pd.Index(earlier.products).get_indexer(pd.Index(names))[offers["product"]]
    chosen = csr_array((np.ones(len(offers)), (offers["customer"], offered)), new.shape)
    return np.asarray(chosen.multiply(new).sum(axis=1)[asked])


def _best_sellers(buyers: Ints, owned: csr_array, new: csr_array) -> Floats:
    """Return how many each customer went on to buy, of the five best sellers that they had not bought."""
    hits, left = np.zeros(owned.shape[0]), np.full(owned.shape[0], USUAL_OFFERS)
    owners, takers = owned.T.tocsr(), new.T.tocsr()
    for product in np.argsort(-buyers, kind="stable"):
        is_offered = (left > 0) & (owners[[product]].toarray()[0] == 0)
        hits += is_offered * takers[[product]].toarray()[0]
        if not (left := left - is_offered).any():
            break
    return hits

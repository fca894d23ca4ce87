"""Ways to settle a tree's size. Each takes a grower and the options, and gives the tree's root."""

import math
from collections.abc import Callable

from rulemine.core.options import Options
from rulemine.learn.growth.binary import Chance
from rulemine.learn.growth.grower import Grower
from rulemine.learn.growth.nodes import Bud, bottom_up

Pruner = Callable[[Grower, Options], Bud]

# In nats: the price of a split, beside those of choosing its column and its cut, and of each further class.
_SPLIT_PRICE = 1.5
_CLASS_PRICE = 0.8


def unpruned(grower: Grower, options: Options) -> Bud:
    return grower.grow(grower.everything)


def by_evidence(grower: Grower, options: Options) -> Bud:
    """Keep the subtrees that improve the log-likelihood by more than the search could have by luck.

    The likelihood rewards any real difference in rates, so a rare outcome keeps its splits though no
    leaf's majority changes. A weak split stays if those below it pay for it.
    """
    root = grower.grow(grower.everything)
    chance = Chance(grower.terms, grower.outcome.row_weight)
    price = _SPLIT_PRICE + math.log(max(len(root.proposals), 1))
    surplus: dict[Bud, float] = {}
    for bud in bottom_up(root):
        if not bud.proposals:
            continue
        node = bud.summary
        further_classes = max(sum(weight > 0 for weight in node.weights) - 2, 0)
        evidence = bud.proposals[0].net_gain * node.weight / chance.nat(node)
        own = evidence - price - _CLASS_PRICE * further_classes
        total = own + sum(surplus.get(child, 0.0) for child in bud.children)
        if total <= 0 and (bud.children or bud.stop == "max_rules"):
            bud.cut_back("not_significant")
        elif bud.children:
            surplus[bud] = total
    return root

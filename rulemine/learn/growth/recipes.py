"""Each algorithm as a recipe of parts for the one grower."""

from dataclasses import replace
from functools import partial

from rulemine.core.options import Options
from rulemine.core.target import Examples
from rulemine.core.tree import Tree
from rulemine.learn.growth.binary import Chance, propose_cuts
from rulemine.learn.growth.criteria import Entropy, Variance
from rulemine.learn.growth.cuts import Terms
from rulemine.learn.growth.grower import Grower, Limits
from rulemine.learn.growth.histograms import encode
from rulemine.learn.growth.nodes import finished
from rulemine.learn.growth.outcomes import outcome_of
from rulemine.learn.growth.proposals import Search, by_gain
from rulemine.learn.growth.pruning import by_evidence, unpruned


def default_min_rows(rows: int) -> int:
    return max(round(rows**0.5 / 2), 2)


def grow_tree(examples: Examples, options: Options) -> Tree:
    examples = replace(examples, columns=tuple(sorted(examples.columns, key=lambda column: column.name)))
    numeric, outcome = examples.target.is_numeric, outcome_of(examples)
    min_rows = options.min_rows or default_min_rows(len(examples))
    terms = Terms(Variance() if numeric else Entropy(), min_rows)
    encoded = encode(examples.columns)
    search = Search(encoded, partial(propose_cuts, encoded, terms, Chance(terms, outcome.row_weight)))
    limits = Limits(
        options.max_rules or 12, options.max_conditions or 4, options.max_depth or float("inf"), 2 * min_rows
    )
    grower = Grower(examples, outcome, terms, [search] if examples.columns else [], by_gain, limits)
    root = (unpruned if options.prune == "none" else by_evidence)(grower, options)
    return finished(root, terms.criterion, "variance" if numeric else "entropy", False)

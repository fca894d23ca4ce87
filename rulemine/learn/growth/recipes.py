"""Each algorithm as a recipe of parts for the one grower, and the options that swap those parts."""

import gc
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from rulemine.core.settings import GrowthSettings
from rulemine.core.target import Examples
from rulemine.core.tree import Tree
from rulemine.learn.growth import pruning, searches
from rulemine.learn.growth.coding import Branches
from rulemine.learn.growth.cost_complexity import by_cost_complexity
from rulemine.learn.growth.cuts import SplitConstraints
from rulemine.learn.growth.grower import ForcedSplits, Grower, Limits
from rulemine.learn.growth.nodes import GrowingNode, finished, top_down
from rulemine.learn.growth.proposals import Ranking, by_gain, by_gain_ratio, by_significance
from rulemine.learn.outcomes.criteria import Criterion, Deviance, Entropy, Gini, Variance, class_weights_for
from rulemine.learn.outcomes.sums import design_effect, outcome_of
from rulemine.table.prepare.sampling import shuffled_order

_CRITERIA: dict[str, tuple[type[Criterion], Ranking]] = {
    "entropy": (Entropy, by_gain),
    "gain-ratio": (Entropy, by_gain_ratio),
    "gini": (Gini, by_gain),
    "variance": (Variance, by_gain),
    "deviance": (Deviance, by_gain),
    "chi-square": (Entropy, by_significance),
}
_PRUNERS: dict[str, pruning.Pruner] = {
    "none": pruning.unpruned,
    "error": pruning.by_estimated_errors,
    "cost-complexity": by_cost_complexity,
    "validation": pruning.by_validation,
}


@dataclass(frozen=True)
class Recipe:
    splitter: searches.Splitter
    criterion: str
    # `auto`, and any other way of pruning that the algorithm does differently.
    pruners: Mapping[str, pruning.Pruner]
    # From the number of learning rows.
    min_rows: Callable[[int], int]
    limits: Limits = field(default_factory=Limits)
    missing: str = "learn"
    takes_numbers: bool = False
    # Whether the search has a test of its own, which leaves no choice of criterion or of where blanks go.
    fixed: bool = False
    costs_weigh_classes: bool = False
    weights_are_rows: bool = False
    ties_by_name: bool = True
    # What changes under `--prune none`.
    unpruned: "Recipe | None" = None


def default_min_rows(rows: int) -> int:
    """Return the smallest leaf: enough rows for a rate, and an ever smaller share of a large table."""
    return max(round(math.sqrt(rows) / 2), 2)


_ENTROPY = Recipe(
    searches.BINNED,
    "entropy",
    # A rare outcome never changes a leaf's majority, so held-out rows judge the rates instead.
    {
        "auto": pruning.by_evidence,
        "cost-complexity": partial(by_cost_complexity, squared=True),
        "validation": partial(pruning.by_validation, squared=True),
    },
    default_min_rows,
    Limits(rules=12, conditions=4, needs_gain=False),
    takes_numbers=True,
)
_CART = Recipe(
    searches.CART,
    "gini",
    {"auto": by_cost_complexity},
    lambda rows: 7,
    Limits(depth=30, rows_to_split=20),
    takes_numbers=True,
    costs_weigh_classes=True,
)
RECIPES = {
    "entropy": replace(_ENTROPY, unpruned=replace(_ENTROPY, limits=Limits(rules=12, conditions=4))),
    "id3": Recipe(searches.ID3, "entropy", {"auto": pruning.unpruned}, lambda rows: 1, Limits(min_gain=1e-6)),
    "c45": Recipe(
        searches.C45,
        "gain-ratio",
        {"auto": pruning.by_estimated_errors, "none": pruning.collapsed},
        lambda rows: 2,
        missing="fractional",
        costs_weigh_classes=True,
        weights_are_rows=True,
        # J48 takes the first of equally good columns, and its trees cannot be matched without that.
        ties_by_name=False,
    ),
    # Pruned, it has rpart's sizes; unpruned, scikit-learn's.
    "cart": replace(_CART, unpruned=replace(_CART, min_rows=lambda rows: 1, limits=Limits(needs_gain=False))),
    "chaid": Recipe(
        searches.CHAID, "chi-square", {"auto": pruning.unpruned}, lambda rows: 50, Limits(depth=3), fixed=True
    ),
}


def grow_tree(examples: Examples, settings: GrowthSettings, forced: ForcedSplits = ()) -> Tree:
    """The greedy tree of the chosen algorithm, pruned. `checks.check_tree` says which settings it takes."""
    return _pruned(assemble(examples, settings, forced), settings)


def grow_subtree(
    examples: Examples, settings: GrowthSettings, limits: Limits, depth: int, tested: frozenset[str]
) -> Tree:
    """Return the pruned greedy tree of one node's rows, given its depth and the columns tested above it."""
    grower = replace(assemble(examples, settings, limits=limits), depth=depth, tested=tested)
    if limits.rules > 1 and len(examples) >= limits.rows_to_split:
        return _pruned(grower, settings)
    return finished(grower.grow(grower.everything), grower.constraints, grower.criterion_name)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A large tree is many small objects and no garbage, yet searching them takes a quarter of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def _pruned(grower: Grower, settings: GrowthSettings) -> Tree:
    root = {**_PRUNERS, **_recipe(settings).pruners}[settings.prune](grower, settings)
    return finished(root, grower.constraints, grower.criterion_name)


@dataclass(frozen=True, eq=False)
class TreePlan:
    """Splits chosen by another search, and their `worth` to it. Conditions are only built when asked for."""

    branches: Callable[[], Branches] = tuple
    children: Sequence["TreePlan"] = ()
    worth: float = 0.0


def tree_of_plan(examples: Examples, settings: GrowthSettings, plan: TreePlan) -> Tree:
    """Return the tree with these splits, and the same counts, candidates and reasons as a grown one."""
    grower = assemble(examples, settings)
    whole = grower.outcome.summary(grower.everything)

    def build(plan: TreePlan) -> GrowingNode:
        children = [build(child) for child in plan.children]
        return GrowingNode(whole, branches=plan.branches(), children=children)

    root = build(plan)
    leaves = [node for node in top_down(root) if not node.children]
    for leaf in leaves:
        leaf.stop = "max_rules" if len(leaves) >= grower.limits.rules else "not_significant"
    grower.recount(root, grower.everything)
    grower.refresh(root)
    return finished(root, grower.constraints, grower.criterion_name)


def assemble(
    examples: Examples, settings: GrowthSettings, forced: ForcedSplits = (), limits: Limits | None = None
) -> Grower:
    """Return a grower with the recipe's parts, and those that the settings swap in."""
    recipe = _recipe(settings)
    missing = settings.missing or recipe.missing
    if examples.weights is not None and not examples.weights.all():
        examples = examples.take(examples.weights > 0)
    if recipe.ties_by_name:
        examples = replace(examples, columns=tuple(sorted(examples.columns, key=lambda column: column.name)))
    if missing == "fractional":
        # Fractions do not add up exactly, so the rows go in hashed order.
        examples = examples.take(shuffled_order(examples, 0, "fractions"))
    outcome = outcome_of(examples, recipe.weights_are_rows)
    name = outcome.only_criterion or settings.criterion or recipe.criterion
    kind, ranking = _CRITERIA[name]
    limits = limits or limits_for(examples, settings)
    criterion = kind(class_weights_for(examples.target) if recipe.costs_weigh_classes else None)
    constraints = SplitConstraints(criterion, limits.min_rows, missing)
    search = recipe.splitter.blocks(outcome, constraints)
    return Grower(outcome, constraints, name, search, ranking, limits, forced)


def limits_for(examples: Examples, settings: GrowthSettings) -> Limits:
    """Return the recipe's limits on these rows, except where the settings give others."""
    recipe = _recipe(settings)
    own, effect = recipe.limits, design_effect(examples)
    # The recipe's sizes count independent cases, each of which is worth `effect` rows.
    min_rows = settings.min_rows or round(effect * recipe.min_rows(round(len(examples) / effect)))
    return Limits(
        rules=settings.max_rules or own.rules,
        conditions=settings.max_conditions or own.conditions,
        depth=settings.max_depth or own.depth,
        min_rows=min_rows,
        rows_to_split=max(2 * min_rows, 0 if settings.min_rows else round(effect * own.rows_to_split)),
        min_gain=own.min_gain if settings.min_gain is None else settings.min_gain,
        needs_gain=own.needs_gain,
    )


def _recipe(settings: GrowthSettings) -> Recipe:
    recipe = RECIPES[settings.algorithm]
    return recipe.unpruned if recipe.unpruned and settings.prune == "none" else recipe

"""Refusing, before any work, the settings that a form cannot honour on an outcome."""

from rulemine.core.errors import InputError, option
from rulemine.core.scorecard import MOST_ITEMS
from rulemine.core.settings import GrowthSettings
from rulemine.core.target import Target
from rulemine.learn.growth.recipes import RECIPES


def check_tree(target: Target, settings: GrowthSettings) -> None:
    recipe, algorithm = RECIPES[settings.algorithm], option("algorithm", settings.algorithm)
    criterion, share = option("criterion", settings.criterion), option("validation")
    if target.is_numeric:
        number = f"classes, but '{target.column}' is a number"
        as_classes = f"or read its values as classes with {option('kind', target.column, 'category')}."
        if not recipe.takes_numbers:
            raise InputError(f"{algorithm} compares {number}. Use entropy or cart, {as_classes}")
        if settings.criterion not in (None, "variance"):
            raise InputError(f"{criterion} compares {number}. Use variance, {as_classes}")
        if settings.prune == "error":
            prune = option("prune", "error")
            raise InputError(f"{prune} counts wrong {number}. Use cost-complexity or validation.")
    elif settings.criterion == "variance":
        raise InputError(
            f"{criterion} needs a numeric outcome, but '{target.column}' has classes. Use entropy, "
            f"gain-ratio or gini, or read it as a number with {option('kind', target.column, 'number')}."
        )
    if recipe.fixed and settings.criterion:
        fix = f"Remove {option('criterion')}."
        raise InputError(f"{algorithm} chooses splits by its chi-square test, not by a criterion. {fix}")
    if recipe.fixed and settings.missing not in (None, recipe.missing):
        fix = f"Remove {option('missing', settings.missing)}."
        raise InputError(f"{algorithm} merges blanks like any other value. {fix}")
    if settings.validation != GrowthSettings().validation and settings.prune != "validation":
        fix = f"Add that, or remove {share}."
        raise InputError(f"{share} is the share for {option('prune', 'validation')}. {fix}")


def check_scorecard(target: Target, settings: GrowthSettings) -> None:
    scorecard, tree = option("form", "scorecard"), option("form", "tree")
    needs_two = f"{scorecard} needs an outcome with two values, but '{target.column}'"
    if target.is_numeric:
        raise InputError(f"{needs_two} is a number. Use {tree}.")
    if target.outputs != 2:
        fix = f"Use {tree}, or add a yes/no column for the value of interest."
        raise InputError(f"{needs_two} has {target.outputs:,}. {fix}")
    if settings.max_rules and settings.max_rules > MOST_ITEMS:
        fix = f"Lower {option('max_rules')}, or use {tree}."
        raise InputError(f"A scorecard has at most {MOST_ITEMS} rules. {fix}")
    for name in ("split_first", "edit"):
        if getattr(settings, name):
            reason = "shapes a tree, and a scorecard's rules overlap and have no first split or nodes"
            raise InputError(f"{option(name)} {reason}. Remove it, or use {tree}.")
    if given := greedy_options(settings, "entropy"):
        raise InputError(f"{scorecard} does not take {' or '.join(given)}. Remove that, or use {tree}.")


def greedy_options(settings: GrowthSettings, *criteria: str) -> list[str]:
    """Return the given options that say how to choose or prune splits, but for these `criteria`."""
    is_given = {
        option("algorithm", settings.algorithm): settings.algorithm != "entropy",
        option("criterion", settings.criterion): settings.criterion not in (None, *criteria),
        option("missing", settings.missing): settings.missing not in (None, "learn"),
        option("prune", settings.prune): settings.prune != "auto",
        option("min_gain"): bool(settings.min_gain),
    }
    return [name for name in is_given if is_given[name]]

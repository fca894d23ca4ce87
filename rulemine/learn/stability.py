"""How often a rule's customers form a group again when the model is regrown on resamples."""

from collections.abc import Sequence

from rulemine.core.model import Form
from rulemine.core.options import Options
from rulemine.core.target import Examples
from rulemine.learn.growth.recipes import grow_tree
from rulemine.rules.extract import Rule, node_conditions
from rulemine.rules.matching import Matcher


def stability(examples: Examples, options: Options, form: Form, rules: Sequence[Rule]) -> list[float]:
    """For each rule, the share of ten resamples with a node that overlaps it by 0.7 or more (Jaccard)."""
    from rulemine.data.sampling import set_aside

    matcher = Matcher(examples.by_name, len(examples))
    masks = [matcher.meets_all(rule.conditions) for rule in rules]
    found = [0] * len(rules)
    for number in range(10):
        _, rows = set_aside(examples, 0.5, options.seed, f"resample {number}")
        tree = grow_tree(examples.take(rows[:5000]), options)
        groups = [matcher.meets_all(path) for path in node_conditions(tree)]
        for i, mask in enumerate(masks):
            found[i] += any((mask & group).sum() >= 0.7 * (mask | group).sum() for group in groups)
    return [count / 10 for count in found]

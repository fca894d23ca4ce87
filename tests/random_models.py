"""Seeded random rows, trees and scorecards, and a slow, obvious way to apply them one row at a time."""

import math

import numpy as np

from rulemine.core.conditions import Blank, Range, Values
from rulemine.core.model import Model, Profile
from rulemine.core.scorecard import Item, Scorecard
from rulemine.core.table import NumberColumn, TextColumn
from rulemine.core.target import Target
from rulemine.core.tree import Node, Tree

TARGET = Target("left", ("no", "yes"), positive=1)
NUMBERS = ("age", "spend")
CATEGORIES = {"plan": ["basic", "max", "plus"], "city": [f"city {letter}" for letter in "abcdefghijkl"]}
CUTS = [-1.5, 0.0, 1.0, 2.0, 3.5]


def random_rows(random, count):
    """Values on the cuts and between them, blanks, other spellings and unseen categories."""
    choices = dict.fromkeys(NUMBERS, (*CUTS, -9.0, 0.5, 9.0, None))
    choices |= {name: [first.upper(), *rest, "new", None] for name, (first, *rest) in CATEGORIES.items()}
    return [{name: random.choice(values) for name, values in choices.items()} for _ in range(count)]


def columns_of(rows):
    columns = {name: NumberColumn(name, np.array([row[name] for row in rows], float)) for name in NUMBERS}
    for name in CATEGORIES:
        labels = sorted({row[name] for row in rows} - {None}, key=str.lower)
        codes = [-1 if row[name] is None else labels.index(row[name]) for row in rows]
        columns[name] = TextColumn(name, np.array(codes, np.int8), tuple(labels))
    return columns


def random_split(random):
    column = random.choice([*NUMBERS, *CATEGORIES])
    ways = random.choice([1, 2, 2, 2, 3, 4])
    # One past the last branch gives blanks a branch of their own.
    home = 1 if ways == 1 else random.randrange(ways + 1)
    if column in NUMBERS:
        cuts = [None, *sorted(random.sample(CUTS, ways - 1)), None]
        branches = [Range(column, cuts[way], cuts[way + 1], way == home) for way in range(ways)]
    else:
        listed = random.sample(CATEGORIES[column], ways - 1)
        branches = [Values(column, (value,), False, way == home) for way, value in enumerate(listed)]
        branches.append(Values(column, tuple(sorted(listed)), True, home == ways - 1))
    branches += [Blank(column)] * (home == ways)
    random.shuffle(branches)
    return branches


def random_tree(random, splits, spreads_blanks=False):
    conditions, children = [None], {}
    for _ in range(splits):
        parent = random.choice([number for number in range(len(conditions)) if number not in children])
        branches = random_split(random)
        children[parent] = tuple(range(len(conditions), len(conditions) + len(branches)))
        conditions += branches
    nodes = []
    for number, condition in enumerate(conditions):
        rate, weight = random.random(), random.choice([0, 3, 10, 50]) if number else 100
        scores = (1 - rate, rate)
        weights = tuple(weight * score for score in scores)
        nodes.append(Node(condition, weight, weights, scores, 0.0, children.get(number, ())))
    return Tree(tuple(nodes), "entropy", spreads_blanks)


def random_scorecard(random, items):
    def item():
        by_column = {each.column: each for each in (random_split(random)[0] for _ in range(2))}
        return Item(tuple(by_column.values()), random.choice([-3, -1, 2, 5]))

    return Scorecard(tuple(sorted((item() for _ in range(items)), key=lambda each: -each.points)), -1.0, 0.3)


def model_of(form, **fields):
    profiles = [Profile(name, "number", 100, 5, 8, low=-99, high=99) for name in NUMBERS]
    for name, values in CATEGORIES.items():
        profiles.append(Profile(name, "category", 100, 5, len(values), values=dict.fromkeys(values, 5)))
    profiles.append(Profile("left", "category", 100, 0, 2, reason="target", values={"no": 70, "yes": 30}))
    return Model(fields.pop("target", TARGET), "entropy", tuple(profiles), form, **fields)


def meets(condition, row):
    value = row[condition.column]
    if value is None:
        return condition.missing
    if isinstance(condition, Range):
        return (condition.above is None or value > condition.above) and (
            condition.at_most is None or value <= condition.at_most
        )
    if isinstance(condition, Values):
        return (value.lower() in condition.values) != condition.negated
    return False


def leaf_of(tree, row):
    number = 0
    while children := tree.nodes[number].children:
        (number,) = (child for child in children if meets(tree.nodes[child].condition, row))
    return number


def rate_of(form, row, number=0):
    """The chance of the positive class."""
    if isinstance(form, Scorecard):
        points = sum(item.points for item in form.items if all(meets(each, row) for each in item.conditions))
        return 1 / (1 + math.exp(-form.intercept - form.slope * points))
    node = form.nodes[number]
    if not node.children:
        return node.scores[1]
    if form.spreads_blanks and row[form.split_column(node)] is None:
        shares = zip(node.children, form.shares(node), strict=True)
        return sum(share * rate_of(form, row, child) for child, share in shares)
    (child,) = (child for child in node.children if meets(form.nodes[child].condition, row))
    return rate_of(form, row, child)

"""Synthetic tables, and reports on them as the tests read them."""

import json

import numpy as np
import pandas as pd

from rulemine.core.options import parse_options
from rulemine.document.blocks import Bars, walk
from rulemine.jobs.job import Job
from rulemine.jobs.run import run
from rulemine.questions import comparison
from rulemine.report.stored.envelope import report_file
from rulemine.report.vocabulary import Vocabulary

# A plain greedy tree, for tests that are not about how strong the rules are.
PLAIN = {"prune": "none", "max_rules": 4}
TRUE_RATES = {"basic": 0.55, "plus": 0.3, "max": 0.1}


def shoppers(rows=2_000, seed=0, rates=TRUE_RATES):
    """Whether they bought depends on their plan alone."""
    random = np.random.default_rng(seed)
    plan = random.choice(list(rates), rows)
    return pd.DataFrame(
        {
            "plan": plan,
            "age": random.integers(18, 80, rows),
            "income": np.where(random.random(rows) < 0.1, np.nan, random.normal(50, 12, rows).round(1)),
            "region": random.choice(["north", "south", "east", "west"], rows),
            "bought": np.where(random.random(rows) < pd.Series(plan).map(rates), "yes", "no"),
        }
    )


def mined(frame, target="bought", **options):
    return run(Job(frame, parse_options({"target": target, **options})))


def compared(result, frame, **options):
    return run(Job(frame, comparison.QUESTION.parse(options), result.report.model))


def document(result):
    """What report.json would hold."""
    report = result.document()
    own = result.question.analysis.stored(result.report, result.phrasebook, report)
    return json.loads(report_file(report, own, result.report.warnings))


def words_of(result):
    return Vocabulary(result.report, result.phrasebook)


def opening(result):
    return result.document().opening


def sections(result):
    return {each.name: each for each in result.document().sections}


def blocks_of(part, kind):
    return [each for each in walk(part.blocks) if isinstance(each, kind)]


def first_chart(result):
    """The first page's chart of groups."""
    return blocks_of(opening(result), Bars)[-1]


def codes(result):
    return {warning.code for warning in result.warnings}


def matching(frame, conditions):
    """The rows that meet a report.json rule, worked out with pandas alone."""
    mask = pd.Series(True, frame.index)
    for condition in conditions:
        cells = frame[condition["column"]]
        if "in" in condition or "not_in" in condition:
            listed = (
                cells.astype(str)
                .str.lower()
                .isin([v.lower() for v in condition.get("in", condition.get("not_in"))])
            )
            meets = listed if "in" in condition else ~listed
        else:
            meets = pd.Series(True, frame.index)
            if condition["above"] is not None:
                meets &= cells > condition["above"]
            if condition["at_most"] is not None:
                meets &= cells <= condition["at_most"]
        mask &= meets.where(cells.notna(), condition["missing"]).astype(bool)
    return mask

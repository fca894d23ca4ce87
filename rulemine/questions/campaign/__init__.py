"""Whom did a campaign move? It is asked by giving `rulemine report` a --treatment."""

from rulemine.core.options import REPORT_GROUPS, Options
from rulemine.questions import Question

QUESTION = Question("campaign", Options, takes=REPORT_GROUPS, picked_by="treatment")

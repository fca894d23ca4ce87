"""The question that a saved model answers. A comparison repeats its pages and keys for the later table."""

from rulemine.evaluate.results import Evaluation
from rulemine.questions import Analysis, questions


def first_analysis(report: Evaluation) -> Analysis[Evaluation]:
    return questions()["campaign" if report.model.target.experiment else "outcome"].analysis

"""An outcome's keys of report.json."""

from rulemine.document.blocks import Document
from rulemine.evaluate.results import Evaluation
from rulemine.report.appendix import MAIN_SETTINGS
from rulemine.report.stored.money_json import Json
from rulemine.report.stored.report_json import evaluation_json
from rulemine.report.vocabulary import Vocabulary
from rulemine.wording.phrasebook import Phrasebook


def outcome_json(report: Evaluation, phrasebook: Phrasebook, document: Document) -> Json:
    return evaluation_json(Vocabulary(report, phrasebook), document.opening, MAIN_SETTINGS)

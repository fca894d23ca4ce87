"""The one place that asks which question an evaluation answers."""

from collections.abc import Collection

from rulemine.core.settings import LookSettings
from rulemine.core.tree import Tree
from rulemine.evaluate.results import Evaluation
from rulemine.report.assembly import Report
from rulemine.report.campaign.document import campaign_body, campaign_report
from rulemine.report.campaign.experiment import Campaign
from rulemine.report.comparison.document import comparison_report
from rulemine.report.forms import ScorecardWording, TreeWording
from rulemine.report.outcome.document import outcome_body, outcome_report
from rulemine.report.vocabulary import Vocabulary
from rulemine.wording.phrasebook import Phrasebook


def compose(
    evaluation: Evaluation,
    phrasebook: Phrasebook,
    look: LookSettings | None = None,
    formats: Collection[str] = (),
) -> Report:
    """Return the evaluation's report, with all that these formats show."""
    words = Vocabulary(evaluation, phrasebook, look)
    form = TreeWording(words) if isinstance(evaluation.model.form, Tree) else ScorecardWording(words)
    if evaluation.comparison:
        body = campaign_body(form, words.effects) if words.effects else outcome_body(form, is_later=True)
        return comparison_report(form, evaluation.comparison, body, formats)
    if campaign := Campaign.of(words):
        return campaign_report(form, campaign, formats)
    return outcome_report(form, formats)

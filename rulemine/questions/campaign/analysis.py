"""Rules for a campaign's effect."""

from functools import partial

from rulemine.core.errors import InputError, option
from rulemine.core.options import Options
from rulemine.evaluate.campaign import evaluate_campaign
from rulemine.mining.rules import check_call, report_on, settled_for_parts
from rulemine.questions import Analysis
from rulemine.questions.campaign.document import campaign_body, campaign_report
from rulemine.questions.campaign.stored import campaign_json
from rulemine.report.stored.rules_table import rules_frame
from rulemine.report.vocabulary import unused_labels


def _check(options: Options) -> None:
    check_call(options)
    if options.effect is not None or options.algorithm == "all":
        extra = option("algorithm", "all") if options.effect is None else option("effect")
        raise InputError(f"{option('treatment')} measures the effect with a tree of its own. Remove {extra}.")


ANALYSIS = Analysis(
    partial(report_on, evaluate=evaluate_campaign),
    campaign_report,
    campaign_json,
    rules=rules_frame,
    model=lambda report: report.model,
    unused_labels=unused_labels,
    body=campaign_body,
    check=_check,
    settle_for_parts=settled_for_parts,
)

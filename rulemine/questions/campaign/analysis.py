"""Rules for a campaign's effect."""

from rulemine.core.errors import InputError, option
from rulemine.core.options import Options
from rulemine.mining.rules import check_call, report_on, settled_for_parts
from rulemine.questions import Analysis


def _check(options: Options) -> None:
    check_call(options)
    if options.effect is not None or options.algorithm == "all":
        extra = option("algorithm", "all") if options.effect is None else option("effect")
        raise InputError(f"{option('treatment')} measures the effect with a tree of its own. Remove {extra}.")


ANALYSIS = Analysis(report_on, _check, settled_for_parts)

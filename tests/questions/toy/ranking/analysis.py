from dataclasses import replace

from rulemine.core.errors import InputError, option
from rulemine.mining.rules import report_on
from rulemine.questions import Analysis


def check(options):
    if options.rank is None:
        raise InputError(f"Give {option('rank')}.")


def analyse(opened, progress):
    own = opened.options
    options = replace(own, target=own.rank, max_rules=own.horizon, prune="none")
    return report_on(replace(opened, options=options), progress)


ANALYSIS = Analysis(analyse, check)

"""What a report's rules are set beside: the ensemble and the classic algorithms."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from rulemine.core.ensemble import EnsembleScorer
from rulemine.core.errors import InputError
from rulemine.core.model import Model, StoredForm
from rulemine.core.progress import Progress
from rulemine.core.settings import GrowthSettings
from rulemine.core.target import Examples, Target
from rulemine.core.text import fold
from rulemine.evaluate.results import Contender, Evaluation
from rulemine.evaluate.rule_warnings import is_sensitive
from rulemine.forms import form_of
from rulemine.learn.fitting import Fitted, fit
from rulemine.learn.growth.recipes import RECIPES
from rulemine.prepare.pipeline import SplitData
from rulemine.tasks import task_of
from rulemine.tasks.performance import Performance

_MOST_ROWS_FOR_ENSEMBLE = 50_000
# A share of the ensemble's score that orders the rows of a rule, and is too small to reorder the rules.
_TIE_BREAK = 1e-8
_CLASSIC = [name for name in RECIPES if name != GrowthSettings().algorithm]


def with_ensemble(model: Model, fitted: Fitted, included: Collection[str], train: bool) -> Model:
    """The model with its ensemble, blind to the sensitive columns that no rule tests and no one `included`.

    Unless it is to `train` one, it gets only an ensemble that the rules were learned from.
    """
    allowed = {*(fold(each.name) for each in model.needed), *map(fold, included)}
    barred = {each.name for each in model.columns if fold(each.name) not in allowed and is_sensitive(each)}
    return structs.replace(model, ensemble=fitted.kept_ensemble(barred, train))


def with_black_box(report: Evaluation, fitted: Fitted, held_out: Examples | None) -> Evaluation:
    """The report with how an ensemble ranks the held-out rows: the model's own, if it keeps one."""
    if held_out is None:
        return report
    sample = held_out.take(np.arange(min(len(held_out), _MOST_ROWS_FOR_ENSEMBLE)))
    columns, rows, kept = sample.by_name, len(sample), report.model.ensemble
    performance = partial(task_of(sample.target).performance_of_scores, examples=sample)
    if kept is None:
        return replace(report, ensemble=performance(fitted.ensemble_scores(columns, rows)))
    by_rules, by_ensemble = report.form.assign(columns, rows).scores, EnsembleScorer(kept).scores(columns)
    listed = by_rules + _TIE_BREAK * (by_ensemble - by_rules)
    return replace(report, ensemble=performance(by_ensemble), listed=performance(listed))


def contenders_of(
    report: Evaluation, data: SplitData, seed: int, progress: Progress
) -> tuple[Contender, ...]:
    """Each classic algorithm at its own published sizes, beside the report's tree."""
    contenders = [_contender(report.model.algorithm, report.model.form, report.model.target, report.shown)]
    for algorithm in _CLASSIC:
        progress(f"Growing a {algorithm} tree to compare")
        try:
            form = fit(data.learning, GrowthSettings(algorithm=algorithm, seed=seed)).form
        except InputError as refusal:
            contenders.append(Contender(algorithm, refusal=refusal.with_flags))
        else:
            ranking = report.form.task.performance(data.population.count(form)[-1])
            contenders.append(_contender(algorithm, form, report.model.target, ranking))
    return tuple(contenders)


def _contender(algorithm: str, form: StoredForm, target: Target, ranking: Performance | None) -> Contender:
    lengths = [len(rule.conditions) for rule in form_of(form, target).rules]
    return Contender(algorithm, len(lengths), sum(lengths) / len(lengths), ranking)

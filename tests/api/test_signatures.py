"""The spelt-out keywords against the one declaration of options."""

import inspect
from importlib import import_module
from typing import Literal, get_args, get_origin

import pytest

import rulemine
from rulemine.core.options import (
    COMPARE_GROUPS,
    DECLARATIONS,
    GROW_GROUPS,
    REPORT_GROUPS,
    SCORE_OPTIONS,
    Options,
    parse_options,
)

TAKES = {
    rulemine.mine: REPORT_GROUPS,
    rulemine.grow: GROW_GROUPS,
    rulemine.compare: COMPARE_GROUPS,
    rulemine.Model.score: ("rank_by", "reading", "join", "doubts"),
    rulemine.Model.contacts: set(SCORE_OPTIONS) - {"out"},
}


def options_of(function):
    parameters = inspect.signature(function).parameters
    return {name: each for name, each in parameters.items() if each.default is not each.empty}


@pytest.mark.parametrize("function", TAKES)
def test_every_option_of_a_job_is_a_keyword(function):
    declared = {name for name, each in DECLARATIONS.items() if {name, each.group} & set(TAKES[function])}
    assert set(options_of(function)) == declared


@pytest.mark.parametrize("function", [*TAKES, rulemine.RuleClassifier, rulemine.RuleRegressor])
def test_defaults_and_choices_are_the_declared_ones(function):
    keywords, groups = options_of(function), {each.group for each in DECLARATIONS.values()}
    assert parse_options({name: each.default for name, each in keywords.items()}, groups) == Options()
    for name, each in keywords.items():
        assert each.annotation is not each.empty
        for part in (each.annotation, *get_args(each.annotation)):
            if get_origin(part) is Literal:
                assert set(get_args(part)) | {"all"} == {*DECLARATIONS[name].metavar.split("|"), "all"}


def test_the_estimators_take_every_option_of_growth():
    growth = {name for name, each in DECLARATIONS.items() if each.group == "growth"}
    assert growth <= set(rulemine.RuleClassifier().get_params())


@pytest.mark.parametrize("name", ["Model", "Result", "grow", "load", "mine"])
def test_the_first_releases_names_are_still_in_the_api_module(name):
    assert getattr(import_module("rulemine.api"), name) is getattr(rulemine, name)

"""A job's doubts as questions with buttons, and a pressed button as an option."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from flask import abort

from rulemine.app.fields import parsed
from rulemine.app.messages import warning_text
from rulemine.core.doubts import Answer, Doubt, DoubtError
from rulemine.core.options import Options, declarations
from rulemine.core.text import printable
from rulemine.core.warnings import JobWarning
from rulemine.wording.language import Language


class Question(NamedTuple):
    """`buttons` holds each one's text by the answer that it sends, which is written OPTION=VALUE."""

    text: str
    buttons: dict[str, str]


def questions_in(warnings: Iterable[JobWarning], language: Language) -> list[Question]:
    """Return a question for each doubt among the warnings."""
    return [
        Question(
            warning_text(doubt, language),
            {
                "=".join([each.option, *each.value]): _label(doubt, each, language)
                for each in doubt.choices
                if each.value != ("CONDITION",)  # That one has to be typed, under Ask.
            },
        )
        for doubt in warnings
        if isinstance(doubt, Doubt)
    ]


def _label(doubt: Doubt, answer: Answer, language: Language) -> str:
    """Return a button's text, with the answer's value if another button has the same words."""
    text = doubt.label_of(answer, language.say)
    has_twin = sum(each.label == answer.label for each in doubt.choices) > 1
    return printable(f"{text}: {answer.value[-1]}" if has_twin else text)


def questions_of(failure: BaseException | None, language: Language) -> list[Question]:
    """Return the questions at which a job stopped, if that is why it did."""
    return questions_in(failure.doubts, language) if isinstance(failure, DoubtError) else []


def answered(options: Options, answers: Iterable[str]) -> Options:
    """Return the options with these answers. One that repeats keeps the values that it had."""
    for name, _, text in (answer.partition("=") for answer in answers):
        declared = declarations(type(options)).get(name)
        # A path could lead out of the project's folder, and a query could read any file.
        if declared is None or declared.metavar in ("FILE", "DIR", "SQL"):
            abort(400)
        value = parsed({name: text if declared.metavar else True}, type(options))[name]
        earlier = getattr(options, name)
        if declared.repeats:
            value = earlier | value if isinstance(value, dict) else tuple(dict.fromkeys((*earlier, *value)))
        options = replace(options, **{name: value})
        if name == "count" and options.weight == value:
            options = replace(options, weight=None)
    return options

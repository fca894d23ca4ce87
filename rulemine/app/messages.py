"""Errors, warnings and progress as the page words them: with a field's name where a terminal has a flag."""

import re
from functools import partial

from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from rulemine.app.fields import label_of
from rulemine.core.doubts import DoubtError
from rulemine.core.errors import Message, RulemineError, with_flags
from rulemine.core.text import printable
from rulemine.core.warnings import JobWarning, translatable
from rulemine.table.read.limits import MOST_TEXT_BYTES
from rulemine.wording.language import Language

_FLAG = re.compile(
    r"(?<![\w'-])--([a-z]+(?:-[a-z]+)*)(?: (?:COLUMN|FILE|N|MONEY|SHARE|VALUE|DATE)\b| (less|more)\b)?"
)
# The jobs name their steps, and a file's conventions, in English. Listing them puts them in the catalogue.
_FROM_THE_JOBS = (
    translatable("comma"),
    translatable("semicolon"),
    translatable("point"),
    translatable("day first"),
    translatable("month first"),
    translatable("Growing the tree"),
    translatable("Learning from many small trees"),
    translatable("Choosing the rules"),
    translatable("Checking the rules"),
    translatable("Trying fresh rules"),
    translatable("Writing the report"),
)
_GOALS = {"more": translatable("More of the outcome"), "less": translatable("Less of the outcome")}
KINDS = {
    "number": translatable("Number"),
    "category": translatable("Category"),
    "date": translatable("Date"),
    "tags": translatable("Lists of tags"),
    "id": translatable("Id or free text"),
    "nps": translatable("Net Promoter Score"),
}


def translated(text: str, language: Language) -> str:
    """Return a Message in the language, and a finished sentence too if the catalogue has it."""
    if isinstance(text, Message):
        return with_flags(said(language, text.template, **text.values))
    # It may hold a user's braces.
    return language.say(text.replace("{", "{{").replace("}", "}}"))


def said(language: Language, template: str, /, **values: object) -> str:
    """Return what `language.say` does, with the Messages among the values translated too."""
    inner = {name: translated(each, language) for name, each in values.items() if isinstance(each, Message)}
    return language.say(template, **values | inner)


def failure_text(failure: BaseException, language: Language) -> str:
    say = language.say
    match failure:
        case DoubtError():
            return " ".join(warning_text(doubt, language) for doubt in failure.doubts)
        case RulemineError():
            return with_labels(translated(failure.with_flags, language), language)
        case RequestEntityTooLarge():
            return say(
                "The file is larger than {size} GB, which is the limit.", size=MOST_TEXT_BYTES // 10**9
            )
        case HTTPException(code=404):
            return say("There is no such page or file.")
        case HTTPException():
            return say("The request was not understood. Reload the page, then try again.")
        case MemoryError():
            return say("This machine ran out of memory. Save the table as Parquet, or use fewer rows.")
        case OSError():
            return say("The system refused: {reason}.", reason=str(failure))
    return say("A fault in rulemine: {reason}. Your work is saved.", reason=repr(failure))


def doubt_text(doubt: RulemineError, language: Language) -> str:
    """The evidence for an ambiguity, without the closing advice on flags."""
    evidence = doubt.marked.values.get("evidence") if isinstance(doubt.marked, Message) else None
    return translated(evidence, language) if isinstance(evidence, str) else failure_text(doubt, language)


def warning_text(warning: JobWarning, language: Language) -> str:
    return with_labels(warning.on_screen(partial(said, language), str), language)


def with_labels(text: str, language: Language) -> str:
    def label(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        if not (field := label_of(name)):
            return flag[0]
        words = [field, *([_GOALS[flag[2]]] if flag[2] else [])]
        return "“" + ": ".join(map(language.say, words)) + "”"

    return printable(_FLAG.sub(label, text))

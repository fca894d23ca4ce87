"""The options that the page offers: their names in plain words, and the way from a form to their values."""

import re
from collections.abc import Iterable
from typing import Any

from werkzeug.datastructures import MultiDict

from rulemine.core.errors import InputError, option
from rulemine.core.options import DECLARATIONS, Options, declarations, own_declarations, parse_options
from rulemine.core.warnings import translatable
from rulemine.questions import generated_questions
from rulemine.wording.language import Language

LABELS = {
    "sheet": translatable("Sheet"),
    "separator": translatable("Separator"),
    "encoding": translatable("Encoding"),
    "decimal": translatable("Decimal mark"),
    "day_first": translatable("Day first"),
    "month_first": translatable("Month first"),
    "kind": translatable("Read as"),
    "blank": translatable("Value that means “not known”"),
    "fill": translatable("What a blank means"),
    "accept": translatable("Doubts that you accepted"),
    "target": translatable("Outcome"),
    "positive": translatable("Value of interest"),
    "treatment": translatable("Who got what"),
    "untreated": translatable("The group that got nothing"),
    "goal": translatable("The campaign aimed for"),
    "strata": translatable("Drawn at random within each value of"),
    "id": translatable("Customer id"),
    "order_date": translatable("Order date"),
    "horizon": translatable("Days to look ahead"),
    "amount": translatable("Amount"),
    "quantity": translatable("Quantity, if the amount is a unit price"),
    "product": translatable("Product"),
    "next_product": translatable("Only about this product"),
    "order_id": translatable("Order id"),
    "lines": translatable("Count only these lines"),
    "refunds": translatable("Refunds"),
    "value": translatable("Worth of one outcome"),
    "contact_cost": translatable("Cost of one contact"),
    "effect": translatable("Share of outcomes that a contact changes"),
    "currency": translatable("Currency"),
    "where": translatable("Only these rows"),
    "exclude": translatable("Leave out"),
    "include": translatable("Use even if it looks like a leak"),
    "weight": translatable("Row weights"),
    "count": translatable("Customers that each row stands for"),
    "as_of": translatable("Count days back from"),
    "join": translatable("Second table, matched on the customer id"),
    "form": translatable("Form of the rules"),
    "algorithm": translatable("Algorithm"),
    "max_rules": translatable("Most rules"),
    "max_conditions": translatable("Most conditions in a rule"),
    "min_rows": translatable("Fewest rows in a rule"),
    "holdout": translatable("Share held out for the check"),
    "holdout_by": translatable("Check on the latest rows by"),
    "title": translatable("Title"),
    "lang": translatable("Language of the report"),
    "colour": translatable("Colour"),
    "paper": translatable("Paper"),
    "logo": translatable("Logo"),
    "top": translatable("Most customers"),
    "budget": translatable("Budget"),
    "control": translatable("Share held back as a control group"),
    "opt_out": translatable("Who must not be contacted"),
    "drop_known": translatable("Leave out those who already have the outcome"),
}
READING = ("sheet", "separator", "encoding", "decimal")
# What the question is. When one of these changes, the edits of the old tree no longer mean anything.
QUESTION = ("target", "treatment", "order_date")
ASKING = (
    *QUESTION,
    *("positive", "untreated", "goal", "id", "horizon", "amount", "quantity", "product", "next_product"),
    *("value", "contact_cost", "effect", "currency", "where", "exclude", "include", "weight", "as_of"),
    *("form", "algorithm", "max_rules", "max_conditions", "min_rows", "holdout", "holdout_by"),
    *("strata", "count", "order_id", "lines", "refunds", "accept"),
    *("title", "lang", "colour", "paper"),
)
LISTING = ("top", "budget", "control", "contact_cost", "id", "where", "opt_out", "drop_known")
_GROUPS = {declaration.group for declaration in DECLARATIONS.values()}
_NUMERIC = ("N", "DAYS", "SHARE", "MONEY", "MONEY|COLUMN")
# A thousand and more to some readers, and a little over one to others.
_TWO_READINGS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def label_of(name: str) -> str | None:
    """Return the name of an option's field, in English, if the page has one."""
    for question in generated_questions().values():
        if name not in LABELS and (declared := own_declarations(question.settings).get(name)):
            return declared.label or name
    return LABELS.get(name)


def parsed(given: dict[str, Any], kind: type[Options] = Options) -> dict[str, Any]:
    """Each option's checked value. None gives its default."""
    options = parse_options(given, _GROUPS, kind)
    return {name: getattr(options, name) for name in given}


def from_form(
    form: "MultiDict[str, str]", names: Iterable[str], kind: type[Options] = Options
) -> dict[str, Any]:
    """An empty or absent field gives its option's default. Numbers are in the form's `page_language`."""

    def given(name: str) -> Any:
        values = [value for value in form.getlist(name) if value.strip(" ")]
        if not values:
            return None
        declared = declarations(kind)[name]
        if declared.metavar in _NUMERIC:
            code = parsed({"lang": form.get("page_language")})["lang"]
            return _option_number(name, values[0], Language(code))
        return values if declared.repeats else values[0] if declared.metavar else True

    return parsed({name: given(name) for name in names}, kind)


def as_typed(value: object, language: Language) -> str:
    """An option's value for its field, written so that `from_form` reads it back unchanged."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    text = language.exact(value, grouped=False)
    return text + "0" if _TWO_READINGS.fullmatch(text) else text


def _option_number(name: str, typed: str, language: Language) -> str:
    """With a decimal point and no mark of thousands. Other text is left for the option to judge."""
    text, mark = typed.strip(), language.number(0.5, 1)[1]
    if not re.fullmatch(r"[\d.,]*\d[\d.,]*", text):
        return typed
    thousands = "," if mark == "." else "."
    if _TWO_READINGS.fullmatch(text):
        raise InputError(
            language.say(
                "{field}: '{text}' can be read in two ways. Write {whole} or {fraction}.",
                field=option(name),
                text=text,
                whole=re.sub("[.,]", "", text),
                fraction=re.sub("[.,]", mark, text) + "0",
            )
        )
    if re.fullmatch(rf"[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([{mark}]\d+)?", text):
        text = text.replace(thousands, "")
    elif not re.fullmatch(rf"\d*[.{mark}]?\d*", text):
        raise InputError(
            language.say(
                "{field}: '{text}' is unclear. Write a number as {example}.",
                field=option(name),
                text=text,
                example=language.exact(1234.5, grouped=False),
            )
        )
    return text.replace(mark, ".")


def cuts_from(text: str, language: Language) -> list[str]:
    """Numbers or dates, with semicolons between them."""
    return [_plain_number(each, language) for each in re.split(r",\s+|[;\s]+", text) if each]


def _plain_number(text: str, language: Language) -> str:
    """With a decimal point. What may be a mark of thousands is refused, and not guessed at."""
    mark = language.number(0.5, 1)[1]
    if ("," in text) if mark == "." else re.fullmatch(r"-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?", text):
        raise InputError(
            language.say(
                "'{text}' is unclear. Write a number as {example}, with a semicolon between two.",
                text=text,
                example=language.exact(1234.5, grouped=False),
            )
        )
    return text.replace(mark, ".")


def condition_from(form: "MultiDict[str, str]", numbers: Iterable[str], language: Language) -> str:
    """A CONDITION from rows of menus: a column, a test and a value. `numbers` are the numeric columns."""
    tests, numeric = [], set(numbers)
    for column, test, value in zip(*map(form.getlist, ("column", "test", "operand")), strict=False):
        if column:
            name, text = column.replace('"', '""'), value.strip().replace("'", "''")
            text = _plain_number(text, language) if column in numeric else text
            is_number = column in numeric and text.removeprefix("-").replace(".", "", 1).isdecimal()
            operand = "" if test.endswith("NULL") else f" {text}" if is_number else f" '{text}'"
            tests.append(f'"{name}" {test}{operand}')
    return " AND ".join(tests)

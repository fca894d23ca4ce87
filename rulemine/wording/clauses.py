"""One column, and one condition on it, in plain words."""

import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Literal

from msgspec.structs import replace

from rulemine.core.conditions import Blank, Condition, Range, Values
from rulemine.core.model import Indicator, Model, Profile
from rulemine.core.order_columns import DENIALS, NEED_TWO_ORDERS, plain_names
from rulemine.core.ordinal import span_of
from rulemine.core.text import fold, printable
from rulemine.wording.categories import is_negative, runs_of, shorter_side, yes_or_no
from rulemine.wording.codes import codes_taken, folded, is_yes
from rulemine.wording.column_names import distinct_names, elided, mid_sentence, readable
from rulemine.wording.days import days_range
from rulemine.wording.labels import Labels
from rulemine.wording.language import Language
from rulemine.wording.order_phrases import MONEY_COLUMNS, order_deed
from rulemine.wording.ranges import Phrase, between, date_range, equal_to, merged_bands, number_range

# A longer list of values ends in "or 12 others".
MOST_VALUES = 8
_MOST_IN_LABEL = 2
ALL_VALUES = sys.maxsize
# In characters. A value is whole only where all values are asked for.
_LONGEST_VALUE, _LONGEST_LABEL_VALUE = 120, 40
_JOINING = re.compile(r",|(^| )(and|or|nor|not|is|e|ou|nem|é)( |$)")

# Where values will stand. A label quotes them only if it must, and a headline, having no verb, always.
Quoting = Literal["label", "sentence", "headline"]


class Clauses:
    """Words for single conditions, in one language and with the user's labels.

    `columns` are the table's, so that no two get one name. With `literal`, names and values stay
    as the table has them, for a reader who will type them. `plain` words name the columns that rulemine made.
    A `model` gives an order log's horizon and currency, and its rules' plainer conditions.
    """

    def __init__(
        self,
        lang: str | Language = "en",
        labels: Labels | None = None,
        columns: Iterable[Profile] = (),
        literal: bool = False,
        plain: Mapping[str, str] | None = None,
        model: Model | None = None,
    ) -> None:
        self.language = Language(lang) if isinstance(lang, str) else lang
        self.labels = labels or Labels()
        self.literal = literal
        self._profiles = {profile.name: profile for profile in columns}
        self._given = {fold(name): printable(label) for name, label in self.labels.columns.items()}
        self._names = distinct_names(self._profiles.values(), self._given)
        self._model, self._orders = model, model.orders if model else None
        self._plain = plain or {}
        self._names |= {name: words[:1].upper() + words[1:] for name, words in self._plain.items()}
        self._values = {
            (fold(column), fold(value)): label
            for column, labelled in self.labels.values.items()
            for value, label in labelled.items()
        }

    def column(self, name: str) -> str:
        """Return the column's name for a heading, such as "Internet service"."""
        if mark := self._mark(name):
            return self._marked(self.column(mark.source.name), mark, True)
        if self.literal:
            return printable(name)
        return self._given.get(fold(name)) or self._names.get(name) or readable(name)

    def noun(self, name: str) -> str:
        """Return the column's name inside a sentence. A survey's question goes in quotation marks."""
        if mark := self._mark(name):
            return self._marked(self.noun(mark.source.name), mark, True)
        shown = self.column(name)
        if self.literal or fold(name) in self._given:
            return shown
        if name in self._plain:
            return self._plain[name]
        if (profile := self._profiles.get(name)) and profile.label and ("?" in shown or shown.count(" ") > 3):
            return f"“{shown}”"
        return mid_sentence(shown)

    def value(self, column: str, value: str) -> str:
        return printable(self._values.get((fold(column), fold(value)), value))

    def condition(self, condition: Condition, profile: Profile, most: int = MOST_VALUES) -> str:
        if profile.mark and isinstance(condition, Values) and len(condition.values) == 1:
            return self._marked(self.noun(profile.source.name), profile.mark, is_yes(condition))
        if self.lacks(condition, profile):
            return self.language.say("no {thing}", thing=self.noun(condition.column))
        if purchase := self._purchase(condition, profile):
            return purchase
        return f"{self.noun(condition.column)} {self.branch(condition, profile, most)}"

    def _purchase(self, condition: Condition, profile: Profile) -> str | None:
        """Return such as "has not bought Tea", for a test of whether a log's customer has a product."""
        if self.literal or not self._orders or fold(condition.column) in self._given:
            return None
        words, values = plain_names(self._orders).get(condition.column, ("", {}))
        if words not in DENIALS or (answer := self.answer(condition, profile)) is None:
            return None
        return printable(self.language.say(words if answer else DENIALS[words], **values))

    def clause(self, condition: Condition, profile: Profile, most: int = MOST_VALUES) -> tuple[str, str]:
        """Return a condition as its column and its test. A code or a tag is a test of its own column."""
        if profile.mark and isinstance(condition, Values) and len(condition.values) == 1:
            return self.column(profile.source.name), self._marked("", profile.mark, is_yes(condition)).strip()
        return self.column(condition.column), self.branch(condition, profile, most)

    def lacks(self, condition: Condition, profile: Profile) -> bool:
        """Return whether the condition takes every way to say no, such as "No" and "No internet service"."""
        if self.literal or not isinstance(condition, Values) or (condition.missing and profile.missing):
            return False
        met = {each for each in profile.values if (each in condition.values) != condition.negated}
        others = {fold(each) for each in profile.values.keys() - met}
        is_plain = not profile.label and not any(self._is_renamed(profile.name, each) for each in met)
        return is_plain and len(met) > 1 and others in ({"yes"}, {"sim"}) and all(map(is_negative, met))

    def order_deed(self, condition: Condition, profile: Profile) -> str | None:
        """Return a test of an order log's column as words that follow "who", if it has such words."""
        column, orders = condition.column, self._orders
        if self.literal or fold(column) in self._given or not (orders and isinstance(condition, Range)):
            return None
        unit = partial(self._with_unit, column) if column in MONEY_COLUMNS else str
        done = order_deed(condition, orders.horizon, self.language, unit)
        if not (done and condition.missing and profile.missing):
            return done
        return (
            self.language.say("either ordered only once or {deed}", deed=done)
            if column in NEED_TWO_ORDERS
            else None
        )

    def branch(self, condition: Condition, profile: Profile, most: int = MOST_VALUES) -> str:
        """Return the condition without its column, such as "is at most 6"."""
        return self.phrase(condition, profile, most).sentence

    def band(self, condition: Condition, profile: Profile) -> str:
        """Return a short label for a chart, such as "up to 6", "Electronic check", "other" or "blank"."""
        if isinstance(condition, Values):
            if condition.negated and len(condition.values) > 1 and not runs_of(condition, profile):
                values, negated = shorter_side(condition, profile, _MOST_IN_LABEL)
                if negated or len(values) > 1:
                    return self._or_blank(
                        equal_to(self.language.say("other"), self.language), condition, profile
                    ).label
            return self.phrase(condition, profile, _MOST_IN_LABEL, quoting="label").label
        return self.phrase(condition, profile).label

    def answer(self, condition: Condition, profile: Profile) -> bool | None:
        """Whether the condition asks for just a yes or just a no, where the user has not renamed them."""
        found = yes_or_no(condition, profile)
        # Beside a third value, such as "No internet service", a plain yes or no is still an answer.
        if not found and isinstance(condition, Values) and {"yes", "sim"} & set(map(fold, profile.values)):
            values, negated = shorter_side(condition, profile, 1)
            if not negated and len(values) == 1 and fold(values[0]) in ("yes", "no", "sim", "não"):
                found = not is_negative(values[0]), values[0]
        if (
            not found
            or self._is_renamed(condition.column, found[1])
            or (condition.missing and profile.missing)
        ):
            return None
        return found[0]

    def phrase(
        self, condition: Condition, profile: Profile, most: int = MOST_VALUES, quoting: Quoting = "sentence"
    ) -> Phrase:
        """Return the test for a sentence and for a label."""
        language, say = self.language, self.language.say
        if isinstance(condition, Blank):
            if self._needs_two_orders(condition.column):
                return Phrase(say("is unknown (only one order)"), say("one order"))
            if profile.special_codes:
                return equal_to(language.either(self._no_amount(condition, profile)), language)
            return Phrase(say("is blank"), say("blank"))
        if found := yes_or_no(condition, profile):
            wants_yes, spelled = found
            if self.literal or self._is_renamed(condition.column, spelled):
                word = self.value(condition.column, spelled)
            else:
                word = say("yes") if wants_yes else say("no")
            test = equal_to(word, language)
        elif isinstance(condition, Values):
            return self._category(condition, profile, most, quoting)
        elif condition.above is None and condition.at_most is None:
            if profile.special_codes and not condition.missing:
                blank = language.either(self._no_amount(condition, profile))
                return Phrase(say("is not {value}", value=blank), say("other than {values}", values=blank))
            return self._anything(condition)
        elif profile.days_before is not None and not condition.dates:
            test = days_range(condition, profile, language)
        else:
            test = (
                date_range(condition, language)
                if condition.dates
                else number_range(condition, profile, language, partial(self._with_unit, profile.name))
            )
        return self._or_blank(test, condition, profile)

    def possible(self, conditions: Sequence[Condition]) -> tuple[Condition, ...]:
        """Return a rule's conditions without a code, or "or only one order", that the others rule out."""
        conditions = list(folded(conditions, self._profiles))
        made = [each for each in conditions if isinstance(each, Range) and each.column in self._plain]
        if self.literal or not _excludes_one_order(made):
            return tuple(conditions)
        return tuple(
            replace(each, missing=False)
            if isinstance(each, Range) and self._needs_two_orders(each.column)
            else each
            for each in conditions
        )

    def _with_unit(self, column: str, number: str) -> str:
        """Return a number of an order log's column as money, or as a multiple, if it is one."""
        if self.literal or not (self._model and self._orders):
            return number
        if column in MONEY_COLUMNS:
            return printable(self.language.priced(number, self._model.economics.currency))
        is_multiple = column == "overdue" and column not in self._given
        return self.language.say("{number} times the usual", number=number) if is_multiple else number

    def _mark(self, name: str) -> Indicator | None:
        return self._profiles[name].mark if name in self._profiles else None

    def _marked(self, column: str, mark: Indicator, has_it: bool) -> str:
        """Such as "interests has Golf" and "income is not 999999"."""
        say, value = self.language.say, self.value(mark.source.name, mark.value)
        if mark.separator:
            return (
                f"{column} {say('has {tag}', tag=value) if has_it else say('does not have {tag}', tag=value)}"
            )
        return f"{column} {say('is {value}', value=value) if has_it else say('is not {value}', value=value)}"

    def _no_amount(self, condition: Condition, profile: Profile) -> list[str]:
        """Return the codes that a condition on amounts takes in, and blanks if the column has real ones."""
        codes = [self.value(profile.name, code) for code in codes_taken(condition, profile)]
        marks = (each for each in self._profiles.values() if each.mark and each.source.name == profile.name)
        has_blanks = profile.missing > sum(each.values.get("yes", 0) for each in marks)
        named = [self.language.say("code {code}", code=self.language.either(codes))] if codes else []
        return named + [self.language.say("blank")] * (
            has_blanks or (isinstance(condition, Blank) and not codes)
        )

    def _is_renamed(self, column: str, value: str) -> bool:
        return (fold(column), fold(value)) in self._values

    def _needs_two_orders(self, column: str) -> bool:
        return column in NEED_TWO_ORDERS and column in self._plain and not self.literal

    def _anything(self, condition: Condition) -> Phrase:
        say = self.language.say
        if condition.missing:
            return Phrase(say("has any value"), say("any value"))
        return Phrase(say("is not blank"), say("not blank"))

    def _or_blank(self, test: Phrase, condition: Condition, profile: Profile) -> Phrase:
        if not (condition.missing and profile.missing):
            return test
        say = self.language.say
        if self._needs_two_orders(condition.column):
            return Phrase(*(say("{test} (or only one order)", test=each) for each in test))
        if profile.special_codes:
            others = self._no_amount(condition, profile)
            return Phrase(*(self.language.either([each, *others]) for each in test))
        return Phrase(
            say("{test} or blank", test=test.sentence), self.language.either([test.label, say("blank")])
        )

    def _category(self, condition: Values, profile: Profile, most: int, quoting: Quoting) -> Phrase:
        language, say, column = self.language, self.language.say, condition.column
        runs = None if self.literal else runs_of(condition, profile)
        if runs:
            merged = [self._merged(profile, run) for run in runs]
            if len(runs) == 1 and merged[0]:
                return self._or_blank(merged[0], condition, profile)
            shown, negated = [], False
            for run, one in zip(runs, merged, strict=True):
                shown += [one.label] if one else self._listed(column, run, quoting, alone=len(runs) == 1)
        else:
            values, negated = shorter_side(condition, profile, most)
            if not values:
                return self._anything(condition)
            shown = self._listed(column, values, quoting)
        if most != ALL_VALUES and not self.literal:
            shown = [elided(each, _LONGEST_VALUE) for each in shown]
        if len(shown) > most + 1:
            shown[most:] = [say("{n} others", n=len(shown) - most)]
        if not negated:
            blank = [say("blank")] if condition.missing and profile.missing else []
            return equal_to(language.either(shown + blank), language)
        if profile.missing and not condition.missing:
            label = say("other than {values}", values=language.either([*shown, say("blank")]))
            return Phrase(say("is neither {values} nor blank", values=", ".join(shown)), label)
        if any(map(is_negative, values)):
            test = say("is anything but {values}", values=language.either(shown))
        elif len(shown) == 1:
            test = say("is not {value}", value=shown[0])
        else:
            test = say("is not {first} or {last}", first=", ".join(shown[:-1]), last=shown[-1])
        label = say("other than {values}", values=language.either(shown))
        return Phrase(say("{test} (blanks included)", test=test) if profile.missing else test, label)

    def _merged(self, profile: Profile, run: list[str]) -> Phrase | None:
        """Neighbours on an ordered column as one range, where that is shorter and hides no label."""
        column = profile.name
        if len(run) < 2 or any(self._is_renamed(column, value) for value in run):
            return None
        first, last = span_of(run[0]), span_of(run[-1])
        # "Less than 1" is not open below where "never" is a band of its own.
        bottoms = {value for value in profile.values if (span := span_of(value)) and span.low is None}
        if first and last and (first.low or bottoms <= set(run)):
            return merged_bands(first, last, self.language)
        if len(run) < 3:
            return None
        low, high = (f"“{self.value(column, value)}”" for value in (run[0], run[-1]))
        return between(low, high, self.language)

    def _listed(self, column: str, values: list[str], quoting: Quoting, alone: bool = True) -> list[str]:
        """Values go in quotation marks, all or none, if one could run into the words that join them."""
        shown = [self.value(column, value) for value in values]
        alone, bare = alone and len(shown) == 1, quoting == "label"
        if quoting != "sentence":
            shown = [elided(each, _LONGEST_LABEL_VALUE) for each in shown]

        def is_unclear(text: str) -> bool:
            if quoting == "headline" or fold(text) == self.language.say("blank"):
                return True
            if _JOINING.search(text):
                return not (bare and alone)
            if bare:
                return " " in text and not alone and is_negative(text)
            return " " in text and (not alone or is_negative(text))

        return [f"“{each}”" for each in shown] if any(map(is_unclear, shown)) else shown


def _excludes_one_order(ranges: Sequence[Range]) -> bool:
    """Return whether no customer with a single order can meet all these conditions on a log's columns."""
    above = {each.column: each.above for each in ranges if each.above is not None}
    at_most = {each.column: each.at_most for each in ranges if each.at_most is not None}
    return (
        any(each.column in NEED_TWO_ORDERS and not each.missing for each in ranges)
        or any(above.get(count, 0) >= 1 for count in ("orders", "recent_orders", "change_in_orders"))
        or at_most.get("change_in_orders", 0) < -1
        or above.get("days_since_first_order", -math.inf) >= at_most.get("days_since_last_order", math.inf)
    )

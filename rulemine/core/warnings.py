"""Warnings: things that did not stop the job but change how to read its result."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from rulemine.core.errors import in_english, option, quoted

_MOST_GROUPS_NAMED = 8
_LONGEST_EXAMPLE = 60
# A flag, perhaps with a quoted COLUMN=VALUE. One that stands in quotes itself is a user's text.
_FLAG = re.compile(r"(?<![\w'-])--([a-z]+(?:-[a-z]+)*)(?: '([^'=]+)=([^']+)')?")

# Every code that `--fail-on` and `--accept` take.
CODES = {
    "leak": "a column gives the outcome away and was left out",
    "dominant": "one column explains nearly everything; it may be known only after the outcome",
    "pure_group": "a large group has no exception; its columns may be known only after the outcome",
    "sensitive": "a rule rests on what looks like a sensitive attribute",
    "repeated_ids": "an id, or a column that may be one, appears on more than one row",
    "repeated_rows": "many rows are alike in every column, and were counted as copies",
    "unmatched_keys": "some keys of one table are not in the table that it is joined with",
    "assumed_effect": "no --effect was given, so no gain is claimed; or a campaign's --goal is not known",
    "fixed_date": "a rule tests a calendar date, which goes stale as time passes",
    "added_columns": "columns that `score` had added to the table were left out",
    "special_codes": "values such as -1 or 999999 were read as codes, and not as amounts",
    "doubtful_kind": "a column's numbers or dates may not be what they were read as",
    "encoding": "a text file is not in Unicode, so its encoding was a guess",
    "outside_filter": "rows outside the model's filter or part were given no rule or score",
    "unused_edit": "an edit of the tree no longer applies",
    "unbalanced": "a column differs between a campaign's arms by more than chance, and was left out",
    "uneven_split": "a campaign's arms are nearly the same size, but differ by more than chance",
    "both_arms": "some customers are in more than one arm of a campaign",
    "all_count": "everyone in a file of outcomes counts, though a column may say no",
    "before_send": "some lines of a list's outcomes may date from before the send",
    "follows_arms": "a column follows a campaign's arms, and may have been known before the send",
    "drawn_in_groups": "a campaign's arms were drawn for whole groups, such as stores, which the tests count",
    "looks_like_counts": "a column seems to say how many customers each row stands for; --count would use it",
    "no_untreated": "every arm of a campaign got some version, so only the versions are compared",
    "looks_like_experiment": "a column looks like the arms of a campaign; --treatment would measure it",
    "trend": "the outcome rises or falls over a date column; --holdout-by would check on the latest rows",
    "period_shift": "the overall figure differs between the period learned from and the one checked on",
    "after_cutoff": "a column may tell of days after the as-of date, or a log ends before it",
    "old_dates": "a table's dates end well before the day that the model counts back from",
    "looks_like_log": "the table looks like an order log; --order-date would make customers of it",
    "order_lines": "a log's refunds were subtracted, or its totals, files or e-mail addresses counted once",
    "unclear_status": "it is not clear whether a log's lines with some status are orders",
    "may_be_status": "a column of a log may show that some lines are no orders",
    "undated_lines": "many of a log's lines have no date",
    "unpriced_lines": "many of a log's lines have no amount",
    "replaced_limit": "--where took the place of the usual limit on which of a log's customers count",
    "unclear_refunds": "it is not clear whether a column of a log holds refunds to subtract",
    "order_totals": "a log's amount may be an order's total, repeated on each of its lines",
    "doubled_lines": "on some days every line of a log is there twice",
    "reused_numbers": "a log's receipt numbers may start again in each store; --numbered-by names it",
    "mixed_currencies": "a log's amounts are in several currencies",
    "shared_id": "one id has so many of a log's lines that it may stand for many customers",
    "short_log": "a log is much shorter than the one that the model learned from",
    "no_product": "a log's lines of postage, bags, discounts and fees were left out of its baskets",
    "weak_offers": "offers from a log's rules did no better than its best sellers",
    "few_cases": "the outcome has too few cases to check the rules",
    "unchecked": "no rows were held out",
    "no_pattern": "no rule proved solid",
    "skipped_rows": "rows without an outcome or a weight were skipped",
    "blank_arms": "many rows of a campaign name no arm, and may be its control group",
    "worded_points": "a scale has answers with words, which the model does not read",
    "open_outcomes": "some rows have no outcome yet, such as deals that are neither won nor lost",
    "unequal_times": "some groups have had far less time to leave; `rulemine lifetime` allows for that",
    "later_ends": "some ends lie after the as-of date, so those customers count as still there",
    "undated_ends": "a status says that many have left who have no end date",
    "late_records": "no end is recorded in a table's early years, so that time is not counted",
    "outliers": "a few amounts lie far beyond all others, and were capped to find and test the rules",
    "target_kind": "a numeric outcome with few values was read as classes",
    "stray_values": "a few cells of a number or date column could not be read and became blanks",
    "unread_values": "a column of short dates, or of times in two forms, was read as categories",
    "similar_values": "two categories differ only in spaces, punctuation or accents, and were kept apart",
    "totals_row": "a totals row at the head or foot of the table was left out",
    "layout": "title rows, repeated headers, or other sheets or tables were passed over",
    "two_targets": "two different columns have the target's name",
    "empty_formulas": "a column of a workbook has formulas without stored values",
    "hidden_rows": "a workbook has rows that a filter hides",
    "new_category": "a category appears that the model has not seen",
    "outcome_known": "the table to score already holds the outcome",
    "opted_out": "customers who opted out were kept off a list, or --opt-out lets some on",
    "cut_ids": "a spreadsheet has rounded some ids, or dropped their leading zeros",
    "no_id": "a list with a control group has no column that tells customers apart",
    "small_control": "a list's control group is too small to show the expected effect",
    "below_break_even": "a contact list reaches rows whose score does not pay for the contact",
    "ties_by_lot": "the ensemble's columns are absent or unreadable, so a list's ties were drawn by lot",
    "ties_in_doubt": "a column that only the ensemble reads has changed, so a list's ties may be ill ordered",
    "formatted_text": "the SQL tests a column that the model's table held as formatted text",
    "renamed_column": "an added or joined column was renamed, because the table has one of that name",
    "private_values": "an older model's rules name text that fewer than five customers share",
    "change": "something really changed since the model was made, or between two periods",
    "unfinished_period": "the table covers only part of a period, or the last one has far fewer rows",
    "follows_period": "a column has other values in each period, and was left out",
    "drift": "a column's values have shifted",
    "more_blanks": "a column has many more blanks than before, or a list's column of worth has some",
    "stale": "a fresh tree would rank clearly better",
    "skipped_part": "a value of the --by column had no report of its own",
    "not_mailed": "a part has no address, an address got the same report before, or only drafts were written",
    "kept_model": "the output folder held another job's model or report, which was kept under another name",
    "kept_file": "a changed file, or a list with a control group, was kept under another name",
    "unused_label": "the labels file names a column, value or group that the report does not have",
    "font": "some characters have no installed font",
}


def translatable(text: str) -> str:
    """Mark text for the message catalogues; it is translated when a report shows it."""
    return text


_EXAMPLES = translatable("For example: {examples}.")


@dataclass(frozen=True)
class JobWarning:
    """A warning, kept as a `str.format` template so that a report can translate it.

    Reports are forwarded, so `values` never hold a cell or an id. Those go in `examples`.
    """

    code: str
    template: str
    values: Mapping[str, str | int | float] = field(default_factory=dict)
    column: str | None = None
    # With `--by`, the one part that it concerns, such as "region = West".
    part: str | None = None
    # A closing sentence on what to type, which a page for managers leaves out. Also a template.
    advice: str | None = None
    # The ids of the groups that `{names}` stands for.
    groups: tuple[str, ...] = ()
    # Cells that show what is meant. They reach the user's own screen, and no file.
    examples: tuple[str, ...] = ()
    # For a doubt that was accepted: the sentence that says so.
    remark: str | None = None

    def __post_init__(self) -> None:
        if self.code not in CODES:
            raise ValueError(f"unregistered warning code: {self.code}")

    @property
    def message(self) -> str:
        """In English, for the user's own screen, with each group given by its id."""
        message = self.on_screen(in_english, "'{}'".format)
        return f"{self.part}: {message}" if self.part else message

    @property
    def shared_message(self) -> str:
        """`message` without its examples, for a file."""
        return replace(self, examples=()).message

    @property
    def marked(self) -> str:
        """`message` with its flags as mentions of options, for Python to word as keywords."""
        # Their `reason` is the message of the error that stood in the way.
        has_error = self.code in ("skipped_part", "ties_by_lot") and "reason" in self.values
        reason = {"reason": _marked(str(self.values["reason"]))} if has_error else {}
        advice = self.advice and _marked(self.advice)
        return replace(
            self, template=_marked(self.template), advice=advice, values={**self.values, **reason}
        ).message

    def worded(self, say: Callable[..., str], group_name: Callable[[str], str]) -> str:
        """The text for a report, from `say(template, **values)` and the name of each group by its id."""
        return self._filled(say, group_name, [self.template, self.remark, self.advice])

    def on_screen(self, say: Callable[..., str], group_name: Callable[[str], str]) -> str:
        """Return the text as `worded` gives it, with the examples."""
        examples = _EXAMPLES if self.examples else None
        return self._filled(say, group_name, [self.template, examples, self.remark, self.advice])

    def _filled(
        self, say: Callable[..., str], group_name: Callable[[str], str], templates: list[str | None]
    ) -> str:
        names = ", ".join(map(group_name, self.groups[:_MOST_GROUPS_NAMED]))
        if (more := len(self.groups) - _MOST_GROUPS_NAMED) > 0:
            names += f" and {more:,} more"
        examples = quoted(each[:_LONGEST_EXAMPLE] for each in self.examples)
        values = {"column": self.column, "names": names, "examples": examples, **self.values}
        return " ".join(say(each, **values) for each in templates if each)

    def describe(self) -> dict[str, str | None]:
        """Return the warning as report.json gives it."""
        return {"code": self.code, "column": self.column, "message": self.shared_message}


def _marked(text: str) -> str:
    return _FLAG.sub(lambda flag: option(flag[1].replace("-", "_"), *filter(None, flag.groups()[1:])), text)

"""What a user must know of the lines that were skipped, or that say less than the others."""

from collections.abc import Iterator, Mapping

from rulemine.core.doubts import Doubt
from rulemine.core.orders import OrderRecipe
from rulemine.core.table import day_to_date
from rulemine.core.warnings import JobWarning, translatable
from rulemine.table.orders.span import CoveredDays

# With this share of the lines undated or unpriced, every customer's history has holes.
_MOST_LACKING = 0.05

_SKIPPED = translatable("Lines of the log with no '{column}' were skipped: {count} of {rows}.")
_NO_AMOUNT = translatable("Lines of the log with no amount count as orders, but add no spend: {count}.")
_FURTHER = translatable("Lines with no amount, such as an order's further items, add no spend: {count}.")
_FREE = translatable("Lines of the log that are worth 0 make no order: {count}.")
_STRAYS = translatable(
    "The log was taken to run from {first} to {last}. Lines with a date far outside that: {count}."
)
_MEND = translatable("Mend those cells in the export, or choose the lines that count with --lines.")


def line_notes(recipe: OrderRecipe, lines: Mapping[str, int], span: CoveredDays) -> Iterator[JobWarning]:
    """`lines` counts all (`n`), those of `guests`, and those `named`, `usable`, `priced` and `free`."""

    def lacking(code: str, template: str, column: str, count: int, doubt: str = "") -> list[JobWarning]:
        values = {"count": count, "rows": lines["n"]}
        if doubt and recipe.edition > 1 and count > _MOST_LACKING * lines["n"]:
            return [Doubt(doubt, template, values, column, advice=_MEND)]
        return [JobWarning(code, template, values, column)] * (count > 0)

    yield from lacking("skipped_rows", _SKIPPED, recipe.id, lines["n"] - lines["named"] - lines["guests"])
    undated = lines["named"] - lines["usable"]
    yield from lacking("skipped_rows", _SKIPPED, recipe.date, undated, "undated_lines")
    if recipe.amount:
        # An order's total may be on its first line only.
        template, doubt = (_FURTHER, "") if recipe.order_id else (_NO_AMOUNT, "unpriced_lines")
        yield from lacking("stray_values", template, recipe.amount, lines["usable"] - lines["priced"], doubt)
        if recipe.edition > 1 and lines["free"] and not recipe.repeated:
            yield JobWarning("skipped_rows", _FREE, {"count": lines["free"]}, recipe.amount)
    if span.farthest is not None:
        days = {"first": span.first_day, "last": span.last_day}
        values = {name: day_to_date(day).isoformat() for name, day in days.items()}
        examples = (day_to_date(span.farthest).isoformat(),)
        yield JobWarning(
            "stray_values", _STRAYS, {"count": span.strays, **values}, recipe.date, examples=examples
        )

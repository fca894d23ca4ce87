"""Whether a table that was given as customers looks like an order log."""

from collections.abc import Iterable

from rulemine.core.model import Profile
from rulemine.core.warnings import JobWarning, translatable
from rulemine.table.columns.identifiers import names_a_customer

_FEWEST_CUSTOMERS, _FEWEST_LINES_EACH = 30, 2

_LOOKS = translatable(
    "This table looks like an order log: its rows are dated, and each customer has several."
)
_SUM_UP = translatable(
    "To learn about customers, add --order-date and --id, with --target bought, lapsed or spend."
)


def log_hints(profiles: Iterable[Profile], key: str | None) -> list[JobWarning]:
    return [JobWarning("looks_like_log", _LOOKS, advice=_SUM_UP)] * looks_like_log(profiles, key)


def looks_like_log(profiles: Iterable[Profile], key: str | None = None) -> bool:
    """True for a table with a date and a customer's id that repeats. `key` is the id, if one was named."""
    columns = list(profiles)
    has_dates = any(
        (each.kind == "date" or each.days_before is not None) and each.distinct > 1 for each in columns
    )
    ids = [each for each in columns if each.name == key or names_a_customer(each.name)]
    return has_dates and bool(ids) and all(map(_repeats, ids))


def _repeats(column: Profile) -> bool:
    return _FEWEST_CUSTOMERS <= column.distinct <= (column.rows - column.missing) / _FEWEST_LINES_EACH

"""The time that a run records."""

import os
from datetime import UTC, datetime

from rulemine.core.errors import InputError


def is_fixed() -> bool:
    """Return whether a run's files must have the same bytes every time."""
    return bool(os.environ.get("SOURCE_DATE_EPOCH"))


def now() -> datetime:
    """Return the local time, or the moment in SOURCE_DATE_EPOCH, which makes a run's bytes repeat."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    if not epoch:
        return datetime.now().astimezone().replace(microsecond=0)
    try:
        return datetime.fromtimestamp(int(epoch), UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH must be whole seconds since 1970, not '{epoch}'.") from None

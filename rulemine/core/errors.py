"""Failures that a user can act on. Each message is one line that names the cause and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches

from rulemine.core.text import fold


class RulemineError(Exception):
    """Any failure that rulemine explains."""


class InputError(RulemineError, ValueError):
    """A wrong call or unusable input: exit status 2."""


class MachineError(RulemineError):
    """The disk, the PDF engine or a database failed: exit status 1."""


class RulemineWarning(UserWarning):
    """How the Python interface gives the warnings that the command line prints."""


def quoted(names: Iterable[str], limit: int = 8) -> str:
    """Names for a message, cut short when there are many."""
    listed = [f"'{name}'" for name in names]
    more = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + more


def suggest(typed: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known names or, when none is near, lists them."""
    by_key = {fold(name): name for name in known}
    near = get_close_matches(fold(typed), by_key, n=3, cutoff=0.6)
    near = near or [key for key in by_key if fold(typed) in key][:3]
    if near:
        return "Did you mean " + " or ".join(f"'{by_key[key]}'" for key in near) + "?"
    return f"Choose from {quoted(by_key.values(), limit=12)}."


def find_column(typed: str, names: Iterable[str], option: str) -> str:
    """The column that an option names, whatever its case or padding."""
    known = list(names)
    if typed in known:
        return typed
    matches = [name for name in known if fold(name) == fold(typed)]
    if len(matches) > 1:
        raise InputError(f"{option} '{typed}' could be {quoted(matches)}. Type one of them exactly.")
    if not matches:
        raise InputError(f"{option}: the table has no column '{typed}'. {suggest(typed, known)}")
    return matches[0]

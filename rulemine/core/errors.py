"""Failures that a user can act on. Each message is one line that names the cause and the fix.

A message mentions an option through `option`, and each front end words it: Python says `max_rules` where
the terminal says `--max-rules`.
"""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches

from rulemine.core.passwords import redact_words
from rulemine.core.text import fold, printable

# Unicode keeps these three noncharacters for a program's own use, so they stand in no one's text.
_OPEN, _NEXT, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
_MENTION = re.compile(f"{_OPEN}(.*?){_CLOSE}", re.DOTALL)


def option(name: str, *value: object) -> str:
    """An option as a message mentions it: alone, with a value, or with a column and that column's value."""
    return _OPEN + _NEXT.join([name, *map(str, value)]) + _CLOSE


def as_flag(name: str, *value: str) -> str:
    """An option as it is typed in a terminal, such as `--form tree` or `--kind 'zip=category'`."""
    typed = ["=".join(value)] if value else []
    if len(value) > 1 or (value and re.search(r"[\s<>|&;()*]", value[0]) and value[0][0] not in "'\""):
        typed = [_in_shell_quotes(typed[0])]
    return " ".join(["--" + name.replace("_", "-"), *typed])


def _in_shell_quotes(text: str) -> str:
    return (
        f'"{text}"'
        if "'" in text and not set(text) & set('"$`\\')
        else "'" + text.replace("'", "'\\''") + "'"
    )


def as_keyword(name: str, *value: str) -> str:
    """An option as it is written in Python, such as `form='tree'` or `kind={'zip': 'category'}`."""
    if len(value) > 1:
        return f"{name}={{{value[0]!r}: {value[1]!r}}}"
    # Capitals stand for what the user is to fill in.
    return f"{name}={value[0]!r}" if value and not value[0].isupper() else f"`{name}`"


def with_keywords(marked: str) -> str:
    """A message with its options as Python writes them."""
    return _worded(marked, as_keyword)


def _worded(marked: str, word: Callable[..., str]) -> str:
    return _MENTION.sub(lambda mention: word(*mention[1].split(_NEXT)), marked)


class RulemineError(Exception):
    """Any failure that rulemine explains. `option` is the first option that it mentions, if any."""

    def __init__(self, message: object = "", *details: object) -> None:
        # With its options still unworded, to be quoted in another error.
        self.marked = redact_words(str(message))
        first = _MENTION.search(self.marked)
        self.option = first[1].split(_NEXT)[0] if first else None
        super().__init__(with_keywords(self.marked), *details)

    @property
    def with_flags(self) -> str:
        """The message for the terminal and for reports."""
        return _worded(self.marked, as_flag)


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


def find_column(typed: str, names: Iterable[str], named_by: str) -> str:
    """The column of this name, whatever its case or padding. `named_by` is mostly an `option`."""
    known = list(names)
    if typed in known:
        return typed
    matches = [name for name in known if fold(name) == fold(printable(typed))]
    if len(matches) > 1:
        raise InputError(f"{named_by} '{typed}' could be {quoted(matches)}. Type one of them exactly.")
    if not matches:
        raise InputError(f"{named_by}: the table has no column '{typed}'. {suggest(typed, known)}")
    return matches[0]

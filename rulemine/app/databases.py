"""The databases that the page may open: those that were typed into it, in this working folder.

A project can come from anyone. Its address could send a password elsewhere, and its query read any file.
"""

import hashlib
from pathlib import Path

from rulemine.core.options import Options
from rulemine.core.passwords import redact

_ALLOWED = ".databases"
# A password is never saved, so it lasts only as long as the server.
_with_passwords: dict[str, str] = {}


def allow(root: Path, address: str, options: Options) -> str:
    """Remember a database, and return its address as a job file holds it."""
    saved = redact(address)
    if _with_passwords.get(saved, address) != address:
        from rulemine.table.sources.engines.source import connect  # Late, since sqlglot is slow to load.

        # Other projects use the known password, so only one that works may replace it.
        with connect(address, options):
            pass
    _with_passwords[saved] = address
    if not is_allowed(root, saved, options):
        with (root / _ALLOWED).open("a", encoding="utf-8") as file:
            file.write(_digest(saved, options) + "\n")
    return saved


def is_allowed(root: Path, address: str, options: Options) -> bool:
    known = root / _ALLOWED
    return known.exists() and _digest(address, options) in known.read_text(encoding="utf-8").split()


def with_password(address: str) -> str:
    return _with_passwords.get(address, address)


def _digest(address: str, options: Options) -> str:
    return hashlib.sha256(ascii((address, options.table, options.query)).encode()).hexdigest()

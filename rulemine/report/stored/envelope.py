"""report.json as a file: the keys that every question writes, around its own."""

import json
import math
from collections.abc import Iterable
from typing import Any

from rulemine.core.version import VERSION
from rulemine.core.warnings import JobWarning
from rulemine.document.blocks import Document

# The format of report.json. Add fields freely; to change or remove one, raise this and migrate on reading.
REPORT_FORMAT = 1


def report_file(document: Document, own: dict[str, Any], warnings: Iterable[JobWarning]) -> bytes:
    keys = {
        "format": REPORT_FORMAT,
        "rulemine": VERSION,
        "created": document.created.isoformat(),
        "table": document.source,
        **own,
        "headline": document.opening.headline,
        "warnings": [warning.describe() for warning in warnings],
    }
    text = json.dumps(_tidy(keys), indent=1, ensure_ascii=False, allow_nan=False)
    return text.encode(errors="replace") + b"\n"


def _tidy(value: Any, key: str = "") -> Any:
    """Drops the last digits of computed figures, which vary with the order of adding. Cuts stay exact."""
    if isinstance(value, dict):
        return {name: _tidy(each, name) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_tidy(each) for each in value]
    if isinstance(value, float) and key not in ("above", "at_most", "min", "max"):
        return float(f"{value:.12g}") if math.isfinite(value) else None
    return value

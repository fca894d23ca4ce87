"""The options that shaped a report's figures. Paths and queries stay out, because a report gets forwarded."""

from rulemine.core.options import DECLARATIONS, Options
from rulemine.report.types import Report

_ALWAYS_SHOWN = ("algorithm", "form", "holdout", "seed")
_SHAPING_GROUPS = ("outcome", "growth", "check", "money", "reading")


def chosen_settings(report: Report) -> dict[str, object]:
    """By the options' names: the main ones, and the others where they differ from the default."""
    defaults, settings = Options(), {}
    for name, declaration in DECLARATIONS.items():
        value = getattr(report.options, name)
        is_main = name in _ALWAYS_SHOWN and not report.comparison
        if declaration.group in _SHAPING_GROUPS and (is_main or value != getattr(defaults, name)):
            settings[name] = value.name if name == "costs" else value
    return settings

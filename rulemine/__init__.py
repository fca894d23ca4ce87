"""Plain, checked rules from a customer table. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from rulemine.core.errors import InputError, MachineError, RulemineError, RulemineWarning
from rulemine.core.version import VERSION

if TYPE_CHECKING:
    from rulemine.api import Model, Result, grow, load, mine

__version__ = VERSION
__all__ = [
    "InputError",
    "MachineError",
    "Model",
    "Result",
    "RulemineError",
    "RulemineWarning",
    "grow",
    "load",
    "mine",
]


def __getattr__(name: str) -> object:
    # pandas loads on first use, so that `rulemine --help` answers at once.
    if name not in __all__:
        raise AttributeError(f"module 'rulemine' has no attribute '{name}'")
    from rulemine import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

"""Small tools for putting sentences together."""

import math
from collections.abc import Sequence
from typing import Literal

from rulemine.document.blocks import Text

# A paragraph.
Sentences = Sequence[str]


def paragraph(*sentences: str | None) -> tuple[str, ...]:
    """Return the sentences that apply."""
    return tuple(filter(None, sentences))


def prose(*sentences: str | None, role: Literal["body", "caption", "note"] = "body") -> list[Text]:
    """Return the sentences that apply as one block, or no block if none does."""
    text = " ".join(paragraph(*sentences))
    return [Text(text, role)] if text else []


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def in_sentence(name: str) -> str:
    """Return the name without its opening capital, unless the first word has others, as "NPS" does."""
    return name[0].lower() + name[1:] if name.partition(" ")[0][1:].islower() else name


def decimals_for(largest: float) -> int:
    """Return a column's decimals: four, or as many as leave the largest with three to five digits."""
    magnitude = math.floor(math.log10(largest)) if largest > 0 else 0
    return max(4 - magnitude, 0) if magnitude > 0 else min(max(4, 2 - magnitude), 12)

"""The building blocks that sections share, so that a renderer has few things to learn to draw."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Self

# A paragraph.
Sentences = Sequence[str]


def paragraph(*sentences: str | None) -> tuple[str, ...]:
    """Without the sentences that do not apply."""
    return tuple(filter(None, sentences))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def in_sentence(name: str) -> str:
    """Without the opening capital, unless the first word has others, as "NPS" does."""
    return name[0].lower() + name[1:] if name.partition(" ")[0][1:].islower() else name


def decimals_for(largest: float) -> int:
    """For a column of figures: four, or as many as leave the largest with three to five digits."""
    magnitude = math.floor(math.log10(largest)) if largest > 0 else 0
    return max(4 - magnitude, 0) if magnitude > 0 else min(max(4, 2 - magnitude), 12)


@dataclass(frozen=True)
class TextTable:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    # The positions of the rows that stand out.
    chosen: Collection[int] = ()

    @classmethod
    def of(cls, rows: Sequence[dict[str, str]], chosen: Collection[int] = ()) -> Self:
        """From each row's cells by heading. The first row's headings are the table's."""
        return cls(list(rows[0]) if rows else [], [list(row.values()) for row in rows], chosen)


@dataclass(frozen=True)
class Datum:
    """A figure to draw, and the text to print beside it."""

    value: float | None
    text: str

    @classmethod
    def of(cls, value: float | None, worded: Callable[[float | None], str]) -> Self:
        return cls(value, worded(value))


@dataclass(frozen=True)
class Takeaway:
    """What a report says to someone who reads nothing else."""

    # The headline's two parts: who and how much; then the overall figure, or what that is worth.
    claim: str
    sequel: str
    lead: Sentences
    # What to do next.
    steps: Sentences
    # Where the figures come from.
    basis: str = ""

    @property
    def headline(self) -> str:
        return " ".join(paragraph(self.claim, self.sequel))

"""A customer's key in SQL, as it is read in memory: without padding, an address in lower case, or NULL."""

from collections.abc import Iterable
from contextlib import suppress

from rulemine.core.text import BLANK_WORDS, fold
from rulemine.sql.dialects import fill, literal, render, verbatim
from rulemine.table.columns.key_case import E_MAIL
from rulemine.table.sources.engines.relation import Field, Relation, cast

# Blank among numbers, and values among other text.
_NO_NUMBER = ("na", "n.a.", "nd", "n/d", "none", "nil", "<na>", "(blank)", "(null)", "\\n", "?", ".")


def key_value(relation: Relation, field: Field, blanks: Iterable[str] = ()) -> str:
    """`blanks` are the values that the analyst called blank."""
    if field.storage == "text":
        words = list(map(fold, blanks))
        return folded(
            relation, field, [*words, *_NO_NUMBER] if _holds_numbers(relation, field, words) else words
        )
    known = [f"{field.value} IS NOT NULL"]
    for blank in blanks if field.is_numeric else ():
        with suppress(ValueError):
            known.append(
                f"{field.value} <> {render(literal(float(blank), relation.dialect), relation.dialect)}"
            )
    # The cell, since a long key has more digits than a double holds.
    return f"CASE WHEN {' AND '.join(known)} THEN {field.cell} END"


def folded(relation: Relation, field: Field, blanks: Iterable[str] = ()) -> str:
    """Good enough to tell keys apart, and many times faster than folding every kind of padding."""
    dialect = relation.dialect
    cell, words = cast(field.cell, "text", dialect), sorted({*BLANK_WORDS, *blanks})
    # Most cells need no folding, and this shows it at a fraction of the cost.
    is_plain = (
        f"LENGTH({cell}) > {max(map(len, words))} AND {cell} NOT LIKE '%@%' "
        f"AND ASCII({cell}) BETWEEN 33 AND 126 AND ASCII(RIGHT({cell}, 1)) BETWEEN 33 AND 126"
    )
    text, listed = f"TRIM({cell})", ", ".join(render(literal(word, dialect), dialect) for word in words)
    return (
        f"CASE WHEN {is_plain} THEN {cell} WHEN LOWER({text}) IN ({listed}) THEN NULL "
        f"WHEN {text} LIKE '{E_MAIL}' THEN LOWER({text}) ELSE {text} END"
    )


def _holds_numbers(relation: Relation, field: Field, blanks: Iterable[str]) -> bool:
    number = render(
        fill(relation.dialect.number, verbatim(f"({field.cell})"), relation.dialect), relation.dialect
    )
    words = relation.where(
        f"{folded(relation, field, [*blanks, *_NO_NUMBER])} IS NOT NULL AND ({number}) IS NULL"
    )
    return not relation.ask(words.select({"found": "1"}) + " LIMIT 1")

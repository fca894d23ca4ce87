"""What the name of a column of dates says about them."""

import re

from rulemine.table.columns.identifiers import spaced

# Dates that lay ahead when the table was made. In an old table only the name shows it.
_LOOKS_AHEAD = re.compile(
    r"\b(ends?|ending|expir\w*|due|renew(s|al)?|next|until|deadline|maturity|cancel\w*|churn\w*"
    r"|fim|t[eé]rmino|vencimento|validade|renova[cç][aã]o|pr[oó]xim[oa])\b"
)
_LOOKS_BACK = re.compile(r"\b(last|previous|[uú]ltim[oa])\b")
_BIRTH = re.compile(r"birth|\b(dob|d o b|born|nasc|nascimento|nacimiento)\b")


def may_date_rows(name: str) -> bool:
    """Whether a column may say when its rows were recorded. A last order, a birth or an end does not."""
    return not any(words.search(spaced(name)) for words in (_LOOKS_BACK, _LOOKS_AHEAD, _BIRTH))


def is_named_ahead(name: str) -> bool:
    return bool(_LOOKS_AHEAD.search(spaced(name))) and not _LOOKS_BACK.search(spaced(name))


def is_named_birth(name: str) -> bool:
    return bool(_BIRTH.search(spaced(name)))

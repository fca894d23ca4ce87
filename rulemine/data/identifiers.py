"""Columns that tell rows apart and group nothing: keys, names and free text."""

import re
from dataclasses import replace

import numpy as np

from rulemine.core.notices import Notice, translatable
from rulemine.core.table import Column, NumberColumn, TextColumn
from rulemine.core.text import fold
from rulemine.data.header import UNNAMED

_NEARLY_UNIQUE = 0.9
# In fewer rows, an ordinary column can be unique, or a sequence, by chance.
_FEWEST_TEXTS, _FEWEST_NUMBERS = 10, 30
_PERSON = (
    "customer|cust|client|cliente|user|usuario|usuário|member|account|conta|subscriber|contact|lead|person"
)
_KEY = "id|key|uuid|guid|code|cod|codigo|código|no|nr|num|number|numero|número|ref"
# Matched against a name's words, joined by spaces.
_NAMES_A_PERSON = re.compile(rf"id|cpf|cnpj|ssn|({_PERSON}) ?({_KEY})|({_KEY}) ?(d[aeo] )?({_PERSON})")
_NAMES_A_KEY = re.compile(
    r"(id|cod|codigo|código) .*|(.* )?(id|key|uuid|guid|code|no|nr|ref|cpf|cnpj|phone|telefone|celular|matr[ií]cula)"
    r"|(row|order|invoice|policy|phone|card|ticket|record|serial) ?(id|number|num)|index|row|codigo|código"
)
_NAMES_A_TIME = {"time", "timestamp", "date", "at", "ts", "epoch", "created", "updated"}


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def mark_id(column: Column) -> Column:
    """The column, with the kind "id" if it is one."""
    if isinstance(column, NumberColumn):
        return replace(column, kind="id") if column.kind == "number" and _is_number_key(column) else column
    rows, distinct = len(column.codes), len(column.labels)
    if distinct < _FEWEST_TEXTS and not _named_as_key(column.name):
        return column
    filled = rows - np.count_nonzero(column.blanks)
    words = np.mean([len(label.split()) for label in column.labels[:: distinct // 500 + 1]] or [0])
    is_prose = words >= 5 and distinct >= _FEWEST_TEXTS and distinct >= 0.5 * filled
    if (
        is_prose
        or _key_by_name(column.name, distinct, filled)
        or distinct >= max(_NEARLY_UNIQUE * filled, _FEWEST_TEXTS)
    ):
        return replace(column, kind="id", free_text=bool(words >= 4))
    return column


def repeated_ids(columns: list[Column], chosen: str | None) -> list[Notice]:
    """A warning if the key repeats: the one chosen, else one named for a customer, else the likeliest."""
    keys = [column for column in columns if column.kind == "id" and _may_be_key(column)]
    keys = (
        [column for column in columns if column.name == chosen]
        or [column for column in keys if _NAMES_A_PERSON.fullmatch(" ".join(words_of(column.name)))]
        or [column for column in keys if _named_as_key(column.name)]
        or keys
    )
    found = []
    for key in keys:
        values = key.ordered if isinstance(key, NumberColumn) else np.sort(key.codes[key.codes >= 0])
        repeats = values[1:][values[1:] == values[:-1]]
        if not len(repeats):
            return []
        example = f"{repeats[0]:.16g}" if isinstance(key, NumberColumn) else key.labels[int(repeats[0])]
        found.append((len(repeats), key.name, example))
    template = translatable(
        "Rows that repeat an earlier id in '{column}': {count}, such as '{example}'. "
        "Each row counts as a separate case, so the rules may look surer than they are."
    )
    return [
        Notice("repeated_ids", template, {"count": count, "example": example[:40]}, name)
        for count, name, example in sorted(found)[:1]
    ]


def _may_be_key(column: Column) -> bool:
    """Two people can share a name, so text with spaces is no key unless its column is named as one."""
    has_spaces = isinstance(column, TextColumn) and any(" " in label for label in column.labels[:100])
    return not has_spaces or _named_as_key(column.name)


def _named_as_key(name: str) -> bool:
    words = " ".join(words_of(name))
    return bool(_NAMES_A_KEY.fullmatch(words) or _NAMES_A_PERSON.fullmatch(words) or UNNAMED.fullmatch(name))


def _key_by_name(name: str, distinct: int, filled: int) -> bool:
    """A store_id with a few values groups rows; a customer_id is a key even when customers come back."""
    if _NAMES_A_PERSON.fullmatch(" ".join(words_of(name))) and distinct >= min(20, 0.5 * filled):
        return distinct > 1
    return _named_as_key(name) and distinct > 1 and distinct >= _NEARLY_UNIQUE * filled


def _is_number_key(column: NumberColumn) -> bool:
    if (column.values[:100] % 1 > 0).any():
        return False
    ordered = column.ordered
    if len(ordered) < 2 or ordered[0] < 0:
        return False
    filled, distinct = len(ordered), 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))
    low, high = ordered[0], ordered[-1]
    is_key = _key_by_name(column.name, distinct, filled)
    if not is_key and filled >= _FEWEST_NUMBERS and distinct >= 0.98 * filled:
        # Chance would repeat some values of a measurement that filled a third of its range.
        is_sequence = high - low < (3 if distinct >= 500 else 1.1) * distinct
        # Phone, card and tax numbers all have the same many digits. So do Unix times.
        is_long = low >= 1e9 and len(f"{low:.0f}") == len(f"{high:.0f}")
        is_key = is_sequence or (is_long and not _NAMES_A_TIME & set(words_of(column.name)))
    return is_key and bool((ordered == np.floor(ordered)).all())

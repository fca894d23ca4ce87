"""The sheet of a list's workbook that a caller works from: whom to contact, and why. It has no controls."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from rulemine.core.model import Model
from rulemine.core.text import fold
from rulemine.deliver.table_workbook import FrontSheet
from rulemine.outcomes import task_of
from rulemine.scoring.contact_list import ContactList
from rulemine.scoring.profiles import unlisted_share
from rulemine.table.columns.identifiers import plain_words
from rulemine.wording.phrasebook import Phrasebook

_DETAILS = re.compile(
    r"name\b|phone|mail\b|\b(nome|sobrenome|nombre|tel\w*|fone|mobile|cell|celular|whatsapp|msisdn|company|"
    r"empresa|address|street|endereco)\b"
)
_OF_AN_ORDER = re.compile(r"produ[ct]|item|categor|brand|marca|store|loja|seller|vendedor|campa[in]")
_MOST_DETAILS = 6


def is_detail(name: str) -> bool:
    """Return whether a column is named for who a customer is, or for how to reach them."""
    return bool(_DETAILS.search(words := plain_words(name))) and not _OF_AN_ORDER.search(words)


def callers_sheet(contacts: ContactList, key: str | None, model: Model, phrasebook: Phrasebook) -> FrontSheet:
    """Return the contacts in rank order, under headings in the phrasebook's language."""
    added, say = contacts.added, phrasebook.language.say
    target, words = model.target, phrasebook.for_model(model)
    outcome = words.column(target.column)
    if target.positive is not None:
        outcome += f": {words.value(target.column, target.classes[target.positive])}"
    heading, shown = task_of(target).score_label
    columns = [
        (say("Rank"), added["rank"], None),
        *((name, contacts.cells[name], None) for name in _details(contacts.cells.column_names, key, model)),
        (say("Group number"), pa.array(contacts.group_numbers, pa.int64()), None),
        (say(heading, outcome=outcome), added["score"], shown),
        *([(say("Expected value"), added["expected_value"], "#,##0.00")] if contacts.value_column else []),
        *([(say("Version"), added["arm"], None)] if "arm" in added.column_names else []),
        (say("Reason"), added["reason"], None),
    ]
    headings, cells, formats = zip(*columns, strict=True)
    table = pa.table(list(cells), names=list(headings)).filter(pc.equal(added["group"], "contact"))
    return FrontSheet(say("To contact"), table, formats)


def _details(names: Sequence[str], key: str | None, model: Model) -> list[str]:
    """Return the columns that say who a customer is and how to reach them, with the key first."""
    # A column of phone numbers is learned from when many of its cells say "none".
    used = (each for each in model.columns if each.reason is None)
    learned = {fold(each.name) for each in used if each.kind != "category" or unlisted_share(each) < 0.05}
    others = [name for name in names if name != key and fold(name) != fold(model.target.column)]
    named = [name for name in others if fold(name) not in learned and is_detail(name)]
    # A phone number may go by any name, but the model has no use for it.
    described = {fold(each.name) for each in model.columns if each.kind != "id"}
    unnamed = [name for name in others if fold(name) not in described]
    chosen = list(dict.fromkeys([*named, *unnamed]))[: max(_MOST_DETAILS, len(named))]
    return [*([key] if key else []), *(name for name in others if name in chosen)] or others[:_MOST_DETAILS]

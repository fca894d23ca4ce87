"""Who has asked not to be contacted, or has died: found from columns' names and values."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.core.orders import OrderRecipe
from rulemine.core.table import Mask
from rulemine.core.text import BLANK_WORDS, fold
from rulemine.deliver.formatting import as_text, joined_bytes
from rulemine.scoring.barring import Cause
from rulemine.scoring.keys import is_among, key_hashes, whole_row_hashes
from rulemine.table.columns.answers import says_yes
from rulemine.table.columns.cells import is_text, mask
from rulemine.table.columns.identifiers import plain_words, spaced

_CONTACT = (
    r"(contact|call|phone|e ?mail|mail|sms|text|whatsapp|market|promo|solicit|communic|"
    r"contat|liga|envi|receb|comunic|oferta|llam)\w*"
)
_MAY = r"can|ok|allow(s|ed)?|accepts?|agreed?|aceita|acepta|autoriz\w+|permite|pode|deseja|recebe"
_CONSENT = (
    r"opt(ed)? ?in|consent\w*|lgpd|gdpr|(contact|call|market|e?mail)able|"
    rf"({_MAY}|subscribed)( to| de| para)? ?{_CONTACT}"
)
# These are searched for in a name's words.
_REFUSING_NAME = re.compile(
    r"\b(unsub(s|scri\w+)?|opt(ed)? ?outs?|dnc|suppress(ed|ions?)|(black|block) ?list(ed)?|"
    rf"(do ?not|don ?t) ?{_CONTACT}|nao ?(ligar|contac?tar|enviar|perturb\w+)|lista negra|descadastr\w+|"
    r"deceased|died|death|falec\w+|fallecid[oa]|obito|"
    rf"(no|not|nao|sem) ({_CONSENT})|({_CONSENT}) (withdrawn|revoked|denied|refused|revogado|negado))\b"
    r"|^(is )?(dead|dnd|do ?not ?disturb|no (contact|call|mail|marketing|llamar))$"
)
_CONSENTING_NAME = re.compile(rf"\b({_CONSENT}|{_CONTACT} (ok|allowed|subscribed|permission|permitid[oa]))\b")
# A name with one of these gives no one's answer, or the answer to another question than contact.
_ASIDE = re.compile(
    r"\b(link|url|token|rate|score|risk|prob\w*|p|days|months|since|count|check\w*|cookies?|version|level|id|"
    r"benefit|taxa|dias|meses|paperless|auto ?(pay|renew)\w*|billing|overdraft|insurance|beta|fatura|"
    r"debito)\b"
)
# The way in which someone refused shows that they did. The way in which they were asked shows nothing.
_HOW = re.compile(r"\b(source|channel|method|type|canal|origem|tipo)\b")
# Searched for in the cells of any text column, notes included.
_OUT = r"unsubscribed|opted[ _-]?out|deceased|descadastrad[oa]|falecid[oa]|faleceu|fallecid[oa]"
_REFUSING_CELL = (
    rf"(?i)(^|[^\pL@./])({_OUT}|(do[ _-]?not|don['’]?t|not to)[ _-]?(call|contact|e?-?mail|text|solicit)|"
    r"n[aã]o[ _-](ligar|contatar|contactar)|no llamar|consent[ _](withdrawn|revoked))($|[^\pL@])|"
    r"^\s*(dnc|dnd|unsub(scribe)?|opt[ _-]?out|suppressed|blacklisted|do not disturb|"
    r"n[aã]o (me )?perturbe|[oó]bito)\s*$"
)
_DENIED_CELL = rf"(?i)(^|\PL)(not|never|n[aã]o)[ _-]({_OUT})"
_UNREFUSED = r"subscribed|opt(ed)? ?in|alive|living|allow(ed)?|inscrit[oa]|viv[oa]"
_WILLING = (
    rf"{_UNREFUSED}|active|ok|granted|given|consent(ed)?|accepted|agreed|(ativ|aceit|autorizad|concedid)[oa]"
)
_UNWILLING = re.compile(
    r"\b(not?|nao|sem|declined|denied|refused|withdrawn|revoked|(neg|recus|revog)ad[oa])\b"
)
_NOTHING = BLANK_WORDS | {"na", "none", "never", "unknown", "not set", "?", "nat", "0000-00-00"}


def tells_consent(name: str) -> bool:
    """Return whether a column's name says that it holds customers' consent, or their refusal."""
    words = plain_words(name)
    consents = _CONSENTING_NAME.search(words) and not _HOW.search(words)
    return not _ASIDE.search(words) and bool(consents or _REFUSING_NAME.search(words))


def opted_out_lines(cells: pa.Table, recipe: OrderRecipe) -> dict[Cause, Mask]:
    """Return the lines of an order log that have opted out, or may have, by each column that says so."""
    # A door sign may be called "Do not disturb".
    found = opted_out(cells.select([n for n in cells.column_names if fold(n) != fold(recipe.product or "")]))
    own, fields = {fold(name): name for name in cells.column_names}, recipe.order_fields
    if not fields or not all(fold(each) in own for each in fields.keys):
        return found
    keys = cells.select([own[fold(each)] for each in fields.keys])
    for cause in (each for each in found if fold(each.column or "") in map(fold, fields.columns)):
        # A blank withholds no consent if another line of its order has the answer.
        orders, is_filled = whole_row_hashes(keys, 0), key_hashes(cells[cause.column])[1]
        has_answer = key_hashes(keys[0])[1] & is_among(orders, orders[is_filled])
        found[cause] = found[cause] & (is_filled | ~has_answer)
    return found


def opted_out(cells: pa.Table, outcome: str = "") -> dict[Cause, Mask]:
    """Return the rows that have opted out, or may have, by each column that says so of any.

    Where the `outcome` is to opt in, those who have not yet are the very audience.
    """
    found = {}
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        is_named, refuses = tells_consent(name), bool(_REFUSING_NAME.search(plain_words(name)))
        is_the_goal = is_named and not refuses and spaced(name) == spaced(outcome)
        if is_the_goal or not (is_named or _has_words(column)):
            continue
        text = as_text(column)
        values = pc.unique(text)
        out = values.filter(pc.match_substring_regex(values, _REFUSING_CELL))
        denied = out.filter(pc.match_substring_regex(out, _DENIED_CELL)).to_pylist()
        says: dict[str, bool | None] = dict.fromkeys(out.to_pylist(), True)
        if is_named:
            says = {each: _says_out(each, refuses) for each in values.to_pylist()} | says
        elif len(values) < 10 and any(each.lower().endswith("subscribed") for each in values.to_pylist()):
            # Mailchimp's status for an address that bounced.
            says |= dict.fromkeys(("cleaned", "Cleaned", "CLEANED"), True)
        says |= dict.fromkeys(denied, False)
        for verdict in (True, None):
            if chosen := [each for each in says if says[each] is verdict]:
                cause = Cause("opt_out", name, unclear=None if verdict else min(chosen))
                found[cause] = mask(pc.is_in(text, pa.array(chosen, text.type)))
    return found


def _has_words(column: pa.ChunkedArray) -> bool:
    """Return whether there may be a word. A CSV's numbers and ids are text too, and far more varied."""
    pieces = (joined_bytes(chunk) for chunk in as_text(column).chunks) if is_text(column) else ()
    letters = (np.frombuffer(piece, np.uint8) >= ord("A") for piece in pieces)
    return any((each[2:] & each[1:-1] & each[:-2]).any() for each in letters)


def _says_out(cell: str, refuses: bool) -> bool | None:
    """Any mark is a refusal, such as its date or its reason, and only a yes is consent. None is unclear."""
    word, words = cell.strip().lower(), plain_words(cell)
    if word in _NOTHING or says_yes(word) is False:
        return not refuses
    if says_yes(word) or word == "x" or re.match(r"\d+[-/.]\d+[-/.]\d+", word):
        return refuses
    if re.fullmatch(_UNREFUSED if refuses else f"{_WILLING}|confirmed|all", words):
        return False
    is_clear = _UNWILLING.search(words) or (refuses and not re.search(rf"\b({_WILLING})\b", words))
    return True if is_clear else None

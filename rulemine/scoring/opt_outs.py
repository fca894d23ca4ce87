"""Who has asked not to be contacted, or has died: found from columns' names and values."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from rulemine.core.table import Mask
from rulemine.core.text import BLANK_WORDS
from rulemine.export.formatting import as_text
from rulemine.schema.answers import NO, YES
from rulemine.schema.cells import is_text, mask
from rulemine.schema.identifiers import spaced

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
    r"\b(link|url|token|rate|score|risk|prob\w*|p|days|months|since|count|check\w*|cookies?|source|channel|"
    r"method|version|type|level|benefit|id|taxa|dias|meses|canal|origem|tipo|"
    r"paperless|auto ?(pay|renew)\w*|billing|overdraft|insurance|beta|fatura|debito)\b"
)
# Searched for in the cells of any text column, notes included.
_OUT = r"unsubscribed|opted[ _-]?out|deceased|descadastrad[oa]|falecid[oa]|faleceu|fallecid[oa]"
_REFUSING_CELL = (
    rf"(?i)(^|[^\pL@./])({_OUT}|(do[ _-]?not|don['’]?t|not to)[ _-]?(call|contact|e?-?mail|text|solicit)|"
    r"n[aã]o[ _-](ligar|contatar|contactar)|no llamar|consent[ _](withdrawn|revoked))($|[^\pL@])|"
    r"^\s*(dnc|dnd|unsub(scribe)?|opt[ _-]?out|suppressed|blacklisted|do not disturb|"
    r"n[aã]o (me )?perturbe|[oó]bito)\s*$"
)
_DENIED_CELL = rf"(?i)(^|\PL)(not|never|n[aã]o)[ _-]({_OUT})"
_WILLING = re.compile(
    r"subscribed|opt(ed)? ?in|active|alive|living|ok|granted|given|consent(ed)?|accepted|agreed|allow(ed)?|"
    r"confirmed|all|ativ[oa]|inscrit[oa]|viv[oa]|aceit[oa]|autorizad[oa]|concedid[oa]"
)
_NOTHING = BLANK_WORDS | {"na", "none", "never", "unknown", "?", "nat", "0000-00-00"}
_A_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+")


def plain_words(text: str) -> str:
    """Return a name's words in lower case and without accents, joined by spaces."""
    return "".join(c for c in unicodedata.normalize("NFD", spaced(text)) if not unicodedata.combining(c))


def tells_consent(name: str) -> bool:
    """Return whether a column's name says that it holds customers' consent, or their refusal."""
    words = plain_words(name)
    return not _ASIDE.search(words) and bool(_REFUSING_NAME.search(words) or _CONSENTING_NAME.search(words))


def opted_out(cells: pa.Table, outcome: str) -> dict[str, Mask]:
    """Return the rows that have opted out, by the name of each column that says so of any.

    Where the `outcome` is to opt in, those who have not yet are the very audience.
    """
    found = {}
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        is_named, refuses = tells_consent(name), bool(_REFUSING_NAME.search(plain_words(name)))
        if not (is_named or is_text(column)) or (spaced(name) == spaced(outcome) and is_named > refuses):
            continue
        text = as_text(column)
        values = pc.unique(text)
        if is_named:
            out = pa.array([_says_out(each, refuses) for each in values.to_pylist()], pa.bool_())
        else:
            out = pc.match_substring_regex(values, _REFUSING_CELL)
        values = values.filter(out)
        values = values.filter(pc.invert(pc.match_substring_regex(values, _DENIED_CELL)))
        if len(values):
            found[name] = mask(pc.is_in(text, values))
    return found


def _says_out(cell: str, refuses: bool) -> bool:
    """Any mark counts as a refusal, such as its date or its reason. Only a clear yes counts as consent."""
    word = cell.strip().lower().removesuffix(".0")
    if _WILLING.fullmatch(plain_words(word)):
        return False
    if refuses:
        return word not in NO and word not in _NOTHING
    return word not in YES and word != "x" and (word in _NOTHING or not _A_DATE.match(word))

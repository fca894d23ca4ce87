"""Lines that are on an invoice and are no product: postage, bags, discounts and fees."""

import re

from rulemine.table.columns.identifiers import plain_words

# English and Portuguese, as plain words. A name that has one of these is a charge only if each other word
# qualifies it: "next day delivery" is one, and "delivery van" and "jumbo bag" are not.
_CHARGE = (
    r"post(age)?|p p|ship(ping)?|delivery|freight|carriage|handling|charges?|tax(es)?|vat|tips?|gratuity|"
    r"discounts?|coupons?|vouchers?|promo|commission|rounding|adjust(ment)?|manual|deposit|packaging|"
    r"gift ?wrap(ping)?|(carrier|shopping|plastic|paper) bags?|^bag|envio|entrega|portes|sedex|correios|"
    r"taxas?|tarifas?|impostos?|gorjeta|descontos?|cupom|cupons|ajuste|acrescimo|arredondamento|"
    r"sacolas?|embalagem|juros"
)
_QUALIFIER = (
    r"standard|express|expedited|priority|economy|next|same|days?|free|flat|rate|international|domestic|local|"
    r"home|ground|tracked|protection|insurance|ups|dhl|fedex|usps|dpd|royal|mail|uk|eu|us|dotcom|online|bank|card|"
    r"service|sales|packing|costs?|code|order|staff|loyalty|bottle|bad|debt|small|large|and|off|for|life|p|"
    r"[a-z]*\d+(p|x\d+)?|d[aeo]|e|para|gratis|express[oa]|padrao|normal|rapida|motoboy|pac|cartao|presente|papel|"
    r"servico|plasticas?|custo"
)
_ANY = rf"({_CHARGE}|{_QUALIFIER})"
_ALL_ABOUT_A_CHARGE = re.compile(rf"(?=.*\b({_CHARGE})\b){_ANY}( {_ANY})*")
# These are charges whatever else the name says.
_SURELY = re.compile(
    r"\b(fees?|surcharge|shipping|discount)$|\bpostage\b(?! stamp)|"
    r"^(frete|desconto|taxa de|cupom|coupon|(discount|promo) code|shipping (protection|insurance)|\d+ off$)"
    r"\b"
)
# A zone or a carrier may follow, as in "Delivery - Zone 2".
_WITH_A_PLACE = re.compile(
    r"(?i)(delivery|shipping|carriage|freight|entrega|envio)\s*(\s[-–]|[:(]|zon[ae]\b)"
)


def is_charge(name: str) -> bool:
    words = plain_words(name[:100])
    return bool(_SURELY.search(words) or _WITH_A_PLACE.match(name) or _ALL_ABOUT_A_CHARGE.fullmatch(words))

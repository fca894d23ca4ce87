"""The report on baskets: the few findings, a map, the offers' check and the rules."""

from collections.abc import Sequence
from dataclasses import replace

from rulemine.core.options import Options
from rulemine.core.text import printable
from rulemine.core.version import VERSION
from rulemine.core.warnings import translatable
from rulemine.document.axis import axis
from rulemine.document.blocks import (
    Bar,
    Bars,
    Block,
    Cell,
    Diagram,
    Document,
    Entry,
    Opening,
    Panel,
    Section,
    Table,
    Text,
)
from rulemine.document.diagram.boxes import Box, Edge, Graph
from rulemine.learn.associations import MOST_PAIRS
from rulemine.questions.baskets.findings import BasketRule, Finding, links
from rulemine.questions.baskets.results import BasketReport
from rulemine.wording.column_names import elided
from rulemine.wording.phrasebook import Phrasebook

_ON_PAGE_1, _IN_THE_APPENDIX = 7, 25
# How many products the map has on a page, and on a slide.
_ON_THE_MAP = 26, 12
_OTHERS_NAMED, _LONGEST_NAME = 2, 42
_VERDICTS = {
    "solid": translatable("solid"),
    "tentative": translatable("not yet confirmed"),
    "unchecked": translatable("unchecked"),
}
_BETTER = translatable(
    "Offer each customer what similar ones bought. In a test on past orders, those who tried something new "
    "bought {own} of such picks unprompted, against {baseline} of best sellers."
)
_NO_BETTER = translatable(
    "Offer the best sellers. In a test on past orders, personal picks did no better: {own} were bought "
    "unprompted, against {baseline}."
)
_GLOSSARY = {
    translatable("Support"): translatable("The share of all baskets that hold all of the rule's products."),
    translatable("Confidence"): translatable(
        "Of the baskets with the first product, the share that hold the other."
    ),
    translatable("Lift"): translatable(
        "The confidence, divided by the other product's share of all baskets."
    ),
    translatable("Adjusted lift"): translatable(
        "The same, against baskets of the same size. Large ones hold more of everything."
    ),
    translatable("Extra baskets"): translatable(
        "Those beyond what size explains. The four most frequent buyers count only as much as the fifth."
    ),
    translatable("Extra sales"): translatable(
        "The extra baskets, times what a line of the other product usually comes to."
    ),
    translatable("Verdict"): translatable(
        "A solid rule is in at least {n} baskets, of five customers or more. A log with no real link has "
        "one at most 1 time in 20."
    ),
}


def basket_report(report: BasketReport, phrasebook: Phrasebook, options: Options) -> Document:
    """Return the report. Only a workbook gets the table of every rule."""
    pages, language = _Pages(report, phrasebook, options.currency), phrasebook.language
    say, opening = language.say, pages.opening()
    sections = [*filter(None, (pages.map(), pages.further(), pages.offers())), pages.appendix()]
    sheets = []
    if "xlsx" in options.formats:
        texts = (opening.headline, *opening.lead, opening.basis, *opening.steps, *opening.warnings)
        summary: list[Block] = [*map(Text, texts), pages.findings_table(report.findings, in_full=True)]
        sheets = [
            Section("", say("Summary"), "", summary),
            Section("", say("Rules"), "", [pages.rules_table(report.rules, in_full=True)]),
            Section("", say("Notes"), "", pages.notes()),
        ]
    facts = {say("Baskets"): pages.count(report.baskets)}
    title = say("What sells together")
    return Document(title, report.table, report.created, language, opening, sections, sheets, facts=facts)


class _Pages:
    def __init__(self, report: BasketReport, phrasebook: Phrasebook, currency: str | None) -> None:
        self._report, self._phrasebook, self._currency = report, phrasebook, currency
        self._language, self.say = phrasebook.language, phrasebook.language.say
        self._links = links(report.rules)

    def opening(self) -> Opening:
        say, report, found = self.say, self._report, self._report.findings[:_ON_PAGE_1]
        # The other warnings are about reading the log, and wait for the appendix.
        urgent = [each for each in report.warnings if each.code == "unmatched_keys" or each.remark]
        opening = Opening(
            say("No products sell together more often than chance explains."),
            lead=[
                say("Large baskets hold more of everything. Once that is allowed for, no link was confirmed.")
            ],
            steps=self._offer_advice(),
            basis=self._basis(),
            steps_title=say("What to do next"),
            warnings=[printable(replace(each, advice=None).worded(say, str)) for each in urgent],
        )
        if report.is_too_small:
            shown: list[Block] = [self.rules_table(self._links[:_ON_PAGE_1])] if self._links else []
            return replace(
                opening, claim=say("There are too few baskets to confirm any link."), lead=(), blocks=shown
            )
        if not found:
            return opening
        rule, percent = found[0].rule, self._language.percent
        ranked = say("The findings are ranked by extra baskets.")
        if rule.extra_amount is not None:
            ranked = say("The findings are ranked by extra sales.")
        means = say(
            "Extra means beyond what baskets of the same size hold. It happens already, and is no forecast."
        )
        if any(each.others for each in found):
            means += " " + say("A set has the figures of its first pair.")
        return replace(
            opening,
            claim=say(
                "{share} of baskets with {first} also hold {then}.",
                share=percent(rule.confidence),
                **self._pair(rule),
            ),
            sequel=say("By chance, {share} would.", share=percent(rule.expected / rule.rows)),
            lead=[f"{ranked} {means}"],
            steps=[*self._shop_advice(found), *opening.steps],
            blocks=[Panel(say("The findings that matter most"), [self.findings_table(found)])],
        )

    def map(self) -> Section | None:
        if not self._report.findings:
            return None
        headline = self.say(
            "A line joins products that sell together. The thicker it is, the more extra baskets they share."
        )
        page, slide = map(self._network, _ON_THE_MAP)
        diagram = Diagram(page, headline, wide=slide, file_name="map")
        return Section("map", self.say("What goes with what"), headline, [diagram])

    def _network(self, room: int) -> Graph:
        """Return the graph of as many findings as there is room for."""
        groups: list[set[str]] = []
        for finding in self._report.findings:
            if len((shown := set(finding.products[: 2 + _OTHERS_NAMED])).union(*groups)) <= room:
                groups.append(shown)
        keys = {name: f"n{place}" for place, name in enumerate(sorted(set().union(*groups)))}
        # Lines between the findings would hide them.
        drawn = [x for x in self._links if x.is_solid and any(each >= {*x.products} for each in groups)]
        most = max(each.extra_baskets for each in drawn)
        edges = [
            Edge(keys[x.antecedent[0]], keys[x.consequent], x.extra_baskets / most, "accent") for x in drawn
        ]
        return Graph.network({key: Box(self._short(name), shade=0.1) for name, key in keys.items()}, edges)

    def further(self) -> Section | None:
        say, report, blocks = self.say, self._report, list[Block]()
        if later := report.findings[_ON_PAGE_1:]:
            blocks.append(self.findings_table(later, _ON_PAGE_1))
        if triples := [Finding(x, ()) for x in report.rules if x.is_solid and len(x.antecedent) > 1]:
            about = say("These two products together bring another more often than either does alone.")
            table = self.findings_table(triples[:_ON_PAGE_1], None)
            blocks.append(Panel(say("When it takes two"), [table], headline=about))
        return Section("further", say("Further findings"), "", blocks, "short") if blocks else None

    def offers(self) -> Section | None:
        if not (check := self._report.check):
            return None
        say = self.say
        bars = [
            Bar(say("Personal offers"), self._share(check.precision, 1)),
            Bar(say("Best sellers"), self._share(check.best_sellers, 1), tone="low"),
        ]
        scale = axis([check.precision, check.best_sellers], self._language.percent_tick)
        how = say(
            "From what similar customers had bought before the last {days} days, five new products "
            "were chosen for each. They were checked on the {n} customers who bought something new in those "
            "days. Nobody was sent them, so only a campaign with a control group can show what sending adds.",
            days=check.days,
            n=check.customers,
        )
        chart = Bars(scale, bars, say("Offered products that were then bought"), has_key=False)
        return Section("offers", say("Offers"), self._offer_advice()[0], [chart, Text(how, "note")], "short")

    def appendix(self) -> Section:
        say, blocks = self.say, self.notes()
        if self._links:
            whole = say("The workbook and rules.csv have every rule: {n}.", n=len(self._report.rules))
            if len(self._links) == MOST_PAIRS:
                whole += " " + say("Only the {n} strongest pairs were kept.", n=MOST_PAIRS)
            table = self.rules_table(self._links[:_IN_THE_APPENDIX])
            blocks.insert(0, Panel(say("The strongest rules"), [Text(whole, "caption"), table]))
        return Section("basket_appendix", say("Appendix"), "", blocks, "follows", on_slides=False)

    def notes(self) -> list[Block]:
        say, report = self.say, self._report
        terms = [(say(term), say(meaning, n=report.fewest)) for term, meaning in _GLOSSARY.items()]
        blocks: list[Block] = [Panel(say("Glossary"), [Table([], terms, words=(0, 1))])]
        if warnings := [Text(f"{printable(x.worded(say, str))} ({x.code})", "item") for x in report.warnings]:
            blocks.insert(0, Panel(say("Warnings"), warnings))
        return [*blocks, Text(f"rulemine {VERSION}", "note")]

    def rules_table(self, rules: Sequence[BasketRule], in_full: bool = False) -> Table:
        say, number, rows = self.say, self._language.number, []
        for rule in rules:
            row: dict[str, Entry] = {
                say("If"): " + ".join(map(self._name, rule.antecedent)),
                say("Then"): self._name(rule.consequent),
                say("Verdict"): say(_VERDICTS[rule.verdict]),
                say("Baskets"): self.count(rule.hits),
                say("Support"): self._share(rule.support, 2),
                say("Confidence"): self._share(rule.confidence),
                say("Lift"): Cell(rule.lift, number(rule.lift, 1)),
                say("Adjusted lift"): Cell(rule.adjusted_lift, number(rule.adjusted_lift, 1)),
            }
            if in_full:
                row |= {say("Customers"): rule.customers, **self._extras(rule), "id": rule.id}
            rows.append(row)
        return Table.of(rows, words=range(3))

    def findings_table(
        self, found: Sequence[Finding], skipped: int | None = 0, in_full: bool = False
    ) -> Table:
        """Return the findings, numbered after those that are `skipped`, unless that is None."""
        say, rows = self.say, []
        for finding in found:
            rule, name = finding.rule, self._name if in_full else self._short
            row: dict[str, Entry] = {
                say("Baskets with"): " + ".join(map(name, rule.antecedent)),
                say("Often also hold"): Cell(text=name(rule.consequent), note=self._others(finding)),
                say("How often"): self._share(rule.confidence),
                say("By chance"): self._share(rule.expected / rule.rows),
            }
            if any(each.others for each in found):
                row[say("Set of")] = len(finding.products) if finding.others else None
            row |= self._extras(rule)
            if in_full:
                row[say("Also in the set")] = "; ".join(map(name, finding.others))
            rows.append(row)
        numbers = () if skipped is None else range(skipped + 1, skipped + len(rows) + 1)
        return Table.of(rows, words=(0, 1), bold=2, badges=[(number, "high") for number in numbers])

    def count(self, count: float) -> Cell:
        return Cell(round(count), self._language.number(count), "count")

    def _extras(self, rule: BasketRule) -> dict[str, Entry]:
        cells: dict[str, Entry] = {self.say("Extra baskets"): self.count(rule.extra_baskets)}
        if (amount := rule.extra_amount) is not None:
            cells[self.say("Extra sales")] = Cell(
                amount, self._language.money(amount, self._currency), "money"
            )
        return cells

    def _others(self, finding: Finding) -> str:
        named = [self._short(each) for each in finding.others[:_OTHERS_NAMED]]
        if more := len(finding.others) - len(named):
            named.append(self.say("{n} more", n=more))
        return self.say("A set with {products}", products=self._language.all_of(named)) if named else ""

    def _shop_advice(self, found: Sequence[Finding]) -> list[str]:
        say, rule = self.say, max((each.rule for each in found), key=lambda each: each.adjusted_lift)
        shown = say(
            "Show each pair side by side. The closest is {first} with {then}, at {times} times chance.",
            times=self._language.number(rule.adjusted_lift, 1),
            **self._pair(rule),
        )
        if any(each.others for each in found):
            return [shown, say("Keep each set in stock together, and try selling it as a bundle.")]
        return [shown, say("Try promoting one product of a pair, with the other at its full price.")]

    def _offer_advice(self) -> list[str]:
        if not (check := self._report.check):
            return []
        own, baseline = (self._language.percent(each, 1) for each in (check.precision, check.best_sellers))
        return [self.say(_BETTER if check.is_better else _NO_BETTER, own=own, baseline=baseline)]

    def _basis(self) -> str:
        say, report, words = self.say, self._report, self._phrasebook
        sentences = [
            say(
                "Based on {baskets} baskets and {products} products.",
                baskets=report.baskets,
                products=report.products,
            ),
            say("The column {column} tells the baskets apart.", column=words.column(report.order))
            if report.order
            else say("A basket is what one customer bought on one day."),
        ]
        if report.period:
            first, last = map(self._language.date, report.period)
            sentences.append(say("The figures cover {first} to {last}.", first=first, last=last))
        if report.where:
            sentences.append(say("Only lines where {filter}.", filter=words.predicate(report.where)))
        if any(each.code == "no_product" for each in report.warnings):
            sentences.append(say("Postage, bags, discounts and fees were left out."))
        if not report.check:
            sentences.append(say("Offers were not checked, which takes dates and customers who come back."))
        return " ".join(sentences)

    def _pair(self, rule: BasketRule) -> dict[str, str]:
        return {"first": self._short(rule.antecedent[0]), "then": self._short(rule.consequent)}

    def _name(self, product: str) -> str:
        return self._phrasebook.value(self._report.model.column, product)

    def _short(self, product: str) -> str:
        return elided(self._name(product), _LONGEST_NAME)

    def _share(self, share: float, digits: int = 0) -> Cell:
        return Cell(share, self._language.percent(share, digits), "percent")

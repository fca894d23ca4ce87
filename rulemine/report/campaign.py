"""The page of a campaign: each arm against the first, each group's two arms, and who gets which version."""

from collections.abc import Sequence
from dataclasses import dataclass

from rulemine.evaluate.evaluation import UNEVEN
from rulemine.evaluate.experiment import Arm, ExperimentResult
from rulemine.evaluate.results import Group
from rulemine.report.blocks import Datum, Sentences, TextTable, capitalised, paragraph
from rulemine.report.charts import Bar, BarChart, axis
from rulemine.report.effects import EffectWording
from rulemine.report.page_fit import MOST_IN_A_CHART, most_telling
from rulemine.report.vocabulary import Vocabulary
from rulemine.tasks.base import Figures


@dataclass(frozen=True)
class CampaignSection:
    title: str
    headline: str
    intro: Sentences
    arms: TextTable
    # Empty where everyone is one group. `table` has a row for each.
    groups_title: str
    groups_caption: Sentences
    groups: Sequence[Group]
    table: TextTable
    # By heading: those who were put off, and which version to send.
    notes: dict[str, Sentences]


class Campaign:
    """One report's experiment, and the sentences that several pages share."""

    def __init__(self, words: Vocabulary, kind: EffectWording, result: ExperimentResult) -> None:
        self.words, self.kind, self.result = words, kind, result
        self.report, self.say = words.report, words.language.say
        self.best, self.deciding = kind.arm(result.best.place), kind.arm(result.deciding.place)
        self.put_off = [group for group in self.report.rules if group.id in result.put_off]

    @classmethod
    def of(cls, words: Vocabulary) -> "Campaign | None":
        result = words.report.experiment
        return cls(words, words.effects, result) if words.effects and result else None

    @property
    def has_groups(self) -> bool:
        """Whether there is more to say than one figure for everyone."""
        is_found = self.report.finding.kind != "none" or self.put_off or self.kind.differs_in_version
        return len(self.report.rules) > 1 and bool(is_found)

    @property
    def has_columns(self) -> bool:
        """Whether the table has anything to make groups of."""
        return any(each.reason is None for each in self.report.model.columns)

    @property
    def helped(self) -> list[Group]:
        """The groups that did better than the rest and, clearly, than their own first arm."""
        return [
            group
            for group in self.report.rules
            if group.standing == "high" and (group.shown.interval or (0, 0))[0] > 0
        ]

    def own_figures(self) -> list[Figures]:
        """Each arm's, in order."""
        pairs = [each.benefit.arms for each in self.result.arms if each.benefit.arms]
        return [pairs[0][0], *(treated for _, treated in pairs)]

    def arms_chart(self) -> BarChart:
        words, kind, figures = self.words, self.kind, self.own_figures()
        rows = sum(each.rows for each in figures)
        bars = [
            Bar(
                kind.arm_title(place),
                Datum.of(each.rate, kind.own),
                size=Datum.of(each.rows / rows, words.share),
                interval=each.interval,
                tone="high"
                if place == self.result.deciding.place and self.result.worked == "helped" and kind.is_judged
                else "low",
            )
            for place, each in enumerate(figures)
        ]
        scale = axis(
            [end for each in figures for end in (each.rate, *(each.interval or ()))], kind.plain.tick
        )
        line = Datum(figures[0].rate, f"{kind.sides[0]}, {kind.own(figures[0].rate)}")
        return BarChart(scale, bars, capitalised(kind.plain.measure()), line)

    def versions(self) -> Sentences:
        """Which version to send. Empty where there is no choice, or no ground for one."""
        say, words, kind = self.say, self.words, self.kind
        if not (kind.has_versions and kind.is_judged):
            return ()
        harmful = [
            say("“{arm}” did harm: {effect}.", arm=kind.arm(arm.place), effect=words.rate(arm.benefit.rate))
            for arm in self.result.arms
            if kind.is_effect and arm.worked == "harmed" and arm is not self.result.deciding
        ]
        exceptions = [
            say(
                "For {groups}, “{arm}” is better.",
                groups=words.numbered([each for each in self.report.rules if each.assigned == place]),
                arm=kind.arm(place),
            )
            for place in sorted(
                {each.assigned or 0 for each in self.report.rules} - {0, kind.experiment.best}
            )
        ]
        no_exception = say("Some group may do better with another version, but none was confirmed.")
        return self._ranking(), *harmful, *(exceptions or [no_exception])

    def _ranking(self) -> str:
        say, result = self.say, self.result
        if result.best_is_clear:
            return say("“{arm}” clearly beat the other versions overall.", arm=self.best)
        if result.leader is result.best:
            return say("“{arm}” did best overall, but its lead could be chance.", arm=self.best)
        names = {"arm": self.best, "other": self.kind.arm(result.leader.place)}
        if result.is_overtaken:
            return say(
                "The rules use “{arm}”, chosen on the rows learned from, but “{other}” is clearly ahead in "
                "this table as a whole.",
                **names,
            )
        return say(
            "The rules use “{arm}”, chosen on the rows learned from. “{other}” is ahead in this table as a "
            "whole, which could be chance.",
            **names,
        )

    def effect_in(self, group: Group) -> str:
        """A group's figure, with its version where that is not the headline's."""
        effect, place = self.words.rate(group.shown.rate), group.assigned or self.result.best.place
        if place == self.result.deciding.place:
            return effect
        return self.say("{effect} with “{arm}”", effect=effect, arm=self.kind.arm(place))

    def harm(self, group: Group) -> str:
        values = {"who": self.words.among(group), "effect": self.effect_in(group)}
        if self.kind.is_effect:
            return self.say("It put off {who}: {effect}.", **values)
        return self.say("It goes the other way among {who}: {effect}.", **values)

    def uneven(self) -> str | None:
        """The question that must stand beside the verdict, where one arm may have lost rows."""
        sizes = self.result.uneven
        return sizes and self.say(UNEVEN, large=sizes[0], small=sizes[1])

    def luck(self) -> str | None:
        """Why the headline's figure is not the one in the table of arms."""
        result, own = self.result, self.own_figures()
        if not result.luck:
            return None
        return self.say(
            "“{arm}” measured {effect}, from {first} to {treated}, but the leader of {n} versions owes part "
            "of its lead to luck.",
            arm=self.deciding,
            effect=self.words.rate(result.deciding.benefit.rate),
            first=self.kind.own(own[0].rate),
            treated=self.kind.own(own[result.deciding.place].rate),
            n=len(result.arms),
        )

    def cause(self) -> str:
        """What may be concluded."""
        if not self.kind.is_random:
            return self.say("The arms were not alike to begin with, so no difference here shows cause.")
        if any(each.code == "unbalanced" and each.remark for each in self.report.warnings):
            return self.say(
                "The arms were not alike. That the campaign made the difference is the analyst's view."
            )
        if not self.kind.is_effect:
            return self.say(
                "Every arm got some version, so this shows which is better, but not whether any of them "
                "beats doing nothing."
            )
        if not self.has_columns:
            return self.say("If the arms were drawn at random, a clear difference is the campaign's doing.")
        return self.say(
            "The arms look alike in the columns used. If they were drawn at random, a clear difference "
            "between them is the campaign's doing."
        )


def campaign_section(campaign: Campaign) -> CampaignSection | None:
    """None where the first page has said it all."""
    words, say, kind, report = campaign.words, campaign.say, campaign.kind, campaign.report
    if not (len(report.rules) > 1 or kind.has_versions or report.comparison):
        return None
    groups = most_telling(report, report.rules, MOST_IN_A_CHART) if len(report.rules) > 1 else []
    notes = {
        say("Put off") if kind.is_effect else say("The other way"): list(
            map(campaign.harm, campaign.put_off)
        ),
        say("Which version"): campaign.versions(),
    }
    is_split, deciding = bool(report.learning and report.holdout), campaign.result.deciding
    return CampaignSection(
        say("The campaign"),
        say(
            "Overall, {subject} is {rate}.",
            subject=kind.subject_of(deciding.place),
            rate=words.rate(campaign.result.expected.rate),
        ),
        paragraph(
            say(
                "Each arm is set against “{first}”, on all {n} {rows}.",
                first=kind.arm_title(0),
                n=words.report.origin.rows,
                rows=words.rows,
            ),
            campaign.luck(),
            campaign.cause(),
        ),
        arms_table(campaign),
        say("Group by group"),
        paragraph(
            say("Rows count the whole table. The other figures come from the rows set aside.")
            if is_split
            else None,
            say("The version is “{arm}”.", arm=campaign.best)
            if kind.has_versions and not kind.differs_in_version
            else None,
            None
            if campaign.has_groups
            else say("None of these groups was confirmed to differ from the rest."),
            say("A verdict sets a group against the other groups, under the same version.")
            if kind.differs_in_version
            else say("A verdict sets a group against the other groups."),
        ),
        groups,
        TextTable.of([_group_row(campaign, group) for group in groups]),
        {heading: sentences for heading, sentences in notes.items() if sentences},
    )


def arms_table(campaign: Campaign) -> TextTable:
    kind, result = campaign.kind, campaign.result
    gaps = [dict.fromkeys(_gap(campaign, result.best), ""), *(_gap(campaign, arm) for arm in result.arms)]
    rows = [_arm_row(campaign, place, own) | gaps[place] for place, own in enumerate(campaign.own_figures())]
    return TextTable.of(rows, [result.deciding.place] if kind.has_versions else [])


def _arm_row(campaign: Campaign, place: int, own: Figures) -> dict[str, str]:
    say, kind = campaign.say, campaign.kind
    return {
        say("Arm"): kind.arm_title(place),
        say("Rows"): campaign.words.figure(own.rows),
        say(kind.plain.heading): kind.own(own.rate),
    }


def _gap(campaign: Campaign, arm: Arm) -> dict[str, str]:
    say, words = campaign.say, campaign.words
    return {
        say(campaign.kind.heading): words.rate(arm.benefit.rate),
        say("Likely range"): words.span(arm.benefit.interval),
        say("Verdict"): say("not confirmed") if arm.verdict == "noise" else words.term(arm.verdict),
    }


def _group_row(campaign: Campaign, group: Group) -> dict[str, str]:
    say, words, kind, shown = campaign.say, campaign.words, campaign.kind, group.shown
    rule = ": ".join(paragraph(words.label(group), capitalised(words.who(group))))
    first, treated = [kind.own(each.rate) for each in shown.arms] if shown.arms else [kind.own(None)] * 2
    return {
        say("Group"): " → ".join(paragraph(rule, kind.counted_class(group))),
        say("Rows"): words.figure(group.all.rows),
        **dict(zip(kind.sides, (first, treated), strict=True)),
        say(kind.heading): words.rate(shown.rate),
        say("Likely range"): words.span(shown.interval),
        say("Verdict"): words.verdict_of(group),
    }

"""The "How sure" page: the rules' strength, the diagram's key, gains, the hold-out check and the calls."""

from dataclasses import dataclass
from functools import partial

from rulemine.report.blocks import Datum, Sentences, TextTable, paragraph
from rulemine.report.charts import Bar, BarChart, Line, Plot, axis, captured, groups_axis, share_axis
from rulemine.report.effects import PER_ROWS, EffectWording
from rulemine.report.forms import FormWording
from rulemine.report.page_fit import MOST_IN_A_CHART, most_telling
from rulemine.report.vocabulary import Vocabulary
from rulemine.tasks.performance import Curve, Performance

_MOST_COLUMNS, _MOST_CLASSES, _MOST_CLASSES_IN_HALF = 10, 10, 3
# Accuracy that beats always guessing by less than this says little.
_SLIGHT_LEAD = 0.02
_ALL_OF_THE_EDGE = 0.995


@dataclass(frozen=True)
class StrengthText:
    reached: Sentences
    chance: str
    black_box: str
    kept_edge: str
    error: str


@dataclass(frozen=True)
class Confusion:
    caption: Sentences
    # None when there are too many classes.
    table: TextTable | None
    is_small: bool
    caveat: str


@dataclass(frozen=True)
class EvidenceSection:
    title: str
    diagram_key: Sentences
    # None for a table without the outcome, which leaves only the diagram.
    strength: StrengthText | None
    # The gains curve or, for a campaign, the Qini curve.
    gains_title: str
    gains: Plot | None
    held_up: BarChart | None
    importance: BarChart | None
    confusion: Confusion | None
    algorithms: TextTable | None


def evidence_section(form: FormWording) -> EvidenceSection:
    words, report, shown = form.words, form.report, form.report.shown
    is_found = report.finding.kind != "none"
    curve = None
    if shown and words.effects:
        curve = _qini(words, words.effects, shown) if shown.qini else None
    elif is_found and shown and shown.gains and words.kind.total:
        curve = _gains(words, shown)
    return EvidenceSection(
        title=words.language.say("How sure"),
        diagram_key=form.diagram_key,
        strength=_strength(words, shown) if shown else None,
        gains_title=words.language.say("Qini curve") if words.effects else words.language.say("Gains"),
        gains=curve,
        held_up=_held_up(words) if report.learning and report.holdout else None,
        importance=_importance(words) if is_found and len(report.importance) > 1 else None,
        confusion=_confusion(words, shown) if shown and _makes_calls(shown) else None,
        algorithms=_algorithms(words) if report.contenders else None,
    )


def _makes_calls(shown: Performance) -> bool:
    """Rules that give every row the same class have no calls to show, unless the analyst priced them."""
    called = sum(any(column) for column in zip(*shown.confusion or (), strict=True))
    return called > 1 or shown.total_cost is not None


def _strength(words: Vocabulary, shown: Performance) -> StrengthText:
    say, report, kept = words.language.say, words.report, words.report.kept_edge
    chance = words.language.exact(report.form.task.chance_strength)
    ensemble = report.ensemble.strength if report.ensemble else None
    black_box = say(
        "A black box of many trees, which nobody can read, reaches {figure}.",
        figure=words.kind.score(ensemble or 0.0),
    )
    edge = say("The rules keep {share} of its edge over chance.", share=words.share(kept))
    if kept is not None and kept >= _ALL_OF_THE_EDGE:
        edge = say("Here, readability costs nothing.")
    if kept is not None:
        black_box = " ".join([black_box, *_for_a_list(words)])
    error = say("The typical error (root mean square) is {figure}.", figure=words.rate(shown.rmse))
    return StrengthText(
        reached=[] if shown.strength is None else _reached(words, shown.strength),
        chance=say(
            "A random order gives 0, give or take {margin}.", margin=words.kind.score(2 * shown.qini_error)
        )
        if shown.qini_error is not None
        else say("Chance gives {chance}, and perfection 1.", chance=chance),
        black_box="" if ensemble is None else black_box,
        kept_edge="" if kept is None else edge,
        error="" if shown.rmse is None or not words.kind.has_lift else error,
    )


def _for_a_list(words: Vocabulary) -> list[str]:
    """What ranking by the model's ensemble alone would add to a default list, on the held-out rows."""
    report, say = words.report, partial(words.language.say, rows=words.rows)
    alone, listed = report.ensemble, report.listed
    if not (alone and alone.gains and listed and listed.gains and words.kind.total):
        return []
    by_default, ensemble = captured(listed.gains, 0.1), captured(alone.gains, 0.1)
    if round(ensemble, 2) <= round(by_default, 2):
        return [say("Ranking a contact list by it would add nothing in the top tenth.")]
    sentence = say(
        "On a contact list ranked by it, the top tenth of {rows} would account for {ensemble} of {total}, "
        "against {usual} on the usual list, where it only orders each group.",
        ensemble=words.share(ensemble),
        usual=words.share(by_default),
        total=words.kind.total,
    )
    return [sentence]


def _reached(words: Vocabulary, strength: float) -> Sentences:
    say = partial(
        words.language.say, measure=words.language.say(words.kind.strength), figure=words.kind.score(strength)
    )
    learning = words.report.learning
    if not words.report.holdout:
        return [say("On the rows that they were learned from, the rules reach an {measure} of {figure}.")]
    if learning is None or learning.strength is None:
        return [say("On the rows checked, the rules reach an {measure} of {figure}.")]
    if words.is_log:
        later = say(
            "The rules reach an {measure} of {figure} in the later period, "
            "against {learning} in the one that they were learned from.",
            learning=words.kind.score(learning.strength),
        )
        return [later]
    both = say(
        "The rules reach an {measure} of {figure} on the rows set aside, "
        "against {learning} on the rows that they were learned from.",
        learning=words.kind.score(learning.strength),
    )
    return [both]


def _gains(words: Vocabulary, shown: Performance) -> Plot:
    say, ensemble = partial(words.language.say, rows=words.rows), words.report.ensemble
    lines = [Line(shown.gains, "main", say("The rules")), Line([(0, 0), (1, 1)], "guide", say("Chance"))]
    if ensemble and ensemble.gains:
        lines.insert(1, Line(ensemble.gains, "second", say("Black box")))
    capture = words.share(captured(shown.gains, 0.25))
    caption = say(
        "The top-ranked quarter of {rows} account for {capture} of {total}.",
        capture=capture,
        total=words.kind.total,
    )
    whole = share_axis(words, [1.0])
    return Plot(whole, whole, lines, caption, say("Share of {rows}, top-ranked first"))


def _qini(words: Vocabulary, kind: EffectWording, shown: Performance) -> Plot:
    say, ensemble = partial(words.language.say, rows=words.rows), words.report.ensemble

    def scaled(curve: Curve) -> list[tuple[float, float]]:
        return [(share, extra * PER_ROWS) for share, extra in curve]

    points = scaled(shown.qini)
    lines = [Line(points, "main", say("The rules")), Line([(0, 0), points[-1]], "guide", say("Chance"))]
    if ensemble and ensemble.qini:
        lines.insert(1, Line(scaled(ensemble.qini), "second", say("Black box")))
    if not kind.is_effect:
        what = say("The treated arm's lead")
    elif kind.plain.has_hits:
        what = say("Extra cases") if kind.direction > 0 else say("Cases prevented")
    else:
        what = (
            say("Extra {outcome}", outcome=kind.noun)
            if kind.direction > 0
            else say("Less {outcome}", outcome=kind.noun)
        )
    caption = say(
        "{what}, in a base of {n} {rows}: {half} from the top-ranked half, and {whole} from everyone.",
        what=what,
        n=PER_ROWS,
        half=kind.score(captured(shown.qini, 0.5)),
        whole=kind.score(shown.qini[-1][1]),
    )
    caption = " ".join([caption, *kind.on_all_rows()])
    height = axis((y for line in lines for _, y in line.points), words.language.number_tick)
    return Plot(
        share_axis(words, [1.0]),
        height,
        lines,
        caption,
        say("Share of {rows}, top-ranked first"),
        labels_below=True,
    )


def _held_up(words: Vocabulary) -> BarChart:
    groups = words.report.bands or most_telling(words.report, words.report.rules, MOST_IN_A_CHART)
    bars = [
        Bar(
            words.numbered_name(each),
            Datum.of(each.shown.rate, words.rate),
            Datum.of(each.learning.rate, words.rate),
        )
        for each in groups
        if each.learning
    ]
    return BarChart(groups_axis(words, groups), bars)


def _importance(words: Vocabulary) -> BarChart:
    shares = words.report.importance
    bars = [
        Bar(words.phrasebook.column(name), Datum.of(share, words.share)) for name, share in shares.items()
    ]
    return BarChart(share_axis(words, shares.values()), bars[:_MOST_COLUMNS])


def _confusion(words: Vocabulary, shown: Performance) -> Confusion:
    say, report, counts, cost = words.language.say, words.report, shown.confusion or (), shown.total_cost
    accuracy = say(
        "Accuracy is {accuracy}; always guessing the commonest value gives {majority}.",
        accuracy=words.share(shown.accuracy, 1),
        majority=words.share(shown.majority_accuracy, 1),
    )
    total = words.figure(cost, 2 if (cost or 0) < 100 else 0)
    costs = (
        "" if cost is None else say("By your table of costs, these calls cost {total} in all.", total=total)
    )
    weighted = say("These figures are weighted; the table counts rows.") if report.model.weight else ""
    names = [words.kind.class_name(each) for each in range(len(counts))]
    header = ["", *(say("Called {value}", value=name) for name in names)]
    rows = [
        [say("Really {value}", value=name), *map(words.figure, row)]
        for name, row in zip(names, counts, strict=True)
    ]
    lead = (shown.accuracy or 0) - (shown.majority_accuracy or 0)
    misleads = words.kind.ranks_groups and lead < _SLIGHT_LEAD and report.finding.kind == "high"
    caveat = say(
        "Accuracy says little when one outcome is much rarer than the other. "
        "The rules' worth is in how they rank."
    )
    return Confusion(
        caption=paragraph(accuracy, costs, weighted),
        table=TextTable(header, rows) if len(names) <= _MOST_CLASSES else None,
        is_small=len(names) <= _MOST_CLASSES_IN_HALF,
        caveat=caveat if misleads else "",
    )


def _algorithms(words: Vocabulary) -> TextTable:
    """The report's own comes first. One that does not apply has only its name and a note."""
    say, hits, rows = words.language.say, words.kind.has_hits, list[list[str]]()
    for each in words.report.contenders:
        row = [each.algorithm if rows else f"{each.algorithm} · " + say("this report")]
        if each.performance is None:
            row.append(say("does not apply to this outcome"))
        else:
            row += [words.figure(each.rules), words.figure(each.conditions, 1)]
            row += [words.share(each.performance.accuracy, 1)] if hits else []
            row.append(words.figure(each.performance.strength, 3))
        rows.append(row)
    measures = [say("Accuracy"), words.kind.strength] if hits else [words.kind.strength]
    return TextTable([say("Algorithm"), say("Rules"), say("Conditions in a rule"), *measures], rows, [0])

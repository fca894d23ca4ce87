"""What the analyst fixed, as against what was learned."""

from collections.abc import Iterable

from rulemine.core.order_columns import not_yet_bought
from rulemine.core.text import printable
from rulemine.core.tree import Tree
from rulemine.report.sentences import Sentences, in_sentence, paragraph
from rulemine.report.vocabulary import Vocabulary


def steering(words: Vocabulary) -> Sentences:
    """Return sentences on the filter, the join and the edits. Empty for a report that nobody steered."""
    say, report = words.language.say, words.report
    tree = report.model.form if isinstance(report.model.form, Tree) else None
    where, options = report.model.where, report.options

    def listed(columns: Iterable[str]) -> str:
        names = (in_sentence(words.phrasebook.column(column)) for column in columns)
        return words.language.all_of(list(dict.fromkeys(names)))

    forced = [node for node in tree.nodes if node.forced] if tree else []
    split = listed(tree.split_column(node) for node in forced if node.children) if tree else ""
    banded = listed(options.bands)
    stops = sum(not node.children for node in forced)
    fixed = paragraph(
        split and say("the split on {columns}", columns=split),
        banded and say("the bands of {columns}", columns=banded),
        words.language.plural("{n} group left unsplit", "{n} groups left unsplit", stops) if stops else None,
    )
    scope = where and say(
        "This report covers only {rows} where {condition}: {kept} of {all}.",
        rows=words.rows,
        condition=words.phrasebook.predicate(where),
        kept=report.origin.rows + report.origin.skipped_rows,
        all=report.origin.rows + report.origin.skipped_rows + report.origin.filtered_out,
    )
    if where and report.origin.span:
        condition = words.phrasebook.predicate(where)
        scope = say("This report covers only {rows} where {condition}.", rows=words.rows, condition=condition)
        orders = report.model.orders
        if orders and orders.next_product and where.text == not_yet_bought(orders):
            scope = say(
                "This report covers only {rows} who have not yet bought “{product}”.",
                rows=words.rows,
                product=printable(orders.next_product),
            )
    return paragraph(
        scope or None,
        say("Columns were added from {table}.", table=options.join.name) if options.join else None,
        say(
            "The analyst fixed {choices}; the rest was learned from the table.",
            choices=words.language.all_of(fixed),
        )
        if fixed
        else None,
    )

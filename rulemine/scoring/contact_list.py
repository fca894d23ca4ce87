"""A ranked contact list: how long it is, who is on it and why, and whether it pays."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulemine.core.errors import InputError, option, say
from rulemine.core.settings import ListSettings
from rulemine.core.table import Floats, Ints, Mask
from rulemine.core.warnings import JobWarning
from rulemine.outcomes import task_of
from rulemine.scoring import list_warnings
from rulemine.scoring.power import ControlPower, outlook_of
from rulemine.scoring.ranking import Shortlist, affordable_rows, control_lots, split_list, with_reserves
from rulemine.scoring.reasons import Reasons
from rulemine.scoring.routing import ModelRouter
from rulemine.scoring.typed_chunks import TypedChunk
from rulemine.scoring.worth import WorthColumn, list_economics
from rulemine.table.prepare.added_columns import GROUPS
from rulemine.table.prepare.cut_ids import cut_ids
from rulemine.wording.phrasebook import Phrasebook

_ROWS_TO_SHUFFLE = 400


@dataclass(frozen=True)
class ListedRule:
    """The rows of a list that fall under one rule. `id` is None for those that meet no rule."""

    id: str | None
    text: str
    contact: int
    control: int
    mean_score: float
    # With an experiment's model, the version that they get.
    arm: str | None = None


@dataclass(frozen=True, eq=False)
class ContactList:
    """The chosen rows' own `cells`, and the columns `added` beside them, in rank order."""

    cells: pa.Table
    added: pa.Table
    # Each row's place in the table that was scored.
    places: Ints
    rules: tuple[ListedRule, ...]
    cost: float | None
    currency: str | None
    warnings: tuple[JobWarning, ...]
    # The column of each customer's worth, if the list is ranked by score times that.
    value_column: str | None = None
    # What the control group can show, if one was asked for.
    power: ControlPower | None = None
    # For each row, the number that its group has in the report.
    group_numbers: Sequence[int | None] = ()
    # The columns by which the ensemble orders the customers inside a rule, the weightiest first.
    leans_on: Sequence[str] = ()
    # Whether the lowest scores come first, as the unhappiest customers do.
    is_rising: bool = False


class ListBuilder:
    """Ranks scored rows into a `ContactList`. The settings are checked before any table is read.

    `reads` are the columns that the chunks must bring beyond those of the rules. Only with a `named_key`, one
    that the user gave, are lots drawn by the key.
    """

    def __init__(
        self, router: ModelRouter, settings: ListSettings, phrasebook: Phrasebook, named_key: bool
    ) -> None:
        self._named_key = named_key
        if not all(task_of(each.target).has_one_measure for each in router.models):
            raise InputError(
                say(
                    "A contact list ranks by the chance of one value of '{column}', and this model"
                    " names none. Run `rulemine report` again with {positive}.",
                    column=router.widest.target.column,
                    positive=option("positive", "VALUE"),
                )
            )
        economics = [list_economics(each, settings) for each in router.models]
        self._economics, self._task = economics[0], task_of(router.models[0].target)
        column = self._economics.value_column
        self._worth = WorthColumn(column, router.models, economics) if column else None
        self.reads = [self._worth.profile] if self._worth else []
        self._router, self._share, self._seed = router, settings.control or 0.0, settings.seed
        budget, cost = settings.budget, self._economics.contact_cost
        sizes = settings.top, None if budget is None else _affordable(budget, cost, self._share)
        self._size = min(filter(None, sizes), default=None)
        self._reasons = Reasons(router, phrasebook)

    def build(self, chunks: Iterable[TypedChunk]) -> ContactList:
        # Rows whose worth is blank may have to wait for the whole table's mean.
        rows_kept = self._size and with_reserves(self._size, self._share)
        shortlist, waiting = (Shortlist(rows_kept, self._seed, self._named_key) for _ in range(2))
        put_off, key, sample = 0, None, None
        for whole in chunks:
            sample = sample or whole.take(whole.rows.sample())
            self._reasons.allow_for(whole.rows)
            worth = self._worth.of(whole.rows) if self._worth else np.ones(len(whole))
            scores, key = whole.scored.scores(), whole.key
            harmed, unvalued = self._task.is_harmed(scores), np.isnan(worth)
            put_off += int(harmed.sum())
            priorities = self._task.priority(scores) * np.where(unvalued, 1.0, worth) + 0.0
            for place, rows in ((shortlist, ~harmed & ~unvalued), (waiting, ~harmed & unvalued)):
                for batch in place.candidates(priorities[rows]):
                    chunk = whole.take(candidates := np.flatnonzero(rows)[batch])
                    place.add(chunk.cells, self._ranked_by(chunk, priorities[candidates]), key)
        if self._worth:
            cells, scored = waiting.ranked()
            valued = pc.multiply(scored["priority"], self._worth.mean())
            shortlist.add(cells, scored.drop_columns("priority").append_column("priority", valued), key)
        cells, scored = shortlist.ranked()
        if not len(cells):
            raise InputError(
                say(
                    "A contact is expected to do harm to every one of these customers, so there is"
                    " no one to list. Score the table without a list to see each one's effect."
                )
            )
        assert sample
        return self._finish(cells, scored, key, put_off, sample)

    def _ranked_by(self, chunk: TypedChunk, priorities: Floats) -> pa.Table:
        """Return the rows' added columns, and those that only `build` and `_finish` use."""
        scored, finer = chunk.scored.with_rules_met(), chunk.scored.scores()
        if chunk.details is not None:
            finer = self._router.ensembles.refined(chunk.details, chunk.rows.owners, finer)
        working = {
            "known": chunk.known,
            "owner": chunk.rows.owners,
            "place": chunk.places,
            "finer": self._task.priority(finer),
            "priority": priorities,
        }
        for name, column in working.items():
            scored = scored.append_column(name, [column])
        return scored

    def _finish(
        self, cells: pa.Table, scored: pa.Table, key: str | None, put_off: int, sample: TypedChunk
    ) -> ContactList:
        size, lots = min(self._size or len(cells), len(cells)), control_lots(cells, key, self._seed)
        are_distinct = bool(self._worth or self._router.by_ensemble)
        rows, held = split_list(scored["priority"].to_numpy(), lots, size, self._share, are_distinct)
        cells, scored, is_full = cells.take(rows), scored.take(rows), size == self._size
        met = [tuple(rules) for rules in scored["met"].to_pylist()]
        listed_under = np.array([rules[0] if rules else -1 for rules in met], dtype=np.intp)
        priorities, economics, target = scored["priority"].to_numpy(), self._economics, self._task.target
        added = (
            scored.drop_columns(["met", "known", "owner", "place", "finer", "priority"])
            .add_column(0, "rank", [np.arange(1, len(cells) + 1)])
            .add_column(1, "group", pa.array(GROUPS).take(held.astype(np.int8)))
        )
        if worth := self._worth:
            added = added.append_column("expected_value", [priorities])
        power = self._power(scored, listed_under, held) if self._share else None
        return ContactList(
            cells,
            added.append_column("reason", pa.array(map(self._reasons.of, met), pa.large_string())),
            scored["place"].to_numpy(),
            self._listed_rules(scored, listed_under, held),
            cost=None if economics.contact_cost is None else economics.contact_cost * int((~held).sum()),
            currency=economics.currency,
            warnings=(
                *list_warnings.no_pattern(self._router),
                *list_warnings.no_untreated(target),
                *list_warnings.outcome_known(scored["known"].to_numpy(), target),
                *(list_warnings.blank_worth(worth.blanks, worth.profile.name) if worth else ()),
                *list_warnings.put_off(0 if is_full else put_off),
                *list_warnings.below_break_even(priorities, economics, target),
                *list_warnings.effect_needed(priorities[~held], economics, target),
                *list_warnings.small_control(power),
                *(list_warnings.control_in_doubt(held, key) if self._share else ()),
                *(cut_ids(cells[key], key) if key else ()),
            ),
            value_column=economics.value_column,
            power=power,
            group_numbers=self._group_numbers(scored),
            leans_on=self._leans_on(sample, listed_under),
            is_rising=self._task.lowest_first,
        )

    def _group_numbers(self, scored: pa.Table) -> list[int | None]:
        """Return each row's group: its rule in a tree, or its band of points in a scorecard."""

        @cache
        def number(owner: int, rule: str | None, points: int | None) -> int | None:
            record = self._router.models[owner].record
            if record and record.bands and points is not None:
                lowest = max((each for each in record.bands if each <= points), default=min(record.bands))
                return list(record.bands).index(lowest) + 1
            ids = list(record.rules) if record else [each.id for _, each in self._router.rules]
            return ids.index(rule) + 1 if rule in ids else None

        points = scored["points"].to_pylist() if "points" in scored.column_names else [None] * len(scored)
        return list(map(number, scored["owner"].to_pylist(), scored["rule"].to_pylist(), points))

    def _leans_on(self, sample: TypedChunk, listed_under: Ints) -> list[str]:
        """Judged on the listed rules' customers, on the list or not, since the order chose among those."""
        if sample.read_details is None and not self._router.by_ensemble:
            return []
        rules = np.array([met[0] if met else -1 for met in sample.scored.met])[sample.scored.cell_of_row]
        is_listed = np.isin(rules, listed_under)
        sample = sample.where(is_listed) if is_listed.any() else sample
        some = sample.take(sample.rows.sample(_ROWS_TO_SHUFFLE))
        table = some.rows.table if some.details is None else some.details
        return self._router.ensembles.leaned_on(table, some.rows.owners, some.scored.cell_of_row)

    def _listed_rules(self, scored: pa.Table, listed_under: Ints, held: Mask) -> tuple[ListedRule, ...]:
        controls = Counter(listed_under[held].tolist())
        totals = np.bincount(listed_under + 1, scored["score"].to_numpy())
        arms = scored["arm"] if "arm" in scored.column_names else None
        return tuple(
            ListedRule(
                id=self._router.rules[rule][1].id if rule >= 0 else None,
                text=self._reasons.of((rule,) if rule >= 0 else ()),
                contact=rows - controls[rule],
                control=controls[rule],
                mean_score=totals[rule + 1] / rows,
                arm=None if arms is None else arms[int((listed_under == rule).argmax())].as_py(),
            )
            for rule, rows in Counter(listed_under.tolist()).items()
        )

    def _power(self, scored: pa.Table, listed_under: Ints, held: Mask) -> ControlPower | None:
        router, scores, sizes = self._router, scored["score"].to_numpy(), Counter(listed_under.tolist())
        known = [(router.models[owner], rule.id) for owner, rule in router.rules]
        rules = [known[rule] if rule >= 0 else (router.models[0], None) for rule in sizes]
        outlook = outlook_of(rules, list(sizes.values()), scores)
        if outlook is None:
            return None
        if (expected := self._task.measured_benefit(scores)) is None and not self._economics.lacks_effect:
            expected = self._economics.effect * outlook.mean
        return ControlPower(outlook, outlook.smallest_shown(int((~held).sum()), int(held.sum())), expected)


def _affordable(budget: float, contact_cost: float | None, control_share: float) -> int:
    if not contact_cost:
        raise InputError(
            say(
                "{budget} needs the cost of one contact, above 0. Add {cost}.",
                budget=option("budget"),
                cost=option("contact_cost", "MONEY"),
            )
        )
    if not (rows := affordable_rows(budget, contact_cost, control_share)):
        given, cost = f"{option('budget')} {budget:g}", f"{contact_cost:g}"
        raise InputError(
            say("{budget} does not pay for one contact at {cost}. Raise it.", budget=given, cost=cost)
        )
    return rows

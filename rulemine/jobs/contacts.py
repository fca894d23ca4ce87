"""The options of scoring, and a contact list as a data frame."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from rulemine.core.errors import InputError, option, suggest
from rulemine.core.model import Model
from rulemine.core.options import DECLARATIONS, Options, parse_options
from rulemine.core.progress import no_progress
from rulemine.core.warnings import JobWarning
from rulemine.io.reading import read_grid
from rulemine.jobs.opening import customers_to_score
from rulemine.jobs.scoring import draw_up, list_builder, renaming_warnings
from rulemine.scoring.predictions import free_names
from rulemine.scoring.routing import ModelRouter
from rulemine.sources.chunks import ChunkReader


def parse_some(given: Mapping[str, Any], wanted: Collection[str]) -> Options:
    """`parse_options` for a job that takes single options, by name, beside whole groups."""
    allowed = {name: each.group for name, each in DECLARATIONS.items() if {name, each.group} & set(wanted)}
    for name in given:
        if name in DECLARATIONS and name not in allowed:
            raise InputError(f"The option '{name}' does not apply to this job. Remove {option(name)}.")
        if name not in allowed:
            raise InputError(f"There is no option '{name}'. {suggest(name, allowed)}")
    return parse_options(given, set(allowed.values()))


def contacts_frame(
    model: Model, source: str | pd.DataFrame, options: Options
) -> tuple[pd.DataFrame, tuple[JobWarning, ...]]:
    """The listed rows' own cells and the added columns, in rank order."""
    if not options.is_list:
        raise InputError(
            f"A list needs {option('top')}, {option('budget')} or {option('control')}. Give one."
        )
    router = ModelRouter([model], options.rank_by)
    table, options, _ = customers_to_score(source, model, options) or (source, options, None)
    builder = list_builder(router, options)
    if isinstance(table, pd.DataFrame):
        table = read_grid(table, options)
    chunks = ChunkReader(table, options, wanted=[profile.name for profile in router.required])
    typed, contacts = draw_up(builder, chunks, router, options, no_progress)
    own, usual = contacts.cells.to_pandas(), contacts.added.column_names
    names = free_names(usual, own.columns)
    listed = pd.concat([own, contacts.added.rename_columns(names).to_pandas()], axis="columns")
    if isinstance(source, pd.DataFrame) and model.orders is None:
        # The caller's own index and types, so that the list joins back to the table.
        chosen = source.iloc[contacts.places]
        listed.index = chosen.index
        for place in range(chosen.shape[1]):
            listed.isetitem(place, chosen.iloc[:, place].array)
    renamed = {old: new for old, new in zip(usual, names, strict=True) if old != new}
    return listed, (*typed.warnings(), *contacts.warnings, *renaming_warnings(renamed))

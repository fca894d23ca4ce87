"""Apply a saved model to a table."""

import fnmatch
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from rulemine.core.errors import InputError, option
from rulemine.core.model import Model
from rulemine.core.model_file import load_models
from rulemine.core.options import Options
from rulemine.core.progress import Progress, no_progress
from rulemine.core.text import fold
from rulemine.core.warnings import JobWarning, translatable
from rulemine.export.publishing import replacing
from rulemine.export.table_files import check_format, write_table
from rulemine.io.reading import read_grid
from rulemine.jobs.opening import customers_to_score
from rulemine.jobs.safeguards import check_file, files_read
from rulemine.scoring.contact_list import ContactList, ListBuilder
from rulemine.scoring.ensembles import StartOverError
from rulemine.scoring.predictions import free_names
from rulemine.scoring.routing import OUTSIDE, ModelRouter
from rulemine.scoring.typed_chunks import TypedChunks
from rulemine.sources.chunks import ChunkReader, is_parquet
from rulemine.sources.opening import with_join
from rulemine.wording.phrasebook import Phrasebook


@dataclass(frozen=True, eq=False)
class ScoringSummary:
    """`rows` were scored. `left_out` counts the others by the name of the option that removed them."""

    rows: int
    left_out: Mapping[str, int]
    contacts: ContactList | None
    warnings: tuple[JobWarning, ...]
    # The day that dates were counted back from, if the model counts days.
    as_of: int | None = None
    # The day up to which an order log was summed up.
    cutoff: int | None = None
    # Whether the ensemble ordered a list's equal scores.
    breaks_ties: bool = False


def score_frame(
    model: Model, source: str | Path | pd.DataFrame, options: Options
) -> tuple[pd.DataFrame, tuple[JobWarning, ...]]:
    """Each row's rule, score, prediction and class probabilities, on the source's index or a log's ids."""
    router = ModelRouter([model], options.rank_by)
    if customers := customers_to_score(source, model, options):
        grid, options, _ = customers
        index = pd.Index(grid.frame.iloc[:, 0])
    else:
        grid = read_grid(source, options, wanted=[profile.name for profile in router.required])
        index = grid.frame.index
    rows = router.route(with_join(grid, options), options)
    scored = router.score(rows).by_row().to_pandas().copy()  # Arrow's own memory is read-only.
    scored.index = index
    return scored, (*router.warnings(rows), *router.outside_warnings(int((rows.owners == OUTSIDE).sum())))


def score_to_file(
    model_path: Path, source: str, out: Path, options: Options, progress: Progress = no_progress
) -> ScoringSummary:
    """Write the table with its scores, or the contact list that the options ask for."""
    check_file(out, files_read(source, model_path, options))
    _check_outside_source(out, source)
    check_format(out)
    if options.value is not None and not options.is_list:
        raise InputError(
            f"{option('value')} ranks and prices a list. Add {option('top', 'N')}, or remove it."
        )
    models = list(load_models(model_path).values())
    router = ModelRouter(models, options.rank_by)
    progress("Reading the table")
    table, options, cutoff = customers_to_score(source, models[0], options) or (source, options, None)
    builder = list_builder(router, options) if options.is_list else None
    contacts, renamed = None, dict[str, str]()
    with replacing(out) as draft:
        chunks = ChunkReader(table, options, wanted=[profile.name for profile in router.required])
        parts: Iterable[tuple[pa.Table, pa.Table]]
        if builder:
            typed, contacts = draw_up(builder, chunks, router, options, progress)
            check_format(out, len(contacts.cells))
            progress(f"Writing {out.name}")
            parts = [(contacts.cells, contacts.added)]
        else:
            typed = TypedChunks(chunks, router, options, options, options.where, progress)
            narrows = options.drop_known or options.skip_rule or options.where is not None
            check_format(out, 0 if narrows else chunks.rows or 0)
            parts = ((chunk.cells, chunk.scored.by_row()) for chunk in typed)
        # A key is a name, even when it is all digits.
        untyped = frozenset(name for name in chunks.style.untyped if fold(name) != fold(options.id or ""))
        write_table(draft, _side_by_side(parts, renamed), replace(chunks.style, untyped=untyped))
        warnings = (*typed.warnings(), *(contacts.warnings if contacts else ()), *renaming_warnings(renamed))
    return ScoringSummary(
        typed.rows, typed.left_out, contacts, warnings, typed.as_of, cutoff, typed.breaks_ties
    )


def draw_up(
    builder: ListBuilder, chunks: ChunkReader, router: ModelRouter, options: Options, progress: Progress
) -> tuple[TypedChunks, ContactList]:
    """A list whose ties are all broken by the ensemble, or all by lot."""
    typed = TypedChunks(chunks, router, options, options, options.where, progress, builder.reads)
    try:
        return typed, builder.build(typed)
    except StartOverError as error:
        by_lot = error.obstacle
    typed = TypedChunks(chunks, router, options, options, options.where, progress, builder.reads, by_lot)
    return typed, list_builder(router, options).build(typed)


def list_builder(router: ModelRouter, options: Options) -> ListBuilder:
    return ListBuilder(router, options, Phrasebook.from_settings(options), named_key=options.id is not None)


def _side_by_side(parts: Iterable[tuple[pa.Table, pa.Table]], renamed: dict[str, str]) -> Iterator[pa.Table]:
    """Each part's own cells and then the added columns, noting in `renamed` those that had to give way."""
    for cells, added in parts:
        names = free_names(added.column_names, cells.column_names)
        renamed |= {
            usual: name for usual, name in zip(added.column_names, names, strict=True) if usual != name
        }
        yield pa.table([*cells.columns, *added.columns], names=[*cells.column_names, *names])


def renaming_warnings(renamed: dict[str, str]) -> list[JobWarning]:
    template = translatable(
        "The table keeps its own column '{column}', and the added one is called '{name}'."
    )
    return [JobWarning("renamed_column", template, {"name": name}, usual) for usual, name in renamed.items()]


def _check_outside_source(out: Path, source: str) -> None:
    if is_parquet(source) and out.suffix.lower() == ".parquet":
        pattern = os.path.realpath(os.path.expanduser(source))  # noqa: PTH111 - as in input_files
        place = out.resolve()
        if place.is_relative_to(pattern) or (
            fnmatch.fnmatch(str(place), pattern) and len(place.parts) == len(Path(pattern).parts)
        ):
            raise InputError(
                f"{option('out')} '{out}' would be read as part of {source} the next time. Write it "
                "somewhere else."
            )

"""Saved jobs: a source and its options in a TOML file, to run again with nobody watching."""

import glob
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import tomli_w

from rulemine.core import parsers
from rulemine.core.errors import InputError, suggest
from rulemine.core.model_paths import model_files
from rulemine.core.options import (
    COMPARE_GROUPS,
    DECLARATIONS,
    REPORT_GROUPS,
    SCORE_OPTIONS,
    Options,
    changed_options,
    parse_options,
)
from rulemine.core.passwords import redact, redact_words
from rulemine.core.warnings import JobWarning
from rulemine.export.ledger import written_before
from rulemine.export.publishing import (
    COMPARED,
    check_replaceable,
    check_writable,
    dated,
    default_folder,
    write_file,
)
from rulemine.jobs.safeguards import Inputs, check_file, check_folder, files_read, report_names, reports_at
from rulemine.sources.address import check_source, is_glob, scheme

FORMAT = 1
_OWN_KEYS = ("format", "source", "model")
_HEADER = "# Run with `rulemine run THIS-FILE`. Paths start at this file's folder.\n"


@dataclass(frozen=True)
class Job:
    """A report on `source` or, with a `model`, a comparison or a list.

    Relative paths start at the working folder.
    """

    source: str
    options: Options
    model: Path | None = None
    # The file that the job was read from.
    file: Path | None = field(default=None, compare=False)
    # Whether the model is to score the table, as `rulemine score` does.
    scores: bool = False

    def for_today(self) -> "Job":
        """The job with `{date}` filled in, and each pattern in `history` replaced by the files it finds."""
        out = self.options.out
        if self.model and not out:
            out = (self.model if self.model.is_dir() else self.model.parent) / COMPARED
        out = dated(out) if out else None
        history = earlier_reports(self.options.history, out)
        return replace(self, options=replace(self.options, out=out, history=history))

    @property
    def inputs(self) -> Inputs:
        return files_read(self.source, self.model, self.options, self.file)

    def check_loses_nothing(self, save_as: Path | None = None) -> None:
        """Refuse before the slow work what writing would refuse after it, and a job file in the way."""
        folder, inputs = self.options.out or default_folder(Path(redact(self.source)).name), self.inputs
        in_parts = "" not in model_files(self.model) if self.model else self.options.by is not None
        patterns = report_names(self.options, in_parts)
        # Which parts there will be is not known yet.
        check_folder(folder, [name for name in patterns if "*" not in name], inputs, self.model is not None)
        if save_as is None:
            return
        check_file(save_as, inputs, "job file", "--save-job")
        if (query := self.options.query) and redact_words(query) != query:
            raise InputError("--save-job: --query holds a password, which is never saved. Take it out.")
        real, within = Path(os.path.realpath(save_as)), Path(os.path.realpath(folder))
        name = real.relative_to(within).as_posix().lower() if real.is_relative_to(within) else ""
        if within.is_relative_to(real) or any(fnmatchcase(name, each) for each in (*patterns, ".rulemine-*")):
            raise InputError(f"--save-job '{save_as}' is a name that the report needs. Choose another.")


def load_job(path: Path) -> Job:
    """Read a job file. Its paths stay as written, so run the job from the file's folder."""
    try:
        return replace(_parse(_read_toml(path)), file=path.absolute())
    except InputError as error:
        raise InputError(f"{path}: {error.marked}") from None


def check_savable(path: Path) -> None:
    """Fail before the slow work if a job could not be saved here, or would replace another kind of file."""
    check_writable(path.parent)
    check_replaceable(path, "job file", "--save-job")


def save_job(job: Job, path: Path, is_claimed: bool = False) -> list[JobWarning]:
    """Write the options that differ from their defaults, with no password, and return the warnings."""
    folder = path.parent.resolve()
    source = Path(job.source).expanduser() if _is_path(job.source) else redact(job.source)
    chosen = changed_options(job.options, (*REPORT_GROUPS, *COMPARE_GROUPS))
    entries = {"format": FORMAT, "source": source, "model": job.model, **chosen}
    document = {key: _as_toml(value, folder) for key, value in entries.items() if value is not None}
    return write_file(path, (_HEADER + tomli_w.dumps(document)).encode(), "job file", is_claimed)


def check_inputs(job: Job, path: Path) -> None:
    """The readers would name a missing file too, but not where a job's paths start."""
    table = [Path(job.source).expanduser()] if _is_path(job.source) and not is_glob(job.source) else []
    for needed in filter(None, [*table, job.model]):
        if not (path.parent / needed).exists():
            raise InputError(
                f"{path}: There is no '{path.parent / needed}'. A job's paths start at the job file's folder."
            )


def _is_path(source: str) -> bool:
    return source != "-" and not scheme(source)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the job: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError("A job file is UTF-8 text, and this is not. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'This is not valid TOML: {error}. Write each line as key = "text", and paths with / for \\.'
        ) from None


def _parse(document: Mapping[str, Any]) -> Job:
    if document.get("format", FORMAT) != FORMAT:
        raise InputError(
            f"This rulemine reads jobs of format = {FORMAT}. Upgrade it, or, for file types, write `formats`."
        )
    parsers.refuse_address("A key", list(document))
    known = [*_OWN_KEYS, *DECLARATIONS]
    if unknown := [key for key in document if key not in known]:
        raise InputError(" ".join(f"There is no key '{key}'. {suggest(key, known)}" for key in unknown))
    source, model = document.get("source"), document.get("model")
    if not (source and isinstance(source, str)):
        raise InputError('The job names no table. Add a line such as source = "customers.csv".')
    if model is not None and not (model and isinstance(model, str)):
        raise InputError('`model` is the path of a saved model, such as model = "reports/june/model.json".')
    check_source("`source`", source)
    parsers.refuse_address("`model`", model)
    given = {key: value for key, value in document.items() if key not in _OWN_KEYS}
    scores = any(DECLARATIONS[key].group == "list" for key in given)
    if scores and not (model and "out" in given):
        raise InputError(
            'A list needs the model that ranks it and a file to write, such as model = "reports/june" '
            'and out = "calls-{date}.xlsx".'
        )
    options = parse_options(given, SCORE_OPTIONS if scores else COMPARE_GROUPS if model else REPORT_GROUPS)
    if not model and options.target is None:
        raise InputError('The job needs target = "COLUMN" for a report, or model = "FILE" for a comparison.')
    if _is_path(source):
        _path_of("source", source)
    return Job(source, options, _path_of("model", model) if model else None, scores=scores)


def _path_of(key: str, text: str) -> Path:
    try:
        return parsers.path(text)
    except ValueError as error:
        raise InputError(f"`{key}`: {error}, not '{text}'.") from None


def _as_toml(value: object, folder: Path) -> object:
    if isinstance(value, tuple):
        return [_as_toml(each, folder) for each in value]
    if not isinstance(value, Path):
        return value
    # The name itself is not resolved: a link such as latest.csv should be followed anew on each run.
    path = value.parent.resolve() / value.name
    # A place elsewhere, named in full, stays put when the job's folder moves.
    if path.anchor != folder.anchor or (value.is_absolute() and not path.is_relative_to(folder)):
        return value.absolute().as_posix()
    return Path(os.path.relpath(path, folder)).as_posix()


def earlier_reports(patterns: Iterable[Path], out: Path | None) -> tuple[Path, ...]:
    """The files that `history` names or, with a `*`, finds."""
    return tuple(path for pattern in patterns for path in _matching_reports(pattern, out))


def _matching_reports(pattern: Path, out: Path | None) -> list[Path]:
    if "*" not in str(pattern):
        return [pattern]
    found = map(Path, sorted(glob.glob(str(pattern), recursive=True)))  # noqa: PTH207 - may be absolute
    # On a second run of the day, the pattern also finds the report that is about to be replaced.
    own = {(out / name).resolve() for name in ("report.json", *written_before(out))} if out else set()
    return [path for path in found if own.isdisjoint(report.resolve() for report in reports_at(path))]

"""Nothing is lost: no job replaces a file that it reads, or a model that is not its own earlier output.

Files are told apart by their identity on disk, so links and other spellings of a path make no difference.
"""

import json
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from rulemine.core.errors import InputError, option
from rulemine.core.model_paths import model_files
from rulemine.core.options import Options
from rulemine.export.own_files import may_replace
from rulemine.export.publishing import written_before
from rulemine.sources.address import input_files, scheme

# What each file that a job reads is to it, such as "table", by its full path. "-" is standard input.
Inputs = Mapping[Path, str]

_FILE_OF_FORMAT = {"csv": "rules.csv", "svg": "tree.svg", "dot": "tree.dot"}
_TEMPLATES = ("*.html", "*.css", "translations/*.po")


def files_read(source: object, model: Path | None, options: Options, job: Path | None = None) -> Inputs:
    tables: list[Path] = []
    if isinstance(source, str) and not scheme(source):
        with suppress(InputError, OSError):  # The reader says what is wrong.
            tables = input_files(source)
    templates = options.template_dir
    by_role: dict[str, Iterable[Path | None]] = {
        "table": tables,
        "model": model_files(model).values() if model else (),
        "joined table": [options.join],
        "earlier report": [report for path in options.history for report in reports_at(path)],
        "labels file": [options.labels],
        "costs file": [options.costs],
        "logo": [options.logo],
        "template": [file for pattern in _TEMPLATES for file in templates.glob(pattern)] if templates else (),
        "job file": [job],
    }
    return {
        path if str(path) == "-" else path.absolute(): role
        for role, paths in by_role.items()
        for path in paths
        if path
    }


def reports_at(path: Path) -> list[Path]:
    """The report.json files that a file's name, a report's folder or a folder of parts stands for."""
    if not path.is_dir():
        return [path]
    return [own] if (own := path / "report.json").exists() else sorted(path.glob("*/report.json"))


def report_names(options: Options, in_parts: bool) -> list[str]:
    """Patterns for the files that a report may write. One whose PDF fails writes its page in that place."""
    formats = {*options.formats, *(["html"] if "pdf" in options.formats else [])}
    names = [
        "model.json",
        "report.json",
        *(_FILE_OF_FORMAT.get(each, f"report.{each}") for each in sorted(formats)),
    ]
    return ["index.html", *(f"*/{name}" for name in names)] if in_parts else names


def check_file(out: Path, inputs: Inputs, named_by: str = option("out")) -> None:
    """Refuse to write one file over an input, a model, or anything else that rulemine did not write."""
    if found := _input_among([out], inputs):
        raise InputError(
            f"{named_by} '{out}' is the {found[1]} itself, which is never overwritten. Name a new file."
        )
    if {"form", "target", "format"} <= _document(out).keys():
        raise InputError(f"{named_by} '{out}' is a model, which is never overwritten. Name a new file.")
    if not may_replace(out):
        raise InputError(
            f"{named_by} '{out}' exists and is not an earlier output of rulemine, so it would be lost. "
            "Name a new file, or delete that one."
        )


def check_folder(folder: Path, names: Collection[str], inputs: Inputs, is_comparison: bool) -> None:
    """Refuse to publish files of these names over an input, or a comparison over a report."""
    real = Path(os.path.realpath(folder))
    ours = written_before(real)
    if found := _input_among((real / name for name in (*ours, *names)), inputs):
        path, role = found
        what = (
            "the report that this comparison starts from"
            if role == "model"
            else f"this job's {role}, {path.name}"
        )
        raise InputError(
            f"{option('out')} '{folder}' holds {what}, which would be lost. Name another folder."
        )
    if not is_comparison:
        return
    as_part = ["model.json"] if f"{real.name}/model.json" in written_before(real.parent) else []
    if any("comparison" not in _document(real / _report_beside(name)) for name in (*_models(ours), *as_part)):
        raise InputError(
            f"{option('out')} '{folder}' holds a report and its model, which a comparison never replaces. "
            "Name another folder."
        )


def foreign_models(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """The models of the folder's last run, if that was another job than the one that made `files`."""
    if not (earlier := _models(written_before(folder))):
        return []
    coming = {
        _job_of(name, json.loads(files[name]), json.loads(files[_report_beside(name)]))
        for name in _models(files)
    }
    return [
        name
        for name in earlier
        if _job_of(name, _document(folder / name), _document(folder / _report_beside(name))) not in coming
    ]


def _job_of(name: str, model: dict[str, Any], report: dict[str, Any]) -> tuple[object, ...]:
    """What stays the same from month to month: the question, the rows, and the rules compared."""
    part = model.get("part") or report.get("part") or {}
    compared = json.dumps(model.get("form")) if "comparison" in report else None
    target, where = model.get("target", {}), (model.get("where") or {}).get("text", "")
    arms = (target.get("experiment") or {}).get("column")
    parts_by = "/" in name and str(part.get("column")).lower()
    return target.get("column"), arms, "".join(where.lower().split()), parts_by, compared


def _models(names: Iterable[str]) -> list[str]:
    return [name for name in names if PurePosixPath(name).name == "model.json"]


def _report_beside(model: str) -> str:
    return str(PurePosixPath(model).with_name("report.json"))


def _document(path: Path) -> dict[str, Any]:
    """The JSON object in a file, or an empty one."""
    with suppress(OSError, ValueError, RecursionError):
        if path.is_file():
            with path.open("rb") as file:
                # The file may be a large table, which is not worth reading.
                if b"{" in file.read(8) and isinstance(found := json.loads(path.read_bytes()), dict):
                    return found
    return {}


def _input_among(paths: Iterable[Path], inputs: Inputs) -> tuple[Path, str] | None:
    roles = {identity: role for path, role in inputs.items() if (identity := _identity(path))}
    return next(((path, roles[each]) for path in paths if (each := _identity(path)) and each in roles), None)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        # Standard input may be redirected from the very file.
        status = os.fstat(0) if str(path) == "-" else path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino

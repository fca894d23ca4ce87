"""Projects on disk. Each is a folder with a job file, its tables, and what was made from them."""

import hashlib
import re
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import IO, Any

import msgspec
import tomli_w

from rulemine.core.errors import InputError
from rulemine.core.options import Options
from rulemine.deliver.drafts import drafting
from rulemine.deliver.publishing import replacing, safe_name, write_file
from rulemine.jobs.job import Job
from rulemine.jobs.job_file import FORMAT, save_job
from rulemine.questions import question_named
from rulemine.table.sources.address import DUCKDB_SUFFIXES, is_glob, scheme
from rulemine.wording.labels import Labels, load_labels

JOB_FILE, REPORT, TABLES, LISTS, COMPARED = "job.toml", "report", "tables", "lists", "compared"
_FORMATS = ("html", "pdf", "csv", "svg", "xlsx", "pptx")
# A query could read any file on this machine.
_NOT_FOR_THE_PAGE = {"model", "by", "template_dir", "query", "table"}
_SUFFIXES = re.compile(r"(\.[A-Za-z0-9]{1,8})?(\.gz)?$")


@dataclass(frozen=True)
class ProjectState:
    """What a job file and its labels file say, with full paths."""

    source: Path
    options: Options
    labels: Labels = field(default_factory=Labels)

    def changed(self, **options: Any) -> "ProjectState":
        return replace(self, options=replace(self.options, **options))

    @property
    def job(self) -> Job:
        """The page shows each warning beside the finding, so none is to fail on."""
        return Job(str(self.source), self.options).changed(fail_on=())

    @property
    def grows_tree(self) -> bool:
        """Whether the question is one whose tree the page edits."""
        return type(self.options) is Options

    @property
    def has_question(self) -> bool:
        return self.options.target is not None or not self.grows_tree

    @property
    def table_version(self) -> tuple[object, ...]:
        """Changes when the table is replaced on disk."""
        found = self.source.stat() if self.source.exists() else None
        return (self.source, found and (found.st_mtime_ns, found.st_size))

    @property
    def revision(self) -> str:
        """A form carries this, so that a tab that is out of date cannot overwrite another's work."""
        return hashlib.sha256(ascii((self.table_version, self.options, self.labels)).encode()).hexdigest()[
            :16
        ]


@dataclass(frozen=True)
class Project:
    folder: Path

    @classmethod
    def create(cls, root: Path, filename: str, content: IO[bytes], options: Options) -> "Project":
        stem, _ = _safe_parts(filename)
        project = cls(_new_folder(root, stem))
        try:
            source = project.store(filename, content)
            project.save(
                ProjectState(source, replace(options, out=project.folder / REPORT, formats=_FORMATS))
            )
        except BaseException:
            shutil.rmtree(project.folder)
            raise
        return project

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def job_file(self) -> Path:
        return self.folder / JOB_FILE

    def inside(self, path: str | Path) -> Path:
        """The full path, unless it or a link on the way leads out of the project's folder."""
        full = (self.folder / path).resolve()
        if not full.is_relative_to(self.folder):
            raise InputError(
                f"'{path}' lies outside the project's folder. Move it there, or use rulemine run."
            )
        return full

    def relative(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def job_text(self) -> str:
        try:
            return self.inside(JOB_FILE).read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{self.job_file} is not UTF-8 text. Save it as UTF-8.") from None

    def load(self) -> ProjectState:
        return self.parse(self.job_text())

    def parse(self, job: str, labels: Labels | None = None) -> ProjectState:
        """Unlike `rulemine run`, this takes a job with no target yet. `labels` stand in for their file."""
        try:
            given = tomllib.loads(job)
        except ValueError as error:
            raise InputError(f"{self.job_file} cannot be read: {error}. Correct the file.") from None
        source, is_known = str(given.pop("source", "")), given.pop("format", FORMAT) == FORMAT
        is_file = source and not (scheme(source) or is_glob(source) or _is_database(source))
        question = question_named(given.pop("question", "outcome"))
        if not (is_known and is_file) or question.reads_model or _NOT_FOR_THE_PAGE & set(given):
            raise InputError(f"{self.job_file} is not a single report on a file. Run it with rulemine run.")
        options = question.parse({"out": REPORT, **given})
        options = replace(options, **{name: self._all_inside(each) for name, each in vars(options).items()})
        if (table := self.inside(source)).is_dir():
            raise InputError(f"{self.job_file} is not a single report on a file. Run it with rulemine run.")
        return ProjectState(table, options, load_labels(options.labels) if labels is None else labels)

    def _all_inside(self, value: Any) -> Any:
        """Return an option's value with each path in it made full."""
        if isinstance(value, tuple):
            return tuple(map(self._all_inside, value))
        return self.inside(value) if isinstance(value, Path) else value

    def save(self, state: ProjectState) -> None:
        """Each file is replaced whole, and the labels first, since the job names them."""
        options = state.options
        if options.labels or state.labels != Labels():
            labels = options.labels or self.inside("labels.toml")
            named = {key: each for key, each in msgspec.to_builtins(state.labels).items() if each}
            write_file(labels, tomli_w.dumps(named).encode(), "labels file", is_claimed=True)
            options = replace(options, labels=labels)
        save_job(Job(str(state.source), options), self.job_file, is_claimed=True)

    def store(self, filename: str, content: IO[bytes]) -> Path:
        """Keep an upload under a safe name that no other file has."""
        if _is_database(filename):
            # Its views could read any file on this machine.
            raise InputError("The page does not open databases. Export the table as CSV or Parquet.")
        path = self.free_path(TABLES, *_safe_parts(filename))
        with replacing(path) as draft, draft.open("wb") as file:
            shutil.copyfileobj(content, file)
        return path

    def free_path(self, folder: str, stem: str, suffix: str = "") -> Path:
        paths = (self.inside(f"{folder}/{name}{suffix}") for name in _numbered(stem))
        return next(path for path in paths if not path.exists())

    def files(self, pattern: str) -> list[str]:
        """Paths from the project's folder, newest first."""
        found = [path for path in self.folder.glob(pattern) if not path.name.startswith(".")]
        found.sort(key=lambda path: -path.lstat().st_mtime_ns)
        return [self.relative(path) for path in found]


class Draft:
    """A file or folder that is written at `path`, out of sight, until it is published at its place."""

    def __init__(self, project: Project, place: Path) -> None:
        self._place, self._held = place, ExitStack()
        self.path = self._held.enter_context(drafting(project.folder)) / place.name

    def publish(self) -> None:
        self._place.parent.mkdir(exist_ok=True)
        self.path.rename(self._place)
        self.discard()

    def discard(self) -> None:
        self._held.close()


def projects_in(root: Path) -> dict[str, Project]:
    """By name, with the one that was changed last first."""
    jobs = [job for job in root.glob(f"*/{JOB_FILE}") if job.resolve() == job]
    return {
        job.parent.name: Project(job.parent) for job in sorted(jobs, key=lambda job: -job.stat().st_mtime)
    }


def _new_folder(root: Path, stem: str) -> Path:
    for name in _numbered(stem):
        try:
            (root / name).mkdir()
        except FileExistsError:
            continue
        break
    return root / name


def _numbered(stem: str) -> Iterator[str]:
    return (stem if copy == 1 else f"{stem}-{copy}" for copy in count(1))


def _is_database(name: str) -> bool:
    return name.lower().endswith(DUCKDB_SUFFIXES)


def _safe_parts(filename: str) -> tuple[str, str]:
    name = re.split(r"[/\\]", filename)[-1]
    stem = _SUFFIXES.sub("", name, count=1)
    return safe_name(stem), name[len(stem) :].lower()

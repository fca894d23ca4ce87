"""A finished job: its reports, what the terminal says of them, and the files that they become."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, repeat
from pathlib import Path

import pandas as pd

from rulemine.core.doubts import settle
from rulemine.core.errors import PartlyWrittenError, quoted
from rulemine.core.model_file import encode_model
from rulemine.core.options import Options
from rulemine.core.progress import Progress, no_progress
from rulemine.core.warnings import JobWarning, translatable
from rulemine.document.blocks import Document
from rulemine.document.rendering import Files, render
from rulemine.document.subprocesses import Subprocesses
from rulemine.document.terminal import TerminalSummary, summarise
from rulemine.document.theme import Theme
from rulemine.evaluate.results import Evaluation, Part
from rulemine.export.publishing import COMPARED, check_writable, dated, default_folder, publish
from rulemine.export.spreadsheets import csv_bytes
from rulemine.jobs.safeguards import Inputs, another_jobs_files, check_folder
from rulemine.report.assembly import Report
from rulemine.report.compose import compose
from rulemine.report.index import index_document
from rulemine.report.stored.rules_table import rules_frame
from rulemine.report.vocabulary import Vocabulary
from rulemine.wording.phrasebook import Phrasebook

_SKIPPED_PART = translatable("There is no report for {column} = {value}. {reason}")
_KEPT_MODEL = translatable(
    "'{folder}' held another job's files, which were kept with .kept-N in their names: {files}. "
    "Give each job its own folder."
)
_PARTS_AT_ONCE = 4


@dataclass
class FinishedJob:
    """Either one report or, with `--by`, the parts. Writing can add to `warnings`."""

    phrasebook: Phrasebook
    theme: Theme
    options: Options
    name: str
    report: Evaluation | None = None
    parts: Sequence[Part] = ()
    warnings: tuple[JobWarning, ...] = ()
    # The files that the job read, which writing must spare.
    inputs: Inputs = field(default_factory=Inputs)

    @cached_property
    def reports(self) -> list[Report]:
        """The one report, or that of each part that has one."""
        evaluations = [self.report] if self.report else [part.report for part in self.parts if part.report]
        return [compose(each, self.phrasebook, self.options, self.options.formats) for each in evaluations]

    @property
    def words(self) -> list[Vocabulary]:
        return [each.words for each in self.reports]

    def document(self, formats: Sequence[str] = ()) -> Document:
        """Return the report, or the index of the parts, with all that these formats show."""
        if not self.report:
            return index_document(self.name, self.parts, self.reports)
        return (
            compose(self.report, self.phrasebook, self.options, formats).document
            if formats
            else self.reports[0].document
        )

    def summary(self) -> TerminalSummary:
        return summarise(self.document())

    def write(
        self, folder: Path | None = None, progress: Progress = no_progress, press: Subprocesses | None = None
    ) -> list[Path]:
        """If only the PDF fails, the other files are written before the failure is raised.

        `press` is one that was started early. It serves the first report.
        """
        progress("Writing the report")
        with ThreadPoolExecutor(_PARTS_AT_ONCE) as pool:
            made = list(pool.map(self._files, self.reports, chain([press], repeat(None))))
        self.warnings = distinct([*self.warnings, *(warning for files in made for warning in files.warnings)])
        paths = self._publish(
            dated(folder or self.options.out or default_folder(self.name)),
            made[0].contents if self.report else self._with_index(made),
        )
        if failure := next((files.failure for files in made if files.failure), None):
            raise PartlyWrittenError(f"{failure} The other files are in {paths[0].parent}.")
        return paths

    def rules(self) -> pd.DataFrame:
        frames = [rules_frame(words) for words in self.words]
        if self.report:
            return frames[0]
        values = [part.value for part in self.parts if part.report]
        return (
            pd.concat(frames, keys=values, names=["part", None]).reset_index(level=0).reset_index(drop=True)
        )

    def page(self) -> str:
        [page] = render(self.document(["html"]), self.theme, ["html"]).contents.values()
        return page.decode()

    def _files(self, report: Report, press: Subprocesses | None) -> Files:
        files = render(report.document, self.theme, self.options.formats, press)
        if "csv" in self.options.formats:
            files.contents["rules.csv"] = csv_bytes(rules_frame(report.words))
        files.contents["report.json"] = report.json(files.warnings)
        files.contents["model.json"] = encode_model(report.words.report.model)
        return files

    def _publish(self, folder: Path, files: dict[str, bytes]) -> list[Path]:
        check_writable(folder)
        is_comparison = any(words.report.comparison for words in self.words)
        check_folder(folder, files, self.inputs, is_comparison)
        # By its name, since a saved job spells out the folder that it had by default.
        is_default = folder.match(str(default_folder(self.name))) or folder.name == dated(COMPARED).name
        mark = self.inputs.table_mark(folder) if is_default else None
        warnings = list(self.warnings)

        def to_keep(held: Path) -> list[str]:
            if kept := another_jobs_files(held, files, mark):
                values = {"folder": str(folder), "files": quoted(kept)}
                warnings.append(JobWarning("kept_model", _KEPT_MODEL, values))
            return kept

        paths = publish(folder, files, to_keep, mark or "", warnings.append)
        self.warnings = distinct(warnings)
        return paths

    def _with_index(self, made: list[Files]) -> dict[str, bytes]:
        folders = [part.folder for part in self.parts if part.report]
        index = index_document(self.name, self.parts, self.reports, list(made[0].contents))
        contents = render(index, self.theme, ["html"]).contents
        for folder, files in zip(folders, made, strict=True):
            contents |= {f"{folder}/{name}": content for name, content in files.contents.items()}
        return contents


@dataclass(frozen=True)
class Presentation:
    """The language, labels and branding, read before the slow work so that a wrong file fails at once."""

    phrasebook: Phrasebook
    theme: Theme
    options: Options

    @classmethod
    def from_options(cls, options: Options) -> "Presentation":
        return cls(Phrasebook.from_settings(options), Theme.from_settings(options), options)

    def of(self, report: Evaluation) -> FinishedJob:
        report = self._finished(report, ())
        return FinishedJob(
            self.phrasebook, self.theme, self.options, report.origin.name, report, warnings=report.warnings
        )

    def of_parts(self, name: str, parts: Sequence[Part], shared: Sequence[JobWarning]) -> FinishedJob:
        parts = [
            replace(part, report=self._finished(part.report, shared)) if part.report else part
            for part in parts
        ]
        warnings = _named_by_part(parts)
        warnings += [
            JobWarning(
                "skipped_part",
                _SKIPPED_PART,
                {"value": part.value or "blank", "reason": part.refusal},
                part.column,
            )
            for part in parts
            if part.refusal
        ]
        return FinishedJob(
            self.phrasebook, self.theme, self.options, name, parts=parts, warnings=distinct(warnings)
        )

    def _finished(self, report: Evaluation, shared: Sequence[JobWarning]) -> Evaluation:
        unused = Vocabulary(report, self.phrasebook).unused_labels()
        warnings = settle([*shared, *report.warnings, *unused], self.options.accept)
        return replace(report, warnings=distinct(warnings))


def _named_by_part(parts: Sequence[Part]) -> list[JobWarning]:
    """A warning that every part has is given once. Any other says which part it is about."""
    found = [(part, part.report.warnings) for part in parts if part.report]
    shared = set.intersection(*({warning.message for warning in warnings} for _, warnings in found))
    return [
        warning
        if warning.message in shared
        else replace(warning, part=f"{part.column} = {part.value or 'blank'}")
        for part, warnings in found
        for warning in warnings
    ]


def distinct(warnings: Sequence[JobWarning]) -> tuple[JobWarning, ...]:
    return tuple({warning.message: warning for warning in warnings}.values())

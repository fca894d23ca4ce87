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
from rulemine.core.options import Options
from rulemine.core.progress import Progress, no_progress
from rulemine.core.warnings import JobWarning, translatable
from rulemine.evaluate.results import Evaluation, Part
from rulemine.export.publishing import COMPARED, check_writable, dated, default_folder, publish
from rulemine.jobs.safeguards import Inputs, another_jobs_files, check_folder
from rulemine.render.diagrams import draw
from rulemine.render.files import Files, report_files
from rulemine.render.look import Look
from rulemine.render.page import index_page, report_page
from rulemine.render.press import Press
from rulemine.render.report_tables import rules_frame
from rulemine.report.sections import Sections, build_sections
from rulemine.report.summary import PartEntry, TerminalSummary, summarise, summarise_parts
from rulemine.report.typeface import with_fonts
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
    look: Look
    options: Options
    name: str
    report: Evaluation | None = None
    parts: Sequence[Part] = ()
    warnings: tuple[JobWarning, ...] = ()
    # The files that the job read, which writing must spare.
    inputs: Inputs = field(default_factory=Inputs)

    @cached_property
    def sections(self) -> list[Sections]:
        """Those of each report."""
        if self.report:
            return [build_sections(self.report, self.phrasebook, self.options)]
        return [entry.sections for entry in self._entries if entry.sections]

    @cached_property
    def _entries(self) -> list[PartEntry]:
        return [PartEntry.of(part, self.phrasebook, self.options) for part in self.parts]

    @property
    def words(self) -> list[Vocabulary]:
        return [each.words for each in self.sections]

    def summary(self) -> TerminalSummary:
        return summarise(self.sections[0]) if self.report else summarise_parts(self._entries, self.phrasebook)

    def write(
        self, folder: Path | None = None, progress: Progress = no_progress, press: Press | None = None
    ) -> list[Path]:
        """If only the PDF fails, the other files are written before the failure is raised.

        `press` is one that was started early. It serves the first report.
        """
        progress("Writing the report")
        with ThreadPoolExecutor(_PARTS_AT_ONCE) as pool:
            made = list(
                pool.map(report_files, self.sections, repeat(self.look), chain([press], repeat(None)))
            )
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
        if not self.report:
            return self._index(())
        [only] = self.sections
        return with_fonts(report_page(only, self.look, draw(only.words, self.look)))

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

    def _index(self, linked: Sequence[str]) -> str:
        return index_page(self.name, self._entries, linked, self.look)

    def _with_index(self, made: list[Files]) -> dict[str, bytes]:
        folders = [part.folder for part in self.parts if part.report]
        contents = {"index.html": self._index(list(made[0].contents)).encode()}
        for folder, files in zip(folders, made, strict=True):
            contents |= {f"{folder}/{name}": content for name, content in files.contents.items()}
        return contents


@dataclass(frozen=True)
class Presentation:
    """The language, labels and branding, read before the slow work so that a wrong file fails at once."""

    phrasebook: Phrasebook
    look: Look
    options: Options

    @classmethod
    def from_options(cls, options: Options) -> "Presentation":
        return cls(Phrasebook.from_settings(options), Look.from_settings(options), options)

    def of(self, report: Evaluation) -> FinishedJob:
        report = self._finished(report, ())
        return FinishedJob(
            self.phrasebook, self.look, self.options, report.origin.name, report, warnings=report.warnings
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
            self.phrasebook, self.look, self.options, name, parts=parts, warnings=distinct(warnings)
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

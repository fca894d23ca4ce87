"""An open project: its results, the one piece of work that runs in the background, and its history."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event, RLock, Thread

from rulemine.app.history import History
from rulemine.app.projects import Draft, Project, ProjectState
from rulemine.app.results import Results
from rulemine.core.errors import InputError
from rulemine.core.progress import Progress
from rulemine.core.warnings import translatable

Work = Callable[[Results, ProjectState, Progress], Results]

OUT_OF_DATE = translatable(
    "This project has changed in another tab or on disk. Reload the page to see it, then try again."
)
BUSY = translatable("This project is still at work. Wait for it, or cancel it.")
CANCELLED = translatable("Cancelled. Nothing was changed.")


@dataclass
class BackgroundRun:
    """`then` is the page to show afterwards, and `state` what the project becomes if all goes well."""

    state: ProjectState
    then: str
    is_undo: bool = False
    # Whether the user asked to see the held-out rows' figures.
    is_check: bool = False
    draft: Draft | None = None
    step: str = translatable("Starting")
    failure: Exception | None = None
    ended: Event = field(default_factory=Event)

    def progress(self, step: str) -> None:
        if self.ended.is_set():
            raise InterruptedError
        self.step = step


class Desk:
    """A change reaches the job file only once its work has succeeded, so a failure loses nothing."""

    def __init__(self, project: Project) -> None:
        self.project, self.results = project, Results()
        self.run: BackgroundRun | None = None
        self.history = History(project)
        self._thread: Thread | None = None
        self._lock = RLock()

    @property
    def is_busy(self) -> bool:
        return self.run is not None and not self.run.ended.is_set()

    def start(self, old: ProjectState, work: Work, run: BackgroundRun) -> BackgroundRun:
        with self._lock:
            if self.is_busy:
                raise InputError(BUSY)
            self.run = run
            self._thread = Thread(target=self._do, args=(run, old, work, self._thread), daemon=True)
            self._thread.start()
            return run

    def cancel(self) -> None:
        """Takes effect at once. The work itself stops at its next step, and its result is thrown away."""
        with self._lock:
            if self.run and self.is_busy:
                self.run.failure = InputError(CANCELLED)
                self.run.ended.set()

    def _do(self, run: BackgroundRun, old: ProjectState, work: Work, earlier: Thread | None) -> None:
        try:
            if earlier:
                earlier.join()  # Cancelled work may still be writing.
            results = work(self.results, run.state, run.progress)
            with self._lock:
                if not run.ended.is_set():
                    self._keep(old, run, results)
                    run.ended.set()
        except Exception as failure:
            run.failure = run.failure or failure
        finally:
            if run.draft:
                run.draft.discard()
            run.ended.set()

    def _keep(self, old: ProjectState, run: BackgroundRun, results: Results) -> None:
        saved = old
        if run.state != old:
            job = self.project.job_text()
            if self.project.parse(job).revision != old.revision:
                raise InputError(OUT_OF_DATE)
            self.project.save(run.state)
            saved = self.project.load()
            if not run.is_undo and old.has_question:
                self.history.add_change(job, old.labels, saved)
        if run.is_undo:
            self.history.drop_change()
        if run.is_check:
            self.history.add_check(saved)
        if run.draft:
            run.draft.publish()
        if results.listed and results.listed is not self.results.listed:
            self.history.add_list(results.listed.request)
        self.results = results

"""What the page remembers of a project beyond its job file. It is kept on disk, to outlive a restart."""

from typing import Any

import msgspec

from rulemine.app.projects import Project, ProjectState
from rulemine.core.options import Options
from rulemine.deliver.publishing import replacing
from rulemine.wording.labels import Labels

HISTORY_FILE = ".history.json"
_MOST_KEPT = 100


class ListRequest(msgspec.Struct, frozen=True):
    """The contact list's form as it was filled in. Paths start at the project's folder."""

    options: dict[str, Any]
    format: str
    table: str | None = None
    join: str | None = None

    @property
    def filled_in(self) -> Options:
        """The options, with the default of any field that an earlier version's form lacked."""
        return Options(**self.options)


class _Change(msgspec.Struct, frozen=True):
    """The job file's text and the labels before a change, and the key of the state after it."""

    job: str
    labels: Labels
    after: str


class _Stored(msgspec.Struct):
    changes: list[_Change] = []
    checked: list[str] = []
    last_list: ListRequest | None = None


class History:
    """The changes that can be undone, the states whose check was asked for, and the last list's form."""

    def __init__(self, project: Project) -> None:
        self._project = project
        try:
            self._stored = msgspec.json.decode(project.inside(HISTORY_FILE).read_bytes(), type=_Stored)
        except (FileNotFoundError, msgspec.DecodeError):
            self._stored = _Stored()

    @property
    def last_list(self) -> ListRequest | None:
        return self._stored.last_list

    def before(self, state: ProjectState) -> ProjectState | None:
        """What undoing leads to. Nothing, if the job was changed by hand since."""
        changes = self._stored.changes
        if changes and changes[-1].after == _key(state):
            return self._project.parse(changes[-1].job, changes[-1].labels)
        return None

    def is_checked(self, state: ProjectState) -> bool:
        return _key(state) in self._stored.checked

    def add_change(self, job: str, labels: Labels, after: ProjectState) -> None:
        self._stored.changes = [*self._stored.changes, _Change(job, labels, _key(after))][-_MOST_KEPT:]
        self._save()

    def drop_change(self) -> None:
        del self._stored.changes[-1:]
        self._save()

    def add_check(self, state: ProjectState) -> None:
        if not self.is_checked(state):
            self._stored.checked = [*self._stored.checked, _key(state)][-_MOST_KEPT:]
            self._save()

    def add_list(self, request: ListRequest) -> None:
        self._stored.last_list = request
        self._save()

    def _save(self) -> None:
        with replacing(self._project.inside(HISTORY_FILE)) as draft:
            draft.write_bytes(msgspec.json.encode(self._stored))


def _key(state: ProjectState) -> str:
    """The same whether or not the labels have been given a file yet."""
    return state.changed(labels=None).revision

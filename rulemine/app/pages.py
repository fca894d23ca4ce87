"""The pages. One that needs slow work starts it, and shows its progress until it is done."""

import glob
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from rulemine.app import fields, guesses
from rulemine.app.context import language, workspace
from rulemine.app.desk import BackgroundRun, Desk, Work
from rulemine.app.guards import REPORT_POLICY
from rulemine.app.messages import doubt_text, failure_text, said, translated, warning_text, with_labels
from rulemine.app.projects import COMPARED, LISTS, ProjectState, projects_in
from rulemine.app.questions import questions_in, questions_of
from rulemine.app.results import Results, report_folder
from rulemine.app.tree_view import TreeView
from rulemine.core.doubts import Doubt
from rulemine.core.edits import edit_line
from rulemine.core.warnings import translatable
from rulemine.document.terminal import summarise
from rulemine.evaluate.results import Evaluation
from rulemine.jobs.result import FinishedJob
from rulemine.questions import generated_questions, question_of
from rulemine.report.vocabulary import Vocabulary
from rulemine.sql.dialects import DIALECTS
from rulemine.wording.phrasebook import Phrasebook

pages = Blueprint("pages", __name__)

SAMPLES = {
    "customers.csv": translatable("Who leaves a broadband company"),
    "campaign.csv": translatable("Whom a win-back offer moved"),
    "orders.csv": translatable("Who will order again"),
}
# Work that ends within this many seconds needs no page of progress.
_PATIENCE = 0.5
_MOST_VALUES_OFFERED = 200


@pages.get("/")
def home() -> str:
    folder = workspace().folder
    return render_template("home.html", projects=projects_in(folder), samples=SAMPLES, folder=folder)


@pages.get("/p/<name>/")
def resume(name: str) -> ResponseReturnValue:
    has_question = workspace().desk(name).project.load().has_question
    return redirect(url_for(".explore" if has_question else ".table", name=name))


@pages.get("/p/<name>/open")
def table(name: str) -> str:
    desk, state = _opened(name)
    if waiting := _waiting(desk, state, Results.has_preview, Results.with_preview):
        return waiting
    preview = desk.results.preview
    doubt = doubt_text(preview.doubt, language()) if preview and preview.doubt else None
    found = preview.table.warnings if preview and preview.table else ()
    questions = questions_in((each for each in found if each.code not in state.options.accept), language())
    notes = [warning_text(each, language()) for each in found if not isinstance(each, Doubt)]
    return _page("open.html", desk, state, preview=preview, doubt=doubt, questions=questions, notes=notes)


@pages.get("/p/<name>/ask")
def ask(name: str) -> ResponseReturnValue:
    desk, state = _opened(name)
    # After a failed run, the form holds what was tried.
    tried = desk.run.state if desk.run and (desk.run.failure or desk.is_busy) else state
    if waiting := _waiting(desk, state, Results.has_preview, Results.with_preview):
        return waiting
    read = desk.results.preview and desk.results.preview.table
    if not read:
        return redirect(url_for(".table", name=name))
    shown = tried.options if tried.has_question else guesses.guessed(read, state.options)
    return _page(
        "ask.html",
        desk,
        state,
        shown=shown,
        asked=question_of(shown).name,
        others=generated_questions(),
        log=shown if shown.order_date else guesses.order_columns(read, shown),
        outcome=guesses.likely_outcome(read.profiles) if shown.order_date else shown.target,
        columns=read.profiles,
        values={each.name: list(each.values)[:_MOST_VALUES_OFFERED] for each in read.profiles},
    )


@pages.get("/p/<name>/explore")
def explore(name: str) -> ResponseReturnValue:
    desk, state = _opened(name)
    if not (state.has_question and state.grows_tree):
        return redirect(url_for(".take" if state.has_question else ".ask", name=name))
    if waiting := _waiting(desk, state, Results.has_tree, Results.with_tree):
        return waiting
    results = desk.results
    assert results.bench and results.finished
    view, node = tree_view(results, state), request.args.get("node", 0, type=int)
    columns = [
        each for each in results.bench.data.table.profiles if each.name in results.bench.data.learning.by_name
    ]
    before = desk.history.before(state)
    # A report is also made for its words alone, so having one is not enough.
    is_checked = results.reported == state.revision and desk.history.is_checked(state)
    return _page(
        "explore.html",
        desk,
        state,
        finding=_finding(results.finished, state) if is_checked else None,
        view=view,
        node=node if view and 0 <= node < len(view.tree.nodes) else 0,
        unused=[
            [with_labels(translated(text, language()), language()) for text in (edit_line(edit), why)]
            for edit, why in view.session.unused
        ]
        if view
        else [],
        can_undo=before is not None,
        lost_edits=before is not None and _drops_edits(before, state),
        columns=columns,
        values={each.name: list(each.values)[:_MOST_VALUES_OFFERED] for each in columns},
    )


@pages.get("/p/<name>/take")
def take(name: str) -> ResponseReturnValue:
    desk, state = _opened(name)
    if not state.has_question:
        return redirect(url_for(".ask", name=name))
    if waiting := _waiting(desk, state, Results.has_files, Results.with_files):
        return waiting
    results, project = desk.results, desk.project
    assert results.finished
    desk.history.add_check(state)
    out = project.relative(report_folder(state))
    listed = results.listed if results.listed and results.listed.revision == state.revision else None
    compared = results.compared if results.compared and results.compared.revision == state.revision else None
    return _page(
        "take.html",
        desk,
        state,
        finding=_finding(results.finished, state),
        model=results.finished.model() if results.finished.question.analysis.model else None,
        out=out,
        made=project.files(f"{glob.escape(out)}/*"),
        results=results,
        listed=listed,
        last=desk.history.last_list,
        lists=project.files(f"{LISTS}/*"),
        comparisons=project.files(f"{COMPARED}/*/report.html"),
        comparison_pdfs=project.files(f"{COMPARED}/*/report.pdf"),
        comparison=_finding(compared.finished, state) if compared else None,
        dialects=list(DIALECTS),
    )


@pages.get("/p/<name>/keep")
def keep(name: str) -> str:
    desk, state = _opened(name)
    return _page("keep.html", desk, state, job=desk.project.job_text())


@pages.get("/p/<name>/files/<path:path>")
def file(name: str, path: str) -> ResponseReturnValue:
    """Only a report is shown in the browser. Anything else is a download."""
    project = workspace().desk(name).project
    if "\0" in path or not (found := project.inside(path)).is_file():
        abort(404)
    response = send_file(found, as_attachment=found.name != "report.html")
    response.headers["Content-Security-Policy"] = REPORT_POLICY
    return response


def tree_view(results: Results, state: ProjectState) -> TreeView | None:
    assert results.bench and results.finished and isinstance(results.finished.report, Evaluation)
    words = Vocabulary(results.finished.report, Phrasebook(language(), state.labels))
    return TreeView(results.bench, session, words) if (session := results.bench.session) else None


def _finding(finished: FinishedJob, state: ProjectState) -> dict[str, Any]:
    report, phrasebook = finished.report, Phrasebook(language(), state.labels)
    document = finished.question.analysis.report(report, phrasebook, replace(finished.options, formats=()))
    names = {}
    if isinstance(report, Evaluation):
        words = Vocabulary(report, phrasebook)
        names = {rule.id: f"“{words.name(rule)}”" for rule in report.rules}
    say = partial(said, language())
    warnings = [each.on_screen(say, lambda id: names.get(id, id)) for each in finished.warnings]
    return {
        "summary": summarise(document),
        "warnings": [with_labels(each, language()) for each in warnings],
    }


def _drops_edits(before: ProjectState, state: ProjectState) -> bool:
    """Whether a change of question or of form took the tree's edits with it."""
    old, new = before.options, state.options
    differs = any(getattr(old, each) != getattr(new, each) for each in (*fields.QUESTION, "form"))
    return differs and bool(old.edit or before.labels != state.labels or old.segment != new.segment)


def _opened(name: str) -> tuple[Desk, ProjectState]:
    desk = workspace().desk(name)
    return desk, desk.project.load()


def _page(template: str, desk: Desk, state: ProjectState, **context: object) -> str:
    return render_template(template, desk=desk, name=desk.project.name, state=state, **context)


def _waiting(
    desk: Desk, state: ProjectState, is_ready: Callable[[Results, ProjectState], bool], work: Work
) -> str | None:
    """A page of progress or of failure, or None if the results are there."""
    if is_ready(desk.results, state):
        return None
    run = desk.run
    has_failed = run and run.failure and (run.then, run.state) == (request.path, state)
    if run is None or not (desk.is_busy or has_failed):
        run = desk.start(state, work, BackgroundRun(state, request.path))
    if run.ended.wait(_PATIENCE) and is_ready(desk.results, state):
        return None
    if run.failure:
        desk.run = None  # It is told once, so that a reload tries again.
    failure = run.failure and failure_text(run.failure, language())
    return _page(
        "waiting.html", desk, state, failure=failure, questions=questions_of(run.failure, language())
    )

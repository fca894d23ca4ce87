"""A file is replaced only if rulemine wrote it, nobody has changed it, and it records no control group."""

import hashlib
import json
import os
import shutil
import signal
import threading
from contextlib import chdir
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import rulemine
from rulemine.deliver.publishing import write_file, writing
from rulemine.jobs import scoring
from tests.deliver.test_publishing_faults import finish, kill, start
from tests.errors import refused
from tests.folders import contents
from tests.jobs.test_safeguards import call, write_table

SQL = "sql plain --dialect duckdb --table t --out"
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("made")):
        for name, rows in {"t.csv": 120, "north/customers.csv": 130, "south/customers.csv": 150}.items():
            Path(name).parent.mkdir(exist_ok=True)
            write_table(name, rows)
        assert call("report t.csv --target y --out plain") == 0
        return Path.cwd()


@pytest.fixture(autouse=True)
def _here(made, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1751328000")
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "copy"))


def kept():
    return {name: content for name, content in contents(Path()).items() if ".kept-" in name}


def test_a_list_with_the_staffs_notes_is_kept(capsys):
    line = "score plain t.csv --top 10 --out calls.xlsx"
    assert (call(line), call(line), kept()) == (0, 0, {})
    book = openpyxl.load_workbook("calls.xlsx")
    book.create_sheet("Notes")["A1"] = "Call back on Friday"
    book.save("calls.xlsx")
    noted = Path("calls.xlsx").read_bytes()
    assert (call(f"{line} --fail-on kept_file"), call(line)) == (3, 0)
    assert kept() == {"calls.kept-1.xlsx": noted}
    assert capsys.readouterr().err.count("'calls.kept-1.xlsx'") == 1


def test_every_list_with_a_control_group_is_kept(capsys):
    Path("job.toml").write_text(
        'source = "t.csv"\nmodel = "plain"\ntop = 30\ncontrol = 0.2\nout = "calls.csv"'
    )
    lists = []
    for line in ("score plain t.csv --top 20 --control 0.2 --out calls.csv", "run job.toml"):
        assert call(line) == 0
        lists.append(Path("calls.csv").read_bytes())
    assert [call("score plain t.csv --out calls.csv") for _ in range(2)] == [0, 0]
    assert kept() == {"calls.kept-1.csv": lists[0], "calls.kept-2.csv": lists[1]}
    assert capsys.readouterr().err.count("the record of a control group") == 2


@pytest.mark.parametrize(
    ("line", "text"),
    [
        (f"{SQL} etl.py", 'source = "crm"\n'),
        (f"{SQL} notes.txt", "WHERE we stand\n"),
        (f"{SQL} mine.sql", "SELECT a AS rule, b AS score FROM t\n"),
        ("score plain t.csv --out marks.csv", "name,rule_1,score_2024\nAna,1,2\n"),
        ("report t.csv --target y --save-job mine.toml", 'source = "t.csv"\ntarget = "z"\n'),
    ],
)
def test_a_file_that_only_looks_like_ours_is_refused(line, text):
    Path(line.split()[-1]).write_text(text)
    before = contents(Path())
    assert (call(line), contents(Path())) == (2, before)


@pytest.mark.parametrize(
    "line",
    [
        f"{SQL} ours.sql",
        "report t.csv --target y --save-job ours.toml",
        "customers log.csv --id id --order-date day --horizon 30 --out ours.csv",
    ],
)
def test_any_output_is_replaced_until_it_is_changed(line, capsys):
    days = pd.date_range("2024-01-01", periods=200)
    pd.DataFrame({"id": [f"c{i % 20}" for i in range(200)], "day": days}).to_csv("log.csv", index=False)
    path = Path(line.split()[-1])
    assert (call(line), call(line), kept()) == (0, 0, {})
    path.write_bytes(changed := path.read_bytes() + b"\n")
    assert (call(line), kept()) == (0, {f"ours.kept-1{path.suffix}": changed})
    assert "Warning (kept_file)" in capsys.readouterr().err


def test_python_saves_a_model_only_over_one_that_it_saved():
    first, second = rulemine.load("plain"), rulemine.grow("t.csv", "z", algorithm="cart")
    before = contents(Path())
    first.save("plain/model.json")
    with refused("would be lost"):
        second.save("t.csv")
    assert contents(Path()) == before
    first.save("model.json")
    second.save("model.json")
    assert (call(f"{SQL} model.json"), kept()) == (2, {})
    for name in ("model", "theirs"):
        Path(f"{name}.json").write_text("{}")
        with pytest.warns(rulemine.RulemineWarning, match=rf"{name}\.kept-1\.json"):
            first.save(f"{name}.json")
        assert Path(f"{name}.kept-1.json").read_text() == "{}"


def test_a_report_says_which_changed_file_it_kept(capsys):
    Path("plain/rules.csv").write_text("mine")
    assert (call("report t.csv --target y --out plain"), kept()) == (0, {"plain/rules.kept-1.csv": b"mine"})
    assert "'rules.kept-1.csv'" in capsys.readouterr().err


def test_a_single_file_in_a_reports_folder_outlives_the_report_and_hides_no_part():
    report, score = "report t.csv --target y --by region --out reg", "score reg t.csv --out reg/N/scores.csv"
    assert [call(report), call(score), call(report)] == [0, 0, 0]
    assert Path("reg/N/scores.csv").exists()
    assert (call(score), kept()) == (0, {})
    assert pd.read_csv("reg/N/scores.csv")["score"].count() == 120


def test_a_file_that_changes_or_appears_while_the_job_runs_is_not_lost():
    write_file(Path("ours.csv"), b"old", "table")
    with writing(Path("ours.csv"), "table") as (draft, _):
        draft.write_bytes(b"new")
        Path("ours.csv").write_bytes(b"notes")
    assert kept() == {"ours.kept-1.csv": b"notes"}
    with refused("would be lost"), writing(Path("new.csv"), "table"):
        Path("new.csv").write_bytes(b"theirs")
    assert Path("new.csv").read_bytes() == b"theirs"


@needs_fork
def test_racing_runs_lose_no_list():
    def write_lists(racer):
        for turn in range(5):
            with writing(Path("lists/calls.csv"), "table", is_record=True) as (draft, _):
                draft.write_text(f"{racer}{turn}")

    racers = [start(lambda racer=racer: write_lists(racer)) for racer in "abc"]
    assert list(map(finish, racers)) == [0, 0, 0]
    assert sorted(contents(Path("lists")).values()) == [f"{r}{t}".encode() for r in "abc" for t in range(5)]


@needs_fork
def test_a_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    read = []
    reader = threading.Thread(target=lambda: read.append(Path("pipe").read_text()), daemon=True)
    reader.start()
    assert call(f"{SQL} pipe") == 0
    reader.join()
    assert "SELECT" in read[0] and Path("pipe").is_fifo()


@needs_fork
@pytest.mark.parametrize("line", ["score plain t.csv --out out/b.csv", "report t.csv --target y --out out"])
def test_the_next_run_removes_the_draft_of_a_killed_one(line):
    def write_until_killed():
        with writing(Path("out/a.csv"), "table") as (draft, _):
            draft.write_text("ana@example.com")
            kill()

    assert finish(start(write_until_killed)) == -signal.SIGKILL
    Path("out/.rulemine-draft-0123456789ab.csv").write_text("as the last release left it")
    assert call(line) == 0
    assert not list(Path("out").glob(".rulemine-draft-*"))


def test_a_workbooks_scratch_rows_lie_in_its_draft(monkeypatch):
    write_table, seen = scoring.write_table, []

    def watched(path, chunks, *rest, **more):
        def then_look():
            yield from chunks
            seen.extend(Path().glob(".rulemine-draft-*/*/*"))

        write_table(path, then_look(), *rest, **more)

    monkeypatch.setattr(scoring, "write_table", watched)
    assert call("score plain t.csv --out scores.xlsx") == 0
    assert seen


def test_the_draft_of_a_run_that_is_alive_stays():
    with writing(Path("slow.csv"), "table") as (draft, _):
        draft.write_text("whole")
        assert call(f"{SQL} quick.sql") == 0
    assert Path("slow.csv").read_text() == "whole"


@pytest.mark.parametrize("how", ["command", "job", "python", "frame"])
def test_two_tables_of_one_name_both_keep_their_report(how):
    def report(region):
        table = f"{region}/customers.csv"
        if how == "command":
            assert call(f"report {table} --target y") == 0
        elif how == "job":
            job = f'source = "{table}"\ntarget = "y"\nformats = "csv"\nout = "reports/customers"'
            Path("job.toml").write_text(job)
            assert call("run job.toml") == 0
        else:
            rulemine.mine(
                pd.read_csv(table) if how == "frame" else table, "y", formats="csv", quiet=True
            ).write()

    report("north")
    first = contents(Path("reports"))
    if how in ("python", "frame"):
        with pytest.warns(rulemine.RulemineWarning, match="kept_model"):
            report("south")
    else:
        report("south")
    assert kept() == {f"reports/{name.replace('.', '.kept-1.')}": each for name, each in first.items()}
    assert not any(b"north" in path.read_bytes() for path in Path("reports").rglob("*") if path.is_file())


def test_next_months_rerun_replaces_its_own_files_in_a_moved_folder_too(monkeypatch):
    assert call("report north/customers.csv --target y --save-job jobs/monthly.toml") == 0
    assert call(f"{SQL} ours.sql") == 0
    monkeypatch.chdir(shutil.copytree(".", "../moved"))
    write_table("north/customers.csv", 170)
    before = Path("reports/customers/model.json").read_bytes()
    assert (call("run jobs/monthly.toml"), call(f"{SQL} ours.sql"), kept()) == (0, 0, {})
    assert Path("reports/customers/model.json").read_bytes() != before


@pytest.mark.parametrize(("region", "is_kept"), [("north", False), ("south", True)])
def test_the_last_releases_manifest_is_read(region, is_kept):
    assert call("report north/customers.csv --target y") == 0
    folder = Path("reports/customers")
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in contents(folder).items()}
    (folder / ".rulemine-files").write_text(json.dumps(digests))
    assert (call(f"report {region}/customers.csv --target y"), bool(kept())) == (0, is_kept)


def test_two_comparisons_of_one_day_are_both_kept():
    for name in "ab":
        shutil.copytree("plain", f"reports/{name}")
        assert call(f"compare reports/{name} north/customers.csv") == 0
    first = contents(Path("reports/a/compared-2025-07-01"))
    assert first
    assert (contents(Path("reports/b/compared-2025-07-01")), kept()) == (first, {})
    assert call("compare reports/a south/customers.csv") == 0
    assert sorted(kept().values()) == sorted(first.values())

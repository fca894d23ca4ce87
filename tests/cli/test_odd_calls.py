"""Repeated options, values at the limits, and desktops that these tests stand in for."""

import errno
import io
import os
import sys
import tempfile
from ctypes.macholib.dyld import dyld_default_search
from pathlib import Path

import pytest

import rulemine
from rulemine.cli import terminal
from rulemine.cli.main import run
from rulemine.core.errors import MachineError
from rulemine.deliver.publishing import check_writable
from rulemine.document import pdf_process

pytestmark = pytest.mark.filterwarnings("ignore::rulemine.RulemineWarning")
REPORT = ["report", "t.csv", "--formats", "csv", "--quiet"]


@pytest.fixture(autouse=True)
def _table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(
        f"{row % 50},{'yes' if row % 50 < 9 or row % 7 == 0 else 'no'},{row % 4}\n" for row in range(200)
    )
    Path("t.csv").write_text('ação,"has\nleft",stars\n' + rows, encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--seed 1 --seed=2", "--seed takes one value, and was given '1', '2'."),
        ("--save-job a.toml --save-job b.toml", "--save-job takes one value"),
        ("--kind stars=number --kind STARS=category", "--kind: expected one kind for each column"),
        ("--seed -1", "--seed: expected a whole number, 0 or more, not '-1'."),
        ("--value 1e308 --contact-cost 1", "--value: expected an amount of at most"),
        ("--value 9 --contact-cost 1 --effect 1e-9", "--effect: expected a number of at least"),
        ("--out ~nobody9/x", "--out: expected a user's home folder after ~"),
    ],
)
def test_an_unusable_value_gets_one_line(flags, words, capsys):
    assert run([*REPORT, "--target", "has left", *flags.split()]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert words in line


@pytest.mark.parametrize("key", ["source", "model", "out"])
def test_an_unknown_users_home_in_a_job_gets_one_line(key, capsys):
    job = {"source": "t.csv", "model": "m.json", key: "~nobody9/x"}
    Path("job.toml").write_text("".join(f'{name} = "{value}"\n' for name, value in job.items()))
    assert run(["run", "job.toml"]) == 2
    assert "home folder" in capsys.readouterr().err


def test_a_header_with_a_line_break_can_be_named_and_harmless_repeats_pass():
    assert run([*REPORT, "--target", "has\nleft", "--seed", "1", "--seed", "1", "--formats", "dot"]) == 0
    assert {"rules.csv", "tree.dot"} <= {path.name for path in Path("reports/t").iterdir()}


def test_python_is_told_of_keywords_and_the_report_of_flags():
    with pytest.warns(rulemine.RulemineWarning, match=r"kind=\{'stars': 'number'\}") as caught:
        result = rulemine.mine("t.csv", "stars")
    assert not any("--" in str(each.message) for each in caught)
    assert any("--kind 'stars=number'" in each["message"] for each in result.warnings)
    with pytest.raises(rulemine.InputError, match=r"^fail_on='target_kind': .*kind=\{") as failed:
        rulemine.mine("t.csv", "stars", fail_on="target_kind")
    assert failed.value.option == "fail_on"
    with pytest.raises(rulemine.InputError, match=r"does not apply.*max_rules") as failed:
        rulemine.grow("t.csv", "stars", holdout=0.2)
    assert failed.value.option == "holdout"
    with pytest.raises(rulemine.InputError, match=r"not 0\.$"):
        rulemine.mine("t.csv", "stars", max_rules=0)


def test_sql_is_written_in_utf_8(capsys):
    rulemine.grow("t.csv", "has left").save("model.json")
    call = ["sql", "model.json", "--dialect", "duckdb", "--table", "t"]
    assert run(call) == 0
    printed = capsys.readouterr().out
    assert "ação" in printed
    assert run([*call, "--out", "q.sql"]) == 0
    assert Path("q.sql").read_bytes() == printed.encode()


def test_on_a_mac_pango_is_looked_for_in_homebrew(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("DYLD_FALLBACK_LIBRARY_PATH", "/mine")
    pdf_process.look_in_homebrew()
    folders = [Path(each).parent.as_posix() for each in dyld_default_search("libpango-1.0.dylib")]
    assert folders[1:4] == ["/mine", "/opt/homebrew/lib", "/usr/local/lib"]


def test_on_windows_an_unwritable_folder_is_tried_once(monkeypatch):
    def refuse(*arguments):
        raise PermissionError(errno.EACCES, "Access is denied")

    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.setattr(tempfile, "TemporaryFile", None)
        check_writable(Path("out"))
        windows.setattr(Path, "write_bytes", refuse)
        with pytest.raises(MachineError, match="Access is denied"):
            check_writable(Path("out"))
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_on_windows_a_closed_pipe_is_no_failure(monkeypatch):
    class ClosedPipe(io.TextIOWrapper):
        def write(self, text):
            raise OSError(errno.EINVAL, "Invalid argument")

    with ClosedPipe(Path(os.devnull).open("wb")) as pipe, monkeypatch.context() as system:
        system.setattr(terminal.click, "echo", lambda message, file, color: file.write(message))
        system.setattr(sys, "stdout", pipe)
        system.setattr(sys, "platform", "linux")
        with pytest.raises(MachineError, match="Invalid argument"):
            terminal.out("a line")
        system.setattr(sys, "platform", "win32")
        terminal.out("a line")

import os
import subprocess
import sys
import time

import pytest

from rulemine.cli import main
from rulemine.cli.commands import question
from rulemine.core.errors import InputError, MachineError
from rulemine.core.version import VERSION


def test_version(capsys):
    assert main.run(["--version"]) == 0
    assert capsys.readouterr().out == f"rulemine {VERSION}\n"


def test_no_arguments_lists_the_commands(capsys):
    assert main.run([]) == 0
    listed = capsys.readouterr().out.partition("Commands:")[2]
    assert [line.split()[0] for line in listed.strip().splitlines()] == main.commands()
    assert "..." not in listed


@pytest.mark.parametrize("command", main.commands())
def test_each_commands_help_has_examples(command, capsys):
    assert main.run([command, "--help"]) == 0
    assert f"rulemine {command}" in capsys.readouterr().out.partition("Example")[2]


def test_help_imports_nothing_slow():
    script = "import sys; from rulemine.cli.main import run; run(['--help']); print(*sys.modules)"
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"numpy", "pandas", "rich", "sqlglot", "jinja2"} & set(printed.splitlines()[-1].split())


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["reprot"], "Did you mean 'report'?"),
        (["report"], "See `rulemine report --help`."),
        (["report", "a.csv", "--traget", "y"], "--target"),
        (["report", "a.csv", "--holdout", "30"], "such as 0.3"),
        (["report", "a.csv", "--fail-on", "leaks"], "Did you mean 'leak'"),
        (["run", "absent.toml"], "absent.toml"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(arguments, advice, capsys):
    assert main.run(arguments) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert advice in err


@pytest.mark.parametrize(
    ("failure", "status", "words"),
    [
        (InputError("No rows."), 2, "Error: No rows."),
        (MachineError("No room."), 1, "Error: No room."),
        (MemoryError(), 1, "out of memory"),
        (OSError(5, "Input/output error"), 1, "Input/output error"),
        (KeyError("two\nlines"), 1, "A fault in rulemine"),
        (KeyboardInterrupt(), 130, "Interrupted"),
    ],
)
def test_each_kind_of_failure_has_its_status(failure, status, words, monkeypatch, capsys):
    def fail(*arguments, **keywords):
        raise failure

    monkeypatch.setattr(question, "deliver", fail)
    assert main.run(["report", "a.csv", "--target", "y"]) == status
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line


@pytest.mark.skipif(sys.platform == "win32", reason="Windows stops a process without telling it.")
def test_a_schedulers_stop_leaves_no_scratch_files(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    # The job waits for a table that never comes.
    command = [sys.executable, "-m", "rulemine", "report", "-", "--target", "y"]
    settings = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=tmp_path, env=settings) as job:
        while len(list(scratch.glob("rulemine-*"))) < 2 and job.poll() is None:
            time.sleep(0.05)
        time.sleep(0.5)
        job.terminate()
        assert job.wait(60) == 143
    assert not list(scratch.iterdir())

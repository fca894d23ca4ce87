"""What the set-up script decides to run. CI runs it for real."""

import ast
import tomllib
import warnings
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import start


class Commands(list):
    pip_status = 0

    def __call__(self, command, cwd=None):
        self.append(" ".join(map(str, command[1:])))
        if "venv" in command:
            start.PYTHON.touch()
        return self.pip_status if "pip" in command else 0

    def installs(self):
        return [command.split()[-1] for command in self if command.startswith("-m pip")]


@pytest.fixture
def commands(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text("first")
    (tmp_path / "constraints.txt").write_text("first")
    monkeypatch.setattr(start, "ROOT", tmp_path)
    monkeypatch.setattr(start, "PYTHON", tmp_path / "python")
    monkeypatch.setattr(start, "RECEIPT", tmp_path / "receipt")
    monkeypatch.setattr(start.subprocess, "call", Commands())
    return start.subprocess.call


def test_it_installs_only_when_something_is_missing_or_changed(commands):
    for action in ("demo", "demo", "test", "test", "demo"):
        assert start.main([action]) == 0
    (start.ROOT / "pyproject.toml").write_text("second")
    start.main(["demo", "--lang", "pt-BR"])
    assert commands.installs() == [".", ".[test]", ".[test]"]
    assert commands[-1].endswith("-m rulemine demo --lang pt-BR")


def test_it_installs_the_tested_versions_and_again_when_they_change(commands):
    start.main(["demo"])
    (start.ROOT / "constraints.txt").write_text("second")
    start.main(["demo"])
    assert sum("--constraint constraints.txt" in command for command in commands) == 2


def test_every_library_has_a_tested_version_that_the_project_allows():
    root = Path(start.__file__).parent
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    lines = (root / "constraints.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if line[:1].isalpha()]
    for needed in map(Requirement, [*project["dependencies"], *project["optional-dependencies"]["test"][1:]]):
        versions = [next(iter(pin.specifier)).version for pin in pins if pin.name == needed.name]
        assert versions and all(version in needed.specifier for version in versions), needed


def test_a_librarys_notice_of_a_change_fails_a_test():
    with pytest.raises(DeprecationWarning):
        warnings.warn("going away", DeprecationWarning, stacklevel=1)


def test_a_failed_install_is_explained_and_tried_again(commands):
    commands.pip_status = 1
    with pytest.raises(SystemExit, match="installation failed"):
        start.main(["demo"])
    commands.pip_status = 0
    start.main(["demo"])
    assert commands.installs() == [".", "."]


def test_an_old_python_is_told_what_to_install(monkeypatch):
    ast.parse(Path(start.__file__).read_text(encoding="utf-8"), feature_version=(3, 7))
    monkeypatch.setattr(start, "OLDEST_PYTHON", (3, 99))
    with pytest.raises(SystemExit, match=r"needs Python 3\.99 or newer"):
        start.suitable_python()

import ast
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import urllib.request
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHIPPED = {"rulemine": "rulemine", "sample_data": "rulemine_samples", "templates": "rulemine_templates"}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def files_in(folder):
    return {
        path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"
    }


def imported_packages():
    for path in (ROOT / "rulemine").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                yield node.module.partition(".")[0]


def normalised(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_every_import_is_a_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    engines = [
        project["optional-dependencies"][extra]
        for extra in ("duckdb", "postgresql", "sklearn", "spark", "spss")
    ]
    declared = {normalised(each) for group in [project["dependencies"], *engines] for each in group}
    providers = packages_distributions()
    foreign = set(imported_packages()) - sys.stdlib_module_names - set(SHIPPED.values())
    assert {
        name for name in foreign if not declared & set(map(normalised, providers.get(name, [name])))
    } == set()


def from_a_wheel(source):
    # `build` makes the wheel from the sdist, which tests both.
    run(sys.executable, "-m", "build", cwd=source)
    return str(next(source.glob("dist/*.whl")))


def from_a_git_url(source):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run(
        "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Test", cwd=source
    )
    return f"git+{source.as_uri()}"


@pytest.mark.packaging
@pytest.mark.parametrize("package", [from_a_wheel, from_a_git_url])
def test_the_installed_demo_works_outside_the_checkout(package, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONWARNINGS")  # pip has deprecations of its own.
    source, environment = tmp_path / "source", tmp_path / "environment"
    for folder in SHIPPED:
        shutil.copytree(ROOT / folder, source / folder)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    venv.create(environment, symlinks=os.name != "nt")
    places = sysconfig.get_paths("venv", {"base": environment, "platbase": environment})
    python, command = Path(places["scripts"], "python"), Path(places["scripts"], "rulemine")
    install = ["install", "--no-deps", package(source)]
    run(sys.executable, "-m", "pip", "--python", shutil.which(python), *install, cwd=tmp_path)
    # Lend it the dependencies. A folder added this way runs no .pth files, so the checkout stays hidden.
    Path(places["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    for folder, name in SHIPPED.items():
        assert files_in(Path(places["purelib"], name)) == files_in(source / folder)
    run(command, "demo", cwd=tmp_path)
    assert (tmp_path / "reports/demo/report.pdf").read_bytes().startswith(b"%PDF")

    with subprocess.Popen(
        [command, "app", "--no-browser"], cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as app:
        try:
            address = app.stdout.readline().strip()
            visit = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
            assert b"Drop a file here" in visit(address).read()
            assert visit(address.replace("/?", "/static/app.js?")).status == 200
        finally:
            app.kill()

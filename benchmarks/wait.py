"""How long the default report takes, PDF included, side by side with an earlier commit.

    python benchmarks/wait.py FOLDER [--against COMMIT] [--repeats N] [--only NAME ...]

FOLDER holds the six public tables that benchmarks/README.md lists. The other tables are synthetic.
The two versions take turns, after one run each that is not timed and leaves code and templates compiled.
Each time and each ratio is the median of the repeats. Processor time counts child processes too. Needs a git
checkout, and Linux or macOS.
"""

import argparse
import compileall
import io
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
from synthetic import TARGET, synthetic_table
from tables import TUNED, tuned_files

ROOT = Path(__file__).resolve().parent.parent
SYNTHETIC_ROWS = 3000
# The columns, and the letters in a category that the rules name.
SYNTHETIC = {
    "500-columns": (500, 2),
    "3000-columns": (3000, 2),
    "short-value": (20, 2),
    "long-value": (20, 2000),
}
# These are to be compared with each other, not with the past.
ONLY_NOW = ("3000-columns", "short-value", "long-value")
PACKAGES = {"rulemine": "rulemine", "templates": "rulemine_templates", "sample_data": "rulemine_samples"}


def installed(checkout: Path, folder: Path) -> Path:
    """A folder from which Python imports that checkout's packages, compiled as pip leaves them."""
    folder.mkdir()
    for source, package in PACKAGES.items():
        (folder / package).symlink_to(checkout / source)
    compileall.compile_dir(checkout / "rulemine", quiet=1)
    return folder


def checked_out(commit: str, folder: Path) -> Path:
    archive = subprocess.check_output(["git", "-C", str(ROOT), "archive", commit, *PACKAGES])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def arguments_for(name: str, folder: Path, scratch: Path) -> list[str]:
    if name in SYNTHETIC:
        columns, letters = SYNTHETIC[name]
        table = synthetic_table(SYNTHETIC_ROWS, columns).replace({"c2": {"v1": "v1".ljust(letters, "x")}})
        table.to_csv(scratch / f"{name}.csv", index=False)
        return [str(scratch / f"{name}.csv"), "--target", TARGET]
    recipe, path = TUNED[name], tuned_files(folder)[name].resolve()
    return [str(path), "--target", recipe.target, *(f"--exclude={column}" for column in recipe.dropped)]


def seconds(version: Path, arguments: list[str]) -> tuple[float, float]:
    """On the clock, and on the processors."""
    command = [sys.executable, "-m", "rulemine", "report", *arguments, "--out", str(version / "report")]
    clock, processor = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = os.environ | {"PYTHONPATH": str(version)}
    subprocess.run(command, cwd=version, env=environment, check=True, capture_output=True)
    return time.perf_counter() - clock, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - processor


def compared(ours: np.ndarray, past: np.ndarray | None = None) -> str:
    if past is None:
        return f"{np.median(ours):.1f} | |"
    return f"{np.median(ours):.1f} | {np.median(past):.1f} | {np.median(ours / past):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--against", default="7efe577")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=[*TUNED, *SYNTHETIC], default=[*TUNED, *SYNTHETIC])
    given = parser.parse_args()
    print("| Table | Clock, s | Before | Ratio | Processor, s | Before | Ratio |")
    print("| --- |" + " ---: |" * 6)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        now = installed(ROOT, scratch / "now")
        before = installed(checked_out(given.against, scratch / "checkout"), scratch / "before")
        for name in given.only:
            versions = [now] if name in ONLY_NOW else [now, before]
            arguments = arguments_for(name, given.folder, scratch)
            runs = [[seconds(version, arguments) for version in versions] for _ in range(given.repeats + 1)]
            cells = [compared(*each) for each in np.array(runs[1:]).T]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

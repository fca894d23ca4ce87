"""Reports on a Parquet table too large for memory, and prints the peak memory and the time.

    python benchmarks/scale.py FOLDER [--rows N]

It fills FOLDER with the synthetic table, a million rows a file (about 50 MB), unless the files are there.
The peer is DuckDB reading every cell once, which no report can beat. Linux and macOS only.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST_MEGABYTES = 2_000
_ROWS_A_FILE = 1_000_000

# The work is done in child processes, whose peak memory would otherwise start from this one's.
_WRITE = """
import sys
from synthetic import synthetic_table
synthetic_table(int(sys.argv[2]), seed=int(sys.argv[3])).to_parquet(sys.argv[1], index=False)
"""
_SCAN = """
import sys, duckdb
duckdb.execute("SELECT MAX(HASH(COLUMNS(*))) FROM read_parquet(?)", [sys.argv[1]]).fetchall()
"""


def measure(*arguments: str) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and peak resident megabytes of one Python process."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(arguments)}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1e6


def fill(folder: Path, rows: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for seed, start in enumerate(range(0, rows, _ROWS_A_FILE)):
        path = folder / f"{rows}-{seed:03}.parquet"
        if not path.exists():
            arguments = [str(path.absolute()), str(min(_ROWS_A_FILE, rows - start)), str(seed)]
            subprocess.run([sys.executable, "-c", _WRITE, *arguments], cwd=Path(__file__).parent, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Report on a large Parquet table.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=50_000_000)
    arguments = parser.parse_args()
    fill(arguments.folder, arguments.rows)
    files = str(arguments.folder / f"{arguments.rows}-*.parquet")
    scan = measure("-c", _SCAN, files)
    with tempfile.TemporaryDirectory() as out:
        report = measure("-m", "rulemine", "report", files, "--target", "y", "--out", out)
        counted = json.loads(Path(out, "report.json").read_text())["rows"]["total"]
    for name, (clock, cpu, peak) in (("DuckDB, one scan", scan), ("rulemine report", report)):
        print(f"{name:18} {clock:7.1f} s {cpu:7.1f} s of CPU {peak:7,.0f} MB")
    print(f"{counted:,} rows counted, in {report[1] / scan[1]:.1f} times the CPU of a scan")
    if counted != arguments.rows or report[2] >= MOST_MEGABYTES:
        sys.exit(f"Missed: every row should be counted, in under {MOST_MEGABYTES:,} MB.")


if __name__ == "__main__":
    main()
